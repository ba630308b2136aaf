"""Error bounds that several families share. docs/arithmetic.md gives the reasons."""

import math

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BF16, F16, F22, F22_FAST, F32, DType
from qvalidate.records.exact import HONEST_STEPS
from qvalidate.records.tensor import Operand, TensorInfo

# How many typical errors an honest sum may stray. float32 leaves room for Winograd convolution.
_SPREAD = {F32: 32, F16: 4, BF16: 4}
# fp8 tensor cores sum this many terms before the sum moves into float32.
TENSOR_CORE_RUN = 128


def sum_error(total: Array, squares: Array, terms: int, accumulator: DType) -> Array:
    """The error of a float sum of `terms` values, given the sum of their squares.

    Each addition rounds a partial sum, and the roundings add up like a random walk.
    """
    partial = np.maximum(np.abs(total), np.sqrt(squares))
    if accumulator in (F22, F22_FAST):
        return _truncation_error(total, partial, terms, accumulator) + sum_error(
            total, squares, terms, F32
        )
    underflow = max(accumulator.smallest_subnormal, F32.smallest_normal)
    return math.sqrt(terms) * (
        _SPREAD[accumulator] * accumulator.unit_roundoff * partial + underflow
    )


def _truncation_error(total: Array, partial: Array, terms: int, accumulator: DType) -> Array:
    """Each term loses its bits below the running sum's last, and so shrinks."""
    last_bit = 2 * accumulator.unit_roundoff
    if accumulator is F22:
        return last_bit * 3 * math.sqrt(min(terms, TENSOR_CORE_RUN)) * partial
    # In a long run, the losses of terms with the sum's own sign add up.
    return last_bit * (4 * math.sqrt(terms) * partial + terms / 2 * np.abs(total))


def multiplier_error(real: Array) -> Array:
    """Kernels for 16-bit sums keep only 15 bits of their multiplier."""
    return np.abs(real) * 2.0**-15


def requantization_steps(operand: Operand, output: TensorInfo) -> Array | None:
    """Kernels that rescale 8-bit codes keep only 8 fractional bits of their multiplier."""
    source = operand.tensor.type
    if not (source.quantized and output.type.quantized and source.bits == output.type.bits == 8):
        return None
    return np.maximum(HONEST_STEPS, 0.5 + np.abs(operand.centred) / 512)
