"""Conversions between data types."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import (
    BOOL,
    F32,
    FLOATS,
    INTEGERS,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    S32,
    DType,
    DTypes,
)
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.sampling import drawn_by
from qvalidate.ops.unary import if_it_fits
from qvalidate.records.activation import evaluation_error
from qvalidate.records.exact import Exact
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


def converted(operands: Sequence[Operand], output: TensorInfo) -> Exact:
    """The same real values in another encoding."""
    (x,) = operands
    return Exact(x.real, steps=requantization_steps(x, output))


class Quantize(Elementwise):
    """Floats to a quantized type."""

    name = "quantize"
    input_types = FLOATS

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (*QUANTIZED, QSYMM8_PER_CHANNEL)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        return converted(operands, output)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # Past int32, for kernels that convert before they clamp.
        return Domain(extremes=(-(2.0**32), 2.0**32))


class Dequantize(Elementwise):
    """A quantized type to floats."""

    name = "dequantize"
    input_types = (*QUANTIZED, QSYMM8_PER_CHANNEL)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return FLOATS

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,) = operands
        exact = converted(operands, output)
        # A kernel may compute stored × scale − offset × scale, or hold the scale in 16 bits.
        bias = 2 * F32.unit_roundoff * abs(x.tensor.offset) * x.tensor.step
        exact.error = lambda _: bias + evaluation_error(np.abs(exact.value), output.type, 1)
        return exact


class Requantize(Elementwise):
    """The same real values under another scale, offset or quantized type."""

    name = "requantize"
    input_types = QUANTIZED
    takes_rounding = True

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,) = operands
        return Exact(x.centred, x.tensor.step, steps=requantization_steps(x, output))


class Cast(Elementwise):
    """Converts between unquantized types; floats truncate toward zero unless `nearest` is set."""

    name = "cast"
    input_types = (*FLOATS, *INTEGERS, BOOL)

    overflow: Literal["saturate", "wrap"] = "saturate"
    nearest: bool = False

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        default = S32 if input_type is F32 else F32
        return (default, *(dtype for dtype in self.input_types if dtype is not default))

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,), dtype = operands, output.type
        if dtype is BOOL:
            return Exact(x.real != 0)
        if dtype.is_float:
            # A 32-bit integer may be rounded to float32 on its way to a narrower float.
            twice = x.tensor.type.bits > dtype.bits and not x.tensor.type.is_float
            return Exact(x.real, error=lambda _: twice * F32.unit_roundoff * np.abs(x.real))
        whole = np.rint(x.real) if self.nearest else np.trunc(x.real)
        if self.overflow == "saturate":
            return Exact(whole)
        if x.tensor.type.is_float:  # as in C, only integers wrap
            return if_it_fits(whole, dtype)
        return Exact(x.stored.astype(output.dtype))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        source, dtype = tensors["input"].type, tensors["output"].type
        wraps = self.overflow == "wrap" and source in INTEGERS and dtype in INTEGERS
        if source is BOOL or wraps:
            return Domain()
        if dtype is BOOL:  # not 0, although its low byte or its whole part is
            return drawn_by(lambda random, shape: random.choice([0, 0, 0, -1, 0.5, 256], shape))
        saturates = self.overflow == "saturate" and dtype in INTEGERS
        beyond = 0.1 * (dtype.highest - dtype.lowest) * saturates
        low, high = 0.99 * dtype.lowest - beyond, 0.99 * dtype.highest + beyond

        def values(random: Generator, shape: Shape) -> Array:
            # Only small floats have fractions; quarters make ties.
            small = random.integers(-400 * (dtype.lowest < 0), 400, shape) / 4
            large = random.uniform(max(low, source.lowest), min(high, source.highest), shape)
            draws = np.where(random.random(shape) < 0.5, small, large)
            if saturates and draws.size >= 4:  # past int32, for kernels that clamp too late
                draws.flat[[0, -1]] = max(-(2.0**33), source.lowest), min(2.0**33, source.highest)
            return draws

        return drawn_by(values)
