"""Conversions between data types."""

from collections.abc import Sequence

import numpy as np

from qvalidate.model.activation import evaluation_error
from qvalidate.model.exact import Exact
from qvalidate.model.operator import Domain
from qvalidate.model.tensor import Operand, Operands, Tensor, Tensors
from qvalidate.numerics.dtypes import (
    F32,
    FLOATS,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    DType,
    DTypes,
)
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.elementwise import Elementwise


def converted(operands: Sequence[Operand], output: Tensor) -> Exact:
    """The same real values in another encoding."""
    (x,) = operands
    return Exact(x.real, steps=requantization_steps(x, output))


class Quantize(Elementwise):
    """Floats to a quantized type."""

    name = "quantize"
    input_types = FLOATS

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (*QUANTIZED, QSYMM8_PER_CHANNEL)

    def compute(self, operands: Sequence[Operand], output: Tensor) -> Exact:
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

    def compute(self, operands: Sequence[Operand], output: Tensor) -> Exact:
        (x,) = operands
        exact = converted(operands, output)
        # A kernel may compute stored × scale − offset × scale, or hold the scale in 16 bits.
        bias = 2 * F32.unit_roundoff * abs(x.tensor.offset) * x.tensor.step
        exact.error = lambda _: bias + evaluation_error(np.abs(exact.value), output.type, 1)
        return exact
