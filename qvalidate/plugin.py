"""All that a `--plugin` file needs: the very classes from which the shipped operators are made."""

from qvalidate.kernels.elementwise import elementwise
from qvalidate.kernels.pipeline import decode, encode
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.dtypes import DTYPES, FLOATS, INTEGERS, QUANTIZED
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.movement import Rearrangement
from qvalidate.records.activation import evaluation_error
from qvalidate.records.errors import CaseError, require
from qvalidate.records.exact import Drift, Exact, propagated
from qvalidate.records.operator import Domain, Operator
from qvalidate.records.params import Axis, Count, Integer, Natural, Padding, Pair, Positive, Real
from qvalidate.records.tensor import Operand
from qvalidate.records.tensor import TensorInfo as Tensor

__all__ = [
    "DTYPES", "FLOATS", "INTEGERS", "QUANTIZED", "Axis", "CaseError", "Count", "Domain",
    "Drift", "Elementwise", "Exact", "Integer", "Natural", "Operand", "Operator", "Padding", "Pair",
    "Positive", "Quantization", "Real", "Rearrangement", "Stages", "Tensor", "decode",
    "elementwise", "encode", "evaluation_error", "kernel", "propagated", "require", "sum_error",
]  # fmt: skip
