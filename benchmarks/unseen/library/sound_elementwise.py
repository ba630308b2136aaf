"""Activations, unary and binary arithmetic, comparisons and casts."""

import numpy as np
from sound_common import F32, convert, decode, encode, saturate, tiles

CHUNK = 4096
TABLE_MIN_SIZE = 256

# A Chebyshev fit of erfc, with a relative error below 1.2e-7.
ERFC = (
    0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807,
    -0.18628806, 0.09678418, 0.37409196, 1.00002368, -1.26551223,
)  # fmt: skip


def gelu(x):
    z = np.abs(x.astype(np.float64)) / np.sqrt(2.0)
    t = 1 / (1 + z / 2)
    tail = 0.5 * t * np.exp(np.polyval(ERFC, t) - z * z)
    return (x * np.where(x < 0, tail, 1 - tail)).astype(x.dtype)


def logistic(x):
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


ACTIVATIONS = {
    "identity": lambda x, a, b: x,
    "abs": lambda x, a, b: np.abs(x),
    "square": lambda x, a, b: x * x,
    "sqrt": lambda x, a, b: np.sqrt(x),
    "relu": lambda x, a, b: np.maximum(x, 0),
    "bounded_relu": lambda x, a, b: np.minimum(a, np.maximum(x, 0)),
    "lu_bounded_relu": lambda x, a, b: np.minimum(a, np.maximum(x, b)),
    "linear": lambda x, a, b: a * x + b,
    "leaky_relu": lambda x, a, b: np.where(x < 0, a * x, x),
    "elu": lambda x, a, b: np.where(x < 0, a * np.expm1(x), x),
    "logistic": lambda x, a, b: logistic(x),
    "tanh": lambda x, a, b: a * np.tanh(b * x),
    "soft_relu": lambda x, a, b: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "hard_swish": lambda x, a, b: x * (np.clip(x + 3, 0, 6) / 6),
    "swish": lambda x, a, b: x * logistic(a * x),
    "gelu": lambda x, a, b: gelu(x),
}
UNARY = {
    "exp": np.exp,
    "floor": np.floor,
    "log": np.log,
    "neg": np.negative,
    "round": np.rint,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "squared_difference": lambda a, b: np.square(a - b),
}
COMPARISONS = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "less": np.less,
    "less_equal": np.less_equal,
}


def activate(x, activation):
    if activation is None:
        return x
    function, a, b = activation
    return ACTIVATIONS[function](x, a, b)


def working_type(*tensors):
    """Floats are worked on in float32, and everything else in double."""
    return np.float64 if any(t.quantized or t.integer for t in tensors) else F32


def unary(function, x, out):
    """Applies a real function; large 8-bit tensors go through a table."""
    if x.quantized and x.dtype.itemsize == 1 and x.data.size >= TABLE_MIN_SIZE:
        codes = np.arange(256, dtype=np.uint8).view(x.dtype)
        table = encode(function((codes.astype(np.float64) - x.offset) * x.scale), out)
        return table[x.data.view(np.uint8)]
    source = decode(x, working_type(x)).ravel()
    result = np.zeros(source.size, out.dtype)
    for part in tiles(source.size, CHUNK):
        result[part] = encode(function(source[part]), out)
    return result


def broadcast_apply(function, a, b):
    if a.shape == b.shape:
        # Operands of one shape are streamed as flat vectors.
        left, right = a.ravel(), b.ravel()
        flat = np.zeros(left.size, a.dtype)
        for part in tiles(left.size, CHUNK):
            flat[part] = function(left[part], right[part])
        return flat.reshape(a.shape)
    if b.size == 1:
        return function(a, b.ravel())
    return function(a, b)


def truncating_divide(a, b):
    quotient = np.abs(a) // np.maximum(np.abs(b), 1)
    return np.where((a < 0) != (b < 0), -quotient, quotient)


def integer_binary(name, a, b, out, wrap):
    left, right = a.data.astype(np.int64), b.data.astype(np.int64)
    function = truncating_divide if name == "div" else BINARY[name]
    if name == "pow":
        right = np.maximum(right, 0)
    if name == "mul" and not wrap:
        # The product of two u32 values can exceed int64.
        left, right = left.astype(np.float64), right.astype(np.float64)
    wide = broadcast_apply(function, left, right)
    return wide.astype(out.dtype) if wrap else saturate(wide, out.dtype)


def binary(name, a, b, out, wrap=False):
    if a.integer and b.integer and out.integer:
        return integer_binary(name, a, b, out, wrap)
    work = working_type(a, b)
    real = broadcast_apply(BINARY[name], decode(a, work), decode(b, work))
    return encode(real, out)


def compare(name, a, b):
    work = working_type(a, b)
    return COMPARISONS[name](decode(a, work), decode(b, work))


def prelu(x, alpha, out):
    work = working_type(x, alpha)
    real, slope = decode(x, work), decode(alpha, work)
    return encode(np.where(real < 0, real * slope, real), out)


def select(condition, a, b, out):
    return np.where(condition.data, convert(a, out), convert(b, out))


def quantize(x, out):
    return encode(decode(x, np.float64), out)


def dequantize(x, out):
    return decode(x).astype(out.dtype)


def requantize(x, out):
    ratio = x.scale / out.scale
    moved = (x.data.astype(np.int32) - x.offset) * ratio
    return saturate(np.rint(moved) + out.offset, out.dtype)


def cast(x, out, wrap, nearest):
    values = x.data.astype(np.float64)
    if out.dtype == np.bool_:
        return values != 0
    if not out.integer:
        return values.astype(out.dtype)
    whole = np.rint(values) if nearest else np.trunc(values)
    if wrap:
        return whole.astype(np.int64).astype(out.dtype)
    return saturate(whole, out.dtype)
