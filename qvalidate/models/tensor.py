"""A model's tensor, and how one of our operators sees it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.quantization import Quantization, grid_of, over_elements
from qvalidate.records.errors import Unsupported
from qvalidate.targets.table import decline_unless


@dataclass(frozen=True, eq=False)
class ModelTensor:
    """It remembers each rearrangement, so that real values can be moved there and back.

    One with neither a name nor data is a stand-in, for which the model holds no values.
    """

    shape: Shape
    storage: str  # NumPy's or ml_dtypes' name for its type, or one of our whole schemes
    name: str = ""  # by which the graph knows it
    data: Array | None = None  # if it is a constant
    quantization: Quantization | None = None
    scale_storage: str = "float32"
    moves: tuple[tuple[Shape, Shape], ...] = ()  # each a shape, and then an order of its axes

    @classmethod
    def of(cls, data: Array, name: str = "") -> "ModelTensor":
        return cls(data.shape, data.dtype.name, name, data)

    @property
    def is_float(self) -> bool:
        return "float" in self.storage and not self.quantization

    @property
    def may_be_lengths(self) -> bool:
        """Whether it holds plain integers or flags that are set at run time."""
        return self.data is None and not (self.is_float or self.quantization)

    @property
    def constant(self) -> Array:
        if self.data is None:
            raise Unsupported("a parameter is known only at run time")
        return self.data

    @property
    def numbers(self) -> list[Any]:
        return self.constant.ravel().tolist()

    @property
    def real(self) -> Array:
        return self.decode(self.constant)

    def decode(self, stored: Array) -> Array:
        values = stored.astype(np.float64)
        if not (quantization := self.quantization):
            return values
        scale, offset = quantization.scale, quantization.offset
        if block := quantization.block:
            scale, offset = (over_elements(part, self.shape, block) for part in (scale, offset))
        return (values - offset) * scale

    def quantized(
        self, scales: Any, offsets: Any = 0, axis: int = 0, block: int = 0
    ) -> "ModelTensor":
        """With one scale, one for each index of `axis`, or one for each `block` along it."""
        scales, offsets = np.asarray(scales), np.asarray(offsets)
        held, whole = scales.dtype.name, "int" in offsets.dtype.name or not offsets.any()
        scales, offsets = scales.astype(np.float64), offsets.astype(np.int64 if whole else float)
        offsets = offsets.ravel()[:1] if len(np.unique(offsets)) == 1 else offsets
        if scales.size == offsets.size == 1:
            return replace(self, quantization=Quantization(scales.item(), offsets.item()))
        sizes = [1] * len(self.shape) if block else list(self.shape)
        sizes[axis] = block or 1
        grid = grid_of(self.shape, tuple(sizes))
        scales, offsets = (
            np.broadcast_to(part.reshape(grid if part.size > 1 else ()), grid)
            for part in (scales, offsets)
        )
        quantization = Quantization(scales, offsets, tuple(sizes))
        return replace(self, quantization=quantization, scale_storage=held)

    def plain(self, storage: str = "") -> "ModelTensor":
        """The same stored values with no quantization, perhaps in another type."""
        data = self.data if self.data is None or not storage else self.data.astype(storage)
        return replace(self, storage=storage or self.storage, data=data, quantization=None)

    def as_float(self, storage: str = "float32") -> "ModelTensor":
        if self.data is not None:
            return ModelTensor.of(self.real.astype(storage))
        return ModelTensor(self.shape, storage) if self.quantization else self.plain(storage)

    def stand_in(self) -> "ModelTensor":
        return replace(self, name="", data=None)

    def transposed(self, *order: int) -> "ModelTensor":
        return replace(
            self,
            shape=tuple(self.shape[axis] for axis in order),
            data=None if self.data is None else self.data.transpose(order),
            quantization=self.quantization and self.quantization.transposed(order),
            moves=(*self.moves, (self.shape, order)),
        )

    def reshaped(self, *shape: int) -> "ModelTensor":
        """One length may be -1."""
        rest = math.prod(self.shape) // (abs(math.prod(shape)) or 1)
        shape = tuple(rest if length == -1 else length for length in shape)
        decline_unless(math.prod(shape) == math.prod(self.shape), "its shapes do not fit together")
        data = None if self.data is None else self.data.reshape(shape)
        if quantization := self.quantization:
            quantization = _reshaped(quantization, self.shape, shape)
        return replace(self, shape=shape, data=data, quantization=quantization)

    def from_model(self, values: Array) -> Array:
        """Values as the graph holds them, in this tensor's order."""
        for shape, order in self.moves:
            values = values.reshape(shape).transpose(order)
        return values.reshape(self.shape)

    def to_model(self, values: Array) -> Array:
        """Undoes the order of `from_model`. The result has yet to get the model's shape."""
        for shape, order in reversed(self.moves):
            values = values.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))
        return values


def _reshaped(quantization: Quantization, old: Shape, new: Shape) -> Quantization:
    """Follows each element's block to its new place. An axis that stays in one block is whole."""
    if not quantization.block or old == new:
        return quantization
    numbers = np.arange(quantization.scale.size).reshape(quantization.scale.shape)
    owners = np.broadcast_to(over_elements(numbers, old, quantization.block), old).reshape(new)
    block = []
    for axis, length in enumerate(new):
        first = owners.take([0], axis)
        owners, size = (first, length) if (owners == first).all() else (owners, 1)
        block.append(size)
    return Quantization(
        quantization.scale.take(owners), quantization.offset.take(owners), tuple(block)
    )
