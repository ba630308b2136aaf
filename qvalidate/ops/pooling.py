"""Pooling."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import DType
from qvalidate.ops.bounds import multiplier_error, sum_error, to_precision
from qvalidate.ops.conversion import converted
from qvalidate.ops.elementwise import mapped
from qvalidate.ops.movement import moved
from qvalidate.ops.overflow import finite_sizes, unless_overflowing, within_float32
from qvalidate.ops.window import Slide, Window2d, patchy, slide, taps, windows
from qvalidate.records.activation import CLAMPS, Clamp
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise, Drift, Exact, Result, propagated
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


def _unmoved(size: int) -> Slide:
    return slide(size, kernel=1, stride=1, dilation=1, padding=(0, 0))


def _along_height(values: Array, rows: Slide, outside: float) -> Array:
    """The windows of each column: a view [batch, row, column, cell, 1, channels]."""
    return windows(values, [rows, _unmoved(values.shape[2])], outside)


def _pooled(combine: np.ufunc, strips: Array, columns: Slide, outside: float, dtype: Any) -> Array:
    """Down and then across, which takes KH + KW passes in place of KH × KW."""
    down = _folded(combine, strips, dtype)
    return _folded(combine, windows(down, [_unmoved(down.shape[1]), columns], outside), dtype)


def _folded(combine: np.ufunc, view: Array, dtype: Any) -> Array:
    if math.prod(kernel := view.shape[3:5]) > 32:
        return combine.reduce(view, axis=(3, 4), dtype=dtype)
    cells = taps(view, kernel)
    total = next(cells).astype(dtype)
    for cell in cells:
        combine(total, cell, out=total)
    return total


class Pool2d(Window2d):
    """The maximum, mean or root mean square of each window."""

    name = "pool2d"
    keeps_quantization = True

    function: Literal["max", "avg", "l2"]
    count_padding: bool = False
    ceil_mode: bool = False
    activation: Clamp = Field(None, examples=CLAMPS)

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
            return unless_overflowing(lambda xs: self._mean(xs["input"], slides, output), inputs)
        floats = x.tensor.type.is_float
        values, lowest = (x.centred, -math.inf) if floats else (x.stored, x.tensor.type.lowest)
        strips = _along_height(values, slides[0], lowest)
        largest = _pooled(np.maximum, strips, slides[1], lowest, values.dtype)
        maxima = x.holding(largest.astype(x.stored.dtype, copy=False))
        return mapped(self._clamped, [maxima], output) if self.activation else moved(maxima, output)

    def _clamped(self, maxima: Sequence[Operand], output: TensorInfo) -> Exact:
        return replace(converted(maxima, output), activation=self.activation)

    def _mean(self, x: Operand, slides: list[Slide], output: TensorInfo) -> Blockwise:
        strips, area = _along_height(x.centred, slides[0], 0), math.prod(self.kernel)
        rows, columns = (s.cells(self.count_padding) for s in slides)
        counts = np.outer(rows, columns).astype(np.float64)[np.newaxis, :, :, np.newaxis]
        even, step = counts.min() == counts.max(), x.tensor.step
        # 128 centred 8-bit codes cannot overflow their own 16 bits.
        narrow = strips.dtype if strips.dtype.kind == "i" and area <= 128 else np.float64

        def sums(at: Index, power: int) -> Array:
            if power == 1:
                return _pooled(np.add, strips[at], slides[1], 0, narrow)
            return _pooled(np.add, strips[at].astype(np.float64) ** power, slides[1], 0, np.float64)

        def evaluate(at: Index) -> Exact:
            count = counts.item(0) if even else counts[(slice(None), *at[1:])]
            power = 2 if self.function == "l2" else 1
            total = sums(at, power)
            value, unit = (total, step / count) if power == 1 else (np.sqrt(total / count), step)

            def error(accumulator: DType) -> Array:
                if not output.type.is_float:
                    return multiplier_error(value * unit)
                stray = sum_error(total, sums(at, 2 * power), area, accumulator) / count
                # A kernel may multiply by the count's reciprocal, in the output's type.
                stray += np.abs(total * (to_precision(1 / count, output.type) - 1 / count))
                return stray if power == 1 else propagated(np.sqrt, total / count, stray)

            exact = Exact(value, unit, activation=self.activation)
            if power == 2:
                exact.valid = within_float32(finite_sizes(total), total.shape)
            if output.type.bits > 8:
                exact.error, exact.drift = error, lambda _, size: Drift(size, by_row=False)
                exact.peak = lambda: np.abs(total) + 2 * np.sqrt(sums(at, 2 * power))
            return exact

        return Blockwise(evaluate, axes=2, costly=True)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # A float mean keeps its detail however narrow its range.
        alike = self.function == "max" or not tensors["input"].type.is_float
        large = math.prod(self.kernel) > 16
        # Only windows with ranges of their own give results on both sides of a clamp.
        if self.activation or (alike and large):
            reach = (self.activation and self.activation.reach) or 1
            return Domain(-reach, reach, sampler=patchy((1, *self.kernel, 1)))
        return Domain(summed=(1, 2) if self.kernel == tensors[name].shape[1:3] else ())

    def work(self, tensors: Tensors) -> float:
        return super().work(tensors) + tensors["output"].size * math.prod(self.kernel) / 4
