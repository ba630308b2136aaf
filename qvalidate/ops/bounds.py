"""Error bounds that several families share. docs/arithmetic.md gives the reasons."""

import math

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F16, F32, DType
from qvalidate.records.exact import HONEST_STEPS
from qvalidate.records.tensor import Operand, TensorInfo

# How many typical errors an honest sum may stray. float32 leaves room for Winograd convolution.
_SPREAD = {F32: 32, F16: 4}


def sum_error(total: Array, squares: Array, terms: int, accumulator: DType) -> Array:
    """The error of a float sum of `terms` values, given the sum of their squares.

    Each addition rounds a partial sum, and the roundings add up like a random walk.
    """
    partial = np.maximum(np.abs(total), np.sqrt(squares))
    underflow = max(accumulator.smallest_subnormal, F32.smallest_normal)
    return math.sqrt(terms) * (
        _SPREAD[accumulator] * accumulator.unit_roundoff * partial + underflow
    )


def multiplier_error(real: Array) -> Array:
    """Kernels for 16-bit sums keep only 15 bits of their multiplier."""
    return np.abs(real) * 2.0**-15


def requantization_steps(operand: Operand, output: TensorInfo) -> Array | None:
    """Kernels that rescale 8-bit codes keep only 8 fractional bits of their multiplier."""
    source = operand.tensor.type
    if not (source.quantized and output.type.quantized and source.bits == output.type.bits == 8):
        return None
    return np.maximum(HONEST_STEPS, 0.5 + np.abs(operand.centred) / 512)
