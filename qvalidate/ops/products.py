"""What all operators share that sum products of an input and weights."""

import math
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Index, Shape
from qvalidate.numerics.contraction import Contraction
from qvalidate.numerics.dtypes import (
    QASYMM8,
    QASYMM8_SIGNED,
    QSYMM8,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    S32,
    DType,
    DTypes,
    family,
)
from qvalidate.ops.bounds import multiplier_error, sum_error
from qvalidate.ops.overflow import unless_overflowing
from qvalidate.records.activation import Activation, Fused
from qvalidate.records.exact import Blockwise, Exact
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.tensor import (
    Operand,
    Operands,
    Quantization,
    TensorInfo,
    Tensors,
    as_float32,
)

# Patches of this many elements keep BLAS efficient and still fit in cache.
_PATCH_ELEMENTS = 1 << 19
_FEWEST_ROWS = 256


def largest_count(tensor: TensorInfo) -> int:
    """The largest |stored − offset|."""
    return int(max(tensor.type.highest - tensor.offset, tensor.offset - tensor.type.lowest))


def sums_of_products(
    patches: Array,
    contraction: Contraction,
    output: TensorInfo,
    bias: Operand | None = None,
    unit: Array | float = 1.0,
    activation: Activation | None = None,
) -> Blockwise:
    """`patches` is centred input [*output positions, *taps, channels]; it may be a strided view."""
    positions = len(output.shape) - 1
    addend = bias.stored.astype(np.float64) if bias else 0.0

    def sums(at: Index, squared: bool = False) -> Array:
        total = contraction(patches[at], positions, squared).astype(np.float64, copy=False)
        total += addend**2 if squared else addend
        return total

    def evaluate(at: Index) -> Exact:
        total = sums(at)
        exact = Exact(total, unit, activation=activation)

        def float_error(accumulator: DType) -> Array:
            error = sum_error(total, sums(at, True), contraction.terms + bool(bias), accumulator)
            if bias and output.type.bits == 16:  # the sum may be stored before the bias is added
                error += output.type.unit_roundoff * np.abs(total - addend)
            return error

        if output.type.is_float:
            exact.error = float_error
        elif output.type.quantized and output.type.bits == 16:
            exact.error = lambda _: multiplier_error(total * unit)
        return exact

    filters, patch = output.shape[-1], math.prod(patches.shape[positions:])
    rows = BLOCK_ELEMENTS // filters
    if patches.dtype != contraction.precision or not contraction.is_depthwise(patches.shape[-1]):
        rows = min(rows, _PATCH_ELEMENTS // patch)  # they are copied
    if contraction.groups == 1:
        rows = max(rows, min(_FEWEST_ROWS, 8 * _PATCH_ELEMENTS // patch))
    return Blockwise(evaluate, positions, max(rows, 1) * filters, costly=True)


def spread(operand: Operand) -> tuple[float, float]:
    """The mean and standard deviation of an operand's real values, from a sample."""
    sample = operand.stored.reshape(-1)[: 1 << 14].astype(np.float64)
    mean = float(sample.sum()) / sample.size
    deviation = math.sqrt(abs(float(sample @ sample) / sample.size - mean**2))
    step = operand.tensor.step
    return (mean - operand.tensor.offset) * step, deviation * step


class Weighted(Operator):
    """activation(Σ input × weights + bias), in which weights run by output channel."""

    optional_inputs = ("bias",)
    takes_rounding = True

    activation: Fused = None
    bias: bool = True

    def by_filter(self, weights: Array) -> Array:
        """The weights as [filters, terms]."""
        return weights.reshape(len(weights), -1)

    def patches(self, centred: Array) -> Array:
        """The input as [*output positions, *taps, channels]."""
        return centred

    def group_count(self, tensors: Tensors) -> int:
        return 1

    def terms(self, tensors: Tensors) -> int:
        return tensors["weights"].size // tensors["output"].shape[-1]

    def with_bias(self, input: Shape, weights: Shape, output: Shape) -> Shapes:
        bias = {"bias": output[-1:]} if self.bias else {}
        return {"input": input, "weights": weights, **bias, "output": output}

    def exact(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        return unless_overflowing(lambda given: self._sums(given, tensors), inputs)

    def _sums(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        x, weights = inputs["input"], inputs["weights"]
        largest = None
        if x.tensor.type.quantized:
            largest = largest_count(x.tensor) * largest_count(weights.tensor)
        matrix = self.by_filter(weights.centred if weights.tensor.offset else weights.stored)
        grouped = matrix.reshape(self.group_count(tensors), -1, matrix.shape[-1])
        contraction, centred = Contraction(grouped, largest), x.centred
        if largest and contraction.is_depthwise(centred.shape[-1]):
            centred = centred.astype(contraction.precision)  # once, not for each tap
        return sums_of_products(
            self.patches(centred),
            contraction,
            tensors["output"],
            inputs.get("bias"),
            product_unit(tensors),
            self.activation,
        )

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if not input_type.quantized or name == "output":
            return family(input_type)
        if name == "bias":
            return (S32,)
        if input_type.bits == 16:
            return (QSYMM8, QSYMM8_PER_CHANNEL, *(t for t in QUANTIZED if t is not QSYMM8))
        others = (QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL)
        return (input_type, *(t for t in others if t is not input_type))

    def channel_axis(self, name: str) -> int:
        return 0

    def implied_quantization(self, name: str, tensors: Tensors) -> Quantization | None:
        if name != "bias" or not tensors["input"].type.quantized:
            return None
        unit = product_unit(tensors)
        if isinstance(unit, float):
            return Quantization(as_float32(unit))
        return Quantization(tuple(unit.astype(np.float32).tolist()))

    def follows_rounding(self, tensors: Tensors) -> bool:
        clamps = self.activation is None or self.activation.bounds is not None
        return clamps and super().follows_rounding(tensors)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        quantized = tensors["input"].type.quantized
        reach = self.activation and self.activation.reach
        if name == "input" or not (quantized or reach):
            return Domain()
        # Sums get a standard deviation at which they cross the activation's breakpoints.
        wanted = (reach or 8) / 2
        mean, deviation = spread(drawn["input"])
        if name == "weights":
            typical = deviation if self.bias and deviation else math.hypot(mean, deviation)
            limit = wanted * math.sqrt(3 / self.terms(tensors)) / (typical or 1)
            limit = min(max(limit, 1e-4), 1e4) if math.isfinite(limit) else 1
            # With no bias to cancel it, an off-centre mean would give every sum the same sign.
            return Domain(-limit, limit, balanced=not self.bias)
        if not quantized:
            return Domain(-wanted / 2, wanted / 2)
        weights = drawn["weights"]
        matrix, offset = self.by_filter(weights.stored), weights.tensor.offset
        step = np.ravel(weights.tensor.step)
        first = matrix[0].astype(np.float64) - offset
        size = math.sqrt(first @ first) * step[0] * (deviation or abs(mean)) / 2
        totals = matrix.sum(axis=1, dtype=np.int64) - offset * matrix.shape[1]
        return Domain(-size, size, centre=-mean * step * totals)

    def work(self, tensors: Tensors) -> float:
        return super().work(tensors) + tensors["output"].size * self.terms(tensors) / 30


def product_unit(tensors: Tensors) -> Any:
    """The real value of one count of the accumulator: a float, or an array by output channel."""
    scale = tensors["weights"].scale or 1.0
    return tensors["input"].step * (np.array(scale) if isinstance(scale, tuple) else scale)
