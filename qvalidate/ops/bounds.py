"""Error bounds that several families share. docs/reference/arithmetic.md gives the reasons."""

import math
from collections.abc import Callable

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BF16, F16, F22, F22_FAST, F32, DType
from qvalidate.records.exact import HONEST_STEPS, Drift
from qvalidate.records.tensor import Operand, TensorInfo

# How many typical errors an honest sum may stray. float32 leaves room for Winograd convolution.
_SPREAD = {F32: 32, F16: 4, BF16: 4}
# fp8 tensor cores sum this many terms before the sum moves into float32.
TENSOR_CORE_RUN = 128


def sum_error(total: Array, squares: Array, terms: int | Array, accumulator: DType) -> Array:
    """The error of a float sum of `terms` values, given the sum of their squares.

    Each addition rounds a partial sum, and the roundings add up like a random walk.
    """
    partial, u = np.maximum(np.abs(total), np.sqrt(squares)), accumulator.unit_roundoff
    if accumulator in (F22, F22_FAST):
        truncation = _truncation_error(total, squares, int(np.max(terms)), accumulator)
        return truncation + sum_error(total, squares, terms, F32)
    error = terms**0.5 * (_SPREAD[accumulator] * u * partial + _underflow(accumulator))
    if accumulator is F32:
        return error
    return error + np.abs(total) * _stalling(np.fmin(total**2 / squares, terms) * terms * u**2)


def _underflow(accumulator: DType) -> float:
    return max(accumulator.smallest_subnormal, F32.smallest_normal)


def _stalling(coarseness: Array) -> Array:
    """The share of a one-sign sum that is lost, given (its rounding / a typical term)²."""
    return np.minimum(coarseness / 2, 1)


def positive_sum_error(terms: Array, add: Callable[[Array], Array], accumulator: DType) -> Array:
    """The error of add(terms), none of which is negative. Terms below its rounding may vanish."""
    total, u = add(terms), accumulator.unit_roundoff
    small = terms < u * total
    count, lost = add(~small), add(terms * small)
    wandering = np.sqrt(count) * (4 * u * total + _underflow(accumulator))
    return wandering + lost + total * _stalling((u * count) ** 2)


def sum_drift(
    error: Array,
    total: Array,
    squares: Callable[[], Array],
    count: int,
    term: Callable[[int], Array],
    accumulator: DType,
) -> Drift:
    """For a sum of `count` terms, of which `term` gives what the one at an index contributes.

    A float32 sum's bound is tight by itself. A narrow sum's errors have a direction only as far as
    its terms have one sign.
    """
    if accumulator not in (F16, BF16):
        return Drift(error, by_row=False)
    one_sign = np.fmin(4 * total**2 / (count * squares()) + 1 / 64, 1)
    return Drift(error * one_sign, by_row=False, terms={"first": term(0), "last": term(-1)})


def to_precision(values: Array | float, dtype: DType) -> Array:
    """Rounded to the significand of `dtype`, whatever their range."""
    significands, exponents = np.frexp(values)
    return np.ldexp(np.rint(significands / dtype.unit_roundoff) * dtype.unit_roundoff, exponents)


def common_rounding(dtype: DType, *factors: Array | float) -> float:
    """The relative error that rounding these factors gives all the results that they scale.

    That is a constant's whole rounding error. Over rows it averages out, unless they are alike.
    """
    if not dtype.is_float:
        return 0.0
    slips = (np.nan_to_num(to_precision(factor, dtype) / factor - 1) for factor in factors)
    return sum(abs(float(np.mean(slip))) for slip in slips)


def divisor_rounding(dtype: DType, divisors: Array) -> float:
    """`common_rounding` for kernels that divide by these, or multiply by their reciprocals."""
    return common_rounding(dtype, divisors, 1 / divisors, 1 / to_precision(divisors, dtype))


def _truncation_error(total: Array, squares: Array, terms: int, accumulator: DType) -> Array:
    """Each term loses its bits below the running sum's last, and so shrinks."""
    partial, last_bit = np.maximum(np.abs(total), np.sqrt(squares)), 2 * accumulator.unit_roundoff
    if accumulator is F22:
        # Behind one large term, the losses of small terms with its sign add up.
        run, dominant = min(terms, TENSOR_CORE_RUN), np.minimum(np.abs(total), 2 * np.sqrt(squares))
        return last_bit * (3 * math.sqrt(run) * partial + run / 4 * dominant)
    # In a long run they do so behind the running sum itself.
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
