"""Activation functions as mathematics, whether they stand alone or are fused."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.numerics.normal import normal_cdf
from qvalidate.records.params import Real, Record

FunctionName = Literal[
    "identity", "abs", "square", "sqrt", "relu", "bounded_relu", "lu_bounded_relu", "linear",
    "leaky_relu", "elu", "logistic", "tanh", "soft_relu", "hard_swish", "swish", "gelu",
    "gelu_tanh", "hard_sigmoid",
]  # fmt: skip


class Function(NamedTuple):
    formula: Callable[[Array, float, float], Array]
    a: float | None = None  # defaults; None where the function has no such parameter
    b: float | None = None
    # The error of an honest float32 evaluation, in unit roundoffs of max(1, |y|).
    roundoffs: int = 0
    exponential: bool = False


class LeastError(NamedTuple):
    """A lower limit of a formula's honest error: so many float32 roundoffs of max(|y|, floor)."""

    roundoffs: int = 0
    floor: float = 0.0


def _gelu_tanh(x: Array, a: float, b: float) -> Array:
    """(1 + tanh z) / 2 is the logistic of 2z, which keeps its precision far below 0."""
    return x / (1 + np.exp(-math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)))


FUNCTIONS: dict[FunctionName, Function] = {
    "identity": Function(lambda x, a, b: x),
    "abs": Function(lambda x, a, b: np.abs(x)),
    "square": Function(lambda x, a, b: x * x),
    "sqrt": Function(lambda x, a, b: np.sqrt(x), roundoffs=16),
    "relu": Function(lambda x, a, b: np.maximum(x, 0)),
    "bounded_relu": Function(lambda x, a, b: np.minimum(a, np.maximum(x, 0)), a=6),
    "lu_bounded_relu": Function(lambda x, a, b: np.minimum(a, np.maximum(x, b)), a=1, b=-1),
    "linear": Function(lambda x, a, b: a * x + b, a=1, b=0),
    "leaky_relu": Function(lambda x, a, b: np.where(x < 0, a * x, x), a=0.1),
    "elu": Function(
        lambda x, a, b: np.where(x < 0, a * np.expm1(x), x), a=1, roundoffs=16, exponential=True
    ),
    "logistic": Function(lambda x, a, b: 1 / (1 + np.exp(-x)), roundoffs=16, exponential=True),
    "tanh": Function(lambda x, a, b: a * np.tanh(b * x), a=1, b=1, roundoffs=16, exponential=True),
    "soft_relu": Function(lambda x, a, b: np.logaddexp(0, x), roundoffs=16, exponential=True),
    "hard_swish": Function(lambda x, a, b: x * np.clip(x + 3, 0, 6) / 6, roundoffs=16),
    "swish": Function(
        lambda x, a, b: x / (1 + np.exp(-a * x)), a=1, roundoffs=16, exponential=True
    ),
    "gelu": Function(lambda x, a, b: x * normal_cdf(x), roundoffs=32),
    "gelu_tanh": Function(_gelu_tanh, roundoffs=32, exponential=True),
    "hard_sigmoid": Function(lambda x, a, b: np.clip(a * x + b, 0, 1), a=1 / 6, b=0.5, roundoffs=4),
}


def evaluation_error(magnitude: Array, dtype: DType, roundoffs: float = 16) -> Array:
    """How far a short float formula may stray, before its result is rounded to `dtype`.

    A kernel for a 16-bit float may also round its intermediate values to that type.
    """
    narrow = 3 * dtype.unit_roundoff if dtype.is_float and 16 <= dtype.bits < 32 else 0
    return (roundoffs * F32.unit_roundoff + narrow) * magnitude


class Activation(Record):
    function: FunctionName
    a: Real = Field(default=0.0, description="by function")
    b: Real = Field(default=0.0, description="by function")

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_function(cls, given: Any) -> Any:
        """Fills in `a` and `b`, which stay 0 where the function has no use for them."""
        if not isinstance(given, dict) or str(given.get("function")) not in FUNCTIONS:
            return given
        function = FUNCTIONS[given["function"]]
        resolved = dict(given)
        for name, default in (("a", function.a), ("b", function.b)):
            resolved[name] = 0.0 if default is None else given.get(name, default)
        return resolved

    def __call__(self, x: Array) -> Array:
        return FUNCTIONS[self.function].formula(x, self.a, self.b)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """(low, high) if this function is a clamp, which integer kernels apply after rounding."""
        match self.function:
            case "identity":
                return -math.inf, math.inf
            case "relu":
                return 0.0, math.inf
            case "bounded_relu":
                return min(0.0, self.a), self.a
            case "lu_bounded_relu":
                return min(self.b, self.a), self.a
        return None

    @property
    def reach(self) -> float | None:
        """Inputs within ± this cross every breakpoint. None if inputs of any size do."""
        if self.bounds:
            return max((abs(b) * 4 / 3 for b in self.bounds if 0 < abs(b) < math.inf), default=None)
        if self.function == "tanh":
            return 3 / (abs(self.b) or 1)
        return 6.0 if FUNCTIONS[self.function].roundoffs and self.function != "sqrt" else None

    @property
    def _floor(self) -> float:
        """Approximations of these functions have an absolute error, which `a` may amplify."""
        return {"sqrt": 0, "elu": abs(self.a), "tanh": abs(self.a)}.get(self.function, 1)

    @property
    def least_error_of_function(self) -> LeastError:
        roundoffs = FUNCTIONS[self.function].roundoffs
        # A tighter bound than this may be all used up by one honest evaluation.
        return LeastError(roundoffs, self._floor) if roundoffs >= 16 else LeastError()

    def error(self, x: Array, y: Array, dtype: DType) -> Array | float:
        """How far an honest evaluation at x may stray from y."""
        if self.function == "linear":
            return evaluation_error(np.abs(self.a * x) + abs(self.b), dtype, roundoffs=4)
        if self.function == "leaky_relu":
            return evaluation_error(np.abs(y) * (x < 0), dtype, roundoffs=4)
        if not (roundoffs := FUNCTIONS[self.function].roundoffs):
            return 0.0
        error = evaluation_error(np.maximum(np.abs(y), self._floor), dtype, roundoffs)
        if self.function in ("swish", "gelu_tanh"):
            # x amplifies the error of its factor, even where y is near 0.
            error += evaluation_error(np.abs(x) - np.abs(y), F32, 16)
        elif self.function == "hard_sigmoid":  # a x and b may cancel
            error += evaluation_error(np.full_like(y, abs(self.b)), dtype, roundoffs)
        return error


def _by_name(value: Any) -> Any:
    if isinstance(value, str):
        return None if value.lower() == "none" else {"function": value}
    return value


Fused = Annotated[
    Activation | None,
    BeforeValidator(
        _by_name, json_schema_input_type=FunctionName | Literal["none"] | Activation | None
    ),
]


def _clamping(activation: Activation | None) -> Activation | None:
    if activation and activation.bounds is None:
        raise ValueError(f"only the relu family can be fused here, not {activation.function}")
    return activation


Clamp = Annotated[Fused, AfterValidator(_clamping)]
CLAMPS = ["relu", "bounded_relu", "lu_bounded_relu"]
