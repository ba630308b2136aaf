"""The sequences of stages with which kernels read, sum and write."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

from qvalidate.kernels.functions import activate
from qvalidate.kernels.stages import Stages
from qvalidate.model.activation import Activation
from qvalidate.model.tensor import Tensor
from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Index, Shape, blocks

# An output's shape and a block of it. While this is set, `assemble` computes little else, so a
# replay of a large case can be refuted cheaply.
PROBE: ContextVar[tuple[Shape, Index] | None] = ContextVar("probe", default=None)


def assemble(
    output: Tensor, axes: int, block: Callable[[Index], Array], elements: int = BLOCK_ELEMENTS
) -> Array:
    """An output, computed in blocks that are cut from its first `axes` axes."""
    result = np.empty(output.shape, output.dtype)
    probe = PROBE.get()
    probed = probe and probe[0] == output.shape
    for at in [probe[1][:axes]] if probe and probed else blocks(output.shape, axes, elements):
        result[at] = block(at)
    return result


def scales(k: Stages, tensor: Tensor) -> Any:
    return k.channel_scales(tensor.step) if tensor.type.per_channel else tensor.step


def decode(k: Stages, stored: Array, tensor: Tensor) -> Array:
    """Real values in float32; plain integers in int64."""
    if not tensor.type.quantized:
        return stored.astype(np.float32 if tensor.type.is_float else np.int64, copy=False)
    return np.multiply(
        stored.astype(np.float32) - k.input_offset(tensor), scales(k, tensor), dtype=np.float32
    )


def float_sum(k: Stages, terms: Array) -> Array:
    """Along the last axis, in the declared accumulator."""
    if k.accumulator() == np.float32:
        return np.ascontiguousarray(terms, np.float32).sum(axis=-1)
    return k.half_sum(terms)


def float_dot(k: Stages, rows: Array, columns: Array, start: Array | float = 0.0) -> Array:
    """start + [..., M, K] by [..., N, K], in the declared accumulator."""
    rows, columns = k.multiplicand(k.terms(rows)), k.multiplicand(k.terms(columns))
    if k.accumulator() == np.float32:
        return rows @ columns.swapaxes(-1, -2) + start
    return k.half_dot(rows, columns, start)


def integer_dot(
    k: Stages, rows: Array, columns: Array, offsets: tuple[int, int], batched: bool = False
) -> Array:
    """Σ (x − zx)(w − zw), expanded as Σ xw − zw Σ x − zx Σ w + K zx zw."""
    rows, columns = k.terms(rows), k.terms(columns)
    row_offset, column_offset = offsets
    by_row = column_offset * rows.sum(axis=-1, dtype=np.int64)[..., :, np.newaxis]
    by_column = row_offset * columns.sum(axis=-1, dtype=np.int64)[..., np.newaxis, :]
    correction = rows.shape[-1] * row_offset * column_offset - by_row - by_column
    return k.raw_dot(rows, columns) + (k.batch_correction(correction) if batched else correction)


def encode(k: Stages, real: Array, output: Tensor, activation: Activation | None = None) -> Array:
    """activation(real) as the output's stored values."""
    if activation and (output.type.is_float or not activation.bounds):
        real, activation = activate(k, real, activation), None
    if output.type.is_float:
        return k.round_float(real, output)
    if output.type.name == "bool":
        return real.astype(output.dtype)
    if output.type.quantized:
        output = k.output_encoding(output)
        real = np.divide(real, scales(k, output), dtype=np.float32)
    whole = k.to_integer(k.round(real)) if real.dtype.kind == "f" else real
    return _clamped(k, whole, output, activation)


def encode_accumulator(
    k: Stages, acc: Array, unit: Array | float, output: Tensor, activation: Activation | None = None
) -> Array:
    """activation(acc × unit) as the output's stored values, in fixed point where possible."""
    if activation and not activation.bounds:
        return encode(k, (acc * unit).astype(np.float32), output, activation)
    output = k.output_encoding(output)
    whole = k.round_accumulator(acc, k.accumulator_unit(np.asarray(unit), output.step), output.step)
    return _clamped(k, whole, output, activation)


def _clamped(k: Stages, whole: Array, output: Tensor, clamp: Activation | None) -> Array:
    bounds = (clamp and clamp.bounds) or (-math.inf, math.inf)
    low, high = (k.activation_limit(b, output) if math.isfinite(b) else b for b in bounds)
    offset = k.output_offset(output) if output.type.quantized else 0
    return k.narrow(whole + offset, (low, high), output)
