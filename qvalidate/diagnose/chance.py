"""How unlikely it is that a replay matches by luck, in bits."""

import math

import numpy as np

from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array

CONVINCING = 10.0
# With this much, no fault that gives other outputs on similar data gives these as well.
DECISIVE = 24.0

_BITS_OF_A_FLOAT = 8.0
_SAMPLE = 256


def _log_choices(n: int, k: int) -> float:
    return (math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)) / math.log(2)


def value_bits(seen: Observation, among: Array) -> float:
    """For predicting the values of these wrong elements.

    A value counts once however often it occurs, and by the size of its error: being off by one in
    the right direction is worth one bit. Zero and the type's limits count for nothing, because
    any broken kernel may produce them.
    """
    places = np.flatnonzero(among)[:_SAMPLE]
    dtype, errors = seen.tensor.type, seen.errors[places].tolist()
    values = seen.got[places]
    if seen.is_float:
        values = np.where(np.isnan(values), np.inf, values)
    sizes = dict(zip(values.tolist(), errors, strict=True))
    for plain in (0, dtype.lowest, dtype.highest):
        sizes.pop(plain, None)
    if seen.is_float:
        return _BITS_OF_A_FLOAT * len(sizes)
    return sum(min(math.log2(2 * error or 1), dtype.bits) for error in sizes.values())


def place_bits(seen: Observation, among: Array, region: Array | None) -> float:
    """For picking these out of `region`, and those of them that share the commonest value."""
    got = seen.got if region is None else seen.got[region]
    if not (got != got[0]).any() or np.isnan(got).all():
        return 0.0
    wrong = seen.got[among]
    if len(wrong) > _SAMPLE:
        alike = int(np.count_nonzero(wrong == wrong[0]))
    else:
        alike = int(np.unique_counts(wrong).counts.max())
    return _log_choices(len(got), len(wrong)) + _log_choices(len(wrong), alike)
