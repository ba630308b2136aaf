"""How an output's errors are distributed."""

import math
from collections.abc import Iterator

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array
from qvalidate.records.histogram import Histogram

_MOST_BINS = 21


def _differences(got: Array, reference: Reference) -> Iterator[Array]:
    """The finite values of got − expected among the compared elements, block by block."""
    for at in reference.blocks():
        difference = got[at].astype(np.float64) - reference.expected[at].astype(np.float64)
        if reference.valid is not None:
            difference = difference[reference.valid[at]]
        is_float = reference.tensor.type.is_float
        yield difference[np.isfinite(difference)] if is_float else difference.ravel()


def histogram(got: Array, reference: Reference) -> Histogram:
    low = high = 0.0
    kept = list(_differences(got, reference)) if got.size <= BLOCK_ELEMENTS else None
    for block in kept or _differences(got, reference):
        low, high = float(block.min(initial=low)), float(block.max(initial=high))
    # One bin is centred on zero, which takes up to one more than the range alone would.
    width = (high - low) / (_MOST_BINS - 1) or 1.0
    if not reference.tensor.type.is_float:
        width = float(math.ceil(width) | 1)  # odd, so that each bin holds as many integers
    first, last = round(low / width), round(high / width)
    counts = np.zeros(last - first + 1, np.int64)
    for block in kept or _differences(got, reference):
        bins = np.rint(block / width).astype(np.int64) - first
        counts += np.bincount(bins, minlength=len(counts))
    return Histogram(first, width, tuple(counts.tolist()))
