"""Kernels built on matrix products: matmul, attention and the LSTM cell."""

from collections.abc import Mapping

import numpy as np

from qvalidate.kernels.functions import logistic
from qvalidate.kernels.pipeline import (
    assemble,
    decode,
    encode,
    encode_accumulator,
    float_dot,
    float_sum,
    integer_dot,
    scales,
)
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.model.tensor import Tensor
from qvalidate.numerics.arrays import Array, Index, blocks
from qvalidate.ops.attention import Attention
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.matmul import Matmul

_BLOCK_ELEMENTS = 1 << 20


def _batched(k: Stages, stored: Array) -> Array:
    return k.broadcast(stored, (*k.case.tensors["output"].shape[:-2], *stored.shape[-2:]))


def _offsets(k: Stages, x: Tensor, w: Tensor) -> tuple[int, int]:
    return k.input_offset(x), 0 if w.type.symmetric else k.weight_offset(w)


@kernel(Matmul)
def matmul(k: Stages, op: Matmul) -> Array:
    x, other, output = (k.case.tensors[name] for name in ("input", "other", "output"))
    rows, columns = _batched(k, k.load("input")), _batched(k, k.load_weights("other"))
    rows = rows.swapaxes(-1, -2) if op.transpose_input else rows
    columns = columns if op.transpose_other else columns.swapaxes(-1, -2)

    def block(part: slice) -> Array:
        if x.type.is_float:
            return encode(k, float_dot(k, rows[..., part, :], columns), output)
        products = integer_dot(k, rows[..., part, :], columns, _offsets(k, x, other), batched=True)
        acc = k.accumulate(products, 0)
        if not output.type.quantized:
            return acc.clip(output.type.lowest, output.type.highest).astype(output.dtype)
        return encode_accumulator(k, acc, x.step * np.ravel(scales(k, other)), output)

    # Every block spans all batches, since a fault may mix them up.
    step = max(16, _BLOCK_ELEMENTS * output.shape[-2] // output.size)
    starts = range(0, output.shape[-2], step)
    return np.concatenate([block(slice(start, start + step)) for start in starts], axis=-2)


@kernel(Attention)
def attention(k: Stages, op: Attention) -> Array:
    output = k.case.tensors["output"]
    queries, keys, values = (_batched(k, k.load(name)) for name in ("input", "key", "value"))
    scale = k.parameter(op, "scale") or queries.shape[-1] ** -0.5
    batch_axes, length = queries.ndim - 2, keys.shape[-2]

    def block(at: Index) -> Array:
        batch, rows = at[:batch_axes], at[batch_axes:]
        scores = float_dot(k, queries[at], keys[batch]) * np.float32(scale)
        if op.causal:
            scores[..., np.arange(queries.shape[-2])[rows][:, None] < np.arange(length)] = -np.inf
        powers = np.exp(k.below_peak(scores, scores.max(-1, keepdims=True)))
        total = float_dot(k, powers, values[batch].swapaxes(-1, -2))
        return encode(k, total / float_sum(k, k.terms(powers))[..., np.newaxis], output)

    elements = max(1, _BLOCK_ELEMENTS // length) * output.shape[-1]
    return assemble(output, batch_axes + 1, block, elements)


@kernel(Lstm)
def lstm(k: Stages, op: Lstm) -> Mapping[str, Array]:
    outputs = {
        name: np.empty_like(k.inputs["cell_state"], k.case.tensors[name].dtype)
        for name in op.outputs
    }
    for at in blocks(outputs["output"].shape, 1, _BLOCK_ELEMENTS // 8):
        for name, values in _lstm_rows(k, at).items():
            outputs[name][at] = values
    return outputs


def _lstm_rows(k: Stages, at: Index) -> Mapping[str, Array]:
    tensors, bias = k.case.tensors, k.bias(k.inputs["bias"])

    def product(source: str, weights: str, start: Array | int) -> Array:
        x, w = tensors[source], tensors[weights]
        rows, columns = k.load(source)[at], k.load_weights(weights)
        if x.type.is_float:
            return float_dot(k, rows, columns, np.asarray(start, np.float32))
        acc = k.accumulate(integer_dot(k, rows, columns, _offsets(k, x, w)), start)
        return (acc * (x.step * w.step)).astype(np.float32)

    total = product("input", "weights", bias)
    if tensors["input"].type.is_float:
        total = product("hidden_state", "recurrent_weights", total)
    else:
        total += product("hidden_state", "recurrent_weights", 0)
    admit, keep, candidate, emit = total.reshape(len(total), 4, -1).swapaxes(0, 1)
    cell = logistic(keep) * decode(k, k.load("cell_state")[at], tensors["cell_state"])
    state = encode(k, cell + logistic(admit) * k.tanh(candidate), tensors["cell_output"])
    hidden = logistic(emit) * k.tanh(decode(k, state, tensors["cell_output"]))
    return {"output": encode(k, hidden, tensors["output"]), "cell_output": state}
