"""Quantizers against a search through every code, and against honest and wrong ones in NumPy."""

import ml_dtypes
import numpy as np
import pytest

import qvalidate
from qvalidate.numerics.dtypes import LOW_BIT, QUANTIZED, SMALL_FLOATS
from qvalidate.records.errors import InputError
from tests.support import judged, run_case, solved, spec

TYPES = [*QUANTIZED, *LOW_BIT]


def every_code(dtype):
    """The finite codes, and the number that each stands for."""
    if dtype.is_float:
        codes = np.arange(2**dtype.bits, dtype=np.uint8).view(dtype.storage)
        codes = codes[np.isfinite(codes.astype(float))]
    else:
        codes = np.arange(dtype.lowest, dtype.highest + 1).astype(dtype.storage)
    return codes, np.array(dtype.format.levels or codes, float)


def cases(op, dtype, name):
    types = {"input": "f32", "output": "f32", name: dtype.name}
    yield spec(op=op, shape=[2, 256], dtype=types)
    if not (dtype.scheme or dtype.per_channel):
        yield spec(op=op, shape=[5, 21], dtype=types, quantization={name: {"block": [2, 8]}})


def meanings(tensor, index, numbers):
    if tensor.has_blocks:
        block = tuple(i // size for i, size in zip(index, tensor.block, strict=True))
        return (numbers - tensor.offset[block]) * tensor.scale[block]
    scale = tensor.scale[index[-1]] if tensor.type.per_channel else tensor.scale or 1
    return (numbers - tensor.offset) * scale


@pytest.mark.parametrize("dtype", [t for t in TYPES if t.bits <= 8], ids=str)
def test_quantize_gives_the_nearest_code_and_dequantize_its_value(dtype):
    codes, numbers = every_code(dtype)
    for case in cases("quantize", dtype, "output"):
        trial, references = solved(case)
        for index in list(np.ndindex(case.tensors["input"].shape))[::3]:
            values = meanings(trial.tensors["output"], index, numbers)
            gaps = abs(values - float(trial.inputs["input"].stored[index]))
            assert gaps[codes == references["output"].expected[index]].min() == gaps.min()
        assert run_case(case).status == "passed"
    for case in cases("dequantize", dtype, "input"):
        trial, references = solved(case)
        for index in list(np.ndindex(case.tensors["input"].shape))[::3]:
            number = numbers[codes == trial.inputs["input"].stored[index]][0]
            value = meanings(trial.tensors["input"], index, number)
            assert references["output"].expected[index] == np.float32(value)
        assert run_case(case).status == "passed"


@pytest.mark.parametrize("op", ["cast", "quantize"])
@pytest.mark.parametrize(
    ("dtype", "saturate", "results"),
    [
        ("f8_e4m3", True, [448, 448, -448, np.nan]),
        ("f8_e4m3", False, [448, np.nan, np.nan, np.nan]),
        ("f8_e5m2", False, [448, np.inf, -np.inf, np.nan]),
        ("f4_e2m1", False, [6, 6, -6]),
    ],
)
def test_saturation_is_a_parameter(op, dtype, saturate, results):
    fill = {"values": [460, 1e5, -np.inf, np.nan]}
    case = spec(
        op=op, shape=[4], dtype={"input": "f32", "output": dtype}, fill=fill, saturate=saturate
    )
    reference = solved(case)[1]["output"]
    assert reference.compared == len(results)
    np.testing.assert_array_equal(reference.expected[: len(results)].astype(float), results)
    assert run_case(case).status == "passed"


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_casts_of_small_floats(dtype):
    for types in ({"input": "bf16", "output": dtype.name}, {"input": dtype.name, "output": "f16"}):
        case = spec(op="cast", shape=[5, 67], dtype=types)
        assert run_case(case).status == "passed"
    narrowing = spec(op="cast", shape=[5, 67], dtype={"input": "f32", "output": dtype.name})
    trial, references = solved(narrowing)
    x = trial.inputs["input"].stored.clip(dtype.lowest, dtype.highest)
    assert judged(x, references["output"]).passed
    assert not judged(x * (1 - dtype.unit_roundoff / 2), references["output"]).passed


@pytest.mark.parametrize("to", [t.name for t in TYPES if not t.per_channel])
def test_dynamic_quantize_to_every_type(to):
    for dtype, fill in (("f32", "auto"), ("bf16", "auto"), ("f16", "special"), ("f32", "special")):
        case = spec(op="dynamic_quantize", shape=[9, 256], dtype=dtype, to=to, fill=fill)
        assert run_case(case).status in ("passed", *["weak"] * (fill == "special"))


X = (np.random.default_rng(0).normal(size=(8, 64)) * np.geomspace(0.01, 50, 8)[:, None]).astype(
    "f4"
)
PEAK, SPAN = abs(X).max(1, keepdims=True), np.ptp(X, axis=1, keepdims=True)


def symmetric(scale, rounding=np.rint, used=None):
    codes = rounding(X / (scale if used is None else used)).clip(-128, 127).astype(np.int8)
    return {"to": "qsymm8", "output": (codes, scale)}


def asymmetric(scale, shift=0):
    offset = np.rint(-X.min(1, keepdims=True) / scale) + shift
    codes = (np.rint(X / scale) + offset).clip(0, 255)
    return {"to": "qasymm8", "output": (codes.astype(np.uint8), scale, offset.astype(np.uint8))}


def small_float(scale, limit=448):
    codes = (X / scale.astype("f4")).clip(-limit, limit).astype(ml_dtypes.float8_e4m3fn)
    return {"to": "f8_e4m3", "output": (codes, scale)}


def power_of_two(exponents):
    return np.exp2(exponents).astype(ml_dtypes.float8_e8m0fnu)


HONEST = {
    "by 127": symmetric(PEAK / 127),
    "by 127.5": symmetric(PEAK / 127.5),
    "ties away": symmetric(PEAK / 127, lambda q: np.trunc(q + np.copysign(0.5, q))),
    "scale rounded last": symmetric((PEAK / 127).astype("f2"), used=PEAK / 127),
    "by 255": asymmetric(SPAN / 255),
    "by 448": small_float(PEAK / 448),
    "exponent down": small_float(power_of_two(np.floor(np.log2(PEAK)) - 8)),
    "exponent up": small_float(power_of_two(np.ceil(np.log2(PEAK / 448)))),
}
WRONG = {
    "by 126": symmetric(PEAK / 126),
    "by 129": symmetric(PEAK / 129),
    "truncated": symmetric(PEAK / 127, np.trunc),
    "another scale than it used": symmetric(PEAK / 127, used=PEAK / 128),
    "the reciprocal": symmetric(127 / PEAK, used=PEAK / 127),
    "by 256": asymmetric(SPAN / 256),
    "offset off by one": asymmetric(SPAN / 255, shift=1),
    "by 240": small_float(PEAK / 240),
    "clamped at 240": small_float(PEAK / 448, limit=240),
    "exponent too low": small_float(power_of_two(np.floor(np.log2(PEAK)) - 9)),
}


@pytest.mark.parametrize("name", HONEST | WRONG)
def test_only_honest_quantizers_pass(name):
    verdict = qvalidate.check("dynamic_quantize", {"input": X}, **(HONEST | WRONG)[name])
    assert verdict.status == ("passed" if name in HONEST else "failed"), str(verdict)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"to": "q4_0", "block": 16}, "the block of q4_0 is 32"),
        ({"to": "q4_k"}, "a multiple of 256"),
        ({"to": "qsymm8", "block": [1, 2, 2]}, "the block has 3 sizes"),
    ],
)
def test_impossible_cases(fields, message):
    with pytest.raises(InputError, match=message):
        spec(op="dynamic_quantize", shape=[2, 64], dtype="f32", **fields)
