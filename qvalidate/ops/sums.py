"""Exact sums of products, for every operator that has them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Index
from qvalidate.numerics.contraction import Contraction
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.ops.bounds import multiplier_error, sum_drift, sum_error
from qvalidate.records.activation import Activation
from qvalidate.records.exact import Blockwise, Drift, Exact
from qvalidate.records.tensor import Operand, TensorInfo

# Patches of this many elements keep BLAS efficient and still fit in cache.
_PATCH_ELEMENTS = 1 << 19
_FEWEST_ROWS = 256


class Factors(NamedTuple):
    """The two sides of a product, ready to be summed."""

    rows: Array  # in the input's shape
    contraction: Contraction
    unit: Array | float = 1.0  # the real value of 1 in a sum; an array runs by filter


def factors(x: Operand, weights: Operand, as_matrices: Callable[[Array], Array]) -> Factors:
    """`as_matrices` lays out anything in the weights' shape as [..., filters, terms].

    Integers whose scales factor out of the sum are summed as counts, as a kernel's accumulator
    holds them. Any other operands are summed as real values.
    """
    w = weights.tensor
    has_offsets = w.type.scheme or np.count_nonzero(w.offset)
    matrices = as_matrices(weights.centred if has_offsets else weights.stored)
    if is_counted(x.tensor) and is_counted(w):
        largest = _largest_count(x.tensor) * _largest_count(w)
        return Factors(x.centred, Contraction(matrices, largest), product_unit(x.tensor, w))
    rows = x.real if x.tensor.quantization else x.centred
    scales = as_matrices(_group_scales(w)) if w.quantization else None
    return Factors(rows, Contraction(matrices, None, scales))


def is_counted(tensor: TensorInfo) -> bool:
    return not (tensor.type.is_float or tensor.has_blocks)


def _largest_count(tensor: TensorInfo) -> int:
    """The largest |stored − offset|."""
    return int(max(tensor.type.highest - tensor.offset, tensor.offset - tensor.type.lowest))


def _group_scales(weights: TensorInfo) -> Array:
    """The scale of each of the longest equal runs along the last axis that have only one."""
    *outer, length = weights.shape
    along_sum = weights.axis % len(weights.shape) < len(outer)
    group = math.gcd(weights.block[-1], length) if along_sum else 1
    firsts = weights.part((*[slice(None)] * len(outer), slice(0, length, group)))
    return np.broadcast_to(firsts.step, (*outer, length // group))


def product_unit(x: TensorInfo, weights: TensorInfo) -> Any:
    """The real value of one count of the accumulator: a float, or an array by output channel."""
    return x.step * (weights.step if weights.is_uniform else weights.step.ravel())


def exact_sums(
    sums: Callable[[Array, bool], Array],
    rows: Array,
    positions: int,
    contraction: Contraction,
    output: TensorInfo,
    unit: Array | float = 1.0,
    bias: Array | None = None,
    activation: Activation | None = None,
    counted: bool = True,
) -> Exact:
    """One block of a result. `sums(rows, squared)` adds up products, or their squares.

    The first `positions` axes of `rows` are not summed over. Unless the products are integers and
    are `counted`, even a quantized result comes from a float sum.
    """

    def biased(squared: bool) -> Array:
        total = sums(rows, squared).astype(np.float64, copy=False)
        if bias is not None:
            total += bias**2 if squared else bias
        return total

    def term(index: int) -> Array:
        at: Any = (..., *[index] * (rows.ndim - positions))
        alone = np.zeros_like(rows)
        alone[at] = rows[at]
        return sums(alone, False) * unit

    def stored() -> Array | float:
        """The sum may be stored before the bias is added."""
        if bias is None or not (output.type.is_float and output.type.bits == 16):
            return 0.0
        # A subnormal sum is rounded as coarsely as the smallest normal one.
        size = np.maximum(np.abs(total - bias) * unit, output.type.smallest_normal)
        return output.type.unit_roundoff * size

    def float_error(accumulator: DType) -> Array:
        terms = contraction.terms
        if accumulator is not F32 and rows.ndim == positions + 1 == total.ndim:
            terms = np.count_nonzero(rows, -1, keepdims=True)  # adding 0 rounds nothing
        terms = terms + (bias is not None)
        return sum_error(total, biased(True), terms, accumulator) * unit + stored()

    def drift(accumulator: DType, error: Array) -> Drift:
        squares, own = partial(biased, True), error - stored()
        found = sum_drift(own, total, squares, contraction.terms, term, accumulator)
        return found._replace(size=found.size + stored())

    exact = Exact(total := biased(False), unit, activation=activation)
    if output.type.is_float or not (counted and contraction.of_integers):
        exact.error, exact.drift = float_error, drift
        exact.peak = lambda: (np.abs(total) + 2 * np.sqrt(biased(True))) * unit
    elif output.type.quantized and output.type.bits == 16:
        exact.error = lambda _: multiplier_error(total * unit)
    return exact


def sums_of_patches(
    patches: Factors,
    output: TensorInfo,
    bias: Operand | None = None,
    activation: Activation | None = None,
) -> Blockwise:
    """Its rows are [*output positions, *taps, channels], and may be a strided view."""
    (values, contraction, unit), positions = patches, len(output.shape) - 1
    addend = bias.stored.astype(np.float64) if bias else None
    if bias and bias.tensor.type.is_float:
        addend = bias.real / unit
    if not (output.type.is_float or output.type.quantized):
        unit = 1.0  # the output is the accumulator itself

    def sums(rows: Array, squared: bool) -> Array:
        return contraction.of_patches(rows, positions, squared)

    def evaluate(at: Index) -> Exact:
        rows = values[at]
        return exact_sums(sums, rows, positions, contraction, output, unit, addend, activation)

    filters, patch = output.shape[-1], math.prod(values.shape[positions:])
    rows = BLOCK_ELEMENTS // filters
    if values.dtype != contraction.precision or not contraction.is_depthwise(values.shape[-1]):
        rows = min(rows, _PATCH_ELEMENTS // patch)  # they are copied
    if patch == contraction.terms:  # every filter reads every channel
        rows = max(rows, min(_FEWEST_ROWS, 8 * _PATCH_ELEMENTS // patch))
    return Blockwise(evaluate, positions, max(rows, 1) * filters, costly=True)
