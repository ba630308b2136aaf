"""The operators around attention against obvious loops."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import qvalidate
from qvalidate.records.errors import InputError
from tests.oracle import activated, assert_agrees
from tests.support import run_case, solved, spec


def check(oracle, **fields):
    case = spec(**fields)
    assert_agrees(case, oracle)
    assert run_case(case).status == "passed"
    assert not run_case(spec(**fields, fill={"input": "special"})).status.is_failure


def rotary_embedding(op, input, positions=None, cos=None, sin=None):
    out, half = input.copy(), op.rotary_dim // 2
    for *row, pair in np.ndindex(*input.shape[:-1], half):
        position = int(positions[row[-1]]) if op.positions else row[-1]
        angle = position / op.base ** (2 * pair / op.rotary_dim)
        c, s = Fraction(math.cos(angle)), Fraction(math.sin(angle))
        if op.tables:
            c, s = cos[position, pair], sin[position, pair]
        i, j = (pair, pair + half) if op.pairing == "halves" else (2 * pair, 2 * pair + 1)
        a, b = input[*row, i], input[*row, j]
        out[*row, i], out[*row, j] = a * c - b * s, a * s + b * c
    return out


@pytest.mark.parametrize("pairing", ["halves", "interleaved"])
@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_rotary_embedding(pairing, dtype):
    for positions, tables, width in product([False, True], [False, True], [None, 4]):
        options = {"positions": positions, "tables": tables, "rotary_dim": width, "base": 300}
        check(
            rotary_embedding,
            op="rotary_embedding",
            shape=[2, 3, 6],
            dtype=dtype,
            pairing=pairing,
            **options,
        )


def test_a_position_outside_the_tables_is_undefined():
    options = {"positions": True, "tables": True, "fill": {"positions": {"values": [-1, 2, 9]}}}
    case = spec(op="rotary_embedding", shape=[3, 2], dtype="f32", **options)
    assert solved(case)[1]["output"].valid[:, 0].tolist() == [False, True, False]


def gated_activation(op, input, other=None):
    half = input.shape[-1] // 2
    out = np.empty(input.shape if op.gate == "whole" else (len(input), half), object)
    for row, i in np.ndindex(out.shape):
        places = {
            "first_half": (i, i + half),
            "second_half": (i + half, i),
            "even": (2 * i, 2 * i + 1),
        }
        gate, up = (
            (input[row, i], other[row, i]) if op.gate == "whole" else input[row, places[op.gate]]
        )
        out[row, i] = Fraction(activated(gate, op.function, op.a, op.b)) * up
    return out


@pytest.mark.parametrize("gate", ["whole", "first_half", "second_half", "even"])
def test_gated_activation(gate):
    for function, dtype in product(["swish", "gelu_tanh", "relu"], ["f32", "f16", "qasymm8"]):
        check(
            gated_activation,
            op="gated_activation",
            shape=[3, 10],
            dtype=dtype,
            function=function,
            gate=gate,
        )


def grouped_matmul(op, input, weights, offsets=None, indices=None):
    if offsets is not None:
        sizes = np.diff([0, *offsets]).astype(int)
        return np.array(
            [weights[e] @ input[row] for row, e in enumerate(np.repeat(range(op.experts), sizes))]
        )
    return np.array(
        [[weights[int(e)] @ row[0] for e in own] for row, own in zip(input, indices, strict=True)]
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"dtype": "f32"},
        {"dtype": "bf16"},
        {"dtype": {"input": "qasymm8", "weights": "qsymm8_per_channel"}},
        {
            "dtype": {"input": "f16", "weights": "qasymm4"},
            "quantization": {"weights": {"block": 16}},
        },
        {"dtype": {"input": "bf16", "weights": "mxfp4"}},
    ],
)
def test_grouped_matmul(fields):
    common = {"op": "grouped_matmul", "experts": 4, "units": 3, **fields}
    check(grouped_matmul, **common, shape=[7, 37])
    check(
        grouped_matmul, **common, shape={"input": [3, 1, 37], "indices": [3, 2]}, routing="indices"
    )


def test_a_row_with_no_expert_is_undefined():
    fill = {"offsets": {"values": [1, 2]}}
    case = spec(op="grouped_matmul", shape=[3, 4], experts=2, units=1, dtype="f32", fill=fill)
    assert solved(case)[1]["output"].valid.ravel().tolist() == [True, True, False]


def top_k(op, input):
    columns = [
        sorted(range(len(c)), key=c.__getitem__, reverse=op.largest)[: op.k] for c in input.T
    ]
    return {
        "output": np.take_along_axis(input, np.array(columns).T, 0),
        "indices": np.array(columns).T,
    }


@pytest.mark.parametrize("dtype", ["f32", "bf16", "qasymm8", "s32"])
def test_top_k(dtype):
    for largest, ordered in product([False, True], repeat=2):
        options = {"k": 4, "axis": 0, "largest": largest, "sorted": ordered}
        check(top_k, op="top_k", shape=[9, 12], dtype=dtype, **options)


@pytest.mark.parametrize(
    ("values", "indices", "passes_sorted", "passes_unsorted"),
    [
        ([7, 5, 5], [1, 0, 2], True, True),
        ([7, 5, 5], [1, 4, 0], True, True),
        ([5, 7, 5], [4, 1, 2], False, True),
        ([7, 5, 5], [1, 2, 2], False, False),
        ([7, 5, 5], [1, 0, 0], False, False),
        ([7, 5, 5], [1, 0, 3], False, False),
        ([7, 5, 5], [1, 0, 5], False, False),
        ([7, 5, 5], [1, 2, -1], False, False),
        ([5, 5, 5], [0, 2, 4], False, False),
        ([5, 7, 5], [1, 0, 2], False, False),
    ],
)
def test_top_k_takes_any_honest_choice_among_ties(values, indices, passes_sorted, passes_unsorted):
    inputs = {"input": np.array([5, 7, 5, 1, 5], np.float32)}
    output = np.array(values, np.float32), np.array(indices)
    verdicts = [qvalidate.check("top_k", inputs, output=output, sorted=s) for s in (True, False)]
    assert [verdict.passed for verdict in verdicts] == [passes_sorted, passes_unsorted]


def cumsum(op, input):
    out = np.empty_like(input)
    for i in range(len(input)):
        before = input[i + op.exclusive :] if op.reverse else input[: i + 1 - op.exclusive]
        out[i] = before.sum(0)
    return out


@pytest.mark.parametrize("dtype", ["f32", "f16", "qasymm8", "s32"])
def test_cumsum(dtype):
    for exclusive, reverse in product([False, True], repeat=2):
        options = {"axis": 0, "exclusive": exclusive, "reverse": reverse}
        check(cumsum, op="cumsum", shape=[7, 3], dtype=dtype, **options)


def group_norm(op, input, gamma, beta):
    out, width = np.empty_like(input), input.shape[-1] // op.groups
    for index in np.ndindex(input.shape):
        first = index[-1] // width * width
        group = input[index[0], ..., first : first + width].ravel()
        mean = group.sum() / len(group)
        deviation = Fraction(math.sqrt(((group - mean) ** 2).sum() / len(group) + op.epsilon))
        out[index] = (input[index] - mean) / deviation * gamma[index[-1]] + beta[index[-1]]
    return out


@pytest.mark.parametrize("dtype", ["f32", "f16", "qasymm8"])
@pytest.mark.parametrize(("shape", "groups"), [([2, 3, 2, 6], 3), ([3, 8], 2), ([1, 5, 4], 4)])
def test_group_norm(dtype, shape, groups):
    check(group_norm, op="group_norm", shape=shape, groups=groups, dtype=dtype)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"op": "rotary_embedding", "shape": [2, 5]}, "do not make pairs"),
        ({"op": "rotary_embedding", "shape": [2, 4], "rotary_dim": 6}, "exceeds the depth"),
        ({"op": "rotary_embedding", "shape": {"input": [2, 4], "cos": [2, 2]}}, "tables: true"),
        ({"op": "gated_activation", "shape": [3], "function": "gelu", "gate": "even"}, "no halves"),
        ({"op": "top_k", "shape": [3], "k": 4}, "a row has 3"),
        ({"op": "group_norm", "shape": [2, 6], "groups": 4}, "do not divide 6"),
    ],
)
def test_impossible_cases(fields, message):
    with pytest.raises(InputError, match=message):
        spec(**fields, dtype="f32")
