"""The largest or smallest values of each row, and where they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import FLOATS, INTEGERS, QUANTIZED, S32, DType, DTypes
from qvalidate.ops.movement import moved
from qvalidate.ops.rows import checked_axis, from_rows, to_rows
from qvalidate.records.errors import require
from qvalidate.records.exact import Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Axis, Count
from qvalidate.records.tensor import Operands, Tensors

# Within this share of the range, values are all but equal to a kernel that compares 16 bits.
_NEAR_TIES = 2.0**-12


def _repeated(indices: Array, axis: int) -> Array:
    """Which of the indices stand more than once in their row."""
    rows = np.moveaxis(indices, axis, -1)
    order = rows.argsort(-1)
    same = np.diff(np.take_along_axis(rows, order, -1)) == 0
    twice = np.zeros(rows.shape, bool)
    twice[..., 1:] |= same
    twice[..., :-1] |= same
    return np.moveaxis(np.take_along_axis(twice, order.argsort(-1), -1), -1, axis)


class TopK(Operator):
    """The `k` largest or smallest values along `axis`, and their indices."""

    name = "top_k"
    input_types = QUANTIZED + FLOATS + INTEGERS
    keeps_quantization = True

    k: Count = Field(examples=[2, 1, 5, 33])
    axis: Axis = -1
    largest: bool = True
    sorted: bool = True

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        sizes = list(zip(shapes["input"], shapes.get("output", ()), strict=False))
        shorter = [{"k": k, "axis": axis} for axis, (length, k) in enumerate(sizes) if k < length]
        return shorter[0] if shorter else {}

    @property
    def outputs(self) -> tuple[str, ...]:
        return "output", "indices"

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        axis = checked_axis(self.axis, shape)
        require(self.k <= shape[axis], f"k is {self.k}, but a row has {shape[axis]} values", "k")
        picked = (*shape[:axis], self.k, *shape[axis + 1 :])
        return {"input": shape, "output": picked, "indices": picked}

    def _order(self, stored: Array) -> Array:
        """The indices that sort each row, best first."""
        keys = stored.astype(np.float64)
        return (-keys if self.largest else keys).argsort(self.axis, kind="stable")

    def _best(self, inputs: Operands) -> Array:
        return self._order(inputs["input"].stored).take(range(self.k), self.axis)

    def _results(self, inputs: Operands, tensors: Tensors, indices: Array) -> dict[str, Result]:
        x = inputs["input"]
        # Runtimes disagree on where NaN ranks.
        unordered = (x.stored != x.stored).any(self.axis, keepdims=True)
        valid = np.broadcast_to(~unordered, indices.shape) if unordered.any() else None
        values = x.holding(np.take_along_axis(x.stored, indices, self.axis))
        output = moved(values, tensors["output"], valid)
        return {"output": output, "indices": Exact(indices, valid=valid)}

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        return self._results(inputs, tensors, self._best(inputs))

    def exact_as_chosen(
        self, inputs: Operands, tensors: Tensors, outputs: Mapping[str, Array]
    ) -> Mapping[str, Result]:
        """Among equal values any index will do, once. Without `sorted`, so will any order."""
        x, axis, indices = inputs["input"].stored, self.axis, self._best(inputs)
        chosen = outputs["indices"].astype(np.int64).clip(0, x.shape[axis] - 1)
        pointed_at = np.take_along_axis(x, chosen, axis)
        if not self.sorted:
            indices = np.take_along_axis(indices, self._order(pointed_at).argsort(axis), axis)
        honest = (pointed_at == np.take_along_axis(x, indices, axis)) & ~_repeated(chosen, axis)
        return self._results(inputs, tensors, np.where(honest, chosen, indices))

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (S32,) if name == "indices" else (input_type,)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return Domain(sampler=self._rows)

    def _rows(self, random: Generator, shape: Shape) -> Array:
        """The best value is last, first or anywhere. Rows have ties, near ties, or one sign."""
        axes = (self.axis % len(shape),)
        rows = to_rows(random.uniform(0.02, 0.98, shape), axes).copy()
        rows[0::3, -1], rows[1::3, 0] = 1, 1
        rows[2::4] = np.rint(rows[2::4] * (levels := max(2, rows.shape[1] // 3))) / levels
        rows[1::4] *= 0.45
        rows[3::4] = 0.8 + rows[3::4] * _NEAR_TIES
        return from_rows(rows if self.largest else 1 - rows, shape, axes)

    def work(self, tensors: Tensors) -> float:
        return 30 * super().work(tensors)
