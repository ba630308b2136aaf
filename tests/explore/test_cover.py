"""`cover`, `audit --target` and `fuzz` on a library that takes only a little."""

import pytest
import yaml

from qvalidate.suite.load import load_suites
from qvalidate.suite.traits.draw import values_in
from tests.support import ROOT

PARTIAL = """
import numpy as np

def fully_connected(case, input, weights, bias):
    tensors, fused = case.tensors, case.params["activation"]
    types = [tensor.type.name for name, tensor in tensors.items() if name != "bias"]
    if types != ["qasymm8_signed", "qsymm8_per_channel", "qasymm8_signed"] or input.ndim != 2:
        raise NotImplementedError("only per-channel int8 matrices")
    if fused and (fused["function"] != "relu" or bias is None):
        raise NotImplementedError("only relu, after a bias")
    if (bias is not None and bias.dtype != np.int32) or input.size > 20_000:
        raise NotImplementedError
    x, w, y = (tensors[name] for name in ("input", "weights", "output"))
    sums = (input.astype(float) - x.offset) @ weights.T + (0 if bias is None else bias)
    real = sums * x.scale * np.array(w.scale)
    real = np.maximum(real, 0) if fused else real
    return np.clip(np.rint(real / y.scale) + y.offset, -128, 127).astype(np.int8)
"""
WITHOUT_RELU = PARTIAL.replace("np.maximum(real, 0) if fused else ", "")
ONE_JOB = "--jobs", 1


def test_the_written_suite_holds_just_what_is_taken(cli):
    cli.write("k.py", PARTIAL), cli.write("bug.py", WITHOUT_RELU)
    ops = "--op", "fully_connected", "--op", "pad"
    outcome = cli("cover", *ops, "--target", "k.py", "--out", "gate.yaml", *ONE_JOB)
    said = " ".join(outcome.out.split())
    assert outcome.code == 0
    assert "activation other than none, relu" in said
    assert "activation relu with bias false" in said
    assert "Declined entirely pad" in said
    _, report = cli.json("run", "gate.yaml", "--target", "k.py", "--seed", 5, *ONE_JOB)
    assert report["summary"].keys() <= {"passed", "weak"}
    traits = [values_in(case) for case in load_suites([cli.folder / "gate.yaml"])]
    assert len({(t["activation"], t["units"]) for t in traits}) == 2 * 7
    assert len(traits) < 150
    assert cli("run", "gate.yaml", "--target", "bug.py", "--filter", "relu.*units=.,").code == 1

    _, audit = cli.json("audit", "gate.yaml", "--target", "k.py", *ONE_JOB)
    assert (audit["uncovered"], audit["asked"][0]["taken"]) == ([], len(traits))


def test_nothing_is_written_for_a_target_that_takes_nothing(cli):
    cli.write("k.py", PARTIAL), cli.write("gate.yaml", "mine")
    outcome = cli("cover", "--op", "pad", "--target", "k.py", "--out", "gate.yaml")
    assert (outcome.code, (cli.folder / "gate.yaml").read_text()) == (2, "mine")


def test_audit_counts_only_what_is_taken_and_says_what_to_add(cli):
    cli.write("k.py", PARTIAL)
    layer = {"op": "fully_connected", "shape": [8, 35], "units": 17}
    per_channel = {"input": "qasymm8_signed", "weights": "qsymm8_per_channel"}
    tests = [
        {"name": "plain", **layer, "dtype": per_channel},
        {"name": "fused", **layer, "dtype": "qasymm8", "activation": "relu"},
    ]
    cli.write("s.yaml", yaml.dump({"tests": tests}))

    def catches_dropped_relu(report):
        return any(f["caught"] for f in report["faults"] if f["fault"] == "activation_dropped")

    assert catches_dropped_relu(cli.json("audit", "s.yaml", *ONE_JOB)[1])
    outcome, report = cli.json("audit", "s.yaml", "--target", "k.py", *ONE_JOB)
    assert not catches_dropped_relu(report)
    assert "k.py takes 1 of 2 cases" in outcome.out
    relu = {"activation": "relu", "bias": "true"}
    (test,) = [yaml.safe_load(gap["test"]) for gap in report["uncovered"] if relu in gap["pairs"]]
    assert (test["activation"], test["dtype"]) == ("relu", per_channel)


def test_audit_asks_for_no_case_that_the_target_declines(cli):
    source = """
import numpy as np

def pad(case, input):
    if input.dtype != "float32" or case.params["value"] or case.params["mode"] != "constant":
        raise NotImplementedError
    return np.pad(input, case.params["paddings"])
"""
    cli.write("k.py", source)
    test = "{name: t, op: pad, shape: [3, 35], paddings: [[1, 2], [2, 0]], dtype: f32}"
    cli.write("s.yaml", f"tests: [{test}]")
    assert "parameter_ignored" in cli("audit", "s.yaml", *ONE_JOB).out
    assert "parameter_ignored" not in cli("audit", "s.yaml", "--target", "k.py", *ONE_JOB).out


def test_audit_says_that_a_bare_name_was_not_asked(cli):
    test = "{name: t, op: neg, shape: [35], dtype: f32, tolerance: [{when: {target: b}, ulp: 0}]}"
    cli.write("s.yaml", f"tests: [{test}]")
    assert "No target was asked" in cli("audit", "s.yaml", "--target", "b", *ONE_JOB).out


def test_fuzz_finds_what_is_taken_and_keeps_to_it(cli):
    cli.write("k.py", PARTIAL)
    options = "fuzz", "--target", "k.py", "--op", "fully_connected", *ONE_JOB
    outcome, report = cli.json(*options, "--cases", 700)
    declined = [case["status"] == "unsupported" for case in report["cases"]]
    assert (outcome.code, sum(declined[-200:]) < 70) == (0, True), sum(declined[-200:])
    outcome = cli(*options, "--op", "pad", "--cases", 200)
    assert (outcome.code, "no case of pad ran on k.py" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("source", "code"), [(PARTIAL, 0), (WITHOUT_RELU, 1)], ids=["sound", "bug"]
)
def test_the_shipped_suites_reach_a_partial_library(cli, source, code):
    cli.write("k.py", source)
    chosen = ROOT / "suites/covering.yaml", "--filter", "plain_per_channel/op=fully_connected"
    assert cli("run", *chosen, "--target", "k.py", *ONE_JOB).code == code


def test_the_shipped_suites_see_sums_that_pass_through_float32(cli):
    source = """
def matmul(case, input, other):
    a, b = (x.astype(float) - case.tensors[n].offset for n, x in (("input", input), ("other", other)))
    return (a @ b).astype("TYPE").astype("int32")
"""
    chosen = ROOT / "suites/covering.yaml", "--filter", "/long_raw_sums/"
    for through, code in (("float64", 0), ("float32", 1)):
        kernels = cli.write(f"{through}.py", source.replace("TYPE", through))
        assert cli("run", *chosen, "--target", kernels, *ONE_JOB).code == code
