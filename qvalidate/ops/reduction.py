"""Reductions: one result for each row."""

import math
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Shape
from qvalidate.numerics.dtypes import F32, FLOATS, INTEGERS, QUANTIZED, S32, DType, DTypes
from qvalidate.ops.bounds import common_rounding, multiplier_error, sum_drift, sum_error
from qvalidate.ops.movement import Movement, moved
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.rows import Axes, checked_axes, from_rows, row_length, to_rows
from qvalidate.records.exact import Blockwise, Drift, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Axis
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


class Reduction(Operator):
    keep_dims: bool = False

    def reduced(self, shape: Shape) -> Shape:
        """The axes of a row, counted from the front."""
        raise NotImplementedError

    def combine(self, rows: Operand, output: TensorInfo) -> Exact:
        """The result for rows that run along the last axis."""
        raise NotImplementedError

    def draw_rows(self, random: Generator, count: int, length: int) -> Array:
        """Positions in the domain. Each row has its own range, or long rows would be all alike."""
        start, stop = random.random((2, count, 1), np.float32)
        return start + (stop - start) * random.random((count, length), np.float32)

    def sampler(self, random: Generator, shape: Shape) -> Array:
        length = self.length(shape)
        rows = self.draw_rows(random, math.prod(shape) // length, length)
        return from_rows(rows, shape, self.reduced(shape))

    def length(self, shape: Shape) -> int:
        return row_length(shape, self.reduced(shape))

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        axes = self.reduced(shape)
        kept = [
            (axis, size) for axis, size in enumerate(shape) if self.keep_dims or axis not in axes
        ]
        output = tuple(1 if axis in axes else size for axis, size in kept)
        return {"input": shape, "output": output or (1,)}

    def rows(self, x: Operand, output: TensorInfo) -> Operand:
        """The input as [*the output's shape, length]."""
        return x.holding(to_rows(x.stored, self.reduced(x.tensor.shape)).reshape(*output.shape, -1))

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        output = tensors["output"]
        rows = self.rows(inputs["input"], output)
        count = max(1, 4 * BLOCK_ELEMENTS // rows.stored.shape[-1])
        return Blockwise(
            lambda at: self.combine(rows.part(at), output), len(output.shape), count, costly=True
        )

    def has_layout(self, tensors: Tensors) -> bool:
        return self.keep_dims


class OverAxes(Reduction):
    axes: Axes = (-1,)

    def reduced(self, shape: Shape) -> Shape:
        return checked_axes(self.axes, shape)


def _float_sum(exact: Exact, terms: Array, divisor: int, dtype: DType) -> Exact:
    """`exact` is the sum of these terms over `divisor`, whose reciprocal a kernel may round."""
    total, sizes = exact.real * divisor, finite_sizes(terms).sum(-1)

    def squares() -> Array:
        return np.square(terms).sum(-1)

    def constant() -> Array:
        return np.abs(exact.real) * common_rounding(dtype, 1 / divisor)

    def error(accumulator: DType) -> Array:
        count = np.count_nonzero(terms, -1)  # adding 0 rounds nothing
        return sum_error(total, squares(), count, accumulator) / divisor + constant()

    def drift(accumulator: DType, error: Array) -> Drift:
        count, share = terms.shape[-1], lambda index: terms[..., index] / divisor
        found = sum_drift(error - constant(), total, squares, count, share, accumulator)
        return found._replace(size=found.size + constant())

    exact.error, exact.drift, exact.valid = error, drift, within_float32(sizes, total.shape)
    exact.peak = lambda: np.abs(total) + 2 * np.sqrt(squares())
    return exact


class Summing(OverAxes):
    averages: ClassVar[bool] = False

    def combine(self, rows: Operand, output: TensorInfo) -> Exact:
        length = rows.stored.shape[-1]
        divisor = length if self.averages else 1
        total = rows.centred.sum(-1, dtype=np.float64)
        exact = Exact(total, rows.tensor.step / divisor)
        if output.type.is_float:
            return _float_sum(exact, rows.real, divisor, output.type)
        if output.type is S32:  # runtimes wrap or saturate
            exact.valid = (total >= S32.lowest) & (total <= S32.highest)
        elif output.type.bits == 16:
            exact.error = lambda _: multiplier_error(exact.real)
        return exact

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (S32,) if input_type is S32 else super().type_choices(name, input_type)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        x = tensors["input"]
        length = self.length(x.shape)
        # Sums near 0 show every term, but only one-sided rows overflow a narrow accumulator.
        if x.type.quantized and length > 256:
            return Domain(sampler=self.sampler)
        reach = max(1, int(S32.highest) // length)
        return Domain(integers=(-reach, reach), balanced=True, summed=self.axes)


class ReduceSum(Summing):
    """The sum over `axes`."""

    name = "reduce_sum"
    input_types = (*QUANTIZED, *FLOATS, S32)


class ReduceMean(Summing):
    """The mean over `axes`."""

    name = "reduce_mean"
    averages = True


class ReduceProd(OverAxes):
    """The product over `axes`."""

    name = "reduce_prod"

    def combine(self, rows: Operand, output: TensorInfo) -> Exact:
        factors = rows.real
        product = factors.prod(-1)
        peak = np.maximum(finite_sizes(factors), 1).prod(-1)

        def error(accumulator: DType) -> Array:
            # Relative errors add up as a sum's do, and later factors magnify an underflow.
            length, sizes = factors.shape[-1], np.abs(factors)
            tiny = max(accumulator.smallest_normal, F32.smallest_normal)
            underflows = np.minimum(sizes, 1).prod(-1) < tiny
            lost = underflows * peak * max(accumulator.smallest_subnormal, F32.smallest_normal)
            return sum_error(product, np.zeros(1), length, accumulator) + lost * math.sqrt(length)

        valid = within_float32(peak, product.shape)
        return Exact(product, error=error, valid=valid, peak=lambda: peak)

    def draw_rows(self, random: Generator, count: int, length: int) -> Array:
        """Factors of either sign, so close to ±1 that no order of multiplying overflows."""
        reach = min(0.69, 2 / math.sqrt(length), 32 / length)
        sizes = np.exp(random.uniform(-reach, reach, (count, length)))
        return 0.5 + np.copysign(sizes, random.random(sizes.shape, np.float32) - 0.5) / 4

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        x = tensors["input"]
        if x.type.is_float:
            return Domain(-2, 2, sampler=self.sampler)
        # Among many factors, one near 0 would leave nothing of the others.
        return Domain(-2, 2, balanced=True) if self.length(x.shape) <= 4 else Domain(0.7, 1.05)


class Extreme(Reduction):
    input_types = QUANTIZED + FLOATS + INTEGERS
    largest: ClassVar[bool]

    def draw_rows(self, random: Generator, count: int, length: int) -> Array:
        """The extreme is last, anywhere, tied, and first, in turn."""
        rows = super().draw_rows(random, count, length) * 0.95
        peaks = rows.max(axis=1) + 0.05
        places = random.integers(length, size=(2, count))
        places[:, 0::4], places[:, 3::4] = length - 1, 0
        places[1, 1::4] = places[0, 1::4]
        rows[np.arange(count), places] = peaks
        return rows if self.largest else 1 - rows

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return Domain(sampler=self.sampler)


class ExtremeValue(Extreme, OverAxes, Movement):
    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        rows = self.rows(inputs["input"], tensors["output"])
        values = rows.centred if rows.tensor.type.is_float else rows.stored
        extremes = values.max(-1) if self.largest else values.min(-1)
        return moved(rows.holding(extremes.astype(rows.stored.dtype)), tensors["output"])


class ReduceMin(ExtremeValue):
    """The smallest value over `axes`."""

    name = "reduce_min"
    largest = False


class ReduceMax(ExtremeValue):
    """The largest value over `axes`."""

    name = "reduce_max"
    largest = True


class ExtremeIndex(Extreme):
    axis: Axis = -1

    def reduced(self, shape: Shape) -> Shape:
        return checked_axes((self.axis,), shape, "axis")

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (S32,)

    def combine(self, rows: Operand, output: TensorInfo) -> Exact:
        floats = rows.tensor.type.is_float
        values = rows.centred if floats else rows.stored
        index = values.argmax(-1) if self.largest else values.argmin(-1)
        # Runtimes disagree on whether NaN wins.
        return Exact(index, valid=~np.isnan(values.max(-1)) if floats else None)


class ArgMin(ExtremeIndex):
    """The index of the first smallest value along `axis`."""

    name = "argmin"
    largest = False


class ArgMax(ExtremeIndex):
    """The index of the first largest value along `axis`."""

    name = "argmax"
    largest = True
