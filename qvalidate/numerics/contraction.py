"""Sums of products with fixed weights, through BLAS and yet exact for integers."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index

# Larger weights are converted a part at a time, which stays in cache.
_WEIGHT_ELEMENTS = 1 << 18
_SHORTEST_PIECE = 128


def _powered(values: Array, squared: bool) -> Array:
    return values * values if squared else values


class Contraction:
    """Multiplies rows or patches by one set of weights.

    Integer products are exact in float32 while every partial sum stays within 2^24, and in float64
    within 2^53, so long sums are cut into pieces that do.
    """

    def __init__(
        self, weights: Array, largest_product: int | None, scales: Array | None = None
    ) -> None:
        """`weights` is [..., filters, terms]. `largest_product` is None unless all are integers.

        `scales` is [..., filters, groups], for weights whose scale changes along the sum. They
        cut each sum into that many equal groups of terms.
        """
        self._weights, self._scales = weights, scales
        self.terms, self.of_integers = weights.shape[-1], largest_product is not None
        self.precision: Any = np.float64
        self._piece = self.terms
        self._along_row: Array = np.empty(0)
        if largest_product:
            single = largest_product * min(self.terms, _SHORTEST_PIECE) <= 2**24
            self.precision = np.float32 if single else np.float64
            pieces = math.ceil(self.terms / (2 ** (24 if single else 53) // largest_product))
            self._piece = math.ceil(self.terms / pieces)

    def _panel(self, at: tuple[Any, ...]) -> Array:
        """Some filters' weights, as [..., filters, terms] in the type of the sums."""
        panel = self._weights[at].astype(self.precision)
        if self._scales is None:
            return panel
        scales = self._scales[at]
        return (panel.reshape(*scales.shape, -1) * scales[..., np.newaxis]).reshape(panel.shape)

    @cached_property
    def _columns(self) -> Array:
        return np.ascontiguousarray(self._panel(()).mT)

    def is_depthwise(self, channels: int) -> bool:
        return channels == len(self._weights) > 1 and self._piece == self.terms

    def of_rows(self, rows: Array, squared: bool = False, batch: Index = ()) -> Array:
        """From [..., rows, terms] to sums of the terms, or of their squares, by row and filter.

        `batch` picks from the weights' leading axes.
        """
        rows = _powered(rows.astype(self.precision, copy=False), squared)
        if self._weights.size <= _WEIGHT_ELEMENTS:
            return self._product(rows, _powered(self._columns[batch], squared))
        if self._scales is not None and self._weights.strides[-1] == 0:
            # One weight is broadcast over each sum, so a group's terms can be added up first.
            by_group = _powered(self._scales[batch] * self._weights[batch][..., :1], squared)
            return rows.reshape(*rows.shape[:-1], by_group.shape[-1], -1).sum(-1) @ by_group.mT
        filters = self._weights.shape[-2]
        step = max(32, _WEIGHT_ELEMENTS * filters // self._weights[batch].size)
        panels = (
            self._panel((*batch, ..., slice(first, first + step), slice(None)))
            for first in range(0, filters, step)
        )
        return np.concatenate([self._product(rows, _powered(p, squared).mT) for p in panels], -1)

    def of_patches(self, patches: Array, positions: int, squared: bool = False) -> Array:
        """The same for [*positions, *taps, channels]; each batch of filters has its channels."""
        places, channels = patches.shape[:positions], patches.shape[-1]
        if self.is_depthwise(channels):
            values = _powered(patches.astype(self.precision, copy=False), squared)
            return self._depthwise(values, positions, squared).reshape(*places, -1)
        count, batches = math.prod(places), len(self._weights)
        rows = patches.astype(self.precision, "C", copy=False)
        rows = rows.reshape(count, -1, batches, channels // batches).transpose(2, 0, 1, 3)
        sums = self.of_rows(rows.reshape(batches, count, self.terms), squared)
        return sums.transpose(1, 0, 2).reshape(*places, -1)

    def _depthwise(self, patches: Array, positions: int, squared: bool) -> Array:
        """One tap a channel is too little for BLAS, and this needs no copy of the patches."""
        width, *taps, channels = patches.shape[positions - 1 :]
        if (weights := self._along_row).shape[-2:-1] != (width,):
            # Repeated for each position of a row, the weights let one loop run over all of it.
            by_tap = self._panel(()).transpose(1, 2, 0).reshape(-1, *taps, 1, channels)
            weights = self._along_row = by_tap.repeat(width, axis=-2)
        weights, letters = _powered(weights, squared), "ijk"[: len(taps)]
        sums = [np.einsum(f"...w{letters}c,{letters}wc->...wc", patches, one) for one in weights]
        return sums[0] if len(sums) == 1 else np.stack(sums, axis=-1)

    def _product(self, rows: Array, columns: Array) -> Array:
        sums = rows[..., : self._piece] @ columns[..., : self._piece, :]
        for start in range(self._piece, self.terms, self._piece):
            piece = slice(start, start + self._piece)
            sums = np.add(sums, rows[..., piece] @ columns[..., piece, :], dtype=np.float64)
        return sums
