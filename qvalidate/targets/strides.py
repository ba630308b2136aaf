"""Tensors with gaps between their elements, for targets that say they take them."""

from typing import Literal

import numpy as np

from qvalidate.numerics.arrays import Array, Shape, bits, same_bits
from qvalidate.records.errors import GuardOverwritten
from qvalidate.targets.buffers import guard_bytes

# Under `rows`, the last axis stays contiguous.
Strides = Literal["none", "rows", "any"]


class Strided:
    """A tensor's elements in `span`, which is flat and holds junk in the gaps."""

    def __init__(self, values: Array, kind: Strides, padding: int) -> None:
        """Each row is followed by `padding` more elements, and each matrix by one more row."""
        self._shape = values.shape
        strides, stride = list[int](), 2 if kind == "any" else 1
        for axis, length in enumerate(reversed(values.shape)):
            strides.insert(0, stride)
            stride *= length + (padding if axis == 0 else axis == 1)
        self.strides: Shape = tuple(strides)  # in elements
        length = 1 + sum((n - 1) * step for n, step in zip(self._shape, strides, strict=True))
        junk = guard_bytes(0, length * values.itemsize, is_input=True)
        self._junk = np.frombuffer(junk, values.dtype)
        self.span = self._holding(values)

    def _holding(self, values: Array) -> Array:
        self.view(span := self._junk.copy())[...] = values
        return span

    def view(self, span: Array) -> Array:
        steps = [stride * span.itemsize for stride in self.strides]
        return np.lib.stride_tricks.as_strided(bits(span), self._shape, steps).view(span.dtype)

    def gather(self, name: str, span: Array) -> Array:
        """The elements that a kernel has left in `span`. It must have left the gaps alone."""
        values = self.view(span).copy()
        if not same_bits(self._holding(values), span):
            raise GuardOverwritten(name, past_end=None)
        return values


def strided(arrays: dict[str, Array], kind: Strides, in_place: bool) -> dict[str, Strided]:
    """Tensors of one shape get different strides, unless one may be written over another."""
    return {
        name: Strided(values, kind, 3 if in_place else 3 + position)
        for position, (name, values) in enumerate(arrays.items() if kind != "none" else ())
    }
