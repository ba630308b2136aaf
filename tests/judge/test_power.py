"""`auto` passes honest kernels and fails slightly wrong ones, seed after seed.

QVALIDATE_SEEDS sets how many seeds are tried.
"""

import os

import numpy as np
import pytest

from qvalidate.numerics.requantize import RULES, requantize
from tests.support import judged, solved, spec

SEEDS = range(int(os.environ.get("QVALIDATE_SEEDS", "150")))


def sequential(terms):
    return np.add.accumulate(terms, axis=-1, dtype=terms.dtype)[..., -1]


def pairwise(terms):
    while terms.shape[-1] > 1:
        half = terms.shape[-1] // 2
        terms = np.concatenate(
            [terms[..., :half] + terms[..., half : 2 * half], terms[..., 2 * half :]], axis=-1
        )
    return terms[..., 0]


@pytest.mark.parametrize(
    ("dtype", "length"), [("f32", 2), ("f32", 67), ("f32", 4096), ("f16", 3), ("f16", 160)]
)
def test_float_sums(dtype, length):
    case = spec(op="fully_connected", shape=[3, length], units=5, dtype=dtype, accumulator=dtype)
    for seed in SEEDS:
        trial, references = solved(case, seed)
        x, w, bias = (operand.stored for operand in trial.inputs.values())
        terms = x[:, np.newaxis] * w
        for total in (sequential(terms), pairwise(terms), x @ w.T):
            assert judged(total + bias, references["output"]).passed, seed
        assert not judged(sequential(terms[..., :-1]) + bias, references["output"]).passed, seed


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed"])
@pytest.mark.parametrize("output_scale", [None, 1 / 200], ids=["fitted", "large multiplier"])
def test_integer_sums(dtype, output_scale):
    pinned = {}
    if output_scale:
        offset = 100 if dtype == "qasymm8" else -20
        pinned["quantization"] = {
            "input": {"scale": 1 / 16, "offset": offset},
            "weights": {"scale": 1 / 32, "offset": offset},
            "output": {"scale": output_scale, "offset": offset},
        }
        near = {"uniform": [offset - 6, offset + 6]}
        pinned["fill"] = {"input": near, "weights": near}
    case = spec(op="fully_connected", shape=[8, 33], units=17, dtype=dtype, **pinned)
    for seed in SEEDS:
        trial, references = solved(case, seed)
        x, w, _, y = trial.tensors.values()
        centred = [trial.inputs[name].centred.astype(np.int64) for name in trial.inputs]
        acc, unit = centred[0] @ centred[1].T + centred[2], x.scale * w.scale

        def passes(steps, y=y, reference=references["output"]):
            return judged((steps + y.offset).clip(y.type.lowest, y.type.highest), reference).passed

        assert all(passes(requantize(acc, unit, y.scale, rule)) for rule in RULES), seed
        assert not passes(np.trunc(acc * unit / y.scale)), seed
        assert not passes(requantize(acc, unit, y.scale, "double") + 1), seed


@pytest.mark.parametrize(("roundoffs", "passed"), [(8, True), (64, False)])
def test_swish_inherits_the_absolute_error_of_its_logistic(roundoffs, passed):
    case = spec(
        op="activation",
        function="swish",
        a=0.1,
        shape=[999],
        dtype="f32",
        fill={"uniform": [-180, 0]},
    )
    trial, references = solved(case)
    x = trial.inputs["input"].real
    logistic = 1 / (1 + np.exp(-0.1 * x)) + roundoffs * 2.0**-24
    assert judged(x * logistic, references["output"]).passed == passed
