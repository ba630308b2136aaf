"""A mixed product as runtimes' low-bit kernels take it: rows [M, K] by weights [N, K]."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import S32, DType
from qvalidate.numerics.rounding import held_in
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.mixed import Product
from qvalidate.ops.products import Weighted
from qvalidate.records.activation import Activation
from qvalidate.records.case import Case
from qvalidate.records.errors import Unsupported
from qvalidate.records.tensor import Operand, TensorInfo
from qvalidate.targets.table import decline_unless


def is_mixed(case: Case) -> bool:
    """Or else it is a layer of one kind of type throughout, which any runtime's table has."""
    raw = isinstance(case.op, Weighted) and case.tensors["output"].type is S32
    return raw or (isinstance(case.op, Product) and case.op.is_mixed(case.tensors))


class Linear(NamedTuple):
    x: Operand  # with any batch axes
    weights: Operand
    bias: Operand | None
    activation: Activation | None

    @classmethod
    def of(cls, case: Case, inputs: Mapping[str, Array]) -> "Linear":
        op = case.op
        x, weights, *bias = (Operand(t, inputs[n]) for n, t in case.tensors.items() if n in inputs)
        if isinstance(op, FullyConnected):
            return cls(x, weights, bias[0] if bias else None, op.activation)
        if not isinstance(op, Matmul):
            raise Unsupported(f"it has no {op.name} of {x.tensor.type} by {weights.tensor.type}")
        decline_unless(weights.stored.ndim == 2, "its low-bit weights are one matrix")
        x = _transposed(x) if op.transpose_input else x
        return cls(x, weights if op.transpose_other else _transposed(weights), None, None)

    @property
    def terms(self) -> int:
        return self.weights.stored.shape[1]

    @property
    def units(self) -> int:
        return len(self.weights.stored)

    @property
    def rows(self) -> Array:
        return np.ascontiguousarray(self.x.stored).reshape(-1, self.terms)

    @property
    def types(self) -> str:
        return f"{self.x.tensor.type} by {self.weights.tensor.type}"


def _transposed(matrices: Operand) -> Operand:
    rank = matrices.stored.ndim
    order = (*range(rank - 2), rank - 1, rank - 2)
    return Operand(matrices.tensor.transposed(order), matrices.stored.mT)


def run_length(tensor: TensorInfo) -> int:
    """How many neighbours in a row share a scale, or 0 if the whole row does."""
    return tensor.block[-1] if tensor.block[-1] < tensor.shape[-1] else 0


def by_run(tensor: TensorInfo, length: int) -> tuple[Array, Array]:
    """(scales, offsets) as [rows, runs], for runs of `length` elements."""
    decline_unless(run_length(tensor) % length == 0, f"its scales hold for {length} terms")
    scale, offset = (
        np.broadcast_to(part, tensor.shape)[..., ::length]
        for part in (tensor.step, tensor.zero_point)
    )
    return scale.reshape(-1, scale.shape[-1]), offset.reshape(-1, scale.shape[-1])


def holds(dtype: DType, values: Array) -> bool:
    """Whether a float type has these values, as far as float32 tells."""
    return np.array_equal(held_in(values, dtype), np.asarray(values, np.float32))


def is_plain_integer(tensor: TensorInfo, *widths: int) -> bool:
    dtype = tensor.type
    return dtype.quantized and dtype.bits in widths and not (dtype.is_float or dtype.format.levels)


def unsigned(weights: Operand) -> Array:
    """The codes, counted from the lowest."""
    return (weights.stored.astype(np.int16) - int(weights.tensor.type.lowest)).astype(np.uint8)
