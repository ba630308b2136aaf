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


def _erfc(z: Array) -> Array:
    """For z that are not negative."""
    t = 1 / (1 + _ERFC_SLOPE * z)
    series = np.zeros_like(z)
    for term in _ERFC_TERMS:
        series = (series + term) * t
    return series * np.exp(-z * z)


def erf(x: Array) -> Array:
    # Near 0, 1 − erfc cancels.
    near_zero = 2 / math.sqrt(math.pi) * x * (1 - x * x / 3)
    return np.where(np.abs(x) < 1 / 32, near_zero, np.copysign(1 - _erfc(np.abs(x)), x))


def _gelu(x: Array) -> Array:
    lower_tail = _erfc(np.abs(x) * math.sqrt(0.5)) / 2
    return x * np.where(x < 0, lower_tail, 1 - lower_tail)


def _gelu_tanh(stages: Stages, x: Array, a: float, b: float) -> Array:
    return x / 2 * (1 + stages.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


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
    "gelu_tanh": _gelu_tanh,
    "hard_sigmoid": lambda stages, x, a, b: (x * a + b).clip(0, 1),
}


def activate(stages: Stages, x: Array, activation: Activation) -> Array:
    if activation.bounds:
        return x.clip(*activation.bounds)
    return _FUNCTIONS[activation.function](stages, x, activation.a, activation.b)
