import re

import pytest
import yaml

from qvalidate.assess.audit.inject import audit, subjects
from qvalidate.assess.audit.result import AuditResult
from qvalidate.kernels.fault import Injection
from qvalidate.records.verdict import Status
from qvalidate.targets.registry import TargetSpec
from tests.support import ROOT, run_case, shipped, spec, specs

CONV = {"op": "conv2d", "shape": [1, 6, 7, 3], "kernel": 3, "filters": 5, "dtype": "qasymm8"}
RELU = {"op": "activation", "function": "relu", "dtype": "qasymm8"}


def audited(*specs, target="builtin"):
    findings = AuditResult()
    for subject in subjects(specs, TargetSpec.parse(target), range(1)):
        findings.add(audit(subject))
    return findings


def missed(findings):
    return {miss.fault: miss for miss in findings.missed}


def fails(case, fault):
    """By the runner's own verdict, with the two seeds that stale state takes."""
    return any(run_case(case, seed, inject=fault).status.is_failure for seed in (1, 0))


def test_shipped_suites_miss_nothing():
    findings = audited(*shipped())
    assert [(miss.op, miss.fault, miss.advice) for miss in findings.missed] == []
    assert (findings.weak, findings.loose, findings.without_kernel) == ([], [], [])


def test_upstream_tests_are_flagged(cli):
    outcome, report = cli.json("audit", ROOT / "examples/upstream.yaml", "--jobs", 1)
    assert (outcome.code, report["format"]) == (1, 1)
    rows = {(row["op"], row["fault"]): row for row in report["faults"]}
    assert len(rows) == len(report["faults"])
    for key in (
        ("conv2d", "pad_with_zero"),
        ("activation", "narrow_before_clamp"),
        ("pad", "pad_with_zero"),
    ):
        assert rows[key]["caught"] is False
        assert "`quantization: auto`" in rows[key]["advice"]
    assert rows["rnn", "last_term_dropped"]["caught"] is True
    assert ("laplacian_pyramid", "blur_rounded") not in rows
    assert "WEAK      upstream/convolution_border" in outcome.out
    assert "LOOSE     upstream/rnn_half" in outcome.out


@pytest.mark.parametrize(
    "fields",
    [
        CONV | {"quantization": {"scale": 0.5}, "fill": {"uniform": [0, 3]}},
        CONV | {"dtype": "qasymm8_signed", "tolerance": {"abs": 1}},
        CONV | {"dtype": "f32", "tolerance": {"abs": 0.5}},
        RELU | {"shape": [16], "quantization": {"scale": 0.1}},
        {"op": "add", "shape": [8], "dtype": "qasymm8_signed"},
        {"op": "fully_connected", "shape": [1, 16], "units": 16, "dtype": "qasymm8"},
        {"op": "pad", "shape": [4], "paddings": [[1, 1]], "dtype": "f32"},
        {"op": "pool2d", "function": "avg", "shape": [1, 4, 4, 2], "kernel": 2, "dtype": "qasymm8"},
        {"op": "softmax", "shape": [2, 16], "dtype": "f32", "fill": {"uniform": [0, 1]}},
        {"op": "quantize", "shape": [16], "dtype": {"input": "f32", "output": "qasymm8"}},
    ],
    ids=lambda fields: fields["op"],
)
def test_verdicts_agree_with_runs_and_every_edit_works(fields):
    case = spec(**fields)
    findings = audited(case)
    assert findings.missed
    for row in findings.faults:
        fault = str(Injection(row.fault, row.region))
        if row.caught:
            assert fails(case, fault), fault
            continue
        assert not run_case(case, inject=fault).status.is_failure, fault
        assert row.verified, row
        quoted = [yaml.safe_load(text) for text in re.findall("`(.*?)`", row.edit)]
        test = {} if row.edit.startswith("Add") else {"name": "edited", **fields}
        for settings in quoted:
            test |= settings
        (edited,) = specs(test)
        assert fails(edited, fault), row
        assert not run_case(edited).status.is_failure, row


def test_tells_tolerance_from_data():
    misses = missed(audited(spec(**CONV, tolerance={"abs": 1})))
    assert misses["truncation"].reason == "tolerance"
    assert "`abs 1`" in misses["truncation"].advice
    assert misses["dilation_ignored"].reason == "data"


def test_fault_that_escapes_in_the_tail_is_missed():
    overflowing = {"input": {"scale": 0.1, "offset": 0}, "output": {"scale": 0.05, "offset": 0}}
    case = spec(**RELU, shape=[2, 17], quantization=overflowing, fill={"values": [255] * 16 + [3]})
    assert missed(audited(case))["narrow_before_clamp"].region == "tail"


def test_failure_of_the_sound_kernel_catches_nothing():
    case = spec(**CONV | {"dtype": "f32"}, tolerance="exact")
    assert run_case(case).status is Status.FAILED
    assert "dilation_ignored" in missed(audited(case))


@pytest.mark.parametrize(
    ("fields", "loose"),
    [
        ({"tolerance": {"abs": 1}}, False),
        ({"tolerance": {"abs": 10}}, True),
        ({"tolerance": {"outliers": 0.01}}, True),
        ({"tolerance": {"outliers": 0.01, "outlier_max": 1}}, False),
        ({"dtype": "f32", "tolerance": {"abs": 1e-4}}, False),
        ({"dtype": "f32", "tolerance": {"rel": 0.01}}, True),
    ],
)
def test_loose_tolerances(fields, loose):
    assert bool(audited(spec(**CONV | fields)).loose) == loose


def test_weak_only_if_every_case_is():
    test = {"name": "t", **RELU, "shape": [40], "matrix": {"fill": [{"constant": 3}, "auto"]}}
    constant, varied = specs(test)
    assert [remark.test for remark in audited(constant).weak] == ["s/t"]
    assert not audited(constant, varied).weak
    assert not audited(constant._replace(allow_weak=True)).weak


def test_rules_of_a_target_that_is_never_started(cli):
    rules = [{"when": {"target": "board"}, "abs": 1}]
    cli.write("s.yaml", yaml.dump({"tests": [{"name": "t", **CONV, "tolerance": rules}]}))
    targets = ["--target", "board", "--target", "board2=exec:false", "--target", "builtin"]
    _, report = cli.json("audit", "s.yaml", *targets, "--jobs", 1)
    caught = {
        row["target"]: row["caught"] for row in report["faults"] if row["fault"] == "truncation"
    }
    assert caught == {"board": False, "board2": True, "builtin": True}
    assert cli("audit", "s.yaml", "--target", "bored").code == 2
