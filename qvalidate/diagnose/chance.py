"""How unlikely it is that a hypothesis matches by luck, in bits."""

from collections.abc import Iterable, Sequence

import numpy as np

from qvalidate.diagnose.clauses import Condition, log_choices
from qvalidate.diagnose.match import Match
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import distance
from qvalidate.numerics.arrays import Array

_MOST_BITS_OF_A_VALUE = 10.0
_VALUES_COUNTED = 128


def value_bits(matches: Iterable[Match], is_literal: bool) -> float:
    """For predicting the wrong values, each by how far it is from the right one.

    A value counts once however often it occurs. Zero, stored or real, and the type's limits count
    for nothing, because any broken kernel may produce them.
    """
    found: dict[float | tuple[float, float], float] = {}
    for match in matches:
        observed, dtype = match.observed, match.observed.tensor.type
        at = np.flatnonzero(observed.wrong & match.fits)[:_VALUES_COUNTED]
        scale = observed.width.flat[at] if observed.is_float else 0.5
        bits = np.log2(np.maximum(observed.errors.flat[at] / scale, 1.5))
        values = (observed.expected if is_literal else observed.got).flat[at]
        keys = np.nan_to_num(values, nan=np.inf, posinf=np.inf, neginf=-np.inf).tolist()
        # But to be one step off is no value's doing, and each time is a toss of a coin.
        is_near, exact = (
            (observed.errors.flat[at] <= 1) & (not observed.is_float),
            observed.right.raw.flat[at],
        )
        keys = [
            (key, raw) if near else key for key, raw, near in zip(keys, exact, is_near, strict=True)
        ]
        found |= zip(keys, np.minimum(bits, _MOST_BITS_OF_A_VALUE).tolist(), strict=True)
    real_zero = observed.tensor.offset if observed.tensor.is_uniform else 0
    for value in () if is_literal else (0, real_zero, dtype.lowest, dtype.highest):
        found.pop(value, None)
    return sum(found.values())


def surprise_of_gross(matches: Iterable[Match]) -> float:
    """As `value_bits`, but only of errors that a near miss or a stuck bit would not give."""
    values, errors = set[float](), set[float]()
    for match in matches:
        observed = match.observed
        gross = observed.wrong & match.fits & observed.is_free
        gross &= observed.errors > 8 * np.maximum(observed.width, match.gaps)
        values.update(observed.got[gross][:_VALUES_COUNTED].tolist())
        errors.update(observed.errors[gross][:_VALUES_COUNTED].tolist())
    return 4.0 * min(len(values), len(errors))


def outputs_of(calls: Iterable[Observation]) -> Array:
    return np.concatenate([observed.got[observed.valid] for observed in calls])


def is_flat(got: Array) -> bool:
    """Whether all outputs are one value, as countless mistakes could make them."""
    return not distance(got, got[:1]).any()


def place_bits(matches: Sequence[Match], condition: Condition | None) -> float:
    """For picking out which elements are wrong, and which of them share the commonest value."""
    if is_flat(got := outputs_of(match.observed for match in matches)):
        return 0.0
    wrong = np.concatenate([m.observed.got[m.observed.wrong] for m in matches])
    suspected = 0
    for match in matches:
        observed = match.observed
        changed = distance(match.prediction.value, observed.expected) > observed.slack
        changed &= condition.holds(observed) if condition else True
        suspected += int(np.count_nonzero((changed | observed.wrong) & observed.valid))
    alike = int(np.unique_counts(np.nan_to_num(wrong, nan=np.inf, posinf=np.inf)).counts.max())
    places = log_choices(len(got), len(wrong)) - log_choices(suspected, len(wrong))
    return places + log_choices(len(wrong), alike) * (alike > len(wrong) / 4 > 1)
