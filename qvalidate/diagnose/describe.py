"""What can be said of wrong values that no fault explains."""

import numpy as np

from qvalidate.diagnose.observation import Observation

_FEWEST_FITTED = 8
# An affine fit is worth stating if it leaves at most this share of the errors' size.
_GOOD_FIT = 0.35


def describe(observed: Observation, places: tuple[str, ...]) -> str:
    if not observed.count:
        nothing = (
            "No rounding rule matches bit for bit, but" if observed.case.rounding else "No fault:"
        )
        return (
            f"{nothing} every output is within the bound of a correct kernel, "
            "which the tolerance `auto` allows."
        )
    share = observed.count / observed.got.size
    spread = "everywhere" if share > 0.9 else "widespread" if share > 0.25 else "scattered"
    where = f"all {' and '.join(places)}" if places else spread
    return (
        "No cause was found that reproduces this output beyond chance. "
        f"The errors are {where}, and {_sign(observed)}.{_trend(observed)}"
    )


def _sign(observed: Observation) -> str:
    got, expected = observed.got[observed.wrong], observed.expected[observed.wrong]
    if special := np.count_nonzero(~np.isfinite(got)):
        return f"NaN or infinite in {special:,} of {len(got):,} places"
    high = np.count_nonzero(got > expected)
    if high in (0, len(got)):
        return "all too high" if high else "all too low"
    zero = np.broadcast_to(observed.tensor.zero_point, observed.shape)[observed.wrong]
    inward = np.count_nonzero((got > expected) == (expected < zero))
    if inward in (0, len(got)) and len(got) >= _FEWEST_FITTED:
        return "all toward zero" if inward else "all away from zero"
    return f"of both signs ({high / len(got):.0%} too high)"


def _trend(observed: Observation) -> str:
    free = observed.is_free & np.isfinite(observed.expected)
    if np.count_nonzero(free) < _FEWEST_FITTED:
        return ""
    expected = observed.expected[free]
    errors, centred = observed.got[free] - expected, expected - expected.mean()
    slope = float(centred @ errors / (centred @ centred or 1))
    left = errors - errors.mean() - slope * centred
    if not left @ left < _GOOD_FIT**2 * (errors @ errors):
        return ""
    intercept = errors.mean() - slope * expected.mean()
    term = f"{'−' if intercept < 0 else '+'} {abs(intercept):.4g}"
    return f" Roughly, got ≈ {1 + slope:.6g} × expected {term}."
