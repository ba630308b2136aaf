"""Operators that yield or take booleans."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from qvalidate.numerics.dtypes import BOOL, F32, DType, DTypes, family
from qvalidate.ops.arithmetic import Binary, chosen
from qvalidate.ops.sampling import often_tied
from qvalidate.records.exact import Exact
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


class Relation(Binary):
    ufunc: ClassVar[np.ufunc]

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (BOOL,) if name == "output" else (input_type,)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        x, y = (operand.real for operand in operands)
        exact = Exact(self.ufunc(x, y))
        if operands[0].tensor.type.quantized:
            # Decoding in float32 may merge two values that differ.
            exact.valid = (x == y) | (np.abs(x - y) > 4 * F32.unit_roundoff * np.abs(x))
        return exact

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # Opposite extremes first, so that even a short result holds both answers.
        return often_tied(tensors[name], first=(0, 1) if name == "input" else (1, 0))


class Equal(Relation):
    """input = other, in real values."""

    name = "equal"
    input_types = (*Binary.input_types, BOOL)
    ufunc = np.equal


class NotEqual(Relation):
    """input ≠ other, in real values."""

    name = "not_equal"
    input_types = Equal.input_types
    ufunc = np.not_equal


class Less(Relation):
    """input < other, in real values."""

    name = "less"
    ufunc = np.less


class LessEqual(Relation):
    """input ≤ other, in real values."""

    name = "less_equal"
    ufunc = np.less_equal


class Greater(Relation):
    """input > other, in real values."""

    name = "greater"
    ufunc = np.greater


class GreaterEqual(Relation):
    """input ≥ other, in real values."""

    name = "greater_equal"
    ufunc = np.greater_equal


class Select(Binary):
    """input where condition holds, and other elsewhere."""

    name = "select"
    operands = ("condition", "input", "other")
    input_types = (*Binary.input_types, BOOL)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if name == "condition":
            return (BOOL,)
        return family(input_type) if input_type.quantized else (input_type,)

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        condition, x, y = operands
        return chosen(condition.stored, x, y, output)
