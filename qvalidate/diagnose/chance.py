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


def value_bits(observed: Observation, among: Array) -> float:
    """For predicting the values of these wrong elements.

    A value counts once however often it occurs, and by the size of its error: being off by one in
    the right direction is worth one bit. Zero and the type's limits count for nothing, because
    any broken kernel may produce them.
    """
    places, dtype = among.nonzero()[0][:_SAMPLE], observed.tensor.type
    counted, bits = {0, dtype.lowest, dtype.highest}, 0.0
    for value, error in zip(
        observed.got[places].tolist(), observed.errors[places].tolist(), strict=True
    ):
        if (key := math.inf if math.isnan(value) else value) not in counted:
            counted.add(key)
            bits += _BITS_OF_A_FLOAT if observed.is_float else min(math.log2(2 * error), dtype.bits)
            if bits > 2 * DECISIVE:
                break
    return bits


def is_inconclusive(observed: Observation) -> bool:
    """Whether to predict every wrong element would still prove nothing."""
    bits = value_bits(observed, observed.wrong)
    return bits <= CONVINCING and bits + place_bits(observed, observed.wrong, None) <= CONVINCING


def is_flat(observed: Observation) -> bool:
    """Whether every output is the stored value of real 0."""
    return bool((observed.got == observed.tensor.offset).all())


def place_bits(observed: Observation, among: Array, region: Array | None) -> float:
    """For picking these out of `region`, and those of them that share the commonest value."""
    got = observed.got if region is None else observed.got[region]
    if not (got != got[0]).any() or np.isnan(got).all():
        return 0.0
    wrong = observed.got[among]
    if (bits := _log_choices(len(got), len(wrong))) >= DECISIVE:
        return bits
    if len(wrong) > _SAMPLE:
        alike = int(np.count_nonzero(wrong == wrong[0]))
    else:
        alike = int(np.unique_counts(wrong).counts.max())
    return bits + _log_choices(len(wrong), alike)
