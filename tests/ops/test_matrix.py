"""Matrix operators against obvious loops."""

import math
import random
from itertools import product

import numpy as np
import pytest

from qvalidate.numerics.requantize import RULES
from qvalidate.records.errors import InputError
from tests.oracle import activated, assert_agrees, fused
from tests.support import run_case, solved, spec

PER_CHANNEL = "qsymm8_per_channel"


def check(case, oracle, seed):
    assert_agrees(case, oracle, seed)
    assert not run_case(case, seed).status.is_failure, case


def matmul(op, input, other):
    left = input.swapaxes(-1, -2) if op.transpose_input else input
    right = other.swapaxes(-1, -2) if op.transpose_other else other
    return (left[..., :, :, None] * right[..., None, :, :]).sum(axis=-2)


def random_product(draw):
    m, k, n = (draw.randint(1, 5) for _ in "mkn")
    flips = {"transpose_input": draw.random() < 0.5, "transpose_other": draw.random() < 0.5}
    batches = draw.choice([([], []), ([2], []), ([], [3]), ([2, 1], [3]), ([2, 2], [2, 2])])
    shape = {
        "input": batches[0] + ([k, m] if flips["transpose_input"] else [m, k]),
        "other": batches[1] + ([n, k] if flips["transpose_other"] else [k, n]),
    }
    return {"op": "matmul", "shape": shape, **flips}


@pytest.mark.parametrize(
    "dtype", ["qasymm8", "qsymm16", {"input": "qasymm8_signed", "other": PER_CHANNEL}, "f16", "f32"]
)
def test_matmul(dtype):
    for seed in range(15):
        check(spec(**random_product(random.Random(seed)), dtype=dtype), matmul, seed)


def test_matmul_gives_raw_sums_as_s32():
    for seed in range(10):
        fields = random_product(random.Random(seed))
        case = spec(**fields, dtype={"input": "qasymm8", "output": "s32"})
        trial, references = solved(case, seed)
        counts = {
            name: x.stored.astype(object) - x.tensor.offset for name, x in trial.inputs.items()
        }
        assert references["output"].expected.tolist() == matmul(case.op, **counts).tolist()
        assert run_case(case, seed).status == "passed"


@pytest.mark.parametrize("rule", RULES)
def test_matmul_follows_a_rounding_rule(rule):
    entry = run_case(spec(op="matmul", shape=[2, 30, 9], dtype="qasymm8", rounding=rule))
    assert (entry.status, entry.max_abs_error) == ("passed", 0)


@pytest.mark.parametrize("op", ["matmul", "attention"])
@pytest.mark.parametrize(
    ("batch", "other_batch", "rows"), [([2, 1], [1, 2], 300), ([40, 1], [3], 20)]
)
def test_blocks_meet_the_right_batches(op, batch, other_batch, rows):
    if op == "matmul":
        more = {"shape": {"input": [*batch, rows, 3], "other": [*other_batch, 3, 290]}}
    else:
        shape = {"input": [*batch, rows, 3], "key": [*other_batch, 600, 3]}
        more = {"shape": shape, "causal": True}
    case = spec(op=op, dtype="f32", **more)
    assert len(list(solved(case)[1]["output"].blocks())) > 1
    assert run_case(case).status == "passed"


def finished(op, sums, bias):
    return np.frompyfunc(lambda y: fused(y, op.activation), 1, 1)(sums + np.array(bias, object))


def products(op, pixel, taps):
    """For each filter, its taps times the channels of its group."""
    groups = np.split(pixel, op.groups)
    return [(groups[f * op.groups // op.filters] * taps[f]).sum() for f in range(op.filters)]


def transposed_conv2d(op, input, weights, bias=0):
    axes = list(
        zip(input.shape[1:3], op.kernel, op.stride, op.dilation, op.output_padding, strict=True)
    )
    height, width = ((n - 1) * s + (k - 1) * d + 1 + extra for n, k, s, d, extra in axes)
    sums = np.zeros((len(input), height, width, op.filters), object)
    for (n, y, x), (i, j) in product(np.ndindex(input.shape[:3]), np.ndindex(op.kernel)):
        at = n, y * op.stride[0] + i * op.dilation[0], x * op.stride[1] + j * op.dilation[1]
        sums[at] += products(op, input[n, y, x], weights[:, i, j])
    top, bottom, left, right = op.padding
    return finished(op, sums[:, top : height - bottom, left : width - right], bias)


def conv3d(op, input, weights, bias=0):
    sides = np.reshape(op.padding, (3, 2))
    room = input.shape[1:4] + sides.sum(1) - (np.array(op.kernel) - 1) * op.dilation - 1
    sums = np.zeros((len(input), *(room // op.stride + 1), op.filters), object)
    for (n, *place), tap in product(np.ndindex(sums.shape[:4]), np.ndindex(op.kernel)):
        cell = np.multiply(place, op.stride) + np.multiply(tap, op.dilation) - sides[:, 0]
        if ((cell >= 0) & (cell < input.shape[1:4])).all():
            sums[(n, *place)] += products(op, input[(n, *cell)], weights[(slice(None), *tap)])
    return finished(op, sums, bias)


@pytest.mark.parametrize(("oracle", "rank"), [(transposed_conv2d, 2), (conv3d, 3)])
@pytest.mark.parametrize(
    "dtype", ["qasymm8", {"input": "qasymm8_signed", "weights": PER_CHANNEL}, "f32"]
)
def test_convolutions(oracle, rank, dtype):
    draw = random.Random(str(dtype))

    def numbers(low, high, count=rank):
        return [draw.randint(low, high) for _ in range(count)]

    for seed in range(10):
        groups, same = draw.randint(1, 2), seed % 3 == 0
        case = spec(
            op=oracle.__name__,
            dtype=dtype,
            shape=[draw.randint(1, 2), *numbers(3, 4), 2 * groups],
            filters=groups * draw.randint(1, 2),
            groups=groups,
            kernel=numbers(1, 5 - rank),
            stride=numbers(1, 3),
            dilation=numbers(1, 2),
            padding="same" if same else numbers(0, 1, 2 * rank),
            bias=seed % 4 > 0,
            activation=draw.choice(["none", "bounded_relu"]),
            **({"output_padding": numbers(0, 2)} if rank == 2 and not same else {}),
        )
        check(case, oracle, seed)


@pytest.mark.parametrize(
    ("kernel", "stride", "padding"), [(3, 2, (0, 1, 0, 1)), (4, 2, (1, 1, 1, 1)), (1, 3, (0,) * 4)]
)
def test_same_multiplies_the_size_by_the_stride(kernel, stride, padding):
    fields = {"kernel": kernel, "stride": stride, "padding": "same", "filters": 2}
    case = spec(op="transposed_conv2d", shape=[1, 4, 5, 1], dtype="f32", **fields)
    assert case.tensors["output"].shape == (1, 4 * stride, 5 * stride, 2)
    assert case.op.padding == padding


def lstm(op, input, weights, recurrent_weights, bias, hidden_state, cell_state):
    output, cell = np.empty((2, *cell_state.shape), object)
    for n, unit in np.ndindex(cell.shape):
        i, f, g, o = (
            input[n] @ weights[row] + hidden_state[n] @ recurrent_weights[row] + bias[row]
            for row in range(unit, 4 * op.units, op.units)
        )
        i, f, o = (activated(gate, "logistic", 0, 0) for gate in (i, f, o))
        cell[n, unit] = f * cell_state[n, unit] + i * math.tanh(g)
        output[n, unit] = o * math.tanh(cell[n, unit])
    return {"output": output, "cell_output": cell}


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed", "f32", "bf16"])
def test_lstm(dtype):
    for seed, (shape, units) in enumerate([([1, 1], 1), ([3, 7], 4), ([2, 3], 9)]):
        check(spec(op="lstm", shape=shape, units=units, dtype=dtype), lstm, seed)


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "matmul", "shape": [2, 3]},
        {"op": "fully_connected", "shape": [2, 3], "units": 2},
        {"op": "rnn", "shape": [2, 3], "units": 2},
        {"op": "conv2d", "shape": [2, 1, 1, 3], "kernel": 1, "filters": 2},
    ],
)
def test_only_sums_that_may_overflow_are_undefined(fields):
    second = "other" if fields["op"] == "matmul" else "weights"
    fill = {"input": {"values": [3e38, 3e38, -3e38, 1e30, math.inf, 4]}, second: {"constant": 1}}
    valid = solved(spec(**fields, dtype="f32", fill=fill))[1]["output"].valid
    assert not valid[0].any()
    assert valid[1].all()


TRANSPOSED = {"op": "transposed_conv2d", "shape": [1, 2, 2, 3], "kernel": 2, "filters": 2}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"op": "matmul", "shape": {"input": [2, 3], "other": [4, 2]}}, "rows of 3"),
        ({"op": "matmul", "shape": {"input": [2, 3], "other": [3]}}, "rank of at least 2"),
        ({"op": "matmul", "shape": {"input": [2, 1, 3], "other": [3, 3, 1]}}, "do not broadcast"),
        ({"op": "attention", "shape": {"input": [2, 3], "key": [2, 4]}}, "depth of 3"),
        ({"op": "attention", "shape": {"input": [2, 3], "key": [2, 3], "value": [5, 3]}}, "2 rows"),
        (TRANSPOSED | {"padding": 2}, "leaves nothing"),
        (TRANSPOSED | {"groups": 2}, "must divide"),
        (TRANSPOSED | {"padding": "same", "output_padding": 1}, "drop output_padding"),
        ({"op": "conv3d", "shape": [1] * 5, "kernel": 1, "filters": 1, "padding": [1, 1]}, "front"),
    ],
)
def test_impossible_cases(fields, message):
    with pytest.raises(InputError, match=message):
        spec(**fields, dtype="f32")
