"""Automatic scales and offsets for tensors with blocks, and for narrow types."""

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.quantization import Blocking, Quantization, grid_of
from qvalidate.numerics.rounding import held_in
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import TensorInfo


def block_quantization(tensor: TensorInfo, domain: Domain, random: Generator) -> Quantization:
    """Every block about spans the domain, with another scale and offset than its neighbours."""
    dtype, blocking = tensor.type, tensor.blocking
    assert blocking
    grid = grid_of(tensor.shape, blocking.block)
    ends = dtype.format.levels or (dtype.lowest, dtype.highest)
    typical = (domain.high - domain.low) / (ends[-1] - ends[0])
    # Powers of two can differ by no less than an octave.
    octaves = 1 if blocking.scale_type.precision == 1 else 0.5
    exponents = (_unlike_neighbours(4, grid, random) - 2 + random.uniform(0, 0.5, grid)) * octaves
    least = blocking.scale_type.smallest_normal * 4
    scale = max(typical, least) * 2**exponents
    if blocking.scale_type.precision == 1:
        scale = 2 ** (np.rint(np.log2(max(typical, least))) + np.floor(exponents))
    if dtype.scheme and dtype.scheme.signed_scales:
        scale *= random.choice([-1, 1], grid)
    scale = _held(scale, blocking.scale_type, dtype, blocking)
    return Quantization(scale, _offsets(scale, dtype, blocking, random), blocking.block)


def _offsets(scale: Array, dtype: DType, blocking: Blocking, random: Generator) -> Array | int:
    if blocking.offset is not None:
        return blocking.offset
    count = 1 << dtype.bits
    offsets = _unlike_neighbours(count, scale.shape, random) + int(dtype.lowest)
    if not blocking.addend_type:
        return offsets
    minima = scale * (offsets + random.uniform(0, 0.5, scale.shape))
    return _held(minima, blocking.addend_type, dtype, blocking) / scale


def _unlike_neighbours(count: int, grid: Shape, random: Generator) -> Array:
    """Integers below an even `count`, none of which equals the next along any axis."""
    # Even and odd ones alternate as on a chessboard. Otherwise they are independent, so that no two
    # rows or columns are alike.
    parity = (sum(np.indices(grid, sparse=True)) + random.integers(2)) % 2
    return 2 * random.integers(count // 2, size=grid) + parity


def _held(values: Array, held_type: DType, dtype: DType, blocking: Blocking) -> Array:
    """The nearest scales or minima that a tensor can store."""
    if not (dtype.scheme and (multiple_type := dtype.scheme.multiple_type)):
        return held_in(values, held_type)
    moved = np.moveaxis(values, blocking.axis, -1)
    rows = moved.reshape(-1, dtype.scheme.packed_block // dtype.scheme.block)
    unit = held_in(np.abs(rows).max(1, keepdims=True) / multiple_type.highest, held_type)
    unit = np.maximum(unit, held_type.smallest_subnormal)
    multiples = np.rint(rows / unit).clip(multiple_type.lowest, multiple_type.highest)
    return np.moveaxis((multiples * unit).reshape(moved.shape), -1, blocking.axis)


def narrow_offset(dtype: DType, random: Generator) -> int:
    """Neither 0 nor the middle code, which are what a kernel that ignores it would assume."""
    low, high = int(dtype.lowest), int(dtype.highest)
    margin = (high - low) // 4
    middle = (low + high + 1) // 2
    return int(
        random.choice([c for c in range(low + margin, high - margin + 1) if c not in (0, middle)])
    )
