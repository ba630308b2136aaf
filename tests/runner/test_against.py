"""--against: two targets on the same inputs."""

import pytest

from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.targets.registry import TargetSpec
from tests.support import spec

# A multiplier of 1/8 makes ties, on which honest kernels differ.
TIES = {
    "op": "fully_connected",
    "shape": [16, 4],
    "units": 16,
    "dtype": "qasymm8_signed",
    "quantization": {"input": {"scale": 0.5}, "weights": {"scale": 0.25}, "output": {"scale": 1}},
    "fill": {"input": {"uniform": [-9, 9]}, "weights": {"uniform": [-9, 9]}, "bias": {"uniform": [-99, 99]}},
}  # fmt: skip
NEGATION = {"op": "neg", "shape": [40], "dtype": "f32"}


def entry(fields, a="builtin", b="builtin", inject=("", "")):
    own, other = (
        TargetSpec.parse(f"{name}={target}")._replace(inject=fault)
        for name, target, fault in zip("ab", (a, b), inject, strict=True)
    )
    return execute(Session(Setup(own, against=other)), Job(spec(**fields), 0))


@pytest.fixture
def kernel(tmp_path):
    def write(body):
        (file := tmp_path / "k.py").write_text(f"import os\ndef neg(case, input):\n    {body}\n")
        return file

    return write


def test_equal_outputs_pass():
    assert entry(TIES).passed


def test_two_honest_roundings_fail_and_are_named():
    found = entry(TIES, inject=("", "float_even"))
    assert (found.status, found.failure) == (Status.FAILED, "differs")
    assert found.message.endswith("differ from b; both are honest")
    assert "a rounds as `double`" in found.diagnosis
    assert "b rounds as `float_even`" in found.diagnosis
    assert found.evidence[0].worst[0].error == 1
    assert "--against b=builtin" in found.reproduce


def test_each_side_keeps_the_rule_that_the_suite_has_for_it():
    rules = [{"when": {"target": "b"}, "rounding": "float_even"}]
    assert "b rounds as `float_even`" in entry({**TIES, "tolerance": rules}).diagnosis


def test_the_wrong_side_is_named():
    own = entry(TIES, inject=("truncation", ""))
    assert own.causes[0].fault == "truncation"
    assert "a is wrong, and b is right" in own.diagnosis
    other = entry(TIES, inject=("", "truncation"))
    assert other.message.endswith("b is wrong")
    assert "truncation" in other.diagnosis
    assert not other.causes
    assert "b gives the same bits" in entry(TIES, inject=("truncation",) * 2).diagnosis


def test_the_sign_of_zero_is_a_bit(kernel):
    zeros = {**NEGATION, "fill": {"values": [0, 1, 2]}}
    assert entry(zeros, b=kernel("return 0 - input")).mismatches == 14


def test_no_pass_without_a_comparison(kernel):
    found = entry(NEGATION, b=kernel("raise NotImplementedError('not yet')"))
    assert found.status is Status.UNSUPPORTED
    assert found.message == "b gave nothing to compare with: not yet"


def test_a_crash_of_the_other_side_is_laid_at_its_door(cli, kernel):
    cli.write("s.yaml", "tests: [{name: t, op: neg, shape: [40], dtype: f32}]")
    outcome, report = cli.json("run", "s.yaml", "--against", f"b={kernel('os.abort()')}")
    assert outcome.code == 1
    assert report["cases"][0]["message"].startswith("b gave nothing to compare with")


def test_fuzz_shrinks_a_difference(cli):
    arguments = "--op", "requantize", "--cases", 25, "--jobs", 1
    outcome = cli("fuzz", *arguments, "--inject", "float_even", "--against", "plain=builtin")
    assert outcome.code == 1
    assert "Both are honest" in outcome.out
