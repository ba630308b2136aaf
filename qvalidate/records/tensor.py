"""A tensor's description, and a tensor together with its values."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape, as_singles
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.quantization import (
    Blocking,
    Quantization,
    over_elements,
    without_leading_ones,
)
from qvalidate.numerics.rounding import to_codes, to_float, to_level


class TensorInfo(NamedTuple):
    shape: Shape
    type: DType
    quantization: Quantization | None = None  # None also until it is chosen automatically
    axis: int = -1  # the channels
    blocking: Blocking | None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type for the stored values, so that this reads like an array's description."""
        return self.type.storage

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """Unpacked."""
        return self.size * self.dtype.itemsize

    @property
    def is_uniform(self) -> bool:
        """Whether a stored value means the same at every position."""
        varies = self.quantization and self.quantization.block
        return not (varies or self.blocking or self.type.per_channel)

    @property
    def has_blocks(self) -> bool:
        """Whether its scales vary by block, and not only as a per-channel type's or a bias's do."""
        varies = self.blocking or (self.quantization and self.quantization.block)
        return bool(varies) and not self.type.per_channel and self.type.takes_scales

    @property
    def has_fractional_offsets(self) -> bool:
        return self.has_blocks and np.asarray(self.offset).dtype.kind == "f"

    @property
    def block(self) -> Shape:
        """The size, on each axis, of what shares one scale."""
        known = self.quantization or self.blocking
        return (known and known.block) or self.shape

    @property
    def scale(self) -> Any:
        """None, a float, a tuple by channel, or an array with an element for each block."""
        if (quantization := self.quantization) is None:
            return None
        if not quantization.block or self.has_blocks:
            return quantization.scale
        return tuple(quantization.scale.ravel().tolist())

    @property
    def offset(self) -> Any:
        """An integer, or an array with an element for each block."""
        if (quantization := self.quantization) is None:
            return 0
        if not quantization.block or self.has_blocks:
            return quantization.offset
        return int(quantization.offset.flat[0])

    @property
    def step(self) -> Any:
        """The real value of one stored unit, in a form that broadcasts against the values."""
        if (quantization := self.quantization) is None:
            return 1.0
        if not quantization.block:
            return quantization.scale
        return without_leading_ones(over_elements(quantization.scale, self.shape, self.block))

    @property
    def zero_point(self) -> Any:
        """The stored value of real 0, in a form that broadcasts against the values."""
        if self.quantization and self.has_blocks:
            return over_elements(self.quantization.offset, self.shape, self.block)
        return self.offset

    def quantized(self, quantization: Quantization | None) -> "TensorInfo":
        """With that quantization. A tuple of scales is laid along the channels."""
        if quantization and isinstance(scales := quantization.scale, tuple):
            quantization = Quantization.by_channel(
                scales, self.shape, self.axis, quantization.offset
            )
        return TensorInfo(self.shape, self.type, quantization, self.axis, self.blocking)

    def rescaled(self, scale: Any = None, offset: Any = None) -> "TensorInfo":
        """With another scale or offset, each in the form that its property has."""
        scale = self.scale if scale is None else scale
        if scale is None:
            return self
        offset = self.offset if offset is None else offset
        return self.quantized(Quantization(scale, offset, self.block if self.has_blocks else ()))

    def part(self, at: Index) -> "TensorInfo":
        """What decodes and encodes the values at `at`."""
        if not (at and self.quantization and self.quantization.block):
            return self
        shape = np.broadcast_to(0, self.shape)[at].shape
        return TensorInfo(shape, self.type, self.quantization.spread(self.shape, at), self.axis)

    def transposed(self, order: Shape) -> "TensorInfo":
        return TensorInfo(
            tuple(self.shape[axis] for axis in order),
            self.type,
            self.quantization and self.quantization.transposed(order),
            order.index(self.axis % len(order)),
            self.blocking and self.blocking._replace(block=tuple(self.block[a] for a in order)),
        )

    def encodes_like(self, other: "TensorInfo") -> bool:
        """Whether a stored value means the same in both."""
        return self.type is other.type and self.quantization == other.quantization

    def decode(self, stored: Array) -> Array:
        """The real values, in float64."""
        levels = self.type.format.levels
        values = np.take(levels, stored) if levels else stored.astype(np.float64)
        if self.quantization:
            values -= self.zero_point
            values *= self.step
        return values

    def unrounded(self, real: Array) -> Array:
        """Where real values lie among the stored ones, clamped to the type."""
        dtype, step = self.type, self.step
        steps = real / (np.where(step == 0, np.inf, step) if self.has_blocks else step)
        if levels := dtype.format.levels:
            return np.interp(steps, levels, range(len(levels)))
        return (steps + self.zero_point).clip(dtype.lowest, dtype.highest)

    def encode(self, values: Array, unit: Array | float = 1.0) -> Array:
        """The stored values nearest to values × unit."""
        step, offset = self.step, self.zero_point
        # A block whose scale is 0 holds nothing but 0.
        multiplier = unit / (np.where(step == 0, np.inf, step) if self.has_blocks else step)
        if self.type.format.levels:
            return to_level(values * multiplier, self.type)
        if self.has_fractional_offsets:
            return to_codes(values * multiplier + offset, 1.0, 0, self.type)
        if not self.type.is_float:
            return to_codes(values, multiplier, offset, self.type)
        is_one = isinstance(multiplier, float) and multiplier == 1
        return to_float(values if is_one else values * multiplier, self.type)


Tensors = Mapping[str, TensorInfo]


class Operand(NamedTuple):
    """Stored values, or a part or rearrangement of them, with the tensor that decodes them."""

    tensor: TensorInfo
    stored: Array

    @property
    def centred(self) -> Array:
        """stored − offset, in the narrowest fast type that holds it exactly."""
        if self.tensor.type.is_float:
            return as_singles(self.stored)
        if levels := self.tensor.type.format.levels:
            return np.array(levels, np.float32).take(self.stored)
        if self.tensor.has_fractional_offsets:
            return self.stored - self.tensor.zero_point
        wide = f"i{min(2 * self.stored.itemsize, 8)}"
        offset = self.tensor.offset
        if self.tensor.has_blocks:
            offset = over_elements(offset.astype(wide), self.tensor.shape, self.tensor.block)
        return np.subtract(self.stored, offset, dtype=wide)

    @property
    def real(self) -> Array:
        return self.tensor.decode(self.stored)

    def holding(self, stored: Array) -> "Operand":
        return Operand(self.tensor, stored)

    def part(self, at: Index) -> "Operand":
        return Operand(self.tensor.part(at), self.stored[at])


Operands = Mapping[str, Operand]


def as_float32(value: float) -> float:
    """Scales are held as float32, as runtimes hold them."""
    return float(np.float32(value))
