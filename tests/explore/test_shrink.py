import pytest
import yaml

from qvalidate.diagnose.nearby.frozen import freeze
from qvalidate.diagnose.nearby.moves import commoner_types
from qvalidate.judge.trial import prepare
from tests.support import spec

SUITE = """
tests:
  - {name: t, op: add, shape: [2, 3, 70, 5], dtype: u8, overflow: wrap, tolerance: {abs: 1}}
"""


def shrunk(cli, body, *options, suite=SUITE):
    """The one test that shrinking writes, which must replay whatever the seed."""
    cli.write("s.yaml", suite)
    cli.write(
        "k.py",
        f"import os, time\ndef add(case, input, other):\n    y = input + other\n    {body}\n    return y",
    )
    options = options or ("--target", "k.py")
    outcome = cli("shrink", "s.yaml", "--out", "min.yaml", *options)
    assert outcome.code == 0, outcome
    replay = cli.json("run", "min.yaml", "--seed", 77, *options)[1]["cases"][0]
    (test,) = yaml.safe_load((cli.folder / "min.yaml").read_text())["tests"]
    return test, replay, outcome.out


def test_names_the_nearest_case_that_passes(cli):
    test, replay, out = shrunk(cli, "if y.ndim == 4 and y.shape[2] >= 16: y ^= 64")
    assert (test["shape"], test["tolerance"], replay["status"]) == (
        [1, 1, 16, 1],
        {"abs": 1},
        "failed",
    )
    assert "fails at width 16, passes at 15" in out


def test_keeps_the_one_value_that_matters(cli):
    test, replay, _ = shrunk(cli, "y[input == 201] ^= 64")
    assert (test["shape"], test["fill"]["input"], replay["status"]) == (
        [1],
        {"constant": 201},
        "failed",
    )


def test_a_crash_does_not_turn_into_another_failure(cli):
    test, replay, _ = shrunk(cli, "y ^= 64\n    if y.size > 20: os.abort()")
    assert replay["status"] == "crashed"
    assert max(test["shape"]) <= 21


def test_a_hang_is_shrunk_within_the_budget(cli):
    options = "--target", "k.py", "--timeout", 0.2
    test, replay, _ = shrunk(cli, "if y.shape[-1] > 2: time.sleep(99)", *options)
    assert (test["shape"], replay["status"]) == ([3], "timeout")
    outcome = cli("shrink", "s.yaml", "--out", "min.yaml", "--time", 0.01, *options)
    assert "budget ran out" in outcome.out


@pytest.mark.parametrize("fault", ["narrow_before_clamp", "pad_with_zero"])
def test_quantization_stays_frozen_and_the_cause_stays_the_same(cli, fault):
    suite = "tests: [{name: t, op: conv2d, shape: [2, 9, 7, 4], kernel: 5, padding: 2, filters: 9, dtype: qasymm8}]"
    _, replay, _ = shrunk(cli, "", "--inject", fault, suite=suite)
    original = cli.json("run", "s.yaml")[1]["cases"][0]
    assert (replay["quantization"], replay["causes"][0]["fault"]) == (
        original["quantization"],
        fault,
    )
    assert replay["compared"] <= 16
    assert cli("run", "min.yaml").code == 0


def test_nothing_is_overwritten_needlessly(cli):
    suite = cli.write("s.yaml", SUITE)
    assert cli("shrink", "s.yaml", "--out", "s.yaml", "--inject", "truncation").code == 2
    assert "No case fails" in cli("shrink", "s.yaml", "--out", "min.yaml").out
    assert (suite.read_text(), (cli.folder / "min.yaml").exists()) == (SUITE, False)


def test_a_failure_that_needs_the_second_placement_is_shrunk(cli):
    """Only there does the input begin close to a fence."""
    reads_before = "np.lib.stride_tricks.as_strided(input.ravel(), (2,), (-64,))[1].item()"
    test, replay, _ = shrunk(cli, f"import numpy as np; {reads_before}")
    assert (test["shape"], replay["status"]) == ([1], "failed")


def test_one_scale_is_repeated_for_a_type_that_has_one_for_each_channel():
    types = {"input": "qasymm8_signed", "weights": "qsymm8"}
    case = freeze(prepare(spec(op="lstm_sequence", shape=[1, 2, 3], units=4, dtype=types), 0))
    retyped = prepare(next(commoner_types(case)).make().spec, 0)
    assert retyped.tensors["weights"].scale == (case.spec.tensors["weights"].scale,) * 4
