"""Tensors, quantization arithmetic and tiling, shared by all kernels."""

from dataclasses import dataclass

import numpy as np

F32 = np.float32


@dataclass
class Tensor:
    """Stored values and how to read them. An output has no data."""

    data: np.ndarray | None
    shape: tuple
    dtype: np.dtype
    scale: np.ndarray | None = None
    offset: int = 0

    @property
    def quantized(self):
        return self.scale is not None

    @property
    def integer(self):
        return self.scale is None and self.dtype.kind in "iub"


def tiles(size, step):
    """Cuts an axis into slices, of which the last may be short."""
    for start in range(0, size, step):
        yield slice(start, min(start + step, size))


def same_encoding(a, b):
    return a.dtype == b.dtype and a.offset == b.offset and np.array_equal(a.scale, b.scale)


def saturate(values, dtype):
    limits = np.iinfo(dtype)
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.astype(np.float64))
    return np.clip(values, limits.min, limits.max).astype(dtype)


def centered(tensor):
    """The stored values less the offset, wide enough to multiply."""
    return tensor.data.astype(np.int64) - tensor.offset


def decode(tensor, dtype=F32):
    """The real values of a tensor."""
    if tensor.quantized:
        return (tensor.data.astype(dtype) - dtype(tensor.offset)) * tensor.scale.astype(dtype)
    return tensor.data.astype(dtype)


def encode(real, out):
    """Stores real values in the output's type, rounding to nearest."""
    real = np.asarray(real)
    if out.quantized:
        steps = np.rint(real / out.scale)
        return saturate(steps + out.offset, out.dtype)
    if out.integer:
        return saturate(np.rint(real), out.dtype)
    return real.astype(out.dtype)


def convert(tensor, out):
    """The tensor's values in the output's encoding; a plain copy if the two agree."""
    if same_encoding(tensor, out):
        return tensor.data
    return encode(decode(tensor, np.float64), out)


def split_multiplier(multiplier):
    """A real multiplier as a Q31 mantissa and a right shift."""
    fraction, exponent = np.frexp(multiplier)
    mantissa = np.rint(fraction * 2.0**31).astype(np.int64)
    return mantissa, 31 - exponent.astype(np.int64)


def rescale(acc, multiplier):
    """Multiplies accumulators in fixed point, or in double if they would not fit."""
    mantissa, shift = split_multiplier(multiplier)
    if np.abs(acc).max(initial=0) >= 2**31 or shift.min() < 1 or shift.max() > 62:
        return np.rint(np.clip(acc * multiplier, -(2.0**40), 2.0**40)).astype(np.int64)
    half = np.int64(1) << (shift - 1)
    return (acc * mantissa + half) >> shift
