"""The rules by which runtimes scale an integer accumulator to output steps.

The multiplier is `unit` (the real value of one count: input scale × weight scale) over the output's
scale. The output offset and the clamp come after a rule.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from qvalidate.numerics.arrays import Array

Rounding = Literal[
    "double", "double_f32", "double_up", "single", "float_even", "float_away",
    "tflite", "tflite_micro",
]  # fmt: skip
# These two name a runtime, and stand for whatever its reference kernels do in each operator.
TFLITE: tuple[Rounding, ...] = ("tflite", "tflite_micro")

# Results beyond this saturate every output type, so limiting them early changes nothing.
_SATURATED = 2.0**34
# Any multiplier below this turns every accumulator into 0.
_VANISHED = 2.0**-62


def fixed_point(multiplier: Array | float) -> tuple[Array, Array]:
    """(M, e) such that multiplier ≈ M × 2^(e − 31), with M in [2^30, 2^31)."""
    fraction, exponent = np.frexp(np.asarray(multiplier, np.float64))
    mantissa = (fraction * 2**31 + 0.5).astype(np.int64)
    carry = mantissa >> 31
    return mantissa >> carry, exponent + carry


def _high_product(acc: Array, multiplier: Array, nudge: Array | int) -> tuple[Array, Array]:
    """((acc << max(e, 0)) × M + nudge) >> 31, and the right shift that remains to be done."""
    mantissa, exponent = fixed_point(np.minimum(np.maximum(multiplier, _VANISHED), _SATURATED))
    left = exponent * (exponent > 0)
    right = left - exponent
    if np.count_nonzero(left):
        limit = (1 << 36) >> left
        acc = np.where(left > 0, acc.clip(-limit, limit) << left, acc)
    # In two halves, because a 16-bit kernel's accumulator times M does not fit in 64 bits.
    high, low = acc >> 31, acc & (2**31 - 1)
    return high * mantissa + ((low * mantissa + nudge) >> 31), right


def _round_twice(acc: Array, multiplier: Array, ties_away: bool) -> Array:
    """acc × M × 2^(e − 31) in the two steps that a 32-bit processor has instructions for."""
    # First, acc × M / 2^31. Adding half of the divisor before the shift rounds it, ties upward.
    high, shift = _high_product(acc, multiplier, 1 << 30)
    # Then high / 2^shift, in the same way. With no shift the half is 0, and nothing is rounded.
    high += (1 << shift) >> 1
    if ties_away:
        # A negative tie has now reached a multiple of 2^shift, at most 0. One less takes it to the
        # next result down, and moves no other negative value, since those lie between multiples.
        high -= (high <= 0) & (shift > 0)
    return high >> shift


def _round_once(acc: Array, multiplier: Array) -> Array:
    # Half a step goes into whichever shift comes last.
    high, shift = _high_product(acc, multiplier, (fixed_point(multiplier)[1] >= 0) << 30)
    return (high + ((1 << shift) >> 1)) >> shift


def _whole(values: Array) -> Array:
    return values.clip(-_SATURATED, _SATURATED).astype(np.int64)


def _away(values: Array) -> Array:
    return _whole(values + np.copysign(np.nextafter(0.5, 0), values))


RULES: dict[Rounding, Callable[[Array, Array], Array]] = {
    "double": partial(_round_twice, ties_away=True),
    "double_f32": partial(_round_twice, ties_away=True),
    "double_up": partial(_round_twice, ties_away=False),
    "single": _round_once,
    "float_even": lambda acc, multiplier: _whole(np.rint(acc.astype(np.float32) * multiplier)),
    "float_away": lambda acc, multiplier: _away(acc * multiplier),
}


def multiplier_of(unit: Array | float, scale: float, rule: Rounding) -> Array:
    """unit / scale, in the precision in which the rule's runtimes compute it."""
    precision: Any = np.float32 if rule in ("double_f32", "float_even") else np.float64
    units = np.asarray(unit, precision)
    # Arithmetic on a scalar is ten times as quick as on an array of one.
    return (units.flat[0] if units.size == 1 else units) / precision(scale)


def requantize(acc: Array, unit: Array | float, scale: float, rule: Rounding) -> Array:
    return RULES[rule](acc.astype(np.int64, copy=False), multiplier_of(unit, scale, rule))
