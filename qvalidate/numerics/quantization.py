"""Quantization: a scale and an offset for each block of a tensor."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import F32, DType

# Elements along the sum, a size for each axis, all that one sum reads, or everything.
BlockSize = int | Shape | Literal["row", "tensor"]


def block_shape(size: BlockSize, shape: Shape, summed: Collection[int]) -> Shape:
    """A size for each axis. A number runs along the last of the axes that are `summed` over."""
    if isinstance(size, tuple):
        return size
    if size == "tensor":
        return shape
    axes = [axis % len(shape) for axis in summed]
    if size == "row":
        return tuple(length if axis in axes else 1 for axis, length in enumerate(shape))
    return tuple(size if axis == max(axes) else 1 for axis in range(len(shape)))


def grid_of(shape: Shape, block: Shape) -> Shape:
    """How many blocks there are along each axis."""
    return tuple(-(-length // size) for length, size in zip(shape, block, strict=True))


def over_blocks(reduce: np.ufunc, values: Array, block: Shape) -> Array:
    """One element for each block, such as its greatest with np.maximum."""
    for axis, size in enumerate(block):
        if size > 1:
            values = reduce.reduceat(values, np.arange(0, values.shape[axis], size), axis)
    return values


def over_elements(grid: Array, shape: Shape, block: Shape) -> Array:
    """From one element for each block to an array that broadcasts against a tensor of `shape`."""
    for axis, (length, size) in enumerate(zip(shape, block, strict=True)):
        if 1 < size < length:
            grid = grid.repeat(size, axis)[(*[slice(None)] * axis, slice(length))]
    return grid


class Blocking(NamedTuple):
    """How a tensor is cut into blocks. This is known before their scales are."""

    block: Shape
    scale_type: DType = F32
    offset: int | None = None  # that of every block, if it is not to be drawn
    # Blocks hold no zero point but a float of this type: real = scale × stored + addend.
    # Their offset is then −addend / scale, which is seldom a whole number.
    addend_type: DType | None = None

    @property
    def axis(self) -> int:
        """The one along which blocks are longest, or the last of those."""
        return max(reversed(range(len(self.block))), key=self.block.__getitem__)


class Quantization:
    """real = scale × (stored − offset). It is immutable, and compares by value.

    With no `block` the two are numbers for the whole tensor. Otherwise they are arrays of the
    tensor's rank with an element for each block, and the last block of an axis may be partial.
    Quantization by channel has blocks that are one channel thick, and whole on every other axis.
    """

    __slots__ = ("block", "offset", "scale")

    def __init__(self, scale: Any, offset: Any = 0, block: Shape = ()) -> None:
        if block:
            scale = np.asarray(scale, np.float64)
            offset = np.broadcast_to(offset, scale.shape)
        self.scale, self.offset, self.block = scale, offset, block

    @classmethod
    def by_channel(cls, scales: Any, shape: Shape, axis: int, offset: int = 0) -> "Quantization":
        """From one scale for each index of `axis`."""
        axis %= len(shape)
        grid = [-1 if a == axis else 1 for a in range(len(shape))]
        return cls(np.reshape(scales, grid), offset, (*shape[:axis], 1, *shape[axis + 1 :]))

    def spread(self, shape: Shape, at: Index = ()) -> "Quantization":
        """For a part of a tensor of `shape`, in blocks of one element or one whole axis.

        Its scale and offset then broadcast against that part's values.
        """
        scale, offset, block = self.scale, self.offset, []
        for axis, (length, size) in enumerate(zip(shape, self.block, strict=True)):
            indices = range(length)[at[axis] if axis < len(at) else slice(None)]
            block.append(len(indices) if size >= length else 1)
            if size < length and (size > 1 or len(indices) < length):
                owners = np.arange(indices.start, indices.stop, indices.step) // size
                scale, offset = scale.take(owners, axis), offset.take(owners, axis)
        return Quantization(scale, offset, tuple(block))

    @property
    def addend(self) -> Array:
        """The real value of stored 0 in each block. float32 drops the rounding of the offset."""
        return np.asarray(0 - self.scale * self.offset, np.float32)

    def transposed(self, order: Shape) -> "Quantization":
        if not self.block:
            return self
        block = tuple(self.block[axis] for axis in order)
        return Quantization(self.scale.transpose(order), self.offset.transpose(order), block)

    def _key(self) -> tuple[Any, ...]:
        if not self.block:
            return self.scale, self.offset
        return self.block, self.scale.tobytes(), self.offset.astype(np.float64).tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quantization) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return Quantization, (self.scale, self.offset, self.block)

    def __repr__(self) -> str:
        """Whole, unlike an array's, since digests are made of it."""
        scale, offset = (np.asarray(values).tolist() for values in (self.scale, self.offset))
        return f"Quantization({scale}, {offset}, {self.block})"


def without_leading_ones(values: Array) -> Array:
    """The array of the lowest rank that broadcasts alike."""
    first = next((axis for axis, size in enumerate(values.shape) if size > 1), values.ndim - 1)
    return values.reshape(values.shape[first:])
