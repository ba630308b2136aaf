"""Normalization: by given statistics, or by those of each row."""

import math
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import F32, FLOATS, DType, DTypes, family
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.activation import fixed_range
from qvalidate.ops.bounds import common_rounding, positive_sum_error, sum_error
from qvalidate.ops.landmarks import LONG, emphasize_terms
from qvalidate.ops.normalized import Normalized
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.rows import Axes, checked_axes, from_rows, row_length
from qvalidate.records.activation import Fused
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise, Drift, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import MAX_RANK, Axis, Real
from qvalidate.records.tensor import Operands, Tensors

Epsilon = Annotated[Real, Field(ge=0)]

# E[x²] − mean² is an honest variance until its cancellation costs more than this share of it.
_MOST_CANCELLED = 1 / 32
# Squares of values this large overflow f16, as those of a transformer's outlier channels do.
_LOUD = 600


class Normalization(Operator):
    """(input − mean) / √(variance + epsilon) × gamma + beta"""

    coefficients: ClassVar[tuple[str, ...]] = ("gamma", "beta")

    epsilon: Epsilon = 1e-5

    def coefficient_axes(self, shape: Shape) -> Shape:
        """The input's axes along which the coefficients run, counted from the front."""
        raise NotImplementedError

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        sizes = tuple(shape[axis] for axis in self.coefficient_axes(shape))
        return {"input": shape, **dict.fromkeys(self.coefficients, sizes), "output": shape}

    def spread(self, inputs: Operands, name: str) -> Array:
        """A coefficient's real values, shaped to broadcast with the input."""
        shape = inputs["input"].tensor.shape
        if name not in inputs:
            return np.full((1,) * len(shape), float(name == "gamma"))
        axes = self.coefficient_axes(shape)
        return inputs[name].real.reshape([n if a in axes else 1 for a, n in enumerate(shape)])

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (F32,) if input_type.quantized and name != "output" else family(input_type)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return Domain(-2, 2, sampler=_away_from_zero) if name == "gamma" else Domain()

    def work(self, tensors: Tensors) -> float:
        return 4 * super().work(tensors)


def _away_from_zero(random: Generator, shape: Shape) -> Array:
    """A gamma near 0 would hide its whole channel."""
    signs = np.where(random.random(shape) < 0.25, -1, 1)
    return 0.5 + signs * random.uniform(0.125, 0.5, shape)


class BatchNorm(Normalization):
    """Normalizes each channel by a given mean and variance, as in inference."""

    name = "batch_norm"
    coefficients = ("mean", "variance", "gamma", "beta")

    axis: Axis = -1
    activation: Fused = None

    def coefficient_axes(self, shape: Shape) -> Shape:
        return checked_axes((self.axis,), shape, "axis")

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        source, dtype = inputs["input"], tensors["output"].type
        mean, variance, gamma, beta = (self.spread(inputs, name) for name in self.coefficients)
        inverse = 1 / np.sqrt(variance + self.epsilon)
        # Such a sum is lost to rounding, or too small for float32.
        lost = ~(variance + self.epsilon > np.maximum(-variance, F32.smallest_normal))
        inverse[lost | (variance + self.epsilon > F32.highest)] = np.inf

        def evaluate(at: Index) -> Exact:
            block = Normalized(source.part(at).real, mean, inverse, gamma, beta, dtype)
            return Exact(
                block.scaled + beta,
                # A folded gain, and its product with x, are rounded before the mean cancels too.
                error=lambda _: block.error() + 2 * block.folding_error(),
                drift=lambda _, error: block.drift(error, common_rounding(dtype, inverse * gamma)),
                activation=self.activation,
                valid=within_float32(block.peak(), block.x.shape),
            )

        return Blockwise(evaluate, self.axis % source.stored.ndim)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name == "variance":  # small enough for epsilon to show
            return Domain(0.02, 1, extremes=(0.02, 0.02))
        reach = self.activation and self.activation.reach
        if name == "gamma" and reach:
            reach = min(reach, 1e3) * 0.75
            return Domain(-reach, reach, sampler=_away_from_zero)
        return super().domain(name, tensors, drawn)


class RowNormalization(Normalization):
    centres: ClassVar[bool] = True  # whether the mean is subtracted

    def row_axes(self, shape: Shape) -> Shape:
        return self.coefficient_axes(shape)

    def row_length(self, shape: Shape) -> int:
        return row_length(shape, self.row_axes(shape))

    def row_means(self, terms: Array) -> Array:
        """Shaped to broadcast with the terms."""
        return terms.mean(self.row_axes(terms.shape), keepdims=True)

    def from_rows(self, rows: Array, shape: Shape) -> Array:
        return from_rows(rows, shape, self.row_axes(shape))

    def radicand(self, mean_square: Array, length: int) -> Array:
        return mean_square + self.epsilon

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        source, dtype = inputs["input"], tensors["output"].type
        shape = source.tensor.shape
        gamma, beta = (self.spread(inputs, name) for name in ("gamma", "beta"))
        length, average = self.row_length(shape), self.row_means

        def add(terms: Array) -> Array:
            return average(terms) * length

        def stray(terms: Array, accumulator: DType) -> Array:
            return sum_error(add(terms), add(terms**2), length, accumulator) / length

        def evaluate(at: Index) -> Exact:
            x = source.part(at).real
            mean = average(x) if self.centres else np.zeros(1)
            centred = x - mean
            variance = average(centred**2)
            radicand = self.radicand(variance, length)
            inverse = 1 / np.sqrt(radicand)
            block = Normalized(x, mean, inverse, gamma, beta, dtype)

            def error(accumulator: DType) -> Array:
                shift = stray(x, accumulator) if self.centres else np.zeros(1)
                doubt = stray(centred**2, F32) + shift**2
                doubt += positive_sum_error(centred**2, add, accumulator) / length
                if self.centres:
                    one_pass = stray(x**2, accumulator) + 2 * np.abs(mean) * shift
                    doubt = np.maximum(doubt, np.minimum(one_pass, _MOST_CANCELLED * radicand))
                least = self.radicand(np.maximum(variance - doubt, 0), length)
                most = 1 / np.sqrt(np.maximum(least, F32.smallest_normal))
                statistics = (np.abs(centred) * (most - inverse) + shift * most) * np.abs(gamma)
                return statistics + block.error()

            def drift(_: DType, error: Array) -> Drift:
                # Rounding a row's mean has a direction only if the rows' means are alike.
                alike = common_rounding(dtype, mean) / dtype.unit_roundoff
                constants = common_rounding(dtype, variance * length, 1 / length) / 2
                return block.drift(error - (1 - alike) * block.folding_error(), constants)

            valid = None  # looked into only for extreme values, since it is slow
            squares = (variance + mean**2) * length
            if not (squares.max() < 1e18 and inverse.max() < 1e9 and modest):
                squares = add(np.square(finite_sizes(x))) + self.epsilon
                peak = np.maximum(block.peak(), np.fmax(squares, inverse**2))
                valid = within_float32(peak, x.shape)
            y = centred * inverse * gamma + beta
            return Exact(y, error=error, valid=valid, drift=drift, peak=lambda: squares)

        modest = max(np.abs(gamma).max(), np.abs(beta).max(), self.epsilon) < 1e18
        return Blockwise(evaluate, min(self.row_axes(shape)))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        x = tensors["input"]
        if name != "input":
            return super().domain(name, tensors, drawn)
        length = self.row_length(x.shape)
        # Epsilon shows only in a row that is about as faint as it is.
        faint = min(max(4 * math.sqrt(self.epsilon), 2**-7), 1) if x.type.is_float else 0.5
        loud = _LOUD if x.type in FLOATS else 1

        def sampler(random: Generator, shape: Shape) -> Array:
            """Rows differ in level and spread, and some end in a value that stands out."""
            count = x.size // length
            rows = random.uniform(-0.5, 0.5, (count, length)) + random.uniform(
                -0.3, 0.3, (count, 1)
            )
            rows[0::2, -1] = 1
            if x.type in FLOATS and length >= LONG:
                emphasize_terms(random, rows, 0.35)
            rows *= np.resize([1, faint, -0.7, -loud], (count, 1)) / 2
            return self.from_rows(rows + 0.5, shape)

        return Domain(balanced=True, sampler=sampler)

    def scratch(self, tensors: Tensors) -> int:
        shape = tensors["input"].shape
        return 8 * math.prod(shape[min(self.row_axes(shape)) :])


class OverAxes(RowNormalization):
    axes: Axes = (-1,)

    def coefficient_axes(self, shape: Shape) -> Shape:
        axes = checked_axes(self.axes, shape)
        require(axes == tuple(sorted(axes)), "axes must be listed from the outermost in", "axes")
        return axes


class LayerNorm(OverAxes):
    """Normalizes by the mean and variance over `axes`, along which gamma and beta run."""

    name = "layer_norm"


class RmsNorm(OverAxes):
    """input / √(its mean square over `axes` + epsilon) × gamma"""

    name = "rms_norm"
    coefficients = ("gamma",)
    centres = False


class InstanceNorm(RowNormalization):
    """Normalizes each channel of each image [N, ..., C] by its own mean and variance."""

    name = "instance_norm"
    ranks = range(3, MAX_RANK + 1)

    def coefficient_axes(self, shape: Shape) -> Shape:
        return (len(shape) - 1,)

    def row_axes(self, shape: Shape) -> Shape:
        return tuple(range(1, len(shape) - 1))


class L2Norm(RowNormalization):
    """input / √max(its sum of squares along `axis`, epsilon)"""

    name = "l2_norm"
    coefficients = ()
    centres = False

    axis: Axis = -1
    epsilon: Epsilon = 1e-12

    def coefficient_axes(self, shape: Shape) -> Shape:
        return checked_axes((self.axis,), shape, "axis")

    def radicand(self, mean_square: Array, length: int) -> Array:
        return np.maximum(mean_square * length, self.epsilon)

    def conventional_quantization(self, output_type: DType) -> Quantization | None:
        return fixed_range(output_type, signed=True)
