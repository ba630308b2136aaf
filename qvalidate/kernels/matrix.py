"""Kernels built on matrix products: matmul and the LSTM cell."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from qvalidate.kernels.functions import logistic
from qvalidate.kernels.mixed import is_scaled, load_scaled, scaled_dot
from qvalidate.kernels.pipeline import (
    decode,
    encode,
    encode_accumulator,
    float_dot,
    integer_dot,
    load_codes,
    scales,
)
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index, blocks
from qvalidate.ops.lstm import Lstm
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


@kernel(Lstm)
def lstm(stages: Stages, op: Lstm) -> Mapping[str, Array]:
    outputs = {
        name: np.empty_like(stages.inputs["cell_state"], stages.case.tensors[name].dtype)
        for name in op.outputs
    }
    for at in blocks(outputs["output"].shape, 1, _BLOCK_ELEMENTS // 8):
        for name, values in _lstm_rows(stages, at).items():
            outputs[name][at] = values
    return outputs


def _lstm_rows(stages: Stages, at: Index) -> Mapping[str, Array]:
    tensors, bias = stages.case.tensors, stages.bias(stages.inputs["bias"])

    def product(source: str, weights: str, start: Array | int) -> Array:
        x, w = tensors[source], tensors[weights]
        rows, columns = stages.load(source)[at], stages.load_weights(weights)
        if x.type.is_float:
            return float_dot(stages, rows, columns, np.asarray(start, np.float32))
        acc = stages.accumulate(integer_dot(stages, rows, columns, _offsets(stages, x, w)), start)
        return (acc * (x.step * w.step)).astype(np.float32)

    total = product("input", "weights", bias)
    if tensors["input"].type.is_float:
        total = product("hidden_state", "recurrent_weights", total)
    else:
        total += product("hidden_state", "recurrent_weights", 0)
    admit, keep, candidate, emit = total.reshape(len(total), 4, -1).swapaxes(0, 1)
    cell = logistic(keep) * decode(stages, stages.load("cell_state")[at], tensors["cell_state"])
    state = encode(stages, cell + logistic(admit) * stages.tanh(candidate), tensors["cell_output"])
    hidden = logistic(emit) * stages.tanh(decode(stages, state, tensors["cell_output"]))
    return {"output": encode(stages, hidden, tensors["output"]), "cell_output": state}
