"""TFLite's operators whose result is one integer accumulator, rescaled."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import S32
from qvalidate.numerics.fixed import INT32, Multiplier, divide_rounding
from qvalidate.numerics.tables import nearest
from qvalidate.ops.conversion import Requantize
from qvalidate.ops.convolution import Conv2d, DepthwiseConv2d
from qvalidate.ops.convolution_variants import TransposedConv2d
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.pooling import Pool2d
from qvalidate.ops.reduction import ReduceMean, ReduceSum
from qvalidate.ops.tflite.output import assembled, only_clamps, stored
from qvalidate.records.emulation import Emulation
from qvalidate.records.exact import Blockwise
from qvalidate.records.tensor import Operands, as_float32


class Rescaling(Emulation):
    only_rescales = True

    def steps(self, acc: Array, unit: Any, scale: float) -> Array:
        """acc × unit / scale, as an integer."""
        return Multiplier.of(unit / scale).times(acc)

    def exists(self) -> bool:
        return super().exists() and only_clamps(getattr(self.op, "activation", None))

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        result, output = exact["output"], self.output

        def block(at: Index) -> Array:
            sums = result.at(at)
            steps = self.steps(sums.value.astype(np.int64), sums.unit, output.step)
            return stored(steps, output, sums.activation)

        return {"output": assembled(output, result.blocks(output.shape), block)}


class Requantization(Rescaling, of=(Requantize,)):
    def exists(self) -> bool:
        return self.is_stored_as(self.storages, "input", "output")


class Layer(Rescaling, of=(Conv2d, TransposedConv2d)):
    def exists(self) -> bool:
        weights = ("uint8",) if self.input.dtype == np.uint8 else ("int8",)
        counted = self.op.sums_integers(self.tensors)
        return super().exists() and counted and self.is_stored_as(weights, "weights")

    @property
    def is_wide(self) -> bool:
        """Sums of 16-bit inputs have 64 bits, unless the bias has only 32."""
        bias = self.tensors.get("bias")
        return self.input.type.bits == 16 and not (bias and bias.type is S32)

    def steps(self, acc: Array, unit: Any, scale: float) -> Array:
        multiplier = Multiplier.of(unit / scale)
        return multiplier.times_wide(acc) if self.is_wide else multiplier.times(acc)


class Depthwise(Layer, of=(DepthwiseConv2d,)):
    @property
    def is_wide(self) -> bool:
        return self.input.type.bits == 16


class Dense(Layer, of=(FullyConnected,)):
    def steps(self, acc: Array, unit: Any, scale: float) -> Array:
        if self.micro:
            return super().steps(acc, unit, scale)
        return nearest((acc if self.is_wide else INT32.wrapped(acc)) * (unit / scale))


class BatchProduct(Layer, of=(Matmul,)):
    storages = ("int8", "int16")

    def exists(self) -> bool:
        return Emulation.exists(self) and self.is_like_input("other")


class Sum(Rescaling, of=(ReduceSum,)):
    pass


class Mean(Rescaling, of=(ReduceMean,)):
    def steps(self, acc: Array, unit: Any, scale: float) -> Array:
        # The mantissa is divided by the count, rounding down. A shift before that keeps its bits.
        count = self.op.length(self.input.shape)
        mantissa, exponent = Multiplier.of(as_float32(unit * count) / scale)
        shift = np.minimum(count.bit_length() - 1, 31 + exponent)
        return Multiplier((mantissa << shift) // count, exponent - shift).times(acc)


class AveragePool(Rescaling, of=(Pool2d,)):
    def exists(self) -> bool:
        kept = self.output.quantization in (None, self.input.quantization)
        alike = kept and self.output.type is self.input.type
        return self.op.function == "avg" and alike and super().exists()

    def steps(self, acc: Array, unit: Any, scale: float) -> Array:
        # It averages stored values, so ties go away from the stored 0 and not from the zero point.
        count, offset = np.maximum(nearest(scale / unit), 1), self.input.offset
        return divide_rounding(acc + offset * count, count) - offset
