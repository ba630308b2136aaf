"""Fitting an output's quantization to the exact result."""

import math

import numpy as np
from numpy.random import Generator

from qvalidate.data.automatic import SMALLEST_OFFSET
from qvalidate.data.blocks import block_quantization
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.quantization import Quantization
from qvalidate.records.exact import Blockwise
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import TensorInfo, as_float32

FEWEST_SAMPLES = 16
_MOST_SAMPLES = 2048
_CLAMPED_SHARE = 0.02
# A result is huge at this many times a typical one, or the next smaller one.
_HUGE, _GAP = 200, 16


def sample(result: Blockwise, tensor: TensorInfo) -> Array:
    """Finite real results from all over the output, sorted.

    They are taken before a clamping activation: fitted after it, the type's own clamp would do the
    activation's job, and a kernel that forgot the activation would pass.
    """
    chosen, parts = list(result.sample(tensor.shape)), []
    for exact in chosen:
        size = exact.value.size
        stride = -(-size * len(chosen) // _MOST_SAMPLES)
        while math.gcd(stride, size) > 1:  # or it would keep meeting the same channels
            stride += 1
        picked = exact.only(np.arange(0, size, stride)) if stride > 1 else exact
        clamps = exact.activation and exact.activation.bounds
        parts.append((picked.before_activation if clamps else picked.real).ravel())
    values = np.concatenate(parts)
    values.sort()
    finite = math.isfinite(values[0]) and math.isfinite(values[-1])
    return values if finite else values[np.isfinite(values)]


def is_enough(values: Array) -> bool:
    return len(values) >= FEWEST_SAMPLES and values[0] < values[-1]


def fitted(values: Array, tensor: TensorInfo) -> Quantization:
    """The quantization under which a few percent of the sorted `values` clamp at each end."""
    low, high = _range(values) if len(values) else (0, 0)
    low, high = (min(low, 0), max(high, 0)) if max(-low, high) > 1e-25 else (-1, 1)
    dtype = tensor.type
    offset = 0
    if dtype.symmetric:
        # Both ends can clamp only if the scale suits the nearer one.
        near, far = sorted((-low, high))
        scale = (near if near > far / 2 else far) / dtype.highest
    else:
        scale = (high - low) / (dtype.highest - dtype.lowest)
        offset = round(dtype.lowest - low / scale)
        if dtype.bits >= 8 and abs(offset) < SMALLEST_OFFSET:
            offset = SMALLEST_OFFSET
        offset = offset or 1
    scale = min(scale, 1e30)
    if dtype.per_channel:
        scales = scale * np.geomspace(0.7, 1.4, tensor.shape[tensor.axis])
        return Quantization(tuple(scales.astype(np.float32).tolist()))
    return Quantization(as_float32(scale), offset)


def fitted_blocks(values: Array, tensor: TensorInfo, random: Generator) -> Quantization:
    """Scales that differ by block, under some of which the largest of the `values` clamp."""
    low, high = _range(values) if len(values) else (0, 0)
    reach = max(-low, high) or 1
    return block_quantization(tensor, Domain(-reach, reach), random)


def _without_huge(values: Array) -> Array:
    """Huge values, put there to test the clamp, must not squeeze all others into one step."""
    typical = max(-values.item(len(values) // 3), values.item(len(values) * 2 // 3))
    if not max(-values.item(0), values.item(-1)) > _GAP * typical > 0:
        return values
    large = np.sort(np.abs(values[np.abs(values) >= typical]))
    before_gaps = large[:-1][large[1:] > _GAP * large[:-1]]
    ordinary = values[np.abs(values) <= before_gaps.min(initial=_HUGE * typical)]
    # If they are many, it is the others that are tiny, as in the tail of a gelu.
    return ordinary if len(ordinary) >= len(values) * 2 // 3 else values


def _range(values: Array) -> tuple[float, float]:
    values = _without_huge(values)
    skipped = int(len(values) * _CLAMPED_SHARE)
    least, low, high, most = map(values.item, (0, skipped, -1 - skipped, -1))
    # The margin makes the extremes clamp even where many results share them.
    margin = (high - low) * _CLAMPED_SHARE
    return max(low, least + margin) if least < 0 else 0, min(high, most - margin) if most > 0 else 0
