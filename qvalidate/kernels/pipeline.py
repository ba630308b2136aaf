"""The sequences of stages with which kernels read, sum and write."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

from qvalidate.kernels.functions import activate
from qvalidate.kernels.stages import Stages
from qvalidate.kernels.tensor_core import tensor_core_dot
from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Index, Shape, blocks
from qvalidate.records.activation import Activation
from qvalidate.records.tensor import TensorInfo

# An output's shape and a block of it. While this is set, `assemble` computes little else, so a
# replay of a large case can be refuted cheaply.
ONLY_BLOCK: ContextVar[tuple[Shape, Index] | None] = ContextVar("probe", default=None)


def assemble(
    output: TensorInfo, axes: int, block: Callable[[Index], Array], elements: int = BLOCK_ELEMENTS
) -> Array:
    """An output, computed in blocks that are cut from its first `axes` axes."""
    result = np.empty(output.shape, output.dtype)
    only = ONLY_BLOCK.get()
    cut_short = only and only[0] == output.shape
    for at in [only[1][:axes]] if only and cut_short else blocks(output.shape, axes, elements):
        result[at] = block(at)
    return result


def scales(stages: Stages, tensor: TensorInfo) -> Any:
    return stages.channel_scales(tensor.step) if tensor.type.per_channel else tensor.step


def decode(stages: Stages, stored: Array, tensor: TensorInfo) -> Array:
    """Real values in float32; plain integers in int64."""
    if not tensor.type.quantized:
        return stored.astype(np.float32 if tensor.type.is_float else np.int64, copy=False)
    return np.multiply(
        stored.astype(np.float32) - stages.input_offset(tensor),
        scales(stages, tensor),
        dtype=np.float32,
    )


def float_sum(stages: Stages, terms: Array) -> Array:
    """Along the last axis, in the declared accumulator."""
    if stages.accumulator() == np.float32:
        return np.ascontiguousarray(terms, np.float32).sum(axis=-1)
    return stages.half_sum(terms)


def float_dot(stages: Stages, rows: Array, columns: Array, start: Array | float = 0.0) -> Array:
    """start + [..., M, K] by [..., N, K], in the declared accumulator."""
    rows, columns = (
        stages.multiplicand(stages.terms(rows)),
        stages.multiplicand(stages.terms(columns)),
    )
    return accumulated(stages, rows, columns, start)


def accumulated(stages: Stages, rows: Array, columns: Array, start: Array | float) -> Array:
    if stages.accumulator() != np.float32:
        return stages.half_dot(rows, columns, start)
    if not (run := stages.tensor_core_run()):
        return rows @ columns.swapaxes(-1, -2) + start
    pieces = (slice(first, first + run) for first in range(0, max(rows.shape[-1], 1), run))
    return sum(tensor_core_dot(rows[..., at], columns[..., at]) for at in pieces) + np.asarray(
        start, np.float32
    )


def load_codes(stages: Stages, name: str) -> Array:
    """An operand of a product, with an element for each value."""
    tensor = stages.case.tensors[name]
    stored = stages.load(name) if name == "input" else stages.load_weights(name)
    return stages.unpack(name, stored) if tensor.type.bits <= 4 else stored


def integer_dot(
    stages: Stages, rows: Array, columns: Array, offsets: tuple[int, int], batched: bool = False
) -> Array:
    """Σ (x − zx)(w − zw), expanded as Σ xw − zw Σ x − zx Σ w + K zx zw."""
    rows, columns = stages.terms(rows), stages.terms(columns)
    row_offset, column_offset = offsets
    by_row = column_offset * rows.sum(axis=-1, dtype=np.int64)[..., :, np.newaxis]
    by_column = row_offset * columns.sum(axis=-1, dtype=np.int64)[..., np.newaxis, :]
    correction = rows.shape[-1] * row_offset * column_offset - by_row - by_column
    return stages.raw_dot(rows, columns) + (
        stages.batch_correction(correction) if batched else correction
    )


def encode(
    stages: Stages, real: Array, output: TensorInfo, activation: Activation | None = None
) -> Array:
    """activation(real) as the output's stored values."""
    if activation and (output.type.is_float or not activation.bounds):
        real, activation = activate(stages, real, activation), None
    if output.type.is_float:
        if output.quantization:
            real = (real / np.float32(output.step)).clip(output.type.lowest, output.type.highest)
        return stages.round_float(real, output)
    if output.type.name == "bool":
        return real.astype(output.dtype)
    if output.type.quantized:
        output = stages.output_encoding(output)
        real = np.divide(real, scales(stages, output), dtype=np.float32)
    whole = stages.to_integer(stages.round(real)) if real.dtype.kind == "f" else real
    return _clamped(stages, whole, output, activation)


def encode_accumulator(
    stages: Stages,
    acc: Array,
    unit: Array | float,
    output: TensorInfo,
    activation: Activation | None = None,
) -> Array:
    """activation(acc × unit) as the output's stored values, in fixed point where possible."""
    if activation and not activation.bounds:
        return encode(stages, (acc * unit).astype(np.float32), output, activation)
    output = stages.output_encoding(output)
    whole = stages.round_accumulator(
        acc, stages.accumulator_unit(np.asarray(unit), output.step), output.step
    )
    return _clamped(stages, whole, output, activation)


def _clamped(stages: Stages, whole: Array, output: TensorInfo, clamp: Activation | None) -> Array:
    bounds = (clamp and clamp.bounds) or (-math.inf, math.inf)
    low, high = (stages.activation_limit(b, output) if math.isfinite(b) else b for b in bounds)
    offset = stages.output_offset(output) if output.type.quantized else 0
    return stages.narrow(whole + offset, (low, high), output)
