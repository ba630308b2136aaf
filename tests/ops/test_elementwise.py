import operator

import numpy as np
import pytest

from qvalidate.records.activation import FUNCTIONS
from qvalidate.records.exact import Tabulated
from tests.oracle import activated, assert_agrees
from tests.support import run_case, solved, spec

OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def activation(op, input):
    return [activated(x, op.function, op.a, op.b) for x in input]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed", "qsymm8"])
def test_activation_on_all_256_codes(function, dtype):
    case = spec(op="activation", function=function, shape=[256], dtype=dtype, fill="exhaustive")
    for seed in range(3):
        assert len(set(solved(case, seed)[0].inputs["input"].stored.tolist())) == 256
        assert_agrees(case, activation, seed)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("dtype", ["qsymm16", "qasymm16", "f32", "f16", "bf16"])
def test_activation_on_wider_types(function, dtype):
    case = spec(op="activation", function=function, a=1.375, b=-0.625, shape=[99], dtype=dtype)
    assert_agrees(case, activation)
    assert all(run_case(case, seed).status == "passed" for seed in range(20))


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize(
    "dtype",
    ["qasymm8", "qasymm8_signed", "qsymm16", "u8", "s16", "s32", "u32", "f32", "f16", "bf16"],
)
def test_arithmetic(name, dtype):
    shapes = [{"input": [3, 1, 5], "other": [4, 5]}, {"input": [1], "other": [2, 17]}, [33]]
    for seed, shape in enumerate(shapes):
        case = spec(op=name, shape=shape, dtype=dtype)
        assert_agrees(case, lambda op, input, other: OPERATIONS[name](input, other), seed)
        assert not run_case(case, seed).status.is_failure


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize(
    ("dtype", "low", "span"), [("u8", 0, 2**8), ("s32", -(2**31), 2**32), ("u32", 0, 2**32)]
)
def test_wrapping_arithmetic(name, dtype, low, span):
    case = spec(op=name, shape=[50], dtype=dtype, overflow="wrap")
    assert_agrees(
        case, lambda op, input, other: (OPERATIONS[name](input, other) - low) % span + low
    )
    assert run_case(case).status == "passed"


@pytest.mark.parametrize("codes", ["qasymm8", "qasymm8_signed", "qsymm8_per_channel", "qasymm16"])
@pytest.mark.parametrize("floats", ["f32", "f16", "bf16"])
def test_conversions(codes, floats):
    to_codes = spec(op="quantize", shape=[9, 7], dtype={"input": floats, "output": codes})
    to_floats = spec(
        op="dequantize", shape=[16, 16], dtype={"input": codes, "output": floats}, fill="exhaustive"
    )
    for case in (to_codes, to_floats):
        assert_agrees(case, lambda op, input: input)
        assert run_case(case).status == "passed"


def test_integer_ties_round_away_from_zero_before_the_offset():
    case = spec(
        op="quantize",
        shape=[4],
        dtype="f32",
        quantization={"scale": 1, "offset": 10},
        fill={"values": [-1.5, -0.5, 0.5, 2.5]},
    )
    assert solved(case)[1]["output"].expected.tolist() == [8, 9, 11, 13]


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "activation", "function": "tanh", "dtype": "qasymm8_signed"},
        {"op": "activation", "function": "sqrt", "dtype": "qasymm8", "fill": "exhaustive"},
        {"op": "activation", "function": "elu", "dtype": "f16"},
        {"op": "sub", "dtype": {"input": "qasymm8", "other": "qasymm8_signed"}},
    ],
    ids=str,
)
def test_a_table_gives_what_the_formula_gives(fields):
    trial, references = solved(spec(shape=[3, 100_000], **fields))
    reference = references["output"]
    assert isinstance(trial.references["output"].result, Tabulated)
    for at in reference.blocks():
        with np.errstate(all="ignore"):
            bound = reference.bound(at)
        half_step = bound.allowed if reference.tensor.type.is_float else 0.5 + 1e-9
        close = np.abs(reference.expected[at] - bound.exact) <= half_step
        assert (close == (True if reference.valid is None else reference.valid[at])).all()
