"""A product layer's sums, and the two factors of each of their terms."""

import math

import numpy as np

from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.reading import Reading
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dynamic import requantized
from qvalidate.numerics.quantization import block_shape
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.sums import product_unit

MOST_TERMS = 1 << 20  # of all sums together, if each is to be held


def offsets_of(reading: Reading) -> list[int]:
    return [reading.inputs[name].tensor.offset for name in ("input", reading.op.second)]


def sums_integers(reading: Reading) -> bool:
    tensors = (reading.inputs[name].tensor for name in ("input", reading.op.second))
    return all(tensor.type.quantized and not tensor.has_blocks for tensor in tensors)


def plain_sum(observed: Observation) -> Array:
    """With no bias or activation. For integers, in counts of the accumulator."""
    reading, second = observed.reading, observed.reading.op.second
    unit = 1.0
    if sums_integers(reading) and observed.tensor.type.quantized:
        unit = product_unit(reading.inputs["input"].tensor, reading.inputs[second].tensor)
    if "bias" in reading.inputs:
        reading = reading.with_stored("bias", np.zeros_like)
    if hasattr(reading.op, "activation"):
        reading = reading.with_parameters(activation=None)
    total = reading.real_answer(observed.name) / unit
    return np.rint(total) if sums_integers(reading) else total


def factors(observed: Observation) -> tuple[Array, Array]:
    """The two sides of each output's products, along a last axis, less any offsets."""
    op, inputs = observed.reading.op, observed.reading.inputs
    is_integer = sums_integers(observed.reading)
    x, w = inputs["input"], inputs[observed.reading.op.second]
    left, right = ((y.centred if is_integer else y.real).astype(float) for y in (x, w))
    if dynamic := observed.case.contract.dynamic:
        block = block_shape(dynamic.size, left.shape, op.block_axes("input", left.ndim))
        left = next(requantized(left, dynamic.type, block, dynamic.scale_type)).middle
    if isinstance(op, Matmul):
        left = left.mT if op.transpose_input else left
        right = right if op.transpose_other else right.mT
        return left[..., :, np.newaxis, :], right[..., np.newaxis, :, :]
    groups, filters = op.group_count(observed.case.tensors), op.by_filter(right)
    positions = observed.shape[:-1]
    patches = op.patches(left).reshape(math.prod(positions), -1, groups, left.shape[-1] // groups)
    rows = patches.swapaxes(1, 2).reshape(*positions, groups, -1)
    return rows if groups == 1 else rows.repeat(len(filters) // groups, -2), filters


def stored_factors(observed: Observation) -> list[Array]:
    """Kernels pad with the input's offset, and so correct for the border like any other cell."""
    x, w = observed.remembered(factors)
    zx, zw = offsets_of(observed.reading)
    return [x + zx, w + zw]
