"""The bytes in which narrow types are stored."""

import math
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.quantization import Blocking, Quantization, grid_of


class Plane(NamedTuple):
    """Some bits of every code. A byte holds those of codes that lie `apart`, the first lowest."""

    bits: int
    apart: int = 1
    shift: int = 0

    def pack(self, codes: Array) -> Array:
        fields = (codes >> self.shift & (1 << self.bits) - 1).astype(np.uint8)
        fields = fields.reshape(len(codes), -1, 8 // self.bits, self.apart)
        return np.bitwise_or.reduce(fields << self._places, axis=2).reshape(len(codes), -1)

    def unpack(self, packed: Array) -> Array:
        fields = packed.reshape(len(packed), -1, 1, self.apart) >> self._places
        return ((fields & (1 << self.bits) - 1) << self.shift).reshape(len(packed), -1)

    @property
    def _places(self) -> Array:
        return np.arange(0, 8, self.bits, dtype=np.uint8)[:, np.newaxis]


_SCALE, _ADDEND = ("scale", "<f2"), ("addend", "<f2")
_NIBBLES, _FIFTH_BITS = Plane(4, apart=16), Plane(1, shift=4)

# The fields of each of ggml's blocks, in order.
_GGML: dict[str, list[Any]] = {
    "q4_0": [_SCALE, _NIBBLES],
    "q4_1": [_SCALE, _ADDEND, _NIBBLES],
    "q5_0": [_SCALE, _FIFTH_BITS, _NIBBLES],
    "q5_1": [_SCALE, _ADDEND, _FIFTH_BITS, _NIBBLES],
    "q8_0": [_SCALE, Plane(8)],
    "q4_k": [_SCALE, _ADDEND, ("six_bit_multiples", "u1", 12), Plane(4, apart=32)],
    "q6_k": [Plane(4, apart=64), Plane(2, apart=32, shift=4), ("multiples", "i1", 16), _SCALE],
}


def pack(stored: Array, dtype: DType, quantization: Quantization | None = None) -> bytes:
    """ggml's types as their blocks, row by row. Any other as its elements, low bits first."""
    if dtype.name not in _GGML:
        return pack_bits(stored, dtype.bits)
    assert quantization
    assert dtype.scheme
    axis, length = Blocking(quantization.block).axis, dtype.scheme.packed_block

    def by_block(values: Array) -> Array:
        return np.moveaxis(values, axis, -1).reshape(stored.size // length, -1)

    codes, layout = by_block(stored).view(np.uint8), _layout(dtype)
    fields = _scale_fields(by_block(quantization.scale), by_block(quantization.addend), dtype)
    fields |= {str(plane): plane.pack(codes) for plane in _planes(dtype)}
    packed = np.empty(len(codes), layout)
    for name in layout.names or ():
        packed[name] = fields[name].reshape(packed[name].shape)
    return packed.tobytes()


def unpack(data: Any, dtype: DType, shape: Shape) -> tuple[Array, Quantization | None]:
    """The inverse of `pack`, for blocks along the last axis. Only ggml's hold their scales."""
    if dtype.name not in _GGML:
        return unpack_bits(data, dtype, shape), None
    assert dtype.scheme
    packed, block = np.frombuffer(data, _layout(dtype)), dtype.scheme.block
    codes = np.bitwise_or.reduce([plane.unpack(packed[str(plane)]) for plane in _planes(dtype)])
    codes, sizes = codes.reshape(-1, block), (*[1] * (len(shape) - 1), block)
    unit = packed["scale"].astype(np.float64)[:, np.newaxis]
    offset: Any = dtype.scheme.offset
    if dtype.scheme.addend_type:
        multiples, minima = 1, -1
        if dtype.scheme.multiple_type:
            multiples, minima = _from_six_bits(packed["six_bit_multiples"])
        # No offset can stand for an addend beside a scale of 0, so such a block gets codes of 0.
        codes[(unit * multiples == 0).ravel()] = 0
        scale = np.where(unit == 0, 1, unit) * np.maximum(multiples, 1)
        offset = packed["addend"].astype(np.float64)[:, np.newaxis] * minima / scale
        offset = offset.reshape(grid_of(shape, sizes))
    else:
        scale = unit * packed["multiples"] if dtype.scheme.multiple_type else unit
    quantization = Quantization(scale.reshape(grid_of(shape, sizes)), offset, sizes)
    return codes.reshape(shape).view(dtype.storage), quantization


def pack_bits(stored: Array, bits: int) -> bytes:
    """One stream of elements of this width, low bits first, with no gap between rows."""
    if bits >= 8:
        return stored.tobytes()
    codes = np.ravel(stored).view(np.uint8)
    if 8 % bits == 0:
        return Plane(bits).pack(np.pad(codes, (0, -codes.size % (8 // bits)))[None]).tobytes()
    each = np.unpackbits(codes[:, np.newaxis], axis=1, count=bits, bitorder="little")
    return np.packbits(each, bitorder="little").tobytes()


def unpack_bits(data: Any, dtype: DType, shape: Shape) -> Array:
    size, spare = math.prod(shape), 8 - dtype.bits
    if spare <= 0:
        return np.frombuffer(data, dtype.storage, size).reshape(shape)
    each = np.unpackbits(np.frombuffer(data, np.uint8), count=size * dtype.bits, bitorder="little")
    codes = np.packbits(each.reshape(size, -1), axis=1, bitorder="little").reshape(shape)
    if dtype.storage.kind == "i":
        return (codes << spare).view(np.int8) >> spare  # this extends the sign
    return codes.view(dtype.storage)


def _planes(dtype: DType) -> list[Plane]:
    return [field for field in _GGML[dtype.name] if isinstance(field, Plane)]


def _layout(dtype: DType) -> np.dtype[Any]:
    assert dtype.scheme
    length = dtype.scheme.packed_block
    return np.dtype(
        [
            (str(field), "u1", length * field.bits // 8) if isinstance(field, Plane) else field
            for field in _GGML[dtype.name]
        ]
    )


def _scale_fields(scales: Array, addends: Array, dtype: DType) -> dict[str, Array]:
    assert dtype.scheme
    if not (multiple_type := dtype.scheme.multiple_type):
        return {"scale": scales, "addend": addends}
    unit, multiples = factored(scales, multiple_type)
    if not dtype.scheme.addend_type:
        return {"scale": unit, "multiples": multiples}
    addend_unit, minima = factored(-addends.astype(np.float64), multiple_type)
    return {
        "scale": unit,
        "addend": addend_unit,
        "six_bit_multiples": _to_six_bits(multiples, minima),
    }


def factored(rows: Array, multiple_type: DType) -> tuple[Array, Array]:
    """Each row as one float16 times integers of a type. Raises ValueError if one is not that."""
    units, multiples = np.zeros(len(rows)), np.zeros(rows.shape, multiple_type.storage)
    peaks = np.take_along_axis(rows, np.abs(rows).argmax(1)[:, np.newaxis], 1)
    left = np.flatnonzero(peaks)
    candidates = range(int(multiple_type.lowest), int(multiple_type.highest) + 1)
    # A quantizer gives a row's peak the largest multiple, so the first candidate settles most.
    for candidate in sorted(filter(None, candidates), key=abs, reverse=True):
        with np.errstate(all="ignore"):
            unit = (peaks[left] / candidate).astype(np.float16).astype(np.float64)
            whole = np.rint(rows[left] / unit).clip(candidates[0], candidates[-1])
            fits = (whole * unit == rows[left]).all(axis=1)
        units[left[fits]], multiples[left[fits]] = unit[fits, 0], whole[fits]
        if not len(left := left[~fits]):
            return units, multiples
    raise ValueError(f"not one f16 times integers from {candidates[0]} to {candidates[-1]}")


def _to_six_bits(multiples: Array, minima: Array) -> Array:
    """The first four of each have a byte, whose spare bits are the top two of the last four."""
    pairs = np.stack([multiples, minima], axis=1)
    first, last = pairs[..., :4], pairs[..., 4:]
    own = (first | last >> 4 << 6).reshape(-1, 8)
    return np.hstack([own, Plane(4, apart=4).pack(last.reshape(-1, 8))])


def _from_six_bits(packed: Array) -> Array:
    own = packed[:, :8]
    last = Plane(4, apart=4).unpack(packed[:, 8:]) | own >> 6 << 4
    return np.concatenate([part.reshape(-1, 2, 4) for part in (own & 63, last)], 2).swapaxes(0, 1)
