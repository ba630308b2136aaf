"""Reductions and normalizations against obvious loops."""

import math
import random
from collections import defaultdict

import numpy as np
import pytest

from qvalidate.records.errors import InputError
from tests.oracle import assert_agrees, fused
from tests.support import run_case, solved, spec

REDUCTIONS = {
    "reduce_sum": sum,
    "reduce_mean": lambda row: sum(row) / len(row),
    "reduce_prod": math.prod,
    "reduce_min": min,
    "reduce_max": max,
    "argmin": lambda row: row.index(min(row)),
    "argmax": lambda row: row.index(max(row)),
}
NORMALIZATIONS = ["batch_norm", "layer_norm", "rms_norm", "instance_norm", "l2_norm"]


def axes_of(op, rank):
    if op.name == "instance_norm":
        return list(range(1, rank - 1))
    return [axis % rank for axis in getattr(op, "axes", None) or [op.axis]]


def row_of(index, axes):
    return tuple(0 if axis in axes else i for axis, i in enumerate(index))


def rows_of(input, axes):
    rows = defaultdict(list)
    for index in np.ndindex(input.shape):
        rows[row_of(index, axes)].append(input[index])
    return rows


def reduction(op, input):
    axes = axes_of(op, input.ndim)
    out = np.empty([1 if axis in axes else n for axis, n in enumerate(input.shape)], object)
    for index, row in rows_of(input, axes).items():
        out[index] = REDUCTIONS[op.name](row)
    return out if op.keep_dims else np.atleast_1d(out.squeeze(tuple(axes)))


def normalization(op, input, gamma=None, beta=None, mean=None, variance=None):
    axes = axes_of(op, input.ndim)
    rows, out = rows_of(input, axes), np.empty(input.shape, object)
    for index in np.ndindex(input.shape):
        row = rows[row_of(index, axes)]
        at = index[-1:] if op.name == "instance_norm" else tuple(index[axis] for axis in axes)
        centre = 0 if beta is None else sum(row) / len(row) if mean is None else mean[at]
        squares = sum((x - centre) ** 2 for x in row)
        if op.name == "l2_norm":
            out[index] = input[index] / math.sqrt(max(squares, op.epsilon))
            continue
        spread = squares / len(row) if variance is None else variance[at]
        y = (input[index] - centre) / math.sqrt(spread + op.epsilon) * gamma[at]
        out[index] = fused(y + (0 if beta is None else beta[at]), getattr(op, "activation", None))
    return out


def random_rows(op, draw):
    rank = draw.randint(3 if op == "instance_norm" else 1, 4)
    axes = sorted(draw.sample(range(rank), draw.randint(1, rank)))
    axes = [axis - draw.choice([0, rank]) for axis in axes]
    fields = {"op": op, "shape": [draw.randint(1, 4) for _ in range(rank)]}
    if op.startswith(("reduce", "layer", "rms")):
        return fields | {"axes": axes}
    return fields if op == "instance_norm" else fields | {"axis": axes[0]}


@pytest.mark.parametrize("op", REDUCTIONS)
def test_reductions(op):
    draw = random.Random(op)
    types = ["qasymm8", "qasymm8_signed", "qsymm16", "f32", "bf16"]
    for seed, dtype in enumerate(5 * (types + ["s32"] * (op[-4:] not in ("mean", "prod")))):
        case = spec(**random_rows(op, draw), dtype=dtype, keep_dims=draw.random() < 0.5)
        assert_agrees(case, reduction, seed)
        assert not run_case(case, seed).status.is_failure, case


@pytest.mark.parametrize("op", NORMALIZATIONS)
def test_normalizations(op):
    draw = random.Random(op)
    for seed, dtype in enumerate(5 * ["qasymm8", "qsymm16", "f32", "f16"]):
        more = {"activation": "bounded_relu"} if op == "batch_norm" and seed % 3 else {}
        case = spec(**random_rows(op, draw), dtype=dtype, epsilon=draw.choice([1e-5, 0.1]), **more)
        assert_agrees(case, normalization, seed)
        assert not run_case(case, seed).status.is_failure, case


@pytest.mark.parametrize("op", [*REDUCTIONS, *NORMALIZATIONS])
@pytest.mark.parametrize("dtype", ["qasymm8", "f32", "bf16"])
def test_automatic_data_is_never_weak(op, dtype):
    for shape in ([4, 24, 2], [2, 16, 40], [3, 110, 500]):
        assert run_case(spec(op=op, shape=shape, dtype=dtype)).status == "passed", shape


@pytest.mark.parametrize("op", ["argmin", "argmax"])
@pytest.mark.parametrize("dtype", ["qasymm8", "f32"])
def test_automatic_data_has_ties(op, dtype):
    trial, references = solved(spec(op=op, shape=[8, 33], dtype=dtype))
    last = 32 - getattr(np, op)(trial.inputs["input"].stored[:, ::-1], axis=-1)
    assert (last > references["output"].expected).any()


@pytest.mark.parametrize(
    ("op", "dtype", "first_row"),
    [
        ("reduce_sum", "f32", [3e38, 3e38, -3e38]),
        ("reduce_sum", "s32", [2**31 - 1, 1, 1]),
        ("reduce_prod", "f32", [1e30, 1e30, 1e-30]),
        ("argmax", "f32", [1, math.nan, 2]),
        ("layer_norm", "f32", [1e30, 0, 0]),
    ],
)
def test_only_rows_on_which_honest_kernels_differ_are_undefined(op, dtype, first_row):
    fill = {"input": {"values": [*first_row, 1, 2, 4]}}
    valid = solved(spec(op=op, shape=[2, 3], dtype=dtype, fill=fill))[1]["output"].valid
    assert not valid[0].any()
    assert valid[1].all()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"op": "reduce_sum", "axes": [0, -2]}, "twice"),
        ({"op": "reduce_max", "axes": 2}, "outside an input of rank 2"),
        ({"op": "reduce_max", "axes": []}, "at least 1"),
        ({"op": "layer_norm", "axes": [1, 0]}, "outermost"),
        ({"op": "rms_norm", "epsilon": -1}, "epsilon"),
    ],
)
def test_impossible_cases(fields, message):
    with pytest.raises(InputError, match=message):
        spec(**fields, shape=[2, 3], dtype="f32")
