"""Quantization: a scale and an offset for each block of a tensor."""

from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape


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
