import random
from itertools import product

import numpy as np
import pytest

from qvalidate.numerics.requantize import RULES
from tests.oracle import assert_agrees, fused
from tests.support import run_case, solved, spec

TYPES = [
    "qasymm8",
    "qasymm8_signed",
    "qasymm16",
    {"input": "qasymm8", "weights": "qsymm8_per_channel"},
    {"input": "qsymm16", "weights": "qsymm16"},
    "f32",
    "f16",
    "bf16",
]


def bias_of(bias, channel):
    return 0 if bias is None else bias[channel]


def convolve(op, input, filters, channels_and_weights, bias):
    batch, height, width, _ = input.shape
    top, bottom, left, right = op.padding
    (kh, kw), (sh, sw), (dh, dw) = op.kernel, op.stride, op.dilation
    rows = (height + top + bottom - (dh * (kh - 1) + 1)) // sh + 1
    columns = (width + left + right - (dw * (kw - 1) + 1)) // sw + 1
    out = np.empty((batch, rows, columns, filters), object)
    for n, oy, ox, f in np.ndindex(out.shape):
        total = bias_of(bias, f)
        for i, j in product(range(kh), range(kw)):
            y, x = oy * sh + i * dh - top, ox * sw + j * dw - left
            if 0 <= y < height and 0 <= x < width:
                total += sum(input[n, y, x, c] * w for c, w in channels_and_weights(f, i, j))
        out[n, oy, ox, f] = fused(total, op.activation)
    return out


def conv2d(op, input, weights, bias=None):
    def taps(f, i, j):
        first = f // (op.filters // op.groups) * weights.shape[-1]
        return enumerate(weights[f, i, j], first)

    return convolve(op, input, op.filters, taps, bias)


def depthwise_conv2d(op, input, weights, bias=None):
    def taps(f, i, j):
        return [(f // op.multiplier, weights[i, j, f])]

    return convolve(op, input, weights.shape[-1], taps, bias)


def fully_connected(op, input, weights, bias=None):
    out = np.empty((*input.shape[:-1], op.units), object)
    for *row, unit in np.ndindex(out.shape):
        total = sum(input[tuple(row)] * weights[unit]) + bias_of(bias, unit)
        out[*row, unit] = fused(total, op.activation)
    return out


def rnn(op, input, weights, recurrent_weights, bias, hidden_state):
    return [
        [
            fused(sum(x * w) + b + sum(h * r), op.activation)
            for w, r, b in zip(weights, recurrent_weights, bias, strict=True)
        ]
        for x, h in zip(input, hidden_state, strict=True)
    ]


def draw_case(oracle, draw, dtype):
    def pair(most):
        return [draw.randint(1, most), draw.randint(1, most)]

    fields = {"op": oracle.__name__, "dtype": dtype, "bias": draw.random() < 0.8}
    fields["activation"] = draw.choice([None, "relu", "bounded_relu", "lu_bounded_relu", "tanh"])
    if oracle is fully_connected:
        return fields | {"shape": [*pair(3), draw.randint(1, 40)], "units": draw.randint(1, 6)}
    groups = draw.randint(1, 3)
    fields |= {"kernel": pair(3), "stride": pair(3), "dilation": pair(2)}
    fields["shape"] = [draw.randint(1, 2), 5, draw.randint(5, 7), groups * draw.randint(1, 2)]
    fields["padding"] = draw.choice(["same", "valid", [draw.randint(0, 3) for _ in range(4)]])
    if oracle is conv2d:
        return fields | {"groups": groups, "filters": groups * draw.randint(1, 2)}
    return fields | {"multiplier": draw.randint(1, 2)}


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize("oracle", [conv2d, depthwise_conv2d, fully_connected])
def test_reference_agrees_with_oracle_and_kernel(oracle, dtype):
    draw = random.Random(f"{oracle.__name__}{dtype}")
    for seed in range(12):
        case = spec(**draw_case(oracle, draw, dtype))
        assert_agrees(case, oracle, seed)
        assert not run_case(case, seed).status.is_failure


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "identity"])
def test_rnn_agrees_with_oracle(dtype, activation):
    for seed in range(4):
        case = spec(op="rnn", shape=[seed + 1, 9], units=5, dtype=dtype, activation=activation)
        assert_agrees(case, rnn, seed)


def test_same_padding_puts_the_odd_cell_last():
    case = spec(
        op="conv2d",
        shape=[1, 6, 7, 1],
        kernel=[3, 4],
        stride=2,
        filters=1,
        padding="same",
        dtype="f32",
    )
    assert case.op.padding == (0, 1, 1, 2)


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm16"])
def test_long_sums_of_extremes_stay_exact(dtype):
    case = spec(
        op="fully_connected",
        shape=[2, 70_001],
        units=2,
        bias=False,
        dtype={"input": dtype, "weights": "qasymm8"},
        quantization={"input": {"scale": 1}, "weights": {"scale": 1}},
        fill={"uniform": [250, 255]},
    )
    trial, _ = solved(case)
    x, w = (trial.inputs[name].stored.astype(np.int64) for name in ("input", "weights"))
    assert (trial.references["output"].result.at(()).value == x @ w.T).all()


@pytest.mark.parametrize("rule", RULES)
def test_kernel_and_reference_agree_bit_for_bit_under_each_rule(rule):
    case = spec(
        op="conv2d",
        shape=[1, 9, 9, 3],
        kernel=2,
        filters=4,
        activation="bounded_relu",
        dtype="qasymm8",
        rounding=rule,
        quantization={
            "input": {"scale": "1/16", "offset": 127},
            "weights": {"scale": "1/32", "offset": 100},
            "output": {"scale": "1/64", "offset": 128},
        },
        fill={"input": {"uniform": [115, 140]}, "weights": {"uniform": [90, 110]}},
    )
    entry = run_case(case)
    assert (entry.status, entry.max_abs_error) == ("passed", 0)
    assert run_case(case, inject="half_added_twice").status == "failed"


def test_blocks_of_a_large_convolution_join_up():
    case = spec(op="conv2d", shape=[2, 70, 70, 4], kernel=3, filters=16, padding=1, dtype="qasymm8")
    _, references = solved(case)
    assert len(list(references["output"].blocks())) > 2
    assert run_case(case).status == "passed"
