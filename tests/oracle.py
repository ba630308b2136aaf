"""Slow, obvious arithmetic on Python integers and fractions, to check the references against."""

import math
from fractions import Fraction

import numpy as np

from tests.support import solved

HALF = Fraction(1, 2)


def away(value):
    """The nearest integer, ties away from zero."""
    return int(math.copysign(math.floor(abs(value) + HALF), value))


def block_of(tensor, index):
    return tuple(i // size for i, size in zip(index, tensor.block, strict=True))


def offset_at(tensor, index):
    return Fraction(
        tensor.offset[block_of(tensor, index)].item() if tensor.has_blocks else tensor.offset
    )


def scale_at(tensor, index):
    if tensor.has_blocks:
        return Fraction(tensor.scale[block_of(tensor, index)])
    scale = tensor.scale[index[tensor.axis]] if isinstance(tensor.scale, tuple) else tensor.scale
    return Fraction(scale or 1)


def reals(operand):
    """An object array of exact real values."""
    tensor, values = operand.tensor, np.empty(operand.stored.shape, object)
    for index in np.ndindex(values.shape):
        stored = float(operand.stored[index])
        stored = Fraction(stored) if math.isfinite(stored) else stored
        values[index] = (stored - offset_at(tensor, index)) * scale_at(tensor, index)
    return values


def nearest_float(value, dtype):
    if not value:
        return 0.0
    exponent = math.frexp(max(abs(value), dtype.smallest_normal))[1]
    step = Fraction(2) ** (exponent - dtype.precision)
    nearest = float(round(value / step) * step)  # Python rounds ties to even
    overflow = math.copysign(math.inf, nearest) if dtype.format.holds(math.inf) else math.nan
    return nearest if abs(nearest) <= dtype.highest else overflow


def stored(value, tensor, index):
    dtype, value = tensor.type, Fraction(value)
    if dtype.is_float:
        return nearest_float(value, dtype)
    code = away(value / scale_at(tensor, index)) + tensor.offset
    return min(max(code, dtype.lowest), dtype.highest)


def _half_one_plus_tanh(z):
    return (1 + math.tanh(z)) / 2 if z > 0 else math.exp(2 * z) / (1 + math.exp(2 * z))


def activated(x, function, a, b):
    return {
        "identity": lambda: x,
        "abs": lambda: abs(x),
        "square": lambda: x * x,
        "sqrt": lambda: math.sqrt(x) if x >= 0 else None,
        "relu": lambda: max(x, 0),
        "bounded_relu": lambda: min(a, max(0, x)),
        "lu_bounded_relu": lambda: min(a, max(b, x)),
        "linear": lambda: Fraction(a) * x + Fraction(b),
        "leaky_relu": lambda: x if x >= 0 else Fraction(a) * x,
        "elu": lambda: x if x >= 0 else a * math.expm1(x),
        "logistic": lambda: 1 / (1 + math.exp(-x)),
        "tanh": lambda: a * math.tanh(b * x),
        "soft_relu": lambda: math.log1p(math.exp(x)),
        "hard_swish": lambda: x * Fraction(min(max(x + 3, 0), 6)) / 6,
        "swish": lambda: x / (1 + math.exp(-a * x)),
        "gelu": lambda: x * math.erfc(-x / math.sqrt(2)) / 2,
        "gelu_tanh": lambda: (
            float(x) * _half_one_plus_tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
        ),
        "hard_sigmoid": lambda: min(max(Fraction(a) * x + Fraction(b), 0), 1),
    }[function]()


def fused(x, activation):
    return activated(x, activation.function, activation.a, activation.b) if activation else x


def accumulator_counts(trial):
    """A quantized bias, in units of the unrounded product of the two scales."""
    x, weights = trial.tensors["input"], trial.tensors["weights"]
    counts = trial.inputs["bias"].stored.tolist()
    scales = np.broadcast_to(weights.scale, len(counts))
    return [n * Fraction(x.scale) * Fraction(s) for n, s in zip(counts, scales, strict=True)]


def assert_agrees(case, oracle, seed=0):
    """`oracle(op, **real inputs)` gives real outputs, with None where they are undefined."""
    trial, references = solved(case, seed)
    inputs = {name: reals(operand) for name, operand in trial.inputs.items()}
    if "bias" in inputs and trial.tensors["bias"].scale:
        inputs["bias"] = accumulator_counts(trial)
    results = oracle(case.op, **inputs)
    results = results if isinstance(results, dict) else {"output": results}
    assert results.keys() == references.keys()
    for name, reference in references.items():
        values = np.array(results[name], object)
        assert values.shape == reference.expected.shape, (case, name)
        for index in np.ndindex(values.shape):
            defined = reference.valid is None or reference.valid[index]
            assert defined == (values[index] is not None), (case, name, index)
            if defined:
                wanted = stored(values[index], reference.tensor, index)
                got = float(reference.expected[index])
                assert got == wanted or (math.isnan(got) and math.isnan(wanted)), (
                    case,
                    name,
                    index,
                )
