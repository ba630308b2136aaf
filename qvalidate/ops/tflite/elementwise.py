"""TFLite's arithmetic on one element of each operand."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index, blocks
from qvalidate.numerics.dtypes import F32
from qvalidate.numerics.fixed import INT32, Multiplier, bit_length, inverse_sqrt
from qvalidate.ops import arithmetic, unary
from qvalidate.ops.conversion import Quantize
from qvalidate.ops.tflite.output import assembled, only_clamps, steps_of, stored
from qvalidate.records.activation import Activation
from qvalidate.records.emulation import Emulation
from qvalidate.records.exact import Blockwise
from qvalidate.records.tensor import Operands


class Mapped(Emulation):
    def steps(self, *operands: Array) -> Array:
        """The result from operands of one shape, each counted from its own zero point."""
        raise NotImplementedError

    @property
    def clamp(self) -> Activation | None:
        return getattr(self.op, "activation", None)

    def exists(self) -> bool:
        alike = self.is_like_input(*self.op.operands)
        return super().exists() and alike and only_clamps(self.clamp)

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        shape = self.output.shape
        operands = [np.broadcast_to(inputs[name].centred, shape) for name in self.op.operands]

        def block(at: Index) -> Array:
            steps = self.steps(*(x[at].astype(np.int64) for x in operands))
            return stored(steps, self.output, self.clamp)

        return {"output": assembled(self.output, blocks(shape), block)}

    def ratio(self, *factors: Any) -> Multiplier:
        """The product of the input's scale and `factors` over the output's."""
        return Multiplier.of(np.prod([self.input.step, *factors]) / self.output.step)


class OnCommonScale(Mapped):
    def aligned(self, operands: Sequence[Array], fraction: int) -> tuple[Array, Array, float]:
        """Both operands in one unit, and that unit.

        It starts from twice the larger scale, which leaves room for their sum, and is made finer
        by `fraction` bits so that little is lost in rescaling.
        """
        scales = self.input.step, self.tensors["other"].step
        common = 2 * max(scales)
        x, y = (
            Multiplier.of(scale / common).times(operand << fraction)
            for operand, scale in zip(operands, scales, strict=True)
        )
        return x, y, common / 2**fraction


class Addition(OnCommonScale, of=(arithmetic.Add, arithmetic.Sub)):
    def steps(self, *operands: Array) -> Array:
        x, y, unit = self.aligned(operands, fraction=20 if self.input.type.bits == 8 else 15)
        return Multiplier.of(unit / self.output.step).times(self.op.ufunc(x, y))


class SquaredDifference(OnCommonScale, of=(arithmetic.SquaredDifference,)):
    storages = ("int8", "int16")  # only TFLite Micro has the second

    def steps(self, *operands: Array) -> Array:
        x, y, unit = self.aligned(operands, fraction=7 if self.input.type.bits == 8 else 0)
        return Multiplier.of(unit * unit / self.output.step).times(np.square(x - y))


class Multiplication(Mapped, of=(arithmetic.Mul,)):
    def steps(self, *operands: Array) -> Array:
        x, y = operands
        return self.ratio(self.tensors["other"].step).times(x * y)


class Division(Mapped, of=(arithmetic.Div,)):
    def steps(self, *operands: Array) -> Array:
        x, y = operands
        x, (inverse, top) = x * np.sign(y), INT32.reciprocal(np.maximum(np.abs(y), 1))
        headroom = 31 - bit_length(np.where(x < 0, ~x, x))
        scales = np.array([self.input.step, self.tensors["other"].step, self.output.step])
        mantissa, exponent = Multiplier.of(scales[0] / (scales[1] * scales[2]))
        quotient = INT32.product(x << headroom, inverse)
        return Multiplier(mantissa, exponent - top - headroom).times(quotient)


class Prelu(Mapped, of=(arithmetic.Prelu,)):
    def exists(self) -> bool:
        slopes = ("uint8",) if self.input.dtype == np.uint8 else ("int8",)
        return Emulation.exists(self) and self.is_stored_as(slopes, "alpha")

    def steps(self, *operands: Array) -> Array:
        x, alpha = operands
        negative = self.ratio(self.tensors["alpha"].step).times(x * alpha)
        return np.where(x < 0, negative, self.ratio().times(x))


class Rsqrt(Mapped, of=(unary.Rsqrt,)):
    storages = ("int8",)

    def steps(self, *operands: Array) -> Array:
        (x,), fraction = operands, 20
        root = inverse_sqrt(np.maximum(x, 0))
        fine = root._replace(exponent=root.exponent + fraction).times(np.ones_like(x))
        divisor = float(np.sqrt(np.float32(self.input.step)) * np.float32(self.output.step))
        steps = Multiplier.of(1 / divisor)
        steps = steps._replace(exponent=steps.exponent - fraction)
        return np.where(x > 0, steps.times(fine), INT32.highest)


class Quantization(Emulation, of=(Quantize,)):
    def exists(self) -> bool:
        return self.input.type is F32 and self.is_stored_as(self.storages, "output")

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        def block(at: Index) -> Array:
            part = self.output.part(at)
            return stored(steps_of(inputs["input"].stored[at], part), part)

        return {"output": assembled(self.output, blocks(self.output.shape), block)}
