"""Conversions between data types."""

import math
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
    LOW_BIT,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    S32,
    SMALL_FLOATS,
    DType,
    DTypes,
)
from qvalidate.numerics.rounding import spacing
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
    return Exact(x.real, steps=requantization_steps(x, output), may_saturate=False)


def division_error(sizes: Array, source: DType) -> Array:
    """For multiplying by a scale's reciprocal, in float32 or in the input's own type."""
    return (4 * F32.unit_roundoff + 2 * source.unit_roundoff) * sizes


def to_small_float(x: Operand, output: TensorInfo, saturate: bool) -> Exact:
    """A type with neither NaN nor infinity always saturates, and has no answer for NaN."""
    real, dtype, has_nan = x.real, output.type, output.type.format.holds(math.nan)
    limit = dtype.highest * np.abs(output.step)
    slip = division_error(np.abs(real), x.tensor.type) if output.quantization else 0.0
    if saturate or not has_nan:
        valid = None if has_nan else ~np.isnan(real)
        slip = np.where(np.abs(real) - slip < limit, slip, 0)
        return Exact(real.clip(-limit, limit), error=lambda _: slip, valid=valid)
    # A value at the very point of overflowing may go either way.
    brink = limit + spacing(np.array(dtype.highest), dtype) / 2 * np.abs(output.step)
    return Exact(
        real, error=lambda _: slip, valid=~(np.abs(np.abs(real) - brink) < slip), may_saturate=False
    )


def _over_binades(reach: float, dtype: DType) -> Domain:
    """Floats within ± reach, which come down to a small float's subnormals and include its ties."""
    binades = math.log2(dtype.highest / dtype.smallest_subnormal) + 2

    def values(random: Generator, shape: Shape) -> Array:
        x = random.uniform(-reach, reach, shape)
        x *= np.where(random.random(shape) < 0.5, 1, 2 ** random.uniform(-binades, 0, shape))
        half_gap = spacing(x, dtype) / 2
        return np.where(random.random(shape) < 0.25, np.rint(x / half_gap) * half_gap, x)

    return drawn_by(values)


class ByBlock(Elementwise):
    def block_axes(self, name: str, rank: int) -> Shape:
        return (-1,)

    def has_layout(self, tensors: Tensors) -> bool:
        return not any(tensor.blocking for tensor in tensors.values())


class Quantize(ByBlock):
    """Floats to a quantized type or a small float, under scales that are known beforehand."""

    name = "quantize"
    input_types = FLOATS

    saturate: bool = True

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (*QUANTIZED, QSYMM8_PER_CHANNEL, *LOW_BIT)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,) = operands
        if output.type.is_float:
            return to_small_float(x, output, self.saturate)
        exact = converted(operands, output)
        if output.type.bits < 8:
            exact.steps = 0.5
            exact.error = lambda _: division_error(np.abs(exact.value), x.tensor.type)
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        output = tensors["output"]
        if output.type.is_float:
            reach = 1.25 * output.type.highest * float(np.abs(output.step).max())
            is_open = output.blocking and not output.quantization
            return _over_binades(
                1 if is_open else min(reach, tensors[name].type.highest), output.type
            )
        # Past int32, for kernels that convert before they clamp.
        return Domain(extremes=(-(2.0**32), 2.0**32))


class Dequantize(ByBlock):
    """A quantized type or a small float to floats."""

    name = "dequantize"
    input_types = (*QUANTIZED, QSYMM8_PER_CHANNEL, *LOW_BIT)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return FLOATS

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,) = operands
        exact = converted(operands, output)
        if x.tensor.quantization:
            # A kernel may compute stored × scale − offset × scale, or hold the scale in 16 bits.
            held = output.type if x.tensor.has_fractional_offsets else F32
            bias = 2 * held.unit_roundoff * np.abs(x.tensor.zero_point * x.tensor.step)
            exact.error = lambda _: bias + evaluation_error(np.abs(exact.value), output.type, 1)
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        x = tensors[name]
        is_plain = x.type in SMALL_FLOATS and not (x.blocking or x.quantization)
        return _over_binades(x.type.highest, x.type) if is_plain else Domain()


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
    input_types = (*FLOATS, *INTEGERS, BOOL, *SMALL_FLOATS)

    overflow: Literal["saturate", "wrap"] = "saturate"
    nearest: bool = False
    saturate: bool = True

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        default = S32 if input_type is F32 else F32
        others = FLOATS if input_type in SMALL_FLOATS else self.input_types
        if input_type not in FLOATS:  # small floats convert only to and from the wider ones
            others = tuple(dtype for dtype in others if dtype not in SMALL_FLOATS)
        return (default, *(dtype for dtype in others if dtype is not default))

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,), dtype = operands, output.type
        if dtype is BOOL:
            return Exact(x.real != 0)
        if dtype in SMALL_FLOATS:
            return to_small_float(x, output, self.saturate)
        if dtype.is_float:
            # A 32-bit integer may be rounded to float32 on its way to a narrower float.
            twice = x.tensor.type.bits > dtype.bits and not x.tensor.type.is_float
            slip = twice * F32.unit_roundoff
            return Exact(x.real, error=lambda _: slip * np.abs(x.real), may_saturate=False)
        whole = np.rint(x.real) if self.nearest else np.trunc(x.real)
        if self.overflow == "saturate":
            return Exact(whole)
        if x.tensor.type.is_float:  # as in C, only integers wrap
            return if_it_fits(whole, dtype)
        return Exact(x.stored.astype(output.dtype))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        source, dtype = tensors["input"].type, tensors["output"].type
        if small := next((t for t in (source, dtype) if t in SMALL_FLOATS), None):
            return _over_binades(min(1.25 * small.highest, source.highest), small)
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
