"""Joining tensors along an axis, and cutting one into several."""

from collections.abc import Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.movement import Movement, Rearrangement, moved
from qvalidate.ops.rows import checked_axis
from qvalidate.records.errors import require
from qvalidate.records.exact import HONEST_STEPS, Blockwise, Copied, Exact, Result
from qvalidate.records.operator import Shapes
from qvalidate.records.params import Axis, Count
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors

# Automatic data gives every quantized input an offset of its own.
_MOST_PARTS = 100
Parts = Annotated[Count, Field(le=_MOST_PARTS)]


def _with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _steps(x: Operand, output: TensorInfo) -> Array:
    steps = requantization_steps(x, output)
    return np.broadcast_to(HONEST_STEPS if steps is None else steps, x.stored.shape)


class Concat(Movement):
    """Joins `input`, `input_1`... along `axis`, requantizing those that differ from the output."""

    name = "concat"
    input_types = Rearrangement.input_types

    axis: Axis = -1
    count: Parts | None = Field(None, description="as many as `shape` names, at least 2")

    def shapes(self, given: Shapes) -> Shapes:
        first = given["input"]
        axis = checked_axis(self.axis, first)
        count = self.count or max(2, len(given.keys() - {"output"}))
        require(count <= _MOST_PARTS, f"concat joins at most {_MOST_PARTS} tensors")
        names = ["input", *(f"input_{i}" for i in range(1, count))]
        shapes = {name: given.get(name, first) for name in names}
        for name, shape in shapes.items():
            alike = len(shape) == len(first) and _with_size(shape, axis, first[axis]) == first
            require(alike, f"{name} may differ from input's {list(first)} only on axis {axis}")
        total = sum(shape[axis] for shape in shapes.values())
        return {**shapes, "output": _with_size(first, axis, total)}

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"count": len(shapes) - 1})

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        parts, output = list(inputs.values()), tensors["output"]
        if all(x.tensor.encodes_like(output) for x in parts):
            return Copied(parts[0].holding(np.concatenate([x.stored for x in parts], self.axis)))
        axis = self.axis % len(output.shape)

        def evaluate(at: Index) -> Exact:
            index = [*at, *[slice(None)] * (len(output.shape) - len(at))]
            start, stop, _ = index[axis].indices(output.shape[axis])
            pieces = []
            for x in parts:
                index[axis] = slice(max(start, 0), max(stop, 0))
                pieces.append(x.part(tuple(index)))
                start, stop = start - x.stored.shape[axis], stop - x.stored.shape[axis]
            steps = np.concatenate([_steps(x, output) for x in pieces], axis)
            return Exact(np.concatenate([x.real for x in pieces], axis), steps=steps)

        return Blockwise(evaluate, len(output.shape))


class Split(Movement):
    """Cuts `axis` into `count` equal parts, or into parts of the given `sizes`."""

    name = "split"
    input_types = Rearrangement.input_types

    axis: Axis = -1
    count: Parts | None = Field(None, description="2")
    sizes: Annotated[tuple[Count, ...], Field(min_length=1, max_length=_MOST_PARTS)] | None = Field(
        None, description="equal"
    )

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"output_{i}" for i in range(len(self.sizes or ()) or self.count or 2))

    def shapes(self, given: Shapes) -> Shapes:
        shape, count = given["input"], len(self.outputs)
        axis = checked_axis(self.axis, shape)
        require(
            self.count in (None, count), f"sizes lists {count} parts, not {self.count}", "count"
        )
        sizes = self.sizes or (shape[axis] // count,) * count
        parts = f"parts of {list(sizes)}" if self.sizes else f"{count} equal parts"
        message = f"axis {axis}, of size {shape[axis]}, cannot be cut into {parts}"
        require(sum(sizes) == shape[axis], message, "sizes" if self.sizes else "count")
        outputs = zip(self.outputs, sizes, strict=True)
        return {"input": shape, **{name: _with_size(shape, axis, size) for name, size in outputs}}

    def resolved(self, shapes: Shapes) -> Self:
        sizes = tuple(shapes[name][self.axis] for name in self.outputs)
        return self.model_copy(update={"count": len(sizes), "sizes": sizes})

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        x = inputs["input"]
        ends = np.cumsum([tensors[name].shape[self.axis] for name in self.outputs])
        parts = zip(self.outputs, np.split(x.stored, ends[:-1], self.axis), strict=True)
        return {name: moved(x.holding(part), tensors[name]) for name, part in parts}
