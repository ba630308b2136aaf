"""What can be said of wrong values that no fault explains."""

from collections.abc import Iterator

import numpy as np

from qvalidate.diagnose.chance import is_inconclusive
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array

_FEWEST_FITTED = 8
# An affine fit is worth stating if it leaves at most this share of the errors' size.
_GOOD_FIT = 0.35


def describe(observed: Observation, places: tuple[str, ...]) -> str:
    if not observed.wrong.any():
        nothing = (
            "No rounding rule matches bit for bit, but" if observed.case.rounding else "No fault:"
        )
        return (
            f"{nothing} every output is within the bound of a correct kernel, "
            "which the tolerance `auto` allows."
        )
    where = f"all {' and '.join(places)}" if places else _spread(observed)
    verdict = "No known fault was found to reproduce this output."
    if is_inconclusive(observed):
        verdict = "No cause can be named: so few distinct values could match a fault by chance."
    return " ".join(
        [verdict, f"The errors are {where}, and {_sign(observed)}.", *_relation(observed)]
    )


def _spread(observed: Observation) -> str:
    if observed.only_at_limits and not observed.at_limits.all():
        return "all where the result is at its limits"
    share = observed.wrong.mean()
    return "everywhere" if share > 0.9 else "widespread" if share > 0.25 else "scattered"


def _sign(observed: Observation) -> str:
    got, expected = observed.got[observed.wrong], observed.expected[observed.wrong]
    if special := np.count_nonzero(~np.isfinite(got)):
        return f"NaN or infinite in {special:,} of {len(got):,} places"
    high = np.count_nonzero(got > expected)
    if high in (0, len(got)):
        return "all too high" if high else "all too low"
    zero = observed.tensor.offset
    inward = np.count_nonzero((got > expected) == (expected < zero))
    if inward in (0, len(got)) and len(got) >= _FEWEST_FITTED:
        return "all toward zero" if inward else "all away from zero"
    return f"of both signs ({high / len(got):.0%} too high)"


def _relation(observed: Observation) -> Iterator[str]:
    """The simplest way in which the output follows from the expected one, if there is any."""
    if len(observed.got) > 1 and (observed.got == observed.got[0]).all():
        yield f"Every output is {observed.got[0]:g}."
        return
    if observed.mirror is not None:
        yield f"The output is the expected one mirrored along axis {observed.mirror}."
        return
    dtype = observed.tensor.type
    free = (observed.got > dtype.lowest) & (observed.got < dtype.highest) & ~observed.at_limits
    free &= np.isfinite(observed.expected)
    if np.count_nonzero(free) >= _FEWEST_FITTED:
        yield _affine(
            observed.expected[free].astype(np.float64), observed.got[free].astype(np.float64)
        )


def _affine(expected: Array, got: Array) -> str:
    errors, centred = got - expected, expected - expected.mean()
    if errors[0] and (errors == errors[0]).all():
        return f"Where neither is clamped, got = expected {_term(errors[0])}."
    slope = float(centred @ errors / (centred @ centred or 1))
    left = errors - errors.mean() - slope * centred
    if left @ left >= _GOOD_FIT**2 * (errors @ errors):
        return "No affine function of the expected values fits them."
    intercept = errors.mean() - slope * expected.mean()
    return f"An affine fit gives got ≈ {1 + slope:.6g} × expected {_term(intercept)}."


def _term(value: float) -> str:
    return f"{'−' if value < 0 else '+'} {abs(value):.4g}"
