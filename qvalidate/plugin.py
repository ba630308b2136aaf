"""All that a `--plugin` file needs: the very classes from which the shipped operators are made."""

from qvalidate.kernels.elementwise import elementwise
from qvalidate.kernels.pipeline import decode, encode
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.model.activation import evaluation_error
from qvalidate.model.errors import CaseError, require
from qvalidate.model.exact import Exact, propagated
from qvalidate.model.operator import Domain, Operator
from qvalidate.model.params import Axis, Count, Integer, Natural, Padding, Pair, Positive, Real
from qvalidate.model.tensor import Operand, Quantization, Tensor
from qvalidate.numerics.dtypes import DTYPES, FLOATS, INTEGERS, QUANTIZED
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.movement import Rearrangement

__all__ = [
    "DTYPES", "FLOATS", "INTEGERS", "QUANTIZED", "Axis", "CaseError", "Count", "Domain",
    "Elementwise", "Exact", "Integer", "Natural", "Operand", "Operator", "Padding", "Pair",
    "Positive", "Quantization", "Real", "Rearrangement", "Stages", "Tensor", "decode",
    "elementwise", "encode", "evaluation_error", "kernel", "propagated", "require", "sum_error",
]  # fmt: skip
