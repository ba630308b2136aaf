"""Arithmetic on two operands."""

import math
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, FLOATS, INTEGERS, QUANTIZED
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.sampling import divisors
from qvalidate.ops.unary import exponential_error, if_it_fits
from qvalidate.records.activation import CLAMPS, Clamp, LeastError, evaluation_error
from qvalidate.records.errors import require
from qvalidate.records.exact import Exact, propagated
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors

# An operand of so few elements is mostly broadcast, and each decides much of the result.
_FEW = 4


def _rescaling_error(x: Operand, y: Operand) -> Array:
    """Each quantized operand is rescaled, and so rounded, before the two can cancel."""
    return 4 * F32.unit_roundoff * (np.abs(x.real) + np.abs(y.real))


def _one_operation(value: Array, operands: Sequence[Operand], output: TensorInfo) -> Exact:
    """A sum or product. Between float types, it may be rounded to float32 on its way."""
    types = {output.type, *(x.tensor.type for x in operands)}
    twice = output.type.is_float and output.type is not F32 and len(types) > 1
    return Exact(value, error=(lambda _: F32.unit_roundoff * np.abs(value)) if twice else None)


def chosen(first: Array, x: Operand, y: Operand, output: TensorInfo) -> Exact:
    """x where `first` holds and y elsewhere, requantized if need be."""
    exact = Exact(np.where(first, x.real, y.real))
    x_steps, y_steps = requantization_steps(x, output), requantization_steps(y, output)
    if x_steps is not None and y_steps is not None:
        exact.steps = np.where(first, x_steps, y_steps)
    return exact


class Binary(Elementwise):
    operands: ClassVar[tuple[str, ...]] = ("input", "other")
    input_types = QUANTIZED + FLOATS + INTEGERS
    least_error = LeastError()

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # Over the whole range of a wider integer, nearly every result would saturate.
        dtype = tensors["output"].type
        reach = int(dtype.highest - dtype.lowest)
        return Domain(integers=(-reach, reach) if dtype in INTEGERS else None)


class Arithmetic(Binary):
    ufunc: ClassVar[np.ufunc]

    overflow: Literal["saturate", "wrap"] = "saturate"
    activation: Clamp = Field(None, examples=CLAMPS)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, y = operands
        if self.overflow == "wrap" and output.type in INTEGERS:
            wrapped = self.ufunc(x.stored, y.stored, dtype=np.int64).astype(output.dtype)
            return Exact(wrapped, activation=self.activation)
        exact = _one_operation(self.ufunc(x.real, y.real), operands, output)
        exact.activation = self.activation
        if output.type.quantized and self.ufunc is not np.multiply:
            exact.error = lambda _: _rescaling_error(x, y)
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if not (reach := self.activation and self.activation.reach):
            return super().domain(name, tensors, drawn)
        return Domain(-reach, reach, integers=(-math.ceil(reach), math.ceil(reach)))


class Add(Arithmetic):
    """input + other"""

    name = "add"
    ufunc = np.add


class Sub(Arithmetic):
    """input − other"""

    name = "sub"
    ufunc = np.subtract


class Mul(Arithmetic):
    """input × other"""

    name = "mul"
    ufunc = np.multiply

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if self.activation and self.activation.reach:
            limit = 1.5 * math.sqrt(self.activation.reach)
            return Domain(-limit, limit, integers=(-math.ceil(limit), math.ceil(limit)))
        # Over the whole range of a plain integer, nearly every product would saturate.
        reach = math.ceil(1.3 * math.sqrt(tensors["output"].type.highest))
        return Domain(integers=(-reach, reach) if self.overflow == "saturate" else None)


class Div(Binary):
    """input / other; plain integers truncate toward zero."""

    name = "div"
    least_error = LeastError(4)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, y = (operand.real for operand in operands)
        quotient = x / y
        if output.type in INTEGERS:
            return if_it_fits(np.trunc(quotient), output.type)
        # A kernel may multiply by a reciprocal, which overflows for some subnormal numbers.
        valid = None if output.type.is_float or y.all() else y != 0
        if output.type.is_float and np.fmin.reduce(np.abs(y), None) < F32.smallest_normal:
            valid = within_float32(finite_sizes(1 / y), y.shape)
        return Exact(
            quotient,
            error=lambda _: evaluation_error(np.abs(quotient), output.type, roundoffs=4),
            valid=valid,
        )

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return divisors(tensors[name]) if name == "other" else super().domain(name, tensors, drawn)


class Extremum(Binary):
    prefers: ClassVar[np.ufunc]

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, y = operands
        return chosen(self.prefers(x.real, y.real) | np.isnan(x.real), x, y, output)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        domain = super().domain(name, tensors, drawn)
        if tensors[name].size > _FEW:
            return domain
        # A limit near either end of the range would win nearly always, or never.
        return domain._replace(
            balanced=True, sampler=lambda random, shape: random.uniform(0.35, 0.65, shape)
        )


class Minimum(Extremum):
    """The smaller of input and other; NaN if either is."""

    name = "minimum"
    prefers = np.less


class Maximum(Extremum):
    """The larger of input and other; NaN if either is."""

    name = "maximum"
    prefers = np.greater


class SquaredDifference(Binary):
    """(input − other)²"""

    name = "squared_difference"

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, y = operands
        difference = x.real - y.real
        if output.type in INTEGERS:
            return if_it_fits(np.square(difference), output.type)
        exact = Exact(np.square(difference))
        if output.type.quantized:
            exact.error = lambda _: propagated(np.square, difference, _rescaling_error(x, y))
        else:
            exact.error = lambda _: evaluation_error(exact.value, output.type, roundoffs=3)
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        root = math.isqrt(int(tensors["output"].type.highest))
        low = max(int(tensors["input"].type.lowest), int(tensors["other"].type.lowest), -root // 2)
        return Domain(integers=(low, low + root))


class Pow(Binary):
    """input to the power of other."""

    name = "pow"
    least_error = LeastError(16)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, y = (operand.real for operand in operands)
        power = np.power(x, y)
        if output.type in INTEGERS:
            return if_it_fits(power, output.type, y >= 0)
        # The exponent multiplies the error of decoding a quantized base.
        decoding = 2 * F32.unit_roundoff * np.abs(y * power) if output.type.quantized else 0
        return Exact(power, error=lambda _: exponential_error(power, output.type) + decoding)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        highest = tensors["output"].type.highest
        exponent = 3 if highest < 2**16 else 7
        if name == "other":
            return Domain(-2, 2, integers=(0 if tensors[name].size > _FEW else 2, exponent))
        base = int(highest ** (1 / exponent))
        return Domain(0.25, 3, integers=(-base, base))


class Prelu(Elementwise):
    """input, or alpha × input below 0; alpha broadcasts, and is one per channel by default."""

    name = "prelu"
    operands = ("input", "alpha")
    least_error = LeastError()

    def shapes(self, given: Shapes) -> Shapes:
        shapes = super().shapes({"alpha": given["input"][-1:], **given})
        require(shapes["output"] == given["input"], "alpha must broadcast to the input's shape")
        return shapes

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, alpha = (operand.real for operand in operands)
        exact = _one_operation(np.where(x < 0, alpha * x, x), operands, output)
        exact.steps = requantization_steps(operands[0], output)
        return exact
