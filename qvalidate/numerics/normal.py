"""The normal distribution's Φ and the error function for arrays, which NumPy lacks."""

import math
from functools import cache

import numpy as np

from qvalidate.numerics.arrays import Array

_REACH = 16  # beyond this, x Φ(x) is x or 0 in float32
_NODES_PER_UNIT = 512


@cache
def _at_nodes() -> Array:
    nodes = np.arange(-_REACH * _NODES_PER_UNIT, _REACH * _NODES_PER_UNIT + 1) / _NODES_PER_UNIT
    return np.array([math.erfc(-x / math.sqrt(2)) / 2 for x in nodes.tolist()])


def normal_cdf(x: Array) -> Array:
    """Φ at the nearest node, plus the density from there by two-point Gauss quadrature.

    The relative error is below 1e-12.
    """
    inside = np.fmin(np.fmax(x, -_REACH), _REACH)
    index = np.rint(inside * _NODES_PER_UNIT)
    half = (inside - index / _NODES_PER_UNIT) / 2
    middle, gap = inside - half, half / math.sqrt(3)
    density = np.exp((middle - gap) ** 2 / -2) + np.exp((middle + gap) ** 2 / -2)
    nearest = _at_nodes().take(index.astype(np.intp) + _REACH * _NODES_PER_UNIT)
    return (nearest + half * density / math.sqrt(2 * math.pi)) * (x >= -_REACH)


def erf(x: Array) -> Array:
    """2 Φ(x √2) − 1, or near 0, where that cancels, the start of its series."""
    series = 2 / math.sqrt(math.pi) * x * (1 - x * x / 3)
    return np.where(np.abs(x) > 1e-3, 2 * normal_cdf(x * math.sqrt(2)) - 1, series)
