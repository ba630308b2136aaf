"""Normalization over groups of channels."""

import math

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.ops.normalization import RowNormalization
from qvalidate.ops.rows import from_rows
from qvalidate.records.errors import require
from qvalidate.records.params import MAX_RANK, Count


class GroupNorm(RowNormalization):
    """Normalizes each group of consecutive channels of each image [N, ..., C]."""

    name = "group_norm"
    ranks = range(2, MAX_RANK + 1)

    groups: Count = 1

    def coefficient_axes(self, shape: Shape) -> Shape:
        message = f"{self.groups} groups do not divide {shape[-1]} channels"
        require(shape[-1] % self.groups == 0, message, "groups")
        return (len(shape) - 1,)

    def row_axes(self, shape: Shape) -> Shape:
        return tuple(range(1, len(shape)))

    def by_group(self, shape: Shape) -> Shape:
        return shape[0], math.prod(shape[1:-1]), self.groups, shape[-1] // self.groups

    def row_length(self, shape: Shape) -> int:
        return math.prod(shape[1:]) // self.groups

    def row_means(self, terms: Array) -> Array:
        means = terms.reshape(shape := self.by_group(terms.shape)).mean((1, 3))
        return np.expand_dims(means.repeat(shape[3], 1), tuple(range(1, terms.ndim - 1)))

    def from_rows(self, rows: Array, shape: Shape) -> Array:
        return from_rows(rows, self.by_group(shape), (1, 3)).reshape(shape)
