"""The pooling kernel."""

import math

import numpy as np

from qvalidate.kernels.pipeline import assemble, decode, encode, encode_accumulator, float_sum
from qvalidate.kernels.products import outside
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.kernels.window import Patches, tap_positions_2d
from qvalidate.numerics.arrays import Array, Index
from qvalidate.ops.pooling import Pool2d

_GATHERED_ELEMENTS = 1 << 18


@kernel(Pool2d)
def pool2d(stages: Stages, op: Pool2d) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    positions, area = tap_positions_2d(stages, op), math.prod(op.kernel)
    stored, activation = stages.load("input"), stages.fused(op.activation)
    lowest = -math.inf if x.type.is_float else np.iinfo(stored.dtype).min
    # Cells that are not counted are skipped, so only counted padding is a border.
    neutral = lowest if op.function == "max" else stages.input_offset(x) if x.type.quantized else 0
    blank = outside(stages) if op.count_padding and op.function != "max" else neutral
    patches = Patches(stored, positions, np.array(blank).astype(stored.dtype).item())

    def cells(at: Index) -> Array:
        gathered = patches[at].swapaxes(-1, -2)
        return stages.terms(gathered.astype(np.float32 if x.type.is_float else np.int64))

    def maximum(at: Index) -> Array:
        return encode(
            stages, decode(stages, cells(at).max(axis=-1, initial=lowest), x), output, activation
        )

    def mean(at: Index) -> Array:
        values = cells(at)
        if x.type.quantized:
            values -= stages.input_offset(x)
        if op.function == "l2":
            values *= values
        if x.type.is_float:
            total = float_sum(stages, values)
        else:
            total = (
                values.sum(axis=-1) if op.function == "l2" else stages.accumulate(values.sum(-1), 0)
            )
        count = divisor[(slice(None), *at[1:])]
        if op.emulation(stages.case.tensors, stages.rounding()):
            return encode_accumulator(stages, total, x.step / count, output, activation)
        average = np.divide(total, count, dtype=np.float32)
        real = (np.sqrt(average) if op.function == "l2" else average) * x.step
        return encode(stages, real, output, activation)

    elements = max(1, _GATHERED_ELEMENTS // area)
    if op.function == "max":
        return assemble(output, 3, maximum, elements)
    inside = _count(positions, x.shape[1:3], (0, 0, 0, 0))
    counted = _count(positions, x.shape[1:3], op.padding) if op.count_padding else inside
    divisor = stages.divisor(counted, inside, area)
    return assemble(output, 3, mean, elements)


def _count(positions: list[Array], sizes: tuple[int, ...], margins: object) -> Array:
    """The taps of each window within `margins` of the input, as [1, height, width, 1]."""
    sides = np.reshape(np.array(margins), (2, 2))
    rows, columns = (
        ((taps >= -before) & (taps < size + after)).sum(axis=1)
        for taps, size, (before, after) in zip(positions, sizes, sides, strict=True)
    )
    return (rows[:, np.newaxis] * columns)[np.newaxis, ..., np.newaxis]
