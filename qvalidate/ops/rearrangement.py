"""Operators that reorder, repeat or pick elements along any axes."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import S32, DType, DTypes, family
from qvalidate.ops.movement import Movement, Rearrangement, moved, require_each_axis
from qvalidate.ops.rows import Axes, checked_axes, checked_axis
from qvalidate.records.errors import require
from qvalidate.records.exact import Result
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.params import Axis, Count, Follows, Integer
from qvalidate.records.tensor import Operand, Operands, Tensors

Bounds = Annotated[tuple[Integer | None, ...] | None, Follows.EACH_AXIS]


class Slice(Rearrangement):
    """input[begin:end:strides] on each axis, as in Python."""

    name = "slice"

    begin: Bounds = Field(None, description="the start")
    end: Bounds = Field(None, description="the end")
    strides: Annotated[tuple[Integer, ...] | None, Follows.EACH_AXIS] = Field(None, description="1")

    def _slices(self, shape: Shape) -> list[slice]:
        columns = []
        for field in ("begin", "end", "strides"):
            given = getattr(self, field)
            columns.append([None] * len(shape) if given is None else given)
            require_each_axis(columns[-1], shape, field)
        require(0 not in columns[-1], "a stride cannot be 0", "strides")
        return list(map(slice, *columns))

    def _ranges(self, shape: Shape) -> list[range]:
        return [range(size)[part] for size, part in zip(shape, self._slices(shape), strict=True)]

    def output_shape(self, shape: Shape) -> Shape:
        ranges = self._ranges(shape)
        for axis, taken in enumerate(ranges):
            require(
                taken, f"the slice takes nothing from axis {axis}, of size {shape[axis]}", "end"
            )
        return tuple(map(len, ranges))

    def resolved(self, shapes: Shapes) -> Self:
        shape = shapes["input"]
        ranges = self._ranges(shape)
        # −1 would name the last element, so the place before the first is −size − 1.
        ends = [r.stop - size * (r.stop < 0) for r, size in zip(ranges, shape, strict=True)]
        begin, strides = zip(*((r.start, r.step) for r in ranges), strict=True)
        return self.model_copy(update={"begin": begin, "end": tuple(ends), "strides": strides})

    def rearranged(self, x: Operand) -> Array:
        return x.stored[tuple(self._slices(x.stored.shape))]


class Transpose(Rearrangement):
    """Output axis i is input axis perm[i]."""

    name = "transpose"

    perm: tuple[Integer, ...] | None = Field(None, description="the axes reversed")

    def order(self, shape: Shape) -> tuple[int, ...]:
        if self.perm is None:
            return tuple(reversed(range(len(shape))))
        require_each_axis(self.perm, shape, "perm")
        return checked_axes(self.perm, shape, "perm")

    def output_shape(self, shape: Shape) -> Shape:
        return tuple(shape[axis] for axis in self.order(shape))

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"perm": self.order(shapes["input"])})

    def reordered(self, order: tuple[int, ...]) -> Self:
        perm = self.order(order)
        return self.model_copy(update={"perm": tuple(order.index(perm[axis]) for axis in order)})

    def rearranged(self, x: Operand) -> Array:
        return x.stored.transpose(self.perm)


class Reshape(Rearrangement):
    """The same elements in row-major order, in `new_shape`; one size may be −1."""

    name = "reshape"

    new_shape: tuple[Integer, ...] = Field((-1,), description="[-1]")

    def output_shape(self, shape: Shape) -> Shape:
        known = [size for size in self.new_shape if size != -1]
        sound = min(known, default=1) > 0 and len(self.new_shape) - len(known) < 2
        require(sound, "new_shape takes sizes from 1, and at most one -1", "new_shape")
        total = math.prod(shape)
        result = tuple(total // math.prod(known) if n == -1 else n for n in self.new_shape)
        message = f"the input's {total} elements do not fill the shape {list(self.new_shape)}"
        require(math.prod(result) == total, message, "new_shape")
        return result

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"new_shape": shapes["output"]})

    def has_layout(self, tensors: Tensors) -> bool:
        return False

    def rearranged(self, x: Operand) -> Array:
        return x.stored


class Tile(Rearrangement):
    """Repeats the whole input `multiples` times along each axis."""

    name = "tile"

    multiples: Annotated[tuple[Count, ...], Follows.EACH_AXIS]

    def output_shape(self, shape: Shape) -> Shape:
        require_each_axis(self.multiples, shape, "multiples")
        return tuple(size * times for size, times in zip(shape, self.multiples, strict=True))

    def rearranged(self, x: Operand) -> Array:
        return np.tile(x.stored, self.multiples)


class Reverse(Rearrangement):
    """Reverses the order of the elements along `axes`."""

    name = "reverse"

    axes: Axes = (-1,)

    def output_shape(self, shape: Shape) -> Shape:
        checked_axes(self.axes, shape)
        return shape

    def rearranged(self, x: Operand) -> Array:
        return np.flip(x.stored, self.axes)


class ChannelShuffle(Rearrangement):
    """Interleaves `groups` equal runs of channels, as in ShuffleNet."""

    name = "channel_shuffle"

    groups: Count
    axis: Axis = -1

    def output_shape(self, shape: Shape) -> Shape:
        channels = shape[checked_axis(self.axis, shape)]
        message = f"{channels} channels do not make {self.groups} equal groups"
        require(channels % self.groups == 0, message, "groups")
        return shape

    def rearranged(self, x: Operand) -> Array:
        shape, axis = x.stored.shape, self.axis % x.stored.ndim
        grouped = x.stored.reshape(*shape[:axis], self.groups, -1, *shape[axis + 1 :])
        return grouped.swapaxes(axis, axis + 1)


class Gather(Movement):
    """The slices along `axis` that `indices` names; a negative index counts from the end."""

    name = "gather"
    input_types = Rearrangement.input_types

    axis: Axis = 0

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        axis = checked_axis(self.axis, shape)
        indices = given.get("indices", shape[axis : axis + 1])
        output = (*shape[:axis], *indices, *shape[axis + 1 :])
        return {"input": shape, "indices": indices, "output": output}

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return family(S32) if name == "indices" else super().type_choices(name, input_type)

    def has_layout(self, tensors: Tensors) -> bool:
        return len(tensors["indices"].shape) == 1

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        last = tensors["input"].shape[self.axis] - 1
        return Domain(integers=(0, last) if name == "indices" else None)

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, indices, output = inputs["input"], inputs["indices"].stored, tensors["output"]
        size, later_axes = x.stored.shape[self.axis], ~self.axis % x.stored.ndim
        indices = indices.astype(np.int64)
        inside = ((-size <= indices) & (indices < size)).reshape(indices.shape + (1,) * later_axes)
        valid = None if inside.all() else np.broadcast_to(inside, output.shape)
        return moved(x.holding(x.stored.take(indices % size, self.axis)), output, valid)
