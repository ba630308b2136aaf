"""Kernels that reduce each row to one value."""

from collections.abc import Callable

import numpy as np

from qvalidate.kernels.pipeline import assemble, decode, encode, encode_accumulator, float_sum
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.ops import reduction as ops

_GATHERED_ELEMENTS = 1 << 18


def as_rows(stored: Array, axes: Shape) -> Array:
    """As [*the other axes, the values along `axes`]."""
    others = [axis for axis in range(stored.ndim) if axis not in axes]
    return stored.transpose(*others, *sorted(axes)).reshape(*(stored.shape[a] for a in others), -1)


def _reduce(stages: Stages, op: ops.Reduction, body: Callable[[Array], Array]) -> Array:
    """`body` maps rows of stored values, widened, to stored results."""
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    rows = as_rows(stages.load("input"), op.reduced(x.shape)).reshape(*output.shape, -1)
    wide = np.float32 if x.type.is_float else np.int64
    count = max(1, _GATHERED_ELEMENTS // rows.shape[-1])
    return assemble(
        output, len(output.shape), lambda at: body(stages.terms(rows[at].astype(wide))), count
    )


@kernel(ops.ReduceSum, ops.ReduceMean)
def summing(stages: Stages, op: ops.Summing) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    share = output.size / x.size if op.averages else 1.0

    def body(rows: Array) -> Array:
        if x.type.is_float:
            return encode(stages, float_sum(stages, rows) * share, output)
        if not x.type.quantized:
            return rows.sum(-1).astype(output.dtype)
        acc = stages.accumulate(rows.sum(-1) - rows.shape[-1] * stages.input_offset(x), 0)
        return encode_accumulator(stages, acc, x.step * share, output)

    return _reduce(stages, op, body)


@kernel(ops.ReduceProd)
def reduce_prod(stages: Stages, op: ops.ReduceProd) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]

    def body(rows: Array) -> Array:
        accumulator = stages.accumulator() if x.type.is_float else np.dtype(np.float32)
        product = np.ones(rows.shape[:-1], np.float32)
        if rows.shape[-1]:
            factors = decode(stages, rows, x).astype(accumulator)
            product *= np.multiply.accumulate(factors, axis=-1, dtype=accumulator)[..., -1]
        return encode(stages, product, output)

    return _reduce(stages, op, body)


def _best(op: ops.Extreme, rows: Array) -> Array:
    limit = np.inf if rows.dtype.kind == "f" else 2**40
    return rows.max(-1, initial=-limit) if op.largest else rows.min(-1, initial=limit)


@kernel(ops.ReduceMin, ops.ReduceMax)
def extreme_value(stages: Stages, op: ops.ExtremeValue) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    if x.type.quantized:
        return _reduce(
            stages, op, lambda rows: encode(stages, decode(stages, _best(op, rows), x), output)
        )
    return _reduce(stages, op, lambda rows: _best(op, rows).astype(output.dtype))


@kernel(ops.ArgMin, ops.ArgMax)
def extreme_index(stages: Stages, op: ops.ExtremeIndex) -> Array:
    def body(rows: Array) -> Array:
        length = rows.shape[-1]
        found = rows == _best(op, rows)[..., np.newaxis]
        return np.where(found, np.arange(length), length).min(-1, initial=length)

    return _reduce(stages, op, body)
