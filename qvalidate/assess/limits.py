"""How far beyond the `auto` bound an error, or a tolerance, can still be put down to rounding."""

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.rounding import spacing

TIMES_AUTO = 4
STEPS_WHERE_EXACT = 2
# Room above the largest float error seen, for the seeds that were not tried.
FLOAT_MARGIN = 2


def step(reference: Reference, at: Index) -> Array | float:
    """The distance between neighbouring stored values."""
    dtype = reference.tensor.type
    return spacing(reference.expected[at].astype(np.float64), dtype) if dtype.is_float else 1.0


def plausible_error(auto: Reference, at: Index) -> Array:
    """The most that rounding alone could explain, for a reference under `auto`."""
    allowed = auto.bound(at).allowed
    return np.where(allowed > 0, TIMES_AUTO * allowed, STEPS_WHERE_EXACT * step(auto, at))
