"""Arithmetic on two operands."""

import math
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

from qvalidate.model.exact import Exact
from qvalidate.model.operator import Domain
from qvalidate.model.tensor import Operand, Operands, Tensor, Tensors
from qvalidate.numerics.dtypes import F32, FLOATS, INTEGERS, QUANTIZED
from qvalidate.ops.elementwise import Elementwise


class Arithmetic(Elementwise):
    operands = ("input", "other")
    input_types = QUANTIZED + FLOATS + INTEGERS
    ufunc: ClassVar[np.ufunc]

    overflow: Literal["saturate", "wrap"] = "saturate"

    def compute(self, operands: Sequence[Operand], output: Tensor) -> Exact:
        x, y = operands
        if self.overflow == "wrap" and output.type in INTEGERS:
            return Exact(self.ufunc(x.stored, y.stored, dtype=np.int64).astype(output.dtype))
        exact = Exact(self.ufunc(x.real, y.real))
        if output.type.quantized and self.ufunc is not np.multiply:
            # Each operand is rescaled, and so rounded, before the two can cancel.
            exact.error = lambda _: 4 * F32.unit_roundoff * (np.abs(x.real) + np.abs(y.real))
        return exact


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
        # Over the whole range of a plain integer, nearly every product would saturate.
        reach = math.ceil(1.3 * math.sqrt(tensors["output"].type.highest))
        return Domain(integers=(-reach, reach) if self.overflow == "saturate" else None)
