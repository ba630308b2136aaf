"""Functions of one operand that are no activations."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32, FLOATS, INTEGERS, QUANTIZED, S8, S16, S32, DType
from qvalidate.numerics.normal import erf
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.sampling import drawn_by
from qvalidate.records.activation import LeastError, evaluation_error
from qvalidate.records.exact import Exact
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


def exponential_error(y: Array, dtype: DType) -> Array:
    """For y = ±e^t. Rounding t costs in proportion to |t|, and kernels flush subnormal results."""
    size = np.abs(y)
    exponent = np.abs(np.log(np.maximum(size, F32.smallest_normal)))
    flushed = np.where(size < F32.smallest_normal, size, 0)
    return evaluation_error(size * (1 + exponent / 2), dtype) + flushed


def if_it_fits(whole: Array, dtype: DType, valid: Array | bool = True) -> Exact:
    """A plain integer result, undefined where it does not fit: runtimes wrap or saturate."""
    return Exact(whole, valid=valid & (dtype.lowest <= whole) & (whole <= dtype.highest))


def _positive(dtype: DType) -> Domain:
    """Floats of many exponents and near 1; for codes, a range that one output scale can follow."""
    if dtype.quantized:
        return Domain(0.05, 4)
    reach = 12 if dtype.highest < 2**16 else 60

    def values(random: Generator, shape: Shape) -> Array:
        return 2 ** (reach * random.uniform(-1, 1, shape) ** 5)

    return drawn_by(values)


class Exp(Elementwise):
    """e to the power of input."""

    name = "exp"
    least_error = LeastError(16)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        y = np.exp(operands[0].real)
        return Exact(y, error=lambda _: exponential_error(y, output.type))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # e^x overflows float32 from 89.
        return (
            Domain(-2, 2) if tensors[name].type.quantized else Domain(-8, 8, extremes=(-100, 100))
        )


class Log(Elementwise):
    """The natural logarithm."""

    name = "log"
    least_error = LeastError(16, floor=1)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        y = np.log(operands[0].real)
        return Exact(y, error=lambda _: evaluation_error(np.maximum(np.abs(y), 1), output.type))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return _positive(tensors[name].type)


class Rsqrt(Elementwise):
    """1 / √input"""

    name = "rsqrt"
    least_error = LeastError(16)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        y = 1 / np.sqrt(operands[0].real)
        return Exact(y, error=lambda _: evaluation_error(y, output.type))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return _positive(tensors[name].type)


class Erf(Elementwise):
    """The error function."""

    name = "erf"
    least_error = LeastError(16, floor=1)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        y = erf(operands[0].real)
        # The usual approximations have an absolute error.
        floor = 16 * F32.unit_roundoff
        return Exact(y, error=lambda _: floor + evaluation_error(np.abs(y), output.type, 0))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return Domain(-3, 3, extremes=(-100, 100))


class Periodic(Elementwise):
    ufunc: ClassVar[np.ufunc]
    least_error = LeastError(16, floor=1)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x = operands[0].real
        y = self.ufunc(x)

        def error(_: DType) -> Array:
            # Reducing x to one period in float32 costs as much as rounding it twice.
            reduction = F32.unit_roundoff * (16 + 2 * np.abs(x))
            return reduction + evaluation_error(np.abs(y), output.type, 0)

        return Exact(y, error=error)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return Domain(-7, 7, extremes=(-1000, 1000))


class Sin(Periodic):
    """The sine of an angle in radians."""

    name = "sin"
    ufunc = np.sin


class Cos(Periodic):
    """The cosine of an angle in radians."""

    name = "cos"
    ufunc = np.cos


class Neg(Elementwise):
    """−input"""

    name = "neg"
    least_error = LeastError()
    input_types = (*QUANTIZED, *FLOATS, S8, S16, S32)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,) = operands
        if output.type in INTEGERS:
            return if_it_fits(-x.real, output.type)
        return Exact(-x.real, steps=requantization_steps(x, output))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        reach = int(min(tensors["input"].type.highest, tensors["output"].type.highest))
        return Domain(integers=(-reach, reach))


class ToWhole(Elementwise):
    ufunc: ClassVar[np.ufunc]
    least_error = LeastError()

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x = operands[0].real
        exact = Exact(self.ufunc(x))
        if output.type.quantized:
            # Decoding in float32 may move a value onto a boundary that it only just misses.
            exact.valid = self.ufunc(x.astype(np.float32)) == exact.value
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        dtype = tensors[name].type
        if dtype.quantized:
            return Domain(-8, 8)
        # floor(x + 0.5) gets the first two wrong, and a detour through int32 the third.
        u = dtype.unit_roundoff
        traps = [0.5 - u / 2, 0.5 / u + 1, min(2.0**33, dtype.highest)]

        def values(random: Generator, shape: Shape) -> Array:
            x = random.uniform(-8, 8, shape)
            kinds = [x, np.rint(2 * x) / 2, np.copysign(random.choice(traps, shape), x)]
            return np.choose(random.choice(3, shape, p=[0.45, 0.4, 0.15]), kinds)

        return drawn_by(values)


class Floor(ToWhole):
    """The largest whole number that is not above input."""

    name = "floor"
    ufunc = np.floor


class Round(ToWhole):
    """The nearest whole number, ties to even."""

    name = "round"
    ufunc = np.rint
