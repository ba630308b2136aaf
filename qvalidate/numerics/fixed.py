"""Fixed-point arithmetic with the roundings of gemmlowp, on which TFLite's kernels are built.

A number is a word of 16 or 32 bits, of which `whole` lie between the sign and the binary point.
Words are held in int64 arrays, so that a product of two fits.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.requantize import fixed_point


def shift_right_rounding(x: Array, shift: Any) -> Array:
    """x / 2^shift, ties away from zero."""
    return np.sign(x) * ((np.abs(x) + ((1 << shift) >> 1)) >> shift)


def divide_rounding(x: Array, divisor: Any) -> Array:
    """x / divisor, ties away from zero."""
    return np.sign(x) * ((np.abs(x) + divisor // 2) // divisor)


def bit_length(x: Array) -> Array:
    return np.frexp(x)[1].astype(np.int64)


class Word(NamedTuple):
    bits: int

    @property
    def highest(self) -> int:
        """It also stands for 1, which a word with no whole bits cannot hold."""
        return (1 << (self.bits - 1)) - 1

    def constant(self, value: float, whole: int = 0) -> int:
        return round(value * 2 ** (self.bits - 1 - whole))

    def saturated(self, x: Array) -> Array:
        return np.minimum(np.maximum(x, ~self.highest), self.highest)

    def wrapped(self, x: Array) -> Array:
        return x.astype(f"i{self.bits // 8}").astype(np.int64)

    def product(self, a: Any, b: Any) -> Array:
        """The high word of 2ab, ties upward. Its whole bits are those of both factors together."""
        return (a * b + (1 << (self.bits - 2))) >> (self.bits - 1)

    def exp(self, x: Array, whole: int) -> Array:
        """e^x for x ≤ 0, with no whole bits."""
        # x = rest − quarters / 4, with the rest in [−1/4, 0). A polynomial gives e^rest, and each
        # bit that is set in `quarters` multiplies it by a constant.
        quarter = self.constant(1 / 4, whole)
        rest = (x & (quarter - 1)) - quarter
        quarters, power = (rest - x) // quarter, self._exp_near_zero(rest << whole)
        for bit in range(min(whole, 5) + 2):
            factor = self.constant(math.exp(-(2**bit) / 4))
            power = np.where((quarters >> bit) & 1, self.product(power, factor), power)
        return np.where(x == 0, self.highest, power * (quarters < 4 * 32))

    def _exp_near_zero(self, x: Array) -> Array:
        """Taylor's series about −1/8: e^(−1/8) × (1 + d + ((d⁴/4 + d³) / 3 + d²) / 2)."""
        d, centre = x + self.constant(1 / 8), self.constant(math.exp(-1 / 8))
        square = self.product(d, d)
        high = shift_right_rounding(self.product(square, square), 2) + self.product(square, d)
        curve = shift_right_rounding(self.product(high, self.constant(1 / 3)) + square, 1)
        return self.saturated(centre + self.product(centre, d + curve))

    def _two_over_one_plus(self, x: Array) -> Array:
        """2 / (1 + x) for x in [0, 1], with 2 whole bits, by three steps of Newton's method."""
        divisor, one = (x + self.highest + 1) >> 1, self.constant(1, 2)
        # This line is the closest to 1 / divisor between 1/2 and 1.
        guess = self.constant(48 / 17, 2) + self.product(divisor, self.constant(-32 / 17, 2))
        for _ in range(3):
            shortfall = one - self.product(divisor, guess)
            guess = guess + self.saturated(self.product(guess, shortfall) << 2)
        return guess

    def over_one_plus(self, x: Array) -> Array:
        """1 / (1 + x) for x in [0, 1]."""
        return self.saturated(self._two_over_one_plus(x) << 1)

    def reciprocal(self, x: Array) -> tuple[Array, Array]:
        """(r, n) such that 1 / x = r × 2^−n, for positive integers. r has no whole bits."""
        top = bit_length(x) - 1
        return self.over_one_plus((x - (1 << top)) << (self.bits - 1 - top)), top

    def logistic(self, x: Array, whole: int) -> Array:
        upper = self.over_one_plus(self.exp(-np.abs(x), whole))
        return np.select([x > 0, x < 0], [upper, self.highest - upper], self.constant(1 / 2))

    def tanh(self, x: Array, whole: int) -> Array:
        """As 2 / (1 + e^(−2|x|)) − 1. One more whole bit doubles x."""
        ratio = self._two_over_one_plus(self.exp(-np.abs(x), whole + 1))
        return np.sign(x) * self.saturated((ratio - self.constant(1, 2)) << 2)


INT16, INT32 = Word(16), Word(32)


class Multiplier(NamedTuple):
    """mantissa × 2^(exponent − 31), as TFLite prepares and applies it."""

    mantissa: Array
    exponent: Array

    @classmethod
    def of(cls, real: Any) -> "Multiplier":
        """It is 0 where it would take a shift of more than 31 bits."""
        mantissa, exponent = fixed_point(real)
        kept = exponent >= -31
        return cls(mantissa * kept, exponent.astype(np.int64) * kept)

    @property
    def short_mantissa(self) -> Array:
        """Rounded to a 16-bit word."""
        return np.minimum((self.mantissa + (1 << 15)) >> 16, INT16.highest)

    def times(self, x: Array) -> Array:
        """The rule `double` on a 32-bit word, which wraps if x, or x shifted left, overflows it."""
        left = np.maximum(self.exponent, 0)
        high = INT32.product(INT32.wrapped(x.astype(np.int64) << left), self.mantissa)
        return shift_right_rounding(high, left - self.exponent)

    def times_wide(self, x: Array) -> Array:
        """For a 64-bit accumulator, which leaves room only for the short mantissa. Ties go up."""
        shift = 15 - self.exponent
        product = x.astype(np.int64) * self.short_mantissa
        return INT32.wrapped((product + ((1 << shift) >> 1)) >> shift)


def inverse_sqrt(x: Array) -> Multiplier:
    """1 / √x for integers from 2, by five steps of Newton's method. It is nearly 1 below that."""
    # x / 4^pairs lies in [2^27, 2^29). Halved and read with 3 whole bits, that is [1/4, 1).
    pairs = (bit_length(x) - 28) >> 1
    value = (x << np.maximum(-2 * pairs, 0)) >> np.maximum(2 * pairs, 0) >> 1
    half, product = shift_right_rounding(value, 1), INT32.product
    guess = np.full_like(x, INT32.constant(1, 3))
    for _ in range(5):
        cube = INT32.saturated(product(product(guess, guess), guess) << 6)
        better = product(INT32.constant(3 / 2, 3), guess) - product(half, cube)
        guess = INT32.saturated(better << 3)
    mantissa, exponent = product(guess, INT32.constant(math.sqrt(1 / 2))), -11 - pairs
    return Multiplier(
        np.where(x > 1, mantissa << np.maximum(exponent, 0), INT32.highest),
        np.where(x > 1, np.minimum(exponent, 0), 0),
    )
