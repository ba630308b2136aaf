"""The interpolated tables with which TFLite computes functions of 16-bit integers."""

from collections.abc import Callable
from functools import cache

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.fixed import INT16

_SEGMENTS = 512
_NODES_A_UNIT = 24  # of the logistic's table


def nearest(values: Array) -> Array:
    """Ties away from zero, as C's `round` has them."""
    wide = np.asarray(values, np.float64).clip(-(2.0**40), 2.0**40)
    return np.trunc(wide + np.copysign(np.nextafter(0.5, 0), wide)).astype(np.int64)


def table_of(function: Callable[[Array], Array], low: float, high: float, gain: float) -> Array:
    """gain × function at the ends of 512 equal segments, in the precision of `low` and `high`.

    A chord misses a curve most in the middle, so each node moves by half of that miss.
    """
    step = (high - low) / _SEGMENTS
    ends = low + np.arange(_SEGMENTS + 1, dtype=type(step)) * step
    values = function(ends) * gain
    nodes, middles = nearest(values[:-1]), nearest(function(ends[:-1] + step / 2) * gain)
    miss = nearest((values[1:] + nodes.astype(values.dtype)) / 2) - middles
    last = nearest(function(np.array([high])) * gain)
    return INT16.saturated(np.append(nodes - nearest(miss / 2), last))


def interpolated(table: Array, x: Array) -> Array:
    """The top 9 bits of a 16-bit x pick the segment, and the other 7 the place along it."""
    segment = _SEGMENTS // 2 + (x >> 7)
    rise = INT16.wrapped(table[segment + 1] - table[segment])
    return table[segment] + ((rise * (x & 127) + 64) >> 7)


@cache
def _logistic_nodes() -> Array:
    """2^16 × logistic(i / 24) for i to 255, each moved by half of its chord's miss."""
    start, middle, end = (
        2**16 / (1 + np.exp(-(np.arange(256) + part) / _NODES_A_UNIT)) for part in (0, 0.5, 1)
    )
    return nearest(start + (middle - (start + end) / 2) / 2)


def _upper_half(x: Array, fraction: int, beyond: int) -> Array:
    """The table at |x|, which has so many fractional bits. The result has 16 more."""
    nodes, segment = _logistic_nodes(), np.abs(x) >> fraction
    start, end = nodes.take(segment, mode="clip"), nodes.take(segment + 1, mode="clip")
    end = np.where(segment == 254, 2**16 - 1, end)  # the last node is as near to 1 as it can be
    along = (start << fraction) + (np.abs(x) & ((1 << fraction) - 1)) * (end - start)
    return np.where(segment < 255, along, beyond)


def table_logistic(x: Array) -> Array:
    """From units of 2^−12 / 3 to units of 2^−15."""
    upper = (_upper_half(x, 9, beyond=INT16.highest << 10) + (1 << 9)) >> 10
    return np.where(x < 0, 2**15 - upper, upper)


def table_tanh(x: Array) -> Array:
    """In the same units, as 2 × logistic(2x) − 1."""
    upper = (_upper_half(x, 8, beyond=(2**16 - 1) << 8) - (1 << 23) + (1 << 7)) >> 8
    return np.sign(x) * upper
