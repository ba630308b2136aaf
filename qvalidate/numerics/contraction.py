"""Sums of products with fixed weights, through BLAS and yet exact for integers."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array

# Larger weights are converted a part at a time, which stays in cache.
_WEIGHT_ELEMENTS = 1 << 18
_SHORTEST_PIECE = 128


class Contraction:
    """Multiplies patches by one set of weights.

    Integer products are exact in float32 while every partial sum stays within 2^24, and in float64
    within 2^53, so long sums are cut into pieces that do.
    """

    def __init__(self, weights: Array, largest_product: int | None) -> None:
        """`weights` is [groups, filters per group, terms]. `largest_product` is None for floats."""
        self._weights = weights
        self.groups, _, self.terms = weights.shape
        self.precision: Any = np.float64
        self._piece = self.terms
        self._along_row: Array = np.empty(0)
        if largest_product:
            single = largest_product * min(self.terms, _SHORTEST_PIECE) <= 2**24
            self.precision = np.float32 if single else np.float64
            pieces = math.ceil(self.terms / (2 ** (24 if single else 53) // largest_product))
            self._piece = math.ceil(self.terms / pieces)

    @cached_property
    def _columns(self) -> Array:
        return self._weights.transpose(0, 2, 1).astype(self.precision, order="C")

    def is_depthwise(self, channels: int) -> bool:
        return channels == self.groups > 1 and self._piece == self.terms

    def __call__(self, patches: Array, positions: int, squared: bool = False) -> Array:
        """From [*positions, *taps, channels] to sums of the terms, or of their squares."""

        def powered(values: Array, order: Any = "K") -> Array:
            values = values.astype(self.precision, order, copy=False)
            return values * values if squared else values

        places, channels = patches.shape[:positions], patches.shape[-1]
        if self.is_depthwise(channels):
            return self._depthwise(powered(patches), positions, squared).reshape(*places, -1)
        count = math.prod(places)
        rows: Array = powered(patches, "C").reshape(count, -1, self.groups, channels // self.groups)
        rows = rows.transpose(2, 0, 1, 3).reshape(self.groups, count, self.terms)
        if self._weights.size <= _WEIGHT_ELEMENTS:
            sums = self._product(rows, powered(self._columns))
        else:
            step = max(32, _WEIGHT_ELEMENTS // (self.groups * self.terms))
            parts = (self._weights[:, i : i + step] for i in range(0, self._weights.shape[1], step))
            sums = np.concatenate([self._product(rows, powered(p).mT) for p in parts], axis=-1)
        return sums.transpose(1, 0, 2).reshape(*places, -1)

    def _depthwise(self, patches: Array, positions: int, squared: bool) -> Array:
        """One tap a channel is too little for BLAS, and this needs no copy of the patches."""
        width, *taps, channels = patches.shape[positions - 1 :]
        if self._along_row.shape[-2:-1] != (width,):
            # Repeated for each position of a row, the weights let one loop run over all of it.
            by_tap = self._weights.transpose(1, 2, 0).reshape(-1, *taps, 1, channels)
            self._along_row = by_tap.astype(self.precision).repeat(width, axis=-2)
        weights, letters = self._along_row**2 if squared else self._along_row, "ijk"[: len(taps)]
        sums = [np.einsum(f"...w{letters}c,{letters}wc->...wc", patches, one) for one in weights]
        return sums[0] if len(sums) == 1 else np.stack(sums, axis=-1)

    def _product(self, rows: Array, columns: Array) -> Array:
        sums = rows[..., : self._piece] @ columns[:, : self._piece]
        for start in range(self._piece, self.terms, self._piece):
            piece = slice(start, start + self._piece)
            sums = np.add(sums, rows[..., piece] @ columns[:, piece], dtype=np.float64)
        return sums
