"""Activation functions as a float32 kernel computes them."""

import math
from collections.abc import Callable

import numpy as np

from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.records.activation import Activation, FunctionName

# Abramowitz and Stegun, formula 7.1.26: erfc to within 1.5e-7.
_ERFC_SLOPE = 0.3275911
_ERFC_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def logistic(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


def _gelu(x: Array) -> Array:
    z = np.abs(x) * math.sqrt(0.5)
    t = 1 / (1 + _ERFC_SLOPE * z)
    series = np.zeros_like(x)
    for term in _ERFC_TERMS:
        series = (series + term) * t
    lower_tail = series * np.exp(-z * z) / 2
    return x * np.where(x < 0, lower_tail, 1 - lower_tail)


_FUNCTIONS: dict[FunctionName, Callable[[Stages, Array, float, float], Array]] = {
    "abs": lambda stages, x, a, b: np.abs(x),
    "square": lambda stages, x, a, b: np.square(x),
    "sqrt": lambda stages, x, a, b: np.sqrt(x),
    "linear": lambda stages, x, a, b: x * a + b,
    "leaky_relu": lambda stages, x, a, b: np.where(x >= 0, x, x * a),
    "elu": lambda stages, x, a, b: np.where(x >= 0, x, (np.exp(x) - 1) * a),
    "logistic": lambda stages, x, a, b: logistic(x),
    "tanh": lambda stages, x, a, b: stages.tanh(x * b) * a,
    "soft_relu": lambda stages, x, a, b: stages.soft_relu(x),
    "hard_swish": lambda stages, x, a, b: x * ((x + 3).clip(0, 6) * (1 / 6)),
    "swish": lambda stages, x, a, b: x * logistic(x * a),
    "gelu": lambda stages, x, a, b: _gelu(x),
}


def activate(stages: Stages, x: Array, activation: Activation) -> Array:
    if activation.bounds:
        return x.clip(*activation.bounds)
    return _FUNCTIONS[activation.function](stages, x, activation.a, activation.b)
