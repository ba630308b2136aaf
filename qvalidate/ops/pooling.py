"""Pooling."""

import math
from typing import Any, Literal

import numpy as np

from qvalidate.model.errors import require
from qvalidate.model.exact import Blockwise, Exact, Result, propagated
from qvalidate.model.operator import Domain, Shapes
from qvalidate.model.tensor import Operand, Operands, Tensor, Tensors
from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import DType
from qvalidate.ops.bounds import multiplier_error, sum_error
from qvalidate.ops.movement import moved
from qvalidate.ops.window import Slide, Window2d, patchy, taps, windows


class Pool2d(Window2d):
    """The maximum, mean or root mean square of each window."""

    name = "pool2d"
    keeps_quantization = True

    function: Literal["max", "avg", "l2"]
    count_padding: bool = False
    ceil_mode: bool = False

    def slides(self, shape: Shape) -> list[Slide]:
        return self._slides(shape, ceil=self.ceil_mode)

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        require(
            all(max(s.before, s.after) < s.kernel for s in self.slides(shape)),
            "padding must be smaller than the kernel, or a window would hold no input",
            "padding",
        )
        return {"input": shape, "output": self.output_shape(shape, shape[-1])}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, output = inputs["input"], tensors["output"]
        slides = self.slides(x.tensor.shape)
        if self.function != "max":
            return self._mean(x, slides, output)
        floats = x.tensor.type.is_float
        values, lowest = (x.centred, -math.inf) if floats else (x.stored, x.tensor.type.lowest)
        largest = self._fold(np.maximum, windows(values, slides, lowest), values.dtype)
        return moved(x.holding(largest.astype(x.stored.dtype, copy=False)), output)

    def _fold(self, combine: np.ufunc, view: Array, dtype: Any) -> Array:
        if math.prod(self.kernel) > math.prod(view.shape[1:3]):
            return combine.reduce(view, axis=(3, 4), dtype=dtype)
        cells = taps(view, self.kernel)
        total = next(cells).astype(dtype)
        for cell in cells:
            combine(total, cell, out=total)
        return total

    def _mean(self, x: Operand, slides: list[Slide], output: Tensor) -> Result:
        view, area = windows(x.centred, slides, outside=0), math.prod(self.kernel)
        rows, columns = (s.cells(self.count_padding) for s in slides)
        counts = np.outer(rows, columns).astype(np.float64)[np.newaxis, :, :, np.newaxis]
        even, step = counts.min() == counts.max(), x.tensor.step
        # 128 centred 8-bit codes cannot overflow their own 16 bits.
        narrow = view.dtype if view.dtype.kind == "i" and area <= 128 else np.float64

        def sums(at: Index, power: int) -> Array:
            if power == 1:
                return self._fold(np.add, view[at], narrow)
            return self._fold(np.add, view[at].astype(np.float64) ** power, np.float64)

        def evaluate(at: Index) -> Exact:
            count = counts.item(0) if even else counts[(slice(None), *at[1:])]
            power = 2 if self.function == "l2" else 1
            total = sums(at, power)
            value, unit = (total, step / count) if power == 1 else (np.sqrt(total / count), step)

            def error(accumulator: DType) -> Array:
                if not output.type.is_float:
                    return multiplier_error(value * unit)
                stray = sum_error(total, sums(at, 2 * power), area, accumulator) / count
                return stray if power == 1 else propagated(np.sqrt, total / count, stray)

            return Exact(value, unit, error if output.type.bits > 8 else None)

        return Blockwise(evaluate, axes=3, costly=output.type.is_float)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # A float mean keeps its detail however narrow its range.
        alike = self.function == "max" or not tensors["input"].type.is_float
        large = math.prod(self.kernel) > 16
        return Domain(sampler=patchy((1, *self.kernel, 1)) if alike and large else None)

    def work(self, tensors: Tensors) -> float:
        return super().work(tensors) + tensors["output"].size * math.prod(self.kernel) / 4
