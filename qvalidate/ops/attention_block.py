"""The exact attention of a block of queries, and the size of an honest error in it."""

from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.overflow import finite_sizes
from qvalidate.records.activation import evaluation_error
from qvalidate.records.exact import Exact, propagated


class AttentionBlock(NamedTuple):
    """It holds views only. The scores are too large to keep until the error is asked for."""

    queries: Array
    keys: Array
    values: Array
    key_range: tuple[Array, Array]  # as columns: each query's first key, and one past its last
    mask: Array | None
    scale: float
    softcap: float | None
    dtype: DType

    def exact(self, defined: Array | None, empty_is_zero: bool) -> Exact:
        powers = self._scores(self._products())
        peak = powers.max(-1, keepdims=True)
        powers -= peak
        np.exp(powers, out=powers)
        y = powers @ self.values.astype(np.float64) / powers.sum(-1, keepdims=True)
        # A mask of the lowest finite number hides a whole row from some kernels and not others.
        doubtful = peak < (-np.inf if self.mask is None else self.dtype.lowest / 2)
        if (doubtful | (peak == -np.inf)).any():
            empty = (self._scores(np.zeros_like(powers)) == -np.inf).all(-1, keepdims=True)
            y = np.where(empty, 0, y)
            agreed = np.broadcast_to(np.where(empty, empty_is_zero, ~doubtful), y.shape)
            defined = agreed if defined is None else agreed & defined
        return Exact(y, error=lambda accumulator: self._error(y, accumulator), valid=defined)

    def _products(self) -> Array:
        return self.queries.astype(np.float64) @ self.keys.astype(np.float64).mT

    def _capped(self, scores: Array) -> Array:
        return self.softcap * np.tanh(scores / self.softcap) if self.softcap else scores

    def _scores(self, products: Array) -> Array:
        """What softmax is applied to. Hidden keys score −∞."""
        scores = self._capped(products * self.scale)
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

    def _error(self, y: Array, accumulator: DType) -> Array:
        products, squares = self._products(), np.square(self.values, dtype=np.float64)
        logs, slip = self._scores(products), self._slip(products, accumulator)
        logs -= logs.max(-1, keepdims=True)
        logs -= np.log(np.exp(logs).sum(-1, keepdims=True))
        p = np.exp(logs)
        # An error in a score is a relative error in its weight.
        shared = (p * slip).sum(-1, keepdims=True)
        shifts = np.minimum(np.exp(logs + slip + shared) - p, 1)
        weights = np.sqrt(shifts**2 @ squares) + np.minimum(shared, 1) * np.abs(y)
        # The weights' own sum strays too.
        terms = max(int(np.max(self.key_range[1] - self.key_range[0])), 1)
        return weights + sum_error(2 * y, p**2 @ squares, terms, accumulator)
