"""The positions of a long sum at which kernels lose terms, and rows that make such a loss gross."""

import math

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import Array

# In a shorter sum, every term is large enough to be missed.
LONG = 32
# A peaked row has this many terms that stand out, and a sparse row has nothing but this many.
PEAKS, SPARSE_TERMS = 3, 16
# Which of many rows are peaked, and which are sparse. The others stay as they were drawn.
PEAKED_ROWS, SPARSE_ROWS = slice(0, None, 4), slice(2, -1, 8)


def landmarks(random: Generator, rows: int, length: int, count: int) -> Array:
    """[rows, count] positions: the first, the last, and edges of tiles spread between them."""
    spread = (np.arange(count) - 1 + random.random((rows, count))) * (length / (count - 2))
    tile = min(2 ** int(math.log2(max(length / count, 1))), 64)
    places = np.rint(spread / tile).astype(np.int64) * tile - random.integers(2, size=spread.shape)
    places[:, 0], places[:, -1] = 0, length - 1
    return places.clip(0, length - 1)


def set_landmarks(random: Generator, rows: Array, values: Array) -> None:
    """Write `values`, which is [rows, count], to that many landmarks of each row."""
    places = landmarks(random, len(rows), rows.shape[1], values.shape[1])
    np.put_along_axis(rows, places, values, axis=1)


def signed(random: Generator, shape: tuple[int, ...]) -> Array:
    """Numbers of either sign whose size is between 0.75 and 1.25."""
    draws = random.uniform(-0.5, 0.5, shape)
    return draws + np.copysign(0.75, draws)


def above_average(stored: Array) -> Array:
    values = stored.astype(np.float32)
    return values > values.mean()


def emphasize_terms(random: Generator, rows: Array, typical: float) -> None:
    """Make some of these rows of terms peaked, and some sparse. `typical` is a term's size.

    A row's peaks, which act as outlier channels, hold a third of its energy. A sparse row holds
    small multiples of a power of two, so that even a narrow accumulator adds them exactly.
    """
    peaked, sparse = rows[PEAKED_ROWS], rows[SPARSE_ROWS]
    height = typical * max(math.sqrt(rows.shape[1] / (2 * PEAKS)), 2)
    set_landmarks(random, peaked, height * signed(random, (len(peaked), PEAKS)))
    unit = 2.0 ** round(math.log2(typical * math.sqrt(rows.shape[1] / SPARSE_TERMS) / 3))
    sparse[...] = 0
    small_integers = np.rint(3 * signed(random, (len(sparse), SPARSE_TERMS)))
    set_landmarks(random, sparse, unit * small_integers)
