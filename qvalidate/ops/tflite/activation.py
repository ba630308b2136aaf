"""TFLite's activation functions."""

import math

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.fixed import INT16, INT32, Multiplier, shift_right_rounding
from qvalidate.numerics.tables import nearest, table_logistic, table_tanh
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.tflite.elementwise import Mapped
from qvalidate.records.activation import Activation
from qvalidate.records.tensor import as_float32

_RELUS = ((0, math.inf), (0, 6), (-1, 1), (0, 1))


class Function(Mapped, of=(ActivationLayer,)):
    op: ActivationLayer

    @property
    def clamp(self) -> Activation | None:
        return self.op if self.op.bounds else None

    def exists(self) -> bool:
        op = self.op
        if not super().exists():
            return False
        match op.function:
            case "logistic":
                return self.has_conventional_output()
            case "tanh":
                return op.a == op.b == 1 and self.has_conventional_output()
            case "elu":
                return op.a == 1 and self.input.dtype == np.int8
            case "hard_swish":
                return self.input.type.bits == 8
        return op.function in ("abs", "leaky_relu") or op.bounds in _RELUS

    def steps(self, *operands: Array) -> Array:
        (x,), op = operands, self.op
        match op.function:
            case "logistic" | "tanh" if self.input.type.bits == 16:
                return self._interpolated(x)
            case "logistic" | "tanh" if self.micro:
                return self._in_fixed_point(x)
            case "logistic" | "tanh" | "elu":
                return self._in_float32(x)
            case "hard_swish":
                return self._hard_swish(x)
            case "leaky_relu":
                negative = self.ratio(as_float32(abs(op.a))).times(x) * (-1 if op.a < 0 else 1)
                return np.where(x < 0, negative, self.ratio().times(x))
        return self.ratio().times(np.abs(x) if op.function == "abs" else x)

    def _in_float32(self, x: Array) -> Array:
        """LiteRT fills a table for the 256 inputs. This takes its libm to round correctly."""
        real = np.multiply(x, self.input.step, dtype=np.float32).astype(np.float64)
        if self.op.function == "logistic":
            y = 1 / (1 + np.exp(-real).astype(np.float32))
        else:
            y = self.op(real).astype(np.float32)
        return nearest(y * (1 / np.float32(self.output.step)))

    def _in_fixed_point(self, x: Array) -> Array:
        """The argument has 4 whole bits, and from about 15 the result is at its limit."""
        to_word = Multiplier.of(self.input.step * 2**27)
        radius = (15 << 27) >> to_word.exponent
        function, bits = (INT32.tanh, 7) if self.op.function == "tanh" else (INT32.logistic, 8)
        steps = shift_right_rounding(function(to_word.times(x), 4), 31 - bits)
        return np.select([x <= -radius, x >= radius], [-256, 256], steps)

    def _interpolated(self, x: Array) -> Array:
        """The input is first taken to the table's units, by a multiplier cut to 15 bits."""
        is_tanh, log = self.op.function == "tanh", math.log2(self.input.step) + 12
        # A scale that is within 0.1% of a bit of 2^−12, or for tanh of 2^−11, counts as that.
        if abs(log - round(log)) < 1e-3 and 0 <= round(log) <= is_tanh:
            multiplier, shift = 3 << round(log), 0
        else:
            real = self.input.step * 3 * 2**12
            shift = min(max(math.frexp(INT16.highest / 2 / real)[1], 0), 31)
            multiplier = int(real * 2**shift)
        argument = INT32.wrapped(x * multiplier + ((1 << shift) >> 1)) >> shift
        return table_tanh(argument) if is_tanh else table_logistic(argument)

    def _hard_swish(self, x: Array) -> Array:
        """x times a ramp that rises from 0 at −3 to 1 at 3, all in 16-bit words."""
        fine, unit = x << 7, np.float32(self.input.step) / 128
        to_output = Multiplier.of(unit / np.float32(self.output.step))
        to_ramp = Multiplier.of(unit / np.float32(3 / 2**15))
        # Of a left shift, the last bit comes after the product, where it saturates least wrongly.
        left = max(int(to_ramp.exponent), 0)
        third = INT16.product(INT16.saturated(fine << max(left - 1, 0)), to_ramp.short_mantissa)
        third = shift_right_rounding(
            INT16.saturated(third << min(left, 1)), left - to_ramp.exponent
        )
        both = ((third + 2**15) >> 1) * INT16.product(fine, to_output.short_mantissa)
        truncated = np.sign(both) * (np.abs(both) >> 15)
        return shift_right_rounding(truncated, np.maximum(-to_output.exponent, 0))
