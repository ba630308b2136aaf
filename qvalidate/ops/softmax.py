"""Softmax."""

import math
from functools import partial

import numpy as np

from qvalidate.numerics.arrays import Array, Shape, bits
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.activation import fixed_range
from qvalidate.ops.bounds import common_rounding, divisor_rounding, positive_sum_error
from qvalidate.ops.landmarks import (
    LONG,
    PEAKED_ROWS,
    PEAKS,
    SPARSE_ROWS,
    SPARSE_TERMS,
    set_landmarks,
    signed,
)
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.rows import checked_axis, from_rows
from qvalidate.records.exact import Blockwise, Drift, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Axis, Real
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors

# e^x overflows float32 from 89 and vanishes below −104, unless the row's maximum is subtracted.
_ROW_LEVELS = (96, 0, -112, 0)
_ROW_REACH, _UNDERFLOWING = 4, 120
# A 16-bit kernel may round a power, and both the sum and its reciprocal, which cost 1.5 together.
_ROUNDINGS = 2.5
# Where a kernel could subtract the peak first, not doing so is honest until it costs this much.
_MOST_UNCANCELLED = 2.0**-10


class Softmax(Operator):
    """e^(beta × x) as a share of its sum along `axis`, or the logarithm of that."""

    name = "softmax"

    axis: Axis = -1
    beta: Real = 1.0
    log: bool = False

    def shapes(self, given: Shapes) -> Shapes:
        checked_axis(self.axis, given["input"])
        return super().shapes(given)

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, output = inputs["input"], tensors["output"]
        return Blockwise(lambda at: self._rows(x.part(at), output), self.axis % len(output.shape))

    def _exponents(self, x: Operand) -> tuple[Array, Array]:
        """beta × x less each row's maximum, and that maximum."""
        exponents = x.stored.astype(np.float64)
        exponents *= self.beta * x.tensor.step
        peak = exponents.max(self.axis, keepdims=True)
        exponents -= peak
        return exponents, peak

    def _powers(self, x: Operand) -> Array:
        if x.tensor.type.bits > 8 or x.stored.size < 1024:
            return np.exp(self._exponents(x)[0])
        # 8-bit codes lie within 255 steps of their peak, and a table is five times as fast as exp.
        table = np.exp(np.arange(256) * -abs(self.beta * x.tensor.step))
        if self.beta < 0:
            return table.take(bits(x.stored - x.stored.min(self.axis, keepdims=True)))
        return table.take(bits(x.stored.max(self.axis, keepdims=True) - x.stored))

    def _rows(self, x: Operand, output: TensorInfo) -> Exact:
        powers = self._powers(x)
        total = powers.sum(self.axis, keepdims=True)
        value, unit = (
            (self._exponents(x)[0] - np.log(total), 1.0) if self.log else (powers, 1 / total)
        )

        dtype, add = output.type, partial(np.sum, axis=self.axis, keepdims=True)
        narrow = dtype.unit_roundoff if dtype.is_float and dtype is not F32 else 0

        must_scale = self.log or x.tensor.type.quantized or abs(math.frexp(self.beta)[0]) != 0.5

        def error(accumulator: DType) -> Array:
            y, (exponents, peak) = value * unit, self._exponents(x)
            depth = np.abs(y) if self.log else -exponents
            # An error in an exponent is a relative error in its power.
            share = 4 * accumulator.unit_roundoff * (1 + depth) + narrow * (_ROUNDINGS + depth)
            # A kernel may round the peak before it cancels: when it scales x, by beta or to take
            # powers of 2, and as part of a log-sum-exp.
            uncancelled = 4 * F32.unit_roundoff * (np.abs(peak) + np.log(total))
            share += uncancelled if must_scale else np.minimum(uncancelled, _MOST_UNCANCELLED)
            share += positive_sum_error(self._powers(x), add, accumulator) / total
            # A kernel may flush powers that are subnormal in the type in which it sums them.
            flushed = y * (exponents < math.log(accumulator.smallest_normal))
            # Where e^x is 2^n times a polynomial, a flushed 2^n costs up to √2 smallest normals.
            underflow = dtype.smallest_subnormal + 2 * F32.smallest_normal + flushed
            return (
                share
                if self.log
                else np.where(y > 0, np.expm1(share.clip(max=1)) * y, 0) + underflow
            )

        def drift(_: DType, error: Array) -> Drift:
            y, depth = value * unit, -self._exponents(x)[0]
            common = divisor_rounding(dtype, total) + common_rounding(dtype, self.beta) * depth
            return Drift(error + y * (common - narrow * (_ROUNDINGS + depth)))

        exact = Exact(value, unit, error, drift=None if self.log else drift)
        if x.tensor.type.is_float and abs(self.beta) > 1:  # beta × x may overflow
            exact.valid = within_float32(finite_sizes(self._exponents(x)[1]), value.shape)
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        x, gain = tensors["input"], abs(self.beta) or 1
        length = x.shape[self.axis]
        if x.type.is_float:
            return Domain(0, 1, sampler=self._float_rows)  # a position is the value itself
        if self.log or length <= 64:
            return Domain(-_ROW_REACH / gain, _ROW_REACH / gain)
        # In a long row of even values every share would round to 0, so a few must stand out.
        reach = 2 * math.log(length) / gain
        return Domain(-reach, reach, sampler=self._peaked_rows)

    def _float_rows(self, random: np.random.Generator, shape: Shape) -> Array:
        """Rows at several levels. In some long ones, the weight rests on a few positions."""
        axes, length = (self.axis % len(shape),), shape[self.axis]
        rows = random.random((math.prod(shape) // length, length), np.float32)
        rows = (2 * rows - 1) * _ROW_REACH
        if length >= LONG:
            # The peaks hold half the weight of a peaked row, and all that of a sparse one.
            peaked, sparse = rows[PEAKED_ROWS], rows[SPARSE_ROWS]
            height = math.log(length / PEAKS * math.sinh(_ROW_REACH) / _ROW_REACH)
            set_landmarks(random, peaked, height + signed(random, (len(peaked), PEAKS)) / 4)
            sparse -= math.log(length) + 2 * _ROW_REACH
            set_landmarks(random, sparse, signed(random, (len(sparse), SPARSE_TERMS)) / 4)
        if self.log and length > 1:  # its share underflows float32, but not the share's logarithm
            rows[::4, length // 3] -= _UNDERFLOWING
        rows += np.resize(np.array(_ROW_LEVELS, np.float32), (len(rows), 1))
        return from_rows(rows / (self.beta or 1), shape, axes)

    def _peaked_rows(self, random: np.random.Generator, shape: Shape) -> Array:
        length = shape[self.axis]
        draws = random.random(shape, np.float32)
        peaks = 1 - draws * (length / 24 / math.log(length))  # 24 a row, within e^4 of each other
        return np.where(draws < 24 / length, peaks, draws * 0.7)

    def conventional_quantization(self, output_type: DType) -> Quantization | None:
        if not self.log:
            return fixed_range(output_type, signed=False)
        if output_type.symmetric:
            return None
        return Quantization(2.0 ** (4 - output_type.bits), int(output_type.highest))

    def work(self, tensors: Tensors) -> float:
        return 3 * super().work(tensors)
