"""Elementwise operators other than the activations and add, sub and mul."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from qvalidate.numerics.dtypes import DTYPES, SMALL_FLOATS
from qvalidate.numerics.requantize import RULES
from qvalidate.ops import OPERATORS
from qvalidate.records.errors import InputError
from tests.oracle import assert_agrees
from tests.support import judged, run_case, solved, spec

COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
FORMULAS = {
    "div": operator.truediv,
    "minimum": min,
    "maximum": max,
    "squared_difference": lambda x, y: (x - y) ** 2,
    "pow": lambda x, y: x ** int(y) if y % 1 == 0 else math.pow(x, y),
    "prelu": lambda x, alpha: x if x >= 0 else alpha * x,
    "select": lambda condition, x, y: x if condition else y,
    "exp": math.exp,
    "log": math.log,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "erf": math.erf,
    "sin": math.sin,
    "cos": math.cos,
    "neg": operator.neg,
    "floor": math.floor,
    "round": round,  # Python rounds ties to even
    "requantize": lambda x: x,
    **COMPARISONS,
}
EVERY_TYPE = [(name, t.name) for name in FORMULAS for t in OPERATORS[name].input_types]
PLAIN = [t.name for t in OPERATORS["cast"].input_types if t not in SMALL_FLOATS]


def each(formula):
    return lambda op, **inputs: np.frompyfunc(formula, len(inputs), 1)(*inputs.values())


def expected(values, **fields):
    """The expected outputs for these input values, with None where they are undefined."""
    fill = {name: {"values": numbers} for name, numbers in values.items()}
    reference = solved(spec(shape=[len(values["input"])], fill=fill, **fields))[1]["output"]
    return np.where(reference.valid is None or reference.valid, reference.expected, None).tolist()


@pytest.mark.parametrize(("name", "dtype"), EVERY_TYPE)
def test_every_type(name, dtype):
    formula = FORMULAS[name]
    if name == "div" and not (DTYPES[dtype].quantized or DTYPES[dtype].is_float):
        formula = lambda x, y: math.trunc(x / y)  # noqa: E731
    case = spec(op=name, shape=[3, 19], dtype=dtype)
    assert_agrees(case, each(formula))
    assert all(run_case(case, seed).status == "passed" for seed in range(3))
    special = spec(op=name, shape=[9, 19], dtype=dtype, fill="special")
    assert not run_case(special).status.is_failure


@pytest.mark.parametrize("name", ["div", "pow", "minimum", "less", "select"])
def test_broadcasting(name):
    for dtype in ("qasymm8", "f32"):
        case = spec(op=name, shape={"input": [3, 1, 5], "other": [4, 5]}, dtype=dtype)
        assert_agrees(case, each(FORMULAS[name]))
        assert run_case(case).status == "passed"


def test_alpha_cannot_widen_the_input():
    with pytest.raises(InputError, match="alpha must broadcast"):
        spec(op="prelu", shape={"input": [4], "alpha": [3, 4]}, dtype="f32")


@pytest.mark.parametrize("source", PLAIN)
@pytest.mark.parametrize(("overflow", "nearest"), [("saturate", False), ("wrap", True)])
def test_cast(source, overflow, nearest):
    for name in PLAIN:
        dtype = DTYPES[name]

        def cast(x, dtype=dtype):
            if dtype.is_float or dtype.name == "bool":
                return x if dtype.is_float else x != 0
            whole = round(x) if nearest else math.trunc(x)
            wrapped = (whole - dtype.lowest) % 2**dtype.bits + dtype.lowest
            return wrapped if overflow == "wrap" else whole

        types = {"input": source, "output": name}
        case = spec(op="cast", shape=[41], dtype=types, overflow=overflow, nearest=nearest)
        assert_agrees(case, each(cast))
        assert run_case(case).status == "passed", name


def test_undefined_elements():
    assert expected({"input": [7, -7, 1], "other": [2, 2, 0]}, op="div", dtype="s32") == [
        3,
        -3,
        None,
    ]
    assert expected({"input": [2, 2], "other": [3, -1]}, op="pow", dtype="s32") == [8, None]
    assert expected({"input": [-127, -128]}, op="neg", dtype="s8") == [127, None]
    edge = {"input": [-128, 5], "other": [-1, -1]}
    assert expected(edge, op="div", dtype="s8") == [None, -5]
    assert expected(edge, op="squared_difference", dtype="s8") == [None, 36]
    floats = {"input": [-1.9, 3e9, math.nan]}
    assert expected(floats, op="cast", dtype="f32") == [-1, 2**31 - 1, None]
    assert expected(floats, op="cast", dtype="f32", overflow="wrap") == [-1, None, None]


def test_only_what_float32_can_flip_is_left_out():
    # float32's 0.7 is a little less than 0.7, and ten times it rounds up to 7.
    tenths = {"input": {"scale": 0.7}, "output": {"scale": 1}}
    codes = {"input": [9, 10, 11, 0]}
    assert expected(codes, op="floor", dtype="qsymm8", quantization=tenths) == [6, None, 7, 0]
    scales = {"input": {"scale": 0.7}, "other": {"scale": 1}}
    codes["other"] = [7, 7, 7, 0]
    assert expected(codes, op="less", dtype="qsymm8", quantization=scales) == [1, None, 0, 0]


@pytest.mark.parametrize("dtype", ["qasymm8", "qsymm16", "u8", "s32", "f16", "f32"])
@pytest.mark.parametrize("other", [[17], [1]])
def test_automatic_data_tells_the_comparisons_apart(dtype, other):
    for name in COMPARISONS:
        case = spec(op=name, shape={"input": [17], "other": other}, dtype=dtype)
        for seed in range(10):
            trial, references = solved(case, seed)
            x, y = (operand.real for operand in trial.inputs.values())
            passing = [
                n for n, f in COMPARISONS.items() if judged(f(x, y), references["output"]).passed
            ]
            assert passing == [name]


@pytest.mark.parametrize("offset", [0, 1, 40, 128, 255])
def test_automatic_divisors_avoid_a_pinned_zero(offset):
    quantization = {"other": {"scale": 0.1, "offset": offset}}
    trial, _ = solved(spec(op="div", shape=[2000], dtype="qasymm8", quantization=quantization))
    assert offset not in trial.inputs["other"].stored


@pytest.mark.parametrize("rule", RULES)
def test_requantize_follows_a_rule(rule):
    quantization = {"input": {"scale": 1 / 4}, "output": {"scale": 1}}
    fields = {"op": "requantize", "dtype": "qsymm8", "quantization": quantization, "rounding": rule}
    # 1/4, −1/2 and 5/2. Rounding twice takes the first up.
    double = [1, -1, 3]
    wanted = {
        "double_up": [1, 0, 3],
        "single": [0, 0, 3],
        "float_even": [0, 0, 2],
        "float_away": [0, -1, 3],
    }
    assert expected({"input": [1, -2, 10]}, **fields) == wanted.get(rule, double)
    assert run_case(spec(shape=[256], fill="exhaustive", **fields)).status == "passed"


@pytest.mark.parametrize("name", ["less", "floor", "div"])
def test_large_cases_go_through_a_table(name):
    entry = run_case(spec(op=name, shape=[3, 100_000], dtype="qasymm8"))
    assert (entry.status, entry.compared > 290_000) == ("passed", True)


def test_a_boolean_that_is_never_written_fails():
    entry = run_case(spec(op="equal", shape=[33], dtype="f32"), inject="output_unwritten")
    assert (entry.status, entry.mismatches) == ("failed", 1)


def test_a_narrower_output_may_be_rounded_twice():
    x, y = 1 + Fraction(1, 2**11), Fraction(1, 2**30)  # just past a tie of f16
    fill = {"input": {"constant": float(x)}, "other": {"constant": float(y)}}
    case = spec(op="add", shape=[1], dtype={"input": "f32", "output": "f16"}, fill=fill)
    entry = run_case(case)
    assert (entry.status, entry.max_abs_error) == ("passed", 2**-10)
