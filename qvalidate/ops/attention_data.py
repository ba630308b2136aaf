"""Automatic queries, keys and values on which a slightly wrong attention kernel is grossly wrong.

Two features in the middle of the depth steer the scores. Through one, a query lowers all its
scores. Through the other, it lowers all but those of a few landmark keys.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F16, DType
from qvalidate.ops.landmarks import LONG, landmarks, signed

# One query is this much larger than the rest, so that e^score would overflow float32.
_LOUD = 128
# Scores at which e^score vanishes in float32, and which lie below a mask's stand-in of −10,000.
_LOW, _LOWEST = -112, -30_000
_LANDMARK_KEYS = 8
_FEWEST_FEATURES = 8


class AttentionData(NamedTuple):
    scale: float
    depth: int
    length: int  # the number of keys
    dtype: DType

    @property
    def _reach(self) -> float:
        """Of keys. Scores get a standard deviation of 1.5, so that no key has all the weight."""
        return min(4.5 / (self.scale * math.sqrt(self.depth)), 16)

    def queries(self, random: Generator, shape: Shape) -> Array:
        """Kinds of row are counted from the last, which sees the last key even if causal."""
        queries = random.uniform(-1, 1, shape)
        rows = queries.reshape(-1, self.depth)[::-1]
        rows[3:4] *= _LOUD
        if self.depth < _FEWEST_FEATURES:
            return queries
        level, focus = self.depth // 2, self.depth // 2 - 1
        per_score = -1 / max(self.scale * self._reach, 1 / 16)
        rows[:, [level, focus]] = 0
        rows[2::8, level] = _LOW * per_score
        if len(rows) > 8 and self.dtype is not F16:  # where the product would overflow
            rows[-1, level] = _LOWEST * per_score
        if self.length >= LONG:
            # The other keys keep a third of the weight in one kind of row, and none in the next.
            rows[0::4] /= 4
            rows[0::8, focus] = -math.log(2 * self.length / _LANDMARK_KEYS) * per_score
            rows[4::8, focus] = -(math.log(self.length) + 8) * per_score
        return queries

    def keys(self, random: Generator, shape: Shape) -> Array:
        keys = random.uniform(-self._reach, self._reach, shape)
        if self.depth >= _FEWEST_FEATURES:
            level, focus = self.depth // 2, self.depth // 2 - 1
            heads = keys.reshape(-1, self.length, self.depth)
            heads[..., [level, focus]] = -self._reach
            places = landmarks(random, len(heads), self.length, _LANDMARK_KEYS)
            np.put_along_axis(heads[..., focus], places, 0, axis=1)
        return keys

    def values(self, random: Generator, shape: Shape) -> Array:
        """Some channels hardly vary. They show whether the weights add up to 1, in any row."""
        values = random.uniform(-1, 1, shape)
        steady = values[..., 2::8]
        steady /= 32
        if shape[-1] >= _FEWEST_FEATURES:  # this one is known however coarse the scores are
            steady[..., 0] = 0
        steady += 0.75 * signed(random, (*shape[:-2], 1, steady.shape[-1]))
        return values
