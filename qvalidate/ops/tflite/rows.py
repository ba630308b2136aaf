"""TFLite's operators in which each result depends on a whole row."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index, blocks
from qvalidate.numerics.fixed import (
    INT16,
    INT32,
    Multiplier,
    bit_length,
    inverse_sqrt,
    shift_right_rounding,
)
from qvalidate.numerics.tables import interpolated, table_of
from qvalidate.ops.normalization import L2Norm
from qvalidate.ops.softmax import Softmax
from qvalidate.ops.tflite.output import assembled, stored
from qvalidate.records.emulation import Emulation
from qvalidate.records.exact import Blockwise
from qvalidate.records.tensor import Operands

# The whole bits of an 8-bit softmax's exponents, and of the sum of their powers.
_EXPONENT_BITS, _SUM_BITS = 5, 12
# A 16-bit softmax's table of e^x starts at minus this.
_DEEPEST_EXPONENT = 10


class ByRow(Emulation):
    def steps(self, x: Array, axis: int) -> Array:
        raise NotImplementedError

    def exists(self) -> bool:
        return super().exists() and self.has_conventional_output()

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        x, output = inputs["input"], self.output
        axis = self.op.axis % len(output.shape)

        def block(at: Index) -> Array:
            return stored(self.steps(x.part(at).centred.astype(np.int64), axis), output)

        return {"output": assembled(output, blocks(output.shape, axis), block)}


@cache
def _softmax_tables(real: Any) -> tuple[Array, Array]:
    """Of e^x and of 1 / (1 + x), in units of 2^−15, worked out in that float type."""

    def exp(x: Array) -> Array:
        return np.exp(x.astype(np.float64)).astype(real)

    return (
        table_of(exp, real(-_DEEPEST_EXPONENT), real(0), 2**15),
        table_of(lambda x: 1 / (1 + x), real(0), real(1), 2**15),
    )


class SoftmaxRows(ByRow, of=(Softmax,)):
    def exists(self) -> bool:
        return super().exists() and self.op.beta > 0 and not self.op.log

    def steps(self, x: Array, axis: int) -> Array:
        below = x - x.max(axis, keepdims=True)
        return (self._of_bytes if self.input.type.bits == 8 else self._of_words)(below, axis)

    def _of_bytes(self, below: Array, axis: int) -> Array:
        fraction, gain = 31 - _EXPONENT_BITS, float(np.float32(self.op.beta)) * self.input.step
        to_word = Multiplier.of(min(gain * 2**fraction, INT32.highest))
        # Inputs so far below the maximum that their exponent might overflow count as nothing.
        reach = ((2**_EXPONENT_BITS - 1) << fraction) >> np.maximum(to_word.exponent, 0)
        depths = np.arange(256)
        powers = (INT32.exp(to_word.times(-depths), _EXPONENT_BITS) * (depths <= reach))[-below]
        total = shift_right_rounding(powers, _SUM_BITS).sum(axis, keepdims=True)
        inverse, top = INT32.reciprocal(np.minimum(total, INT32.highest))
        # The shares have 31 fractional bits, of which 8 stay, and the total had 31 − _SUM_BITS.
        return shift_right_rounding(INT32.product(inverse, powers), top + _SUM_BITS - 8)

    def _of_words(self, below: Array, axis: int) -> Array:
        exp_table, inverse_table = _softmax_tables(np.float32 if self.micro else np.float64)
        gain = float(np.float32(self.op.beta)) * self.input.step
        exponents = Multiplier.of(gain / (_DEEPEST_EXPONENT / (2**16 - 1))).times(below)
        powers = interpolated(exp_table, INT16.saturated(exponents + INT16.highest))
        total = powers.sum(axis, keepdims=True)
        # total = (1 + x) × 2^top. Here x has 16 fractional bits, and the table starts at −2^15.
        top = bit_length(total) - 1
        x = shift_right_rounding(total << 16, top) - 2**16
        inverse = interpolated(inverse_table, INT16.saturated(x - 2**15))
        return shift_right_rounding(powers * inverse, top)


class UnitLength(ByRow, of=(L2Norm,)):
    storages = ("uint8", "int8")

    def exists(self) -> bool:
        return super().exists() and self.op.epsilon == L2Norm.model_fields["epsilon"].default

    def steps(self, x: Array, axis: int) -> Array:
        root = inverse_sqrt(np.square(x).sum(axis, keepdims=True))
        # The output has 7 fractional bits, which the two types' kernels put in different places.
        if self.input.dtype == np.uint8:
            return root.times(x << 7)
        return root._replace(exponent=root.exponent + 7).times(x)
