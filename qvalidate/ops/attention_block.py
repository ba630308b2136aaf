"""The exact attention of a block of queries, and the size of an honest error in it."""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.ops.bounds import common_rounding, divisor_rounding, positive_sum_error, sum_error
from qvalidate.ops.overflow import finite_sizes
from qvalidate.records.activation import evaluation_error
from qvalidate.records.exact import Drift, Exact, propagated


class AttentionBlock(NamedTuple):
    """It holds views only. The scores are too large to keep until the error is asked for."""

    queries: Array
    keys: Array
    values: Array
    key_range: tuple[Array, Array]  # as columns: each query's first key, and one past its last
    mask: Array | None
    defined: Array | None
    scale: float
    softcap: float | None
    dtype: DType
    empty_is_zero: bool

    def exact(self) -> Exact:
        y, _, defined = self._attended(self._products() * self.scale)
        errors = lru_cache(maxsize=1)(partial(self._errors, y))
        return Exact(
            y,
            error=lambda accumulator: errors(accumulator)[0],
            valid=defined,
            drift=lambda accumulator, _: Drift(errors(accumulator)[1]),
        )

    def draft(self) -> Exact:
        """What the errors of the scores add to the real bound is left for this result's own."""
        y, (powers, total), defined = self._attended((self.queries * self.scale) @ self.keys.mT)
        size = np.sqrt(np.square(powers, out=powers) @ self.values**2) / total
        size = np.fmax(np.abs(y), size)
        sums = sum_error(2 * y, size**2, self._terms, F32) / 2
        error = sums + evaluation_error(size, self.dtype)
        return Exact(y, error=lambda _: error, valid=defined, drift=lambda *_: Drift(sums))

    @property
    def _terms(self) -> int:
        return max(int(np.max(self.key_range[1] - self.key_range[0])), 1)

    def _attended(self, scaled: Array) -> tuple[Array, tuple[Array, Array], Array | None]:
        """The result, the numerators and denominators of its weights, and where it is defined."""
        powers, defined = self._scores(scaled), self.defined
        peak = powers.max(-1, keepdims=True)
        powers -= peak
        np.exp(powers, out=powers)
        total = powers @ np.ones((powers.shape[-1], 1), powers.dtype)
        y = powers @ self.values.astype(powers.dtype, copy=False) / total
        # A mask of the lowest finite number hides a whole row from some kernels and not others.
        doubtful = peak < (-np.inf if self.mask is None else self.dtype.lowest / 2)
        if (doubtful | (peak == -np.inf)).any():
            empty = (self._scores(np.zeros_like(powers)) == -np.inf).all(-1, keepdims=True)
            y = np.where(empty, 0, y)
            agreed = np.broadcast_to(np.where(empty, self.empty_is_zero, ~doubtful), y.shape)
            defined = agreed if defined is None else agreed & defined
        return y, (powers, total), defined

    def _products(self) -> Array:
        return self.queries.astype(np.float64) @ self.keys.astype(np.float64).mT

    def _capped(self, scores: Array) -> Array:
        return self.softcap * np.tanh(scores / self.softcap) if self.softcap else scores

    def _scores(self, scaled: Array) -> Array:
        """What softmax is applied to, perhaps in place of `scaled`. Hidden keys score −∞."""
        scores = self._capped(scaled)
        if self.mask is not None:
            is_flags = self.mask.dtype == bool
            scores = np.where(self.mask, scores, -np.inf) if is_flags else scores + self.mask
        # Only the columns near the two ends are hidden from some of the queries.
        (first, stop), keys = self.key_range, np.arange(scores.shape[-1])
        left, right = slice(max(first[-1, 0], 0)), slice(max(stop[0, 0], 0), None)
        np.copyto(scores[..., left], -np.inf, where=keys[left] < first)
        np.copyto(scores[..., right], -np.inf, where=keys[right] >= stop)
        return scores

    def _slip(self, products: Array, accumulator: DType) -> Array:
        """The error of each score."""
        q, k = (np.square(x, dtype=np.float64) for x in (self.queries, self.keys))
        squares = q @ k.mT
        size = self.scale * np.maximum(abs(products), np.sqrt(squares))
        slip = self.scale * sum_error(products, squares, q.shape[-1], accumulator)
        slip += evaluation_error(1 + size, self.dtype)
        if self.softcap:
            slip = propagated(self._capped, self.scale * products, slip)
            slip += evaluation_error(1 + np.minimum(size, self.softcap), self.dtype)
            slip += evaluation_error(np.array(self.softcap), F32)  # tanh's error is absolute
        if self.mask is not None and self.mask.dtype != bool:
            slip = slip + evaluation_error(finite_sizes(self.mask.astype(np.float64)), self.dtype)
        return slip

    def _errors(self, y: Array, accumulator: DType) -> tuple[Array, Array]:
        """The honest error, and the part of it that may have a direction."""
        products, values = self._products(), self.values.astype(np.float64)
        logs, slip = self._scores(products * self.scale), self._slip(products, accumulator)
        logs -= logs.max(-1, keepdims=True)
        total = np.exp(logs).sum(-1, keepdims=True)
        logs -= np.log(total)
        p = np.exp(logs)
        shared = (p * slip).sum(-1, keepdims=True)
        # An error in a score is a relative error in its weight.
        scores = _reweighted(np.minimum(np.exp(logs + slip + shared) - p, 1), values, y)
        size = np.maximum(np.abs(y), np.sqrt(p**2 @ values**2))
        # The sum of the weights and that of the weighted values both stray, and weights underflow.
        sums = 2 * positive_sum_error(p, partial(np.sum, axis=-1, keepdims=True), accumulator)
        sums += p.shape[-1] * self.dtype.smallest_subnormal / 2
        sums = sums * size + sum_error(2 * y, size**2, self._terms, F32)
        # Large errors in scores even the weights out, and a rounded scale tilts them all alike.
        tilt = common_rounding(self.dtype, self.scale) / (3 * self.dtype.unit_roundoff)
        directed = scores * np.minimum(shared / 8 + tilt, 1)
        directed += divisor_rounding(self.dtype, total) * size
        return scores + sums + evaluation_error(size, self.dtype), directed + sums


def _reweighted(shifts: Array, values: Array, y: Array) -> Array:
    """How far y moves if the weights change by up to `shifts`, and still add up to 1.

    That depends on the values' distances from y. Shifts may be independent, or all alike.
    """
    squares = shifts**2
    independent = squares @ values**2 - 2 * y * (squares @ values)
    independent += y**2 * squares.sum(-1, keepdims=True)
    alike = np.abs(shifts @ values - y * shifts.sum(-1, keepdims=True))
    span = values.max(-2, keepdims=True) - values.min(-2, keepdims=True)
    return np.minimum(np.sqrt(np.maximum(independent, 0)) + alike, span)
