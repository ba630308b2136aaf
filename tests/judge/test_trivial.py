"""A pass is weak if the rule in force would pass a trivial answer too."""

import numpy as np
import pytest

import qvalidate
from tests.support import judged, run_case, solved, spec

SOFTMAX = {"op": "softmax", "shape": [4, 4096], "dtype": "f32", "fill": {"normal": [0, 0.5]}}
TANH = {"op": "activation", "function": "tanh", "shape": [64], "dtype": "f32"}
SUM = {"op": "reduce_sum", "shape": [8, 16384], "dtype": "bf16", "fill": {"uniform": [-1, 1]}}


@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        (SOFTMAX | {"tolerance": {"abs": 0.01}}, "zeros"),
        (SOFTMAX | {"tolerance": {"rel": 0.6}}, "half the right values"),
        (TANH | {"fill": {"uniform": [3, 9]}, "tolerance": {"abs": 0.01}}, "a constant"),
        (TANH | {"fill": {"uniform": [-0.1, 0.1]}, "tolerance": {"rel": 0.01}}, "the input"),
        (TANH | {"dtype": "qasymm8", "tolerance": {"abs": 128}}, "zeros"),
        (
            TANH
            | {"tolerance": {"outliers": 0.95}, "function": "relu", "fill": {"uniform": [-3, 1]}},
            "zeros",
        ),
        (SUM | {"accumulator": "bf16"}, "zeros"),
    ],
)
def test_a_loose_rule_is_weak(fields, answer):
    entry = run_case(spec(**fields))
    assert (entry.status, entry.message.partition(" would")[0]) == ("weak", answer)
    assert run_case(spec(**fields, allow_weak=True)).passed


@pytest.mark.parametrize(
    "fields",
    [
        SOFTMAX,
        SOFTMAX | {"tolerance": {"rel": 0.01}},
        SUM,
        TANH
        | {"function": "identity", "tolerance": {"abs": 0.01}},  # the input is the right answer
        TANH | {"shape": [1], "tolerance": {"abs": 1e-6}},
    ],
)
def test_a_rule_that_refuses_them_is_not(fields):
    assert run_case(spec(**fields)).passed


def test_a_wrong_kernel_still_fails_under_a_loose_rule():
    x = np.zeros((2, 999), np.float32) + np.linspace(0, 1, 999, dtype=np.float32)
    statuses = [
        qvalidate.check("softmax", {"input": x}, output=x * 0 + y, tolerance={"abs": 0.01}).status
        for y in (0, 1)
    ]
    assert statuses == ["weak", "failed"]


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("fill", [{"input": {"normal": [0, 25]}}, {"key": {"uniform": [-90, -80]}}])
def test_attention_with_coarse_scores_still_refuses_zeros_and_a_gain(dtype, fill):
    _, references = solved(spec(op="attention", shape=[1, 64, 64], dtype=dtype, fill=fill))
    exact = references["output"].bound(()).exact
    passes = [judged(exact * gain, references["output"]).passed for gain in (1, 0, 1.02)]
    assert passes == [True, False, False]
