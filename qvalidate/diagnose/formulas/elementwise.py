"""Activation functions, and other formulas of one element."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from qvalidate.diagnose.families.narrowing import ROUNDINGS
from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.normal import normal_cdf
from qvalidate.numerics.rounding import round_half_away
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.elementwise import Elementwise
from qvalidate.records.activation import Activation

_CUBIC = 0.044715
_TWICE = "The operation is applied twice, as when it is done in place on overlapping vectors"


def logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _gelu_tanh(x: Array, step: Steps) -> Array:
    cubic = step("the coefficient of gelu's cubic term", np.array(_CUBIC))
    argument = step("the argument of gelu's tanh", math.sqrt(2 / math.pi) * (x + cubic * x**3))
    return x * (1 + step("gelu's tanh", np.tanh(argument))) / 2


def _gelu(x: Array, step: Steps) -> Array:
    def by_tanh(cubic: float) -> Array:
        return (1 + np.tanh(math.sqrt(2 / math.pi) * (x + cubic * x**3))) / 2

    others: Alternatives = {
        "gelu uses the tanh approximation": partial(by_tanh, _CUBIC),
        "gelu uses the tanh approximation without its cubic term": partial(by_tanh, 0),
        "gelu uses the approximation x × logistic(1.702 x)": lambda: logistic(1.702 * x),
    }
    return x * step("gelu's Φ(x)", normal_cdf(step("the argument of gelu's Φ", x)), others)


def _hard_swish(x: Array, step: Steps) -> Array:
    others: Alternatives = {
        "hard_swish does not limit x + 3 to 6": lambda: np.maximum(x + 3, 0),
        "hard_swish does not limit x + 3 to 0": lambda: np.minimum(x + 3, 6),
    }
    return (
        x
        * step("hard_swish's clipped factor", step("hard_swish's x + 3", x + 3).clip(0, 6), others)
        / 6
    )


def _elu(x: Array, a: float, step: Steps) -> Array:
    others: Alternatives = {
        "elu's a multiplies only e^x, not e^x − 1": lambda: a * np.exp(x) - 1,
        "elu's a multiplies the exponent": lambda: np.expm1(a * x),
    }
    return np.where(x < 0, step("elu's negative branch", a * np.expm1(x), others), x)


def activated(activation: Activation | None, x: Array, observed: Observation, step: Steps) -> Array:
    if not activation or activation.bounds:
        return x
    a, function = activation.a, activation.function
    if activation is not observed.reading.op and observed.tensor.type.quantized:
        tensor = observed.tensor
        clamped = "The sum is clamped to the output's range before the activation"
        rounded = "The sum is quantized like the output before the activation"
        x = step(
            "the activation's input",
            given := x,
            {
                clamped: lambda: tensor.decode(
                    observed.stored(given).clip(tensor.type.lowest, tensor.type.highest)
                ),
                rounded: lambda: tensor.decode(tensor.encode(given)),
            },
        )
    if function == "gelu":
        return _gelu(x, step)
    if function == "gelu_tanh":
        return _gelu_tanh(x, step)
    if function == "hard_swish":
        return _hard_swish(x, step)
    if function == "elu":
        return _elu(x, a, step)
    if function == "swish":
        return x * step("swish's logistic factor", logistic(a * x))
    if function in ("logistic", "soft_relu"):
        total = 1 + step(
            "the exponential", np.exp(-x if function == "logistic" else x.clip(max=700))
        )
        return 1 / total if function == "logistic" else np.log(total)
    others: Alternatives = {
        "leaky_relu is computed as max(x, a × x)": lambda: np.maximum(x, a * x),
        "The slope is applied above 0, not below": lambda: np.where(x > 0, a * x, x),
        "b is added before a is applied": lambda: a * (x + activation.b),
    }
    return step("the activation", activation(x), others)


def _activation(observed: Observation, step: Steps) -> Array:
    op = observed.reading.op
    once = activated(op, observed.reading.inputs["input"].real, observed, step)
    return step("the result", once, {_TWICE: lambda: op(once)}, is_final=True)


_FUNCTIONS: dict[str, dict[str, Callable[..., Array]]] = {
    "log": {"has base 2": np.log2, "has base 10": np.log10, "is of 1 + x": np.log1p},
    "exp": {"has base 2": np.exp2, "is e^x − 1": np.expm1},
    "rsqrt": {"is the root itself": np.sqrt, "lacks its root": np.reciprocal},
    "div": {
        "is rounded down": np.floor_divide,
        "is rounded to nearest": lambda a, b: np.rint(a / b),
    },
    "squared_difference": {
        "is a difference of squares": lambda a, b: a * a - b * b,
        "is not squared": np.subtract,
        "is the size of the difference, not its square": lambda a, b: np.abs(a - b),
        "is the square of the sum": lambda a, b: (a + b) ** 2,
    },
    "prelu": {
        "is max(x, alpha × x)": lambda x, a: np.maximum(x, a * x),
        "has the slope on both sides of 0": np.multiply,
        "has the slope above 0, not below": lambda x, a: np.where(x > 0, a * x, x),
    },
    "maximum": {"ignores NaN": np.fmax},
    "minimum": {"ignores NaN": np.fmin},
}
_WHOLE = ROUNDINGS | {"rounded with ties away from zero": round_half_away}


def _elementwise(observed: Observation, step: Steps) -> Array:
    op, inputs, tensor = observed.reading.op, observed.reading.inputs, observed.tensor
    operands = [inputs[name].real for name in op.operands]
    functions = _FUNCTIONS.get(op.name, {})
    if op.name in ("floor", "round", "cast"):
        functions = {f"is {how.replace('step', 'unit')}": rule for how, rule in _WHOLE.items()}
    others: Alternatives = {
        f"The result {how}": partial(f, *operands) for how, f in functions.items()
    }
    right = (observed.right.raw - tensor.zero_point) * tensor.step

    def again() -> Array:
        reading = observed.reading.with_real("input", lambda _: right)
        return reading.real_answer(observed.name)

    others[_TWICE] = again
    if len(operands) == 2 and all(x.tensor.type.quantized for x in inputs.values()):
        unit = math.prod(x.tensor.step for x in inputs.values())
        if op.name == "mul":
            right = step("the product of the centred values", right / unit, is_integer=True) * unit
    return step("the result", right, others, is_final=True)


FORMULAS: dict[type, Formula] = {ActivationLayer: _activation, Elementwise: _elementwise}
