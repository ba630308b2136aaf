"""What all operators share that sum products of an input and weights."""

import math
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Shape, blocks
from qvalidate.numerics.dtypes import (
    QASYMM8,
    QASYMM8_SIGNED,
    QSYMM8,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    DType,
    DTypes,
)
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.landmarks import above_average
from qvalidate.ops.mixed import Product
from qvalidate.ops.overflow import of_reals
from qvalidate.ops.sums import Factors, factors, product_unit, sums_of_patches
from qvalidate.records.activation import Fused
from qvalidate.records.exact import Blockwise
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.tensor import Operand, Operands, Tensors, as_float32

# One channel's bias takes its results past 2^15 steps, where a 16-bit intermediate would wrap. In
# units of the other biases' range, that still leaves room in an int32 accumulator.
_FAR_PAST_SATURATION = 1500
_FEWEST_FILTERS_SATURATED, _MOST_TERMS_SATURATED = 16, 8192


def spread(operand: Operand) -> tuple[float, float]:
    """The mean and standard deviation of an operand's real values, from a sample."""
    if operand.tensor.has_blocks:
        operand = of_reals(operand.part(blocks(operand.stored.shape)[0]).real)
    sample = operand.stored.reshape(-1)[: 1 << 14].astype(np.float64)
    mean = float(sample.sum()) / sample.size
    deviation = math.sqrt(abs(float(sample @ sample) / sample.size - mean**2))
    step = operand.tensor.step
    return (mean - operand.tensor.offset) * step, deviation * step


class Weighted(Product):
    """activation(Σ input × weights + bias), in which weights run by output channel."""

    optional_inputs = ("bias",)
    second = "weights"

    activation: Fused = None
    bias: bool = True

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        return {"bias": "bias" in shapes}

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

    def sums(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        def grouped(weights: Array) -> Array:
            matrix = self.by_filter(weights)
            return matrix.reshape(self.group_count(tensors), -1, matrix.shape[-1])

        rows, contraction, unit = factors(inputs["input"], inputs["weights"], grouped)
        if rows.dtype.kind == "i" and contraction.is_depthwise(rows.shape[-1]):
            rows = rows.astype(contraction.precision)  # once, not for each tap
        patches = Factors(self.patches(rows), contraction, unit)
        return sums_of_patches(patches, tensors["output"], inputs.get("bias"), self.activation)

    def block_axes(self, name: str, rank: int) -> Shape:
        return tuple(range(1, rank)) if name in ("input", "weights") else ()

    def integer_weights(self, input_type: DType) -> DTypes:
        if input_type.bits == 16:
            return (QSYMM8, QSYMM8_PER_CHANNEL, *(t for t in QUANTIZED if t is not QSYMM8))
        others = (QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL)
        return (input_type, *(t for t in others if t is not input_type))

    def channel_axis(self, name: str) -> int:
        return 0

    def implied_quantization(self, name: str, tensors: Tensors) -> Quantization | None:
        if name != "bias" or tensors[name].type.is_float or not self.is_counted(tensors):
            return None
        unit = product_unit(tensors["input"], tensors["weights"])
        if isinstance(unit, float):
            return Quantization(as_float32(unit))
        return Quantization(tuple(unit.astype(np.float32).tolist()))

    def follows_rounding(self, tensors: Tensors) -> bool:
        clamps = self.activation is None or self.activation.bounds is not None
        return clamps and super().follows_rounding(tensors)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        quantized = self.sums_integers(tensors) or tensors["output"].type.quantized
        reach = self.activation and self.activation.reach
        if name == "input":
            return Domain(summed=(-1,) if self.group_count(tensors) == 1 else ())
        aligned = self._aligned(drawn["input"], tensors) if name == "weights" else None
        # Quantizers never give symmetric weights the lowest code, and float layers rely on that.
        as_quantizers = tensors[name].type.symmetric and tensors["input"].type.is_float
        if not (quantized or reach):
            return Domain(balanced=as_quantizers, aligned=aligned)
        # Sums get a standard deviation at which they cross the activation's breakpoints.
        wanted = (reach or 8) / 2
        mean, deviation = spread(drawn["input"])
        if name == "weights":
            typical = deviation if self.bias and deviation else math.hypot(mean, deviation)
            limit = wanted * math.sqrt(3 / self.terms(tensors)) / (typical or 1)
            limit = min(max(limit, 1e-4), 1e4) if math.isfinite(limit) else 1
            # With no bias to cancel it, an off-centre mean would give every sum the same sign.
            return Domain(-limit, limit, balanced=as_quantizers or not self.bias, aligned=aligned)
        if not self.sums_integers(tensors):
            return Domain(-wanted / 2, wanted / 2)
        weights = drawn["weights"]
        matrix, offset = self.by_filter(weights.stored), weights.tensor.offset
        step = np.ravel(weights.tensor.step)
        first = matrix[0].astype(np.float64) - offset
        size = math.sqrt(first @ first) * step[0] * (deviation or abs(mean)) / 2
        totals = matrix.sum(axis=1, dtype=np.int64) - offset * matrix.shape[1]
        centre = -mean * step * totals
        small = tensors["input"].type.bits == 8 and matrix.shape[1] <= _MOST_TERMS_SATURATED
        if small and len(matrix) >= _FEWEST_FILTERS_SATURATED:
            centre[len(matrix) // 3] += _FAR_PAST_SATURATION * size
        return Domain(-size, size, centre=centre)

    def _aligned(self, x: Operand, tensors: Tensors) -> tuple[tuple[int], Array] | None:
        """The middle filter, and where the middle patch of the first batch is above average."""
        weights, positions = tensors["weights"], tensors["output"].shape[:-1]
        if self.group_count(tensors) > 1 or not self.has_room_for_one_sign_sum(tensors):
            return None
        first = x.stored[:1] if positions else x.stored
        patches = self.patches(above_average(first))
        patch = patches[tuple(size // 2 for size in patches.shape[: len(positions)])]
        return (weights.shape[0] // 2,), patch.reshape(weights.shape[1:])
