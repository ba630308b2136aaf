"""The kernel of matmul."""

from functools import partial

import numpy as np

from qvalidate.kernels.mixed import is_scaled, load_scaled, scaled_dot
from qvalidate.kernels.pipeline import (
    encode,
    encode_accumulator,
    float_dot,
    integer_dot,
    load_codes,
    scales,
)
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.ops.matmul import Matmul
from qvalidate.records.tensor import TensorInfo

_BLOCK_ELEMENTS = 1 << 20


def _batched(stages: Stages, stored: Array) -> Array:
    return stages.broadcast(stored, (*stages.case.tensors["output"].shape[:-2], *stored.shape[-2:]))


def _offsets(stages: Stages, x: TensorInfo, w: TensorInfo) -> tuple[int, int]:
    return stages.input_offset(x), 0 if w.type.symmetric else stages.weight_offset(w)


@kernel(Matmul)
def matmul(stages: Stages, op: Matmul) -> Array:
    x, other, output = (stages.case.tensors[name] for name in ("input", "other", "output"))
    if is_scaled(stages.case):
        left, right = (
            load_scaled(stages, name).each(partial(_batched, stages)) for name in ("input", "other")
        )
        left = left.transposed if op.transpose_input else left
        sums = scaled_dot(stages, left, right if op.transpose_other else right.transposed)
        return encode(stages, sums, output)
    rows, columns = (_batched(stages, load_codes(stages, name)) for name in ("input", "other"))
    rows = rows.swapaxes(-1, -2) if op.transpose_input else rows
    columns = columns if op.transpose_other else columns.swapaxes(-1, -2)

    def block(part: slice) -> Array:
        if x.type.is_float:
            return encode(stages, float_dot(stages, rows[..., part, :], columns), output)
        products = integer_dot(
            stages, rows[..., part, :], columns, _offsets(stages, x, other), batched=True
        )
        acc = stages.accumulate(products, 0)
        if not output.type.quantized:
            return acc.clip(output.type.lowest, output.type.highest).astype(output.dtype)
        return encode_accumulator(stages, acc, x.step * np.ravel(scales(stages, other)), output)

    # Every block spans all batches, since a fault may mix them up.
    step = max(16, _BLOCK_ELEMENTS * output.shape[-2] // output.size)
    starts = range(0, output.shape[-2], step)
    return np.concatenate([block(slice(start, start + step)) for start in starts], axis=-2)
