"""The distributions that a suite can name. Their numbers are stored values."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from qvalidate.data.files import as_input, read_array
from qvalidate.numerics.arrays import Array, Shape, bits, blocks
from qvalidate.numerics.rounding import to_codes, to_float
from qvalidate.records.case import Fill
from qvalidate.records.tensor import TensorInfo

_LARGE = 1 << 20


def nearest(numbers: Array, tensor: TensorInfo) -> Array:
    """Numbers that are meant as stored values, rounded to those that the type holds."""
    dtype = tensor.type
    return to_float(numbers, dtype) if dtype.is_float else to_codes(numbers, 1.0, 0, dtype)


def uniform(random: Generator, tensor: TensorInfo, low: float, high: float) -> Array:
    dtype = tensor.type
    if tensor.dtype.kind in "iu" and high - low == 256**tensor.dtype.itemsize - 1:
        words = random.bit_generator.random_raw(-(-tensor.nbytes // 8))
        return np.frombuffer(words, tensor.dtype, tensor.size).reshape(tensor.shape)
    if not dtype.is_float:
        return random.integers(int(low), int(high), tensor.shape, tensor.dtype, endpoint=True)
    return _drawn(random, tensor, lambda shape: random.uniform(low, high, shape))


def _drawn(random: Generator, tensor: TensorInfo, numbers: Callable[[Shape], Array]) -> Array:
    """A large tensor of a narrow type picks from 2^16 draws, which is many times as fast."""
    values = np.empty(tensor.shape, tensor.dtype)
    if tensor.size < _LARGE or tensor.type.bits > 16:
        for at in blocks(tensor.shape):
            values[at] = nearest(numbers(values[at].shape), tensor)
        return values
    table = bits(nearest(numbers((1 << 16,)), tensor))
    for at in blocks(tensor.shape):
        part = bits(values[at]).reshape(-1)
        picks = random.bit_generator.random_raw(-(-part.size // 4)).view(np.uint16)
        table.take(picks[: part.size], out=part, mode="wrap")
    return values


def filled(fill: Fill, tensor: TensorInfo, random: Generator) -> Array:
    match fill.kind:
        case "uniform":
            return uniform(random, tensor, *fill.numbers)
        case "normal":
            (mean, deviation), limits = fill.numbers, (tensor.type.lowest, tensor.type.highest)
            return _drawn(
                random, tensor, lambda shape: random.normal(mean, deviation, shape).clip(*limits)
            )
        case "constant" | "values":
            return _repeated(nearest(np.array(fill.numbers), tensor), tensor).reshape(tensor.shape)
        case "file":
            assert fill.file
            return as_input(read_array(fill.file), tensor, str(fill.file), "fill")
        case "exhaustive":
            return _shuffled(_every_code(tensor), tensor, random)
        case "boundary" | "special":
            values = nearest(np.array(_edges(tensor, fill.kind == "special")), tensor)
            return _shuffled(random.permutation(values), tensor, random)


def _repeated(values: Array, tensor: TensorInfo) -> Array:
    return np.tile(values, -(-tensor.size // len(values)))[: tensor.size]


def _every_code(tensor: TensorInfo) -> Array:
    """From the lowest to the highest; evenly spread if the tensor cannot hold them all."""
    dtype = tensor.type
    first, last = (0, 2**dtype.bits - 1) if dtype.is_float else (dtype.lowest, dtype.highest)
    codes = np.linspace(first, last, min(int(last - first) + 1, tensor.size)).round()
    if dtype.is_float:
        return codes.astype(f"u{tensor.dtype.itemsize}").view(tensor.dtype)
    return codes.astype(tensor.dtype)


def _edges(tensor: TensorInfo, special: bool) -> list[float]:
    dtype = tensor.type
    if not dtype.is_float:
        centres = (dtype.lowest, np.rint(np.median(tensor.offset)), dtype.highest)
        return sorted({float(centre + step) for centre in centres for step in (-1, 0, 1)})
    below_highest = dtype.highest * (1 - dtype.unit_roundoff)
    tiny = [0.0, dtype.smallest_subnormal, dtype.smallest_normal, dtype.unit_roundoff]
    magnitudes = [*tiny, 1.0, 100.0, dtype.highest**0.5, below_highest, dtype.highest]
    magnitudes = [min(magnitude, dtype.highest) for magnitude in magnitudes]
    extras = filter(dtype.format.holds, [np.inf, -np.inf, np.nan] if special else [])
    return [*magnitudes, *(-m for m in magnitudes), *extras]


def _shuffled(values: Array, tensor: TensorInfo, random: Generator) -> Array:
    """`values`, repeated to fill the tensor, in a random order that ends on the largest."""
    flat = random.permutation(_repeated(values, tensor))
    if not tensor.type.is_float:
        largest = int(flat.argmax())
        flat[[largest, -1]] = flat[[-1, largest]]
    return flat.reshape(tensor.shape)
