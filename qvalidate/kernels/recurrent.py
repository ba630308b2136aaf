"""Kernels that keep a state: the LSTM and SVDF."""

from collections.abc import Mapping

import numpy as np

from qvalidate.kernels.functions import logistic
from qvalidate.kernels.pipeline import (
    decode,
    encode,
    encode_accumulator,
    float_dot,
    integer_dot,
    scales,
)
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, blocks
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.lstm_sequence import LstmSequence
from qvalidate.ops.svdf import Svdf
from qvalidate.records.tensor import Operand, TensorInfo

_BLOCK_ELEMENTS = 1 << 17


def _loaded(stages: Stages, name: str) -> Operand:
    return Operand(stages.case.tensors[name], stages.load(name))


def _counts(stages: Stages, x: TensorInfo, rows: Array, w: TensorInfo, columns: Array) -> Array:
    offsets = stages.input_offset(x), 0 if w.type.symmetric else stages.weight_offset(w)
    return integer_dot(stages, rows, columns, offsets)


def _gate_sums(stages: Stages, x: Operand, weights: str, start: Array | int) -> Array:
    """start + x × weightsᵀ in float32, as [batch, gates × units]."""
    w, columns = stages.case.tensors[weights], stages.load_weights(weights)
    columns = columns.reshape(-1, columns.shape[-1])
    if w.type.is_float:
        return float_dot(stages, x.stored, columns, np.asarray(start, np.float32))
    acc = stages.accumulate(_counts(stages, x.tensor, x.stored, w, columns), start)
    unit = x.tensor.step * np.reshape(scales(stages, w), (-1, 1))
    return (acc.reshape(len(acc), 4, -1) * unit).reshape(acc.shape).astype(np.float32)


def _lstm_step(
    stages: Stages, x: Operand, hidden: Operand, cell: Operand, clip: float = 0
) -> tuple[Operand, Operand]:
    """The next hidden state and cell state."""
    output, held = stages.case.tensors["output"], stages.case.tensors["cell_output"]
    total = _gate_sums(stages, x, "weights", stages.bias(stages.inputs["bias"].ravel()))
    if output.type.is_float:
        total = _gate_sums(stages, hidden, "recurrent_weights", total)
    else:
        total += _gate_sums(stages, hidden, "recurrent_weights", 0)
    admit, keep, candidate, emit = total.reshape(len(total), 4, -1).swapaxes(0, 1)
    real = logistic(keep) * decode(stages, cell.stored, cell.tensor)
    real = real + logistic(admit) * stages.tanh(candidate)
    state = encode(stages, real.clip(-clip, clip) if clip else real, held)
    result = encode(stages, logistic(emit) * stages.tanh(decode(stages, state, held)), output)
    return Operand(output, result), Operand(held, state)


@kernel(Lstm)
def lstm(stages: Stages, op: Lstm) -> Mapping[str, Array]:
    x, hidden, cell = (_loaded(stages, name) for name in ("input", "hidden_state", "cell_state"))
    batches = blocks(cell.stored.shape, 1, _BLOCK_ELEMENTS)
    steps = (_lstm_step(stages, x.part(at), hidden.part(at), cell.part(at)) for at in batches)
    parts = zip(op.outputs, zip(*steps, strict=True), strict=True)
    return {name: np.concatenate([part.stored for part in each]) for name, each in parts}


@kernel(LstmSequence)
def lstm_sequence(stages: Stages, op: LstmSequence) -> Mapping[str, Array]:
    x, hidden, cell = (_loaded(stages, name) for name in ("input", "hidden_state", "cell_state"))
    time_axis, clip, outputs = int(not op.time_major), stages.parameter(op, "cell_clip"), []
    for rows in np.moveaxis(x.stored, time_axis, 0):
        hidden, cell = _lstm_step(stages, x.holding(rows), hidden, cell, clip)
        outputs.append(hidden.stored)
    return {"output": np.stack(outputs, time_axis), "cell_output": cell.stored}


@kernel(Svdf)
def svdf(stages: Stages, op: Svdf) -> Mapping[str, Array]:
    tensors, activation = stages.case.tensors, stages.fused(op.activation)
    x, w, taps = (tensors[name] for name in ("input", "weights", "time_weights"))
    held, output = tensors["state_output"], tensors["output"]
    rows, columns, state = (
        stages.load("input"),
        stages.load_weights("weights"),
        stages.load("state"),
    )
    if x.type.is_float:
        newest = encode(stages, float_dot(stages, rows, columns), held)
    else:
        acc = _counts(stages, x, rows, w, columns)
        newest = encode_accumulator(stages, acc, x.step * w.step, held)
    if not held.encodes_like(tensors["state"]):
        state = encode(stages, decode(stages, state, tensors["state"]), held)
    state = np.dstack([state[..., 1:], newest])

    # Each unit is a product of its own, of [batch, its filters' states] by one row of taps.
    rows = state.reshape(len(state), op.units, -1).swapaxes(0, 1)
    columns = stages.load_weights("time_weights").reshape(op.units, 1, -1)
    bias = stages.bias(stages.inputs["bias"]) if op.bias else np.zeros(op.units, np.int8)
    if x.type.is_float:
        sums = float_dot(stages, rows, columns, bias.astype(np.float32).reshape(-1, 1, 1))
        result = encode(stages, sums[..., 0].T, output, activation)
    else:
        acc = stages.accumulate(integer_dot(stages, rows, columns, (0, 0))[..., 0].T, bias)
        result = encode_accumulator(stages, acc, held.step * taps.step, output, activation)
    return {"output": result, "state_output": state}
