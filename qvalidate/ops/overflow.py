"""Where float32 may overflow on the way to a result. Honest kernels differ there."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape, peak_pattern
from qvalidate.numerics.dtypes import BF16, F16, F32, DType
from qvalidate.records.exact import Blockwise, Exact
from qvalidate.records.tensor import Operand, Operands, TensorInfo

# No sum that fits in memory overflows, if its terms are products of two values below this.
_MODEST = 2.0**44


def finite_sizes(values: Array) -> Array:
    """|values|, with 0 for infinities and NaN, whose effect no order of summing changes."""
    finite = np.isfinite(values)
    return np.abs(values) if finite.all() else np.where(finite, np.abs(values), 0)


def within_float32(peak: Array, shape: Shape) -> Array | None:
    """Which results are defined, if an honest kernel's intermediate values may reach `peak`."""
    overflows = peak > F32.highest / 2
    return np.broadcast_to(~overflows, shape) if overflows.any() else None


def headroom(dtype: DType, *inputs: Array) -> float:
    """How many times sooner than float32 a kernel's 16-bit intermediate values may overflow.

    That is excused only if an input is itself near the limit. From smaller inputs it is a bug.
    """
    near_limit = dtype is F16 and any(finite_sizes(x).max() > F16.highest / 2 for x in inputs)
    return F32.highest / F16.highest if near_limit else 1.0


def of_reals(values: Array) -> Operand:
    return Operand(TensorInfo(values.shape, F32), values)


def is_modest(x: Operand) -> bool:
    dtype, stored = x.tensor.type, x.stored
    if dtype.highest < _MODEST:
        return True
    if dtype is not BF16:
        return bool(max(x.centred.max(), -x.centred.min()) < _MODEST)
    return peak_pattern(stored) < peak_pattern(np.array(_MODEST, stored.dtype))


def unless_overflowing(sums: Callable[[Operands], Blockwise], inputs: Operands) -> Blockwise:
    """`sums` of products of the inputs, undefined where a partial sum may overflow."""
    result = sums(inputs)
    if all(map(is_modest, inputs.values())):
        return result
    peaks = sums({name: of_reals(finite_sizes(x.real)) for name, x in inputs.items()})

    def evaluate(at: Index) -> Exact:
        exact, peak = result.evaluate(at), peaks.evaluate(at).value
        if (fits := within_float32(peak, peak.shape)) is None:
            return exact
        return replace(exact, valid=fits if exact.valid is None else fits & exact.valid)

    return replace(result, evaluate=evaluate)
