"""The steps of a product whose operands' scales do not factor out into one multiplier."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qvalidate.kernels.pipeline import accumulated, float_dot, load_codes, scales
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Shape, padded
from qvalidate.numerics.dtypes import F32
from qvalidate.numerics.quantization import block_shape, over_blocks, over_elements
from qvalidate.ops.mixed import Product
from qvalidate.records.case import Case
from qvalidate.records.contract import Dynamic
from qvalidate.records.tensor import TensorInfo

_SHORTEST_BLOCK = 16
_PARTIAL_SUMS = 1 << 20


class Scaled(NamedTuple):
    """An operand in float32, with arrays of one shape: real = codes × scale + addend."""

    codes: Array
    scale: Array
    addend: Array
    zero: Array  # the zero point, which has been taken from the codes
    block: Shape

    @classmethod
    def of(
        cls,
        codes: Array,
        block: Shape,
        scale: Array | float,
        zero: Array | float = 0,
        addend: Array | float = 0,
    ) -> "Scaled":
        """From codes that still hold their zero point."""
        scale, addend, zero = (
            np.broadcast_to(np.asarray(part, np.float32), codes.shape)
            for part in (scale, addend, zero)
        )
        return cls(codes.astype(np.float32, copy=False) - zero, scale, addend, zero, block)

    @property
    def real(self) -> Array:
        # One rounding, as a fused multiply-add makes.
        return (self.codes * self.scale.astype(np.float64) + self.addend).astype(np.float32)

    def each(self, change: Callable[[Array], Array]) -> "Scaled":
        return Scaled._make([*map(change, self[:-1]), self.block])

    @property
    def transposed(self) -> "Scaled":
        block = (*self.block[:-2], self.block[-1], self.block[-2])
        return self.each(lambda values: values.mT)._replace(block=block)


def is_scaled(case: Case) -> bool:
    """Whether a product's kernel decodes its operands, and sums in a float accumulator."""
    op, tensors = case.op, case.tensors
    return isinstance(op, Product) and op.is_mixed(tensors) and not op.sums_integers(tensors)


def weights_of(case: Case) -> TensorInfo:
    return case.tensors[case.op.second if isinstance(case.op, Product) else "input"]


def along_sum(case: Case) -> int:
    """The innermost axis of the weights that is summed over."""
    assert isinstance(case.op, Product)
    return case.op.block_axes(case.op.second, len(weights_of(case).shape))[-1]


def load_scaled(stages: Stages, name: str) -> Scaled:
    case, is_input = stages.case, name == "input"
    tensor, codes = case.tensors[name], load_codes(stages, name)
    if is_input and (dynamic := case.contract.dynamic):
        block = block_shape(dynamic.size, tensor.shape, case.op.block_axes(name, codes.ndim))
        return _quantized(codes.astype(np.float32), dynamic, block)
    if levels := tensor.type.format.levels:
        codes = np.take(levels, codes)
    if not tensor.has_blocks:
        read_offset = stages.input_offset if is_input else stages.weight_offset
        zero = read_offset(tensor) if tensor.type.takes_offsets else 0
        return Scaled.of(codes, tensor.block, scales(stages, tensor), zero)
    grids = (
        stages.block_scales(name),
        stages.block_offsets(name) if tensor.type.takes_offsets else tensor.offset,
    )
    scale, offset = (
        over_elements(np.asarray(grid, np.float32), tensor.shape, tensor.block) for grid in grids
    )
    reached = is_input or stages.blocks_summed(tensor)
    if tensor.has_fractional_offsets and not is_input:
        return Scaled.of(codes, tensor.block, scale * reached, 0, -tensor.step * offset * reached)
    return Scaled.of(codes, tensor.block, scale * reached, offset)


def _quantized(x: Array, dynamic: Dynamic, block: Shape) -> Scaled:
    dtype, scale_type = dynamic.type, dynamic.scale_type
    low = np.minimum(over_blocks(np.minimum, x, block), 0)
    high = np.maximum(over_blocks(np.maximum, x, block), 0)
    if dtype.takes_offsets:
        scale = (high - low) / np.float32(dtype.highest - dtype.lowest)
    elif scale_type.precision == 1:
        exponent = np.frexp(np.maximum(high, -low))[1] - math.frexp(dtype.highest)[1]
        scale = np.ldexp(np.float32(1), exponent)
    else:
        scale = np.maximum(high, -low) / np.float32(dtype.highest)
    inverse = np.where(scale > 0, 1 / scale, 0)
    zero_point = np.rint(dtype.lowest - low * inverse) * dtype.takes_offsets
    scale, inverse, zero_point = (
        over_elements(grid, x.shape, block) for grid in (scale, inverse, zero_point)
    )
    steps = x * inverse if dtype.is_float else np.rint(x * inverse) + zero_point
    codes = steps.clip(dtype.lowest, dtype.highest).astype(dtype.storage)
    return Scaled.of(codes, block, scale.astype(scale_type.storage), zero_point)


def scaled_dot(stages: Stages, x: Scaled, w: Scaled, start: Array | float = 0.0) -> Array:
    """start + [..., M, K] by [..., N, K]. Codes are multiplied, and each block's sum is scaled."""
    terms = x.codes.shape[-1]
    length = math.gcd(*(side.block[-1] for side in (x, w) if side.block[-1] < terms)) or terms
    decodes = stages.operand_type() or stages.accumulator() != F32.storage
    if decodes or length < min(_SHORTEST_BLOCK, terms):
        return float_dot(stages, x.real, w.real, start)
    count = -(-terms // length)

    def in_blocks(codes: Array) -> Array:
        """As [..., block, row, term]."""
        codes = stages.terms(codes)[..., : count * length]
        widths = [(0, 0)] * (codes.ndim - 1) + [(0, count * length - codes.shape[-1])]
        return padded(codes, widths, 0).reshape(*codes.shape[:-1], count, length).swapaxes(-2, -3)

    rows, columns = in_blocks(x.codes), in_blocks(w.codes)
    row_scales = x.scale[..., ::length].mT[..., np.newaxis]
    row_zeros, column_zeros = (side.zero[..., ::length].mT[..., np.newaxis] for side in (x, w))
    column_scales, addends = (part[..., ::length].mT[..., np.newaxis, :] for part in w[1:3])
    total = np.asarray(start, np.float32)
    step = max(1, _PARTIAL_SUMS * terms // (x.codes.size * columns.shape[-2]))
    for first in range(0, count, step):
        at = (..., slice(first, first + step), slice(None), slice(None))
        sums = accumulated(stages, rows[at], columns[at], 0.0)
        sums = stages.centred_sums(sums, rows[at], columns[at], (row_zeros[at], column_zeros[at]))
        sums = stages.block_sums(sums) * row_scales[at] * column_scales[at]
        if addends.any():
            sums += (
                stages.input_sums(rows[at].sum(-1, keepdims=True) * row_scales[at]) * addends[at]
            )
        total = total + sums.sum(axis=-3)
    return total
