"""Input values and quantization for the tensors that a suite leaves on `auto`."""

import math
from collections.abc import Collection

import numpy as np
from numpy.random import Generator

from qvalidate.data.blocks import block_quantization, narrow_offset
from qvalidate.data.fills import nearest, uniform
from qvalidate.numerics.arrays import Array, blocks
from qvalidate.numerics.dtypes import FLOATS, QSYMM8
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.landmarks import LONG, emphasize_terms
from qvalidate.ops.rows import checked_axes, from_rows, row_length, to_rows
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import TensorInfo, as_float32

# A smaller offset, if a kernel dropped it, could pass for rounding.
SMALLEST_OFFSET = 3
_MOST_SAMPLED = 1 << 20


def input_quantization(
    tensor: TensorInfo, domain: Domain, random: Generator, offsets_taken: Collection[int]
) -> Quantization:
    """An offset from the middle half of the range, and an irregular scale that spans the domain."""
    if tensor.blocking:
        return block_quantization(tensor, domain, random)
    dtype = tensor.type
    span = dtype.highest - dtype.lowest
    offset = 0
    if dtype.takes_offsets and dtype.bits < 8:
        offset = narrow_offset(dtype, random)
    elif dtype.takes_offsets:
        while abs(offset) < SMALLEST_OFFSET or offset in offsets_taken:
            offset = int(dtype.lowest + span * (0.25 + random.random() / 2))
    if domain.low >= 0:
        scale = domain.high / max(dtype.highest - offset, 1)
    elif domain.balanced and dtype.bits >= 8:
        scale = domain.high / min(dtype.highest - offset, offset - dtype.lowest)
    else:
        scale = (domain.high - domain.low) / span
    if dtype.per_channel:
        scales = scale * 2 ** random.uniform(-1, 1, tensor.shape[tensor.axis])
        return Quantization(tuple(scales.astype(np.float32).tolist()))
    return Quantization(as_float32(scale * (1 + random.random() / 2)), offset)


def _stored_range(tensor: TensorInfo, domain: Domain) -> tuple[float, float]:
    dtype, offset = tensor.type, tensor.offset
    low, high = dtype.lowest, dtype.highest
    if dtype.is_float:
        # The narrowest floats have so few codes that a case needs them all.
        step = 1 / high if dtype.bits < 8 else float(np.abs(tensor.step).min()) or 1 / high
        return max(low, domain.low / step), min(high, domain.high / step)
    if not dtype.quantized:
        wanted = domain.integers or (low, high)
        return max(low, wanted[0]), min(high, wanted[1])
    if tensor.blocking or dtype.bits < 8:
        return -high if domain.balanced and dtype is QSYMM8 else low, high
    if domain.low >= 0:
        return min(high, offset + math.ceil(domain.low / np.min(tensor.step))), high
    if domain.balanced and (reach := min(high - offset, offset - low)) > (high - low) / 8:
        return offset - reach, offset + reach
    return low, high


def automatic_values(tensor: TensorInfo, domain: Domain, random: Generator) -> Array:
    if domain.centre is not None:
        real = domain.centre + random.uniform(domain.low, domain.high, tensor.shape)
        # Half the type's range, so that an accumulator of the same width has room for the rest.
        limit = tensor.type.highest / 2
        return nearest((real / tensor.step).clip(-limit, limit), tensor)
    low, high = _stored_range(tensor, domain)
    if domain.sampler:
        values = np.empty(tensor.shape, tensor.dtype)
        for at in blocks(tensor.shape, elements=_MOST_SAMPLED) if domain.in_parts else [()]:
            part = values[at]
            positions = domain.sampler(random, part.shape)
            for piece in blocks(part.shape):
                part[piece] = nearest(low + (high - low) * positions[piece].astype(float), tensor)
        return values
    values = uniform(random, tensor, low, high)
    if tensor.type.is_float and domain.extremes:
        low = max(tensor.type.lowest, domain.extremes[0])
        high = min(tensor.type.highest, domain.extremes[1])
    _end_rows_in(values.reshape(-1, values.shape[-1] // domain.sections), low, high)
    if tensor.type.is_float and tensor.type.bits == 8:
        _add_subnormal_row(values, tensor, random)
    if domain.aligned:
        at, is_high = domain.aligned
        # Not the lowest code, which quantizers avoid and many kernels rely on not meeting in pairs.
        bottom = low if tensor.type.is_float else max(low, tensor.type.lowest + 1)
        values[at] = nearest(np.where(is_high, high, bottom), tensor)
    if tensor.type in FLOATS and row_length(tensor.shape, domain.summed) >= LONG:
        axes = checked_axes(domain.summed, tensor.shape)
        rows = to_rows(values, axes)
        emphasize_terms(random, rows, (high - low) / math.sqrt(12))
        return np.ascontiguousarray(from_rows(rows, tensor.shape, axes))
    return values


def _add_subnormal_row(values: Array, tensor: TensorInfo, random: Generator) -> None:
    """Beside ordinary values, subnormal ones would be too small to matter in a sum."""
    if len(rows := values.reshape(-1, values.shape[-1])) >= 4:
        reach = 4 * tensor.type.smallest_normal
        rows[len(rows) // 3] = nearest(random.uniform(-reach, reach, rows.shape[1]), tensor)


def _end_rows_in(rows: Array, low: float, high: float) -> None:
    """Put extremes where a vector loop hands over to its scalar tail.

    Some rows keep ordinary ends, which show a tail's rounding; extremes mostly clamp.
    """
    length = rows.shape[1]
    if rows.size < 4:
        return
    period = 4 if length >= 8 else 16
    rows[0::period, -1] = high
    rows[1::period, -1] = low
    if length >= 8:
        rows[0::period, -2] = low
        rows[1::period, -2] = high
