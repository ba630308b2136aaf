"""A tensor's description, and a tensor together with its values."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import DType

Scale = float | tuple[float, ...]


class Quantization(NamedTuple):
    """real = scale × (stored − offset)"""

    scale: Scale
    offset: int = 0


class TensorInfo(NamedTuple):
    shape: Shape
    type: DType
    scale: Scale | None = None  # None when unquantized, or until it is chosen automatically
    offset: int = 0
    axis: int = -1  # along which per-channel scales run

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.type.storage

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.type.bits // 8

    @property
    def step(self) -> Any:
        """The real value of one stored unit: a float, or an array that broadcasts by channel."""
        if not isinstance(self.scale, tuple):
            return self.scale or 1.0
        trailing = len(self.shape) - 1 - self.axis % len(self.shape)
        return np.array(self.scale).reshape(-1, *[1] * trailing)

    def quantized(self, quantization: Quantization) -> "TensorInfo":
        return TensorInfo(self.shape, self.type, *quantization, self.axis)

    def encodes_like(self, other: "TensorInfo") -> bool:
        """Whether a stored value means the same in both."""
        return (self.type, self.scale, self.offset) == (other.type, other.scale, other.offset)


Tensors = Mapping[str, TensorInfo]


class Operand(NamedTuple):
    """Stored values, or a part or rearrangement of them, with the tensor that decodes them."""

    tensor: TensorInfo
    stored: Array

    @property
    def centred(self) -> Array:
        """stored − offset, in the narrowest fast type that holds it exactly."""
        dtype = self.tensor.type
        if dtype.is_float:
            return self.stored.astype(np.float32, copy=False)
        return np.subtract(self.stored, self.tensor.offset, dtype=f"i{dtype.bits // 4}")

    @property
    def real(self) -> Array:
        values = self.stored.astype(np.float64)
        if self.tensor.scale is not None:
            values -= self.tensor.offset
            values *= self.tensor.step
        return values

    def holding(self, stored: Array) -> "Operand":
        return Operand(self.tensor, stored)

    def part(self, at: Index) -> "Operand":
        return Operand(self.tensor, self.stored[at])


Operands = Mapping[str, Operand]


def as_float32(value: float) -> float:
    """Scales are held as float32, as runtimes hold them."""
    return float(np.float32(value))
