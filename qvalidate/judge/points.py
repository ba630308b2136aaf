"""A few of a failing output's elements, from which reports draw plots."""

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import Points

_POINTS = 60  # of the wrong elements, and of the right ones
_DIGITS = 5  # more than a plot can show


def points(got: Array, reference: Reference, wrong: Array, source: Array | None) -> Points:
    """From the first block that has a wrong element. `source` is the input at the same places."""
    at = max(reference.blocks(), key=lambda at: bool(wrong[at].any()))
    exact = np.broadcast_to(reference.bound(at).exact, wrong[at].shape).ravel()
    error = got[at].astype(np.float64).ravel() - exact
    shown = np.isfinite(error)
    if reference.valid is not None:
        shown &= reference.valid[at].ravel()
    is_wrong = wrong[at].ravel()
    wrong_places, right_places = (_spread(shown & side) for side in (is_wrong, ~is_wrong))
    places = np.concatenate([wrong_places, right_places])
    inputs = () if source is None else _short(source[at].ravel()[places].astype(np.float64))
    return Points(len(wrong_places), _short(exact[places]), _short(error[places]), inputs)


def _spread(mask: Array) -> Array:
    places = mask.nonzero()[0]
    return places[np.arange(_POINTS) * len(places) // _POINTS] if len(places) > _POINTS else places


def _short(values: Array) -> tuple[float, ...]:
    """Rounded, which keeps the JSON report small."""
    scale = 10 ** np.nan_to_num(_DIGITS - np.ceil(np.log10(np.abs(values)))).clip(-300, 300)
    return tuple((np.rint(values * scale) / scale).tolist())
