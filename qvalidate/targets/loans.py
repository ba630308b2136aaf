"""A tensor as a Python kernel gets it: in an arena's memory, or in its copy on a device."""

from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.targets.arena import Placed
from qvalidate.targets.foreign import to_numpy, to_torch, torch_type


class Loan:
    def __init__(self, placed: Placed, device: Any = None) -> None:
        """`device` is PyTorch's, or None for NumPy."""
        self._placed = placed
        # The guards go along, so that they show a write outside the tensor on a device too.
        self._room = device and to_torch(placed.room_bytes, device)

    def viewed(self, like: Array, strides: Shape | None = None) -> Any:
        """In the shape and type of `like`. Strides are in elements, and may be negative."""
        placed, size = self._placed, like.itemsize
        if self._room is not None:
            flat = self._room[placed.start : placed.end].view(torch_type(like.dtype))
            return flat.as_strided(like.shape, strides) if strides else flat.view(like.shape)
        if not strides:
            return placed.array.view(like.dtype).reshape(like.shape)
        first = sum((1 - n) * min(step, 0) for n, step in zip(like.shape, strides, strict=True))
        memory, steps = placed.array.view(np.uint8), [step * size for step in strides]
        return np.ndarray(like.shape, like.dtype, memory, first * size, steps)

    def returned(self) -> Array:
        """What the kernel has left there. Tensors on the CPU share the arena's memory."""
        if self._room is not None and self._room.device.type != "cpu":
            np.copyto(self._placed.room_bytes, to_numpy(self._room))
        return self._placed.array
