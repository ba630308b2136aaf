"""Whether a pass would prove anything."""

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import bits
from qvalidate.numerics.dtypes import BOOL

FEWEST_JUDGED = 16
_VARIED = 8
_DOMINANT_SHARE = 0.9


def weakness(reference: Reference) -> str | None:
    """Why matching this reference proves little, or None if it proves enough."""
    expected, dtype = reference.expected, reference.tensor.type
    values = expected.ravel() if reference.valid is None else expected[reference.valid]
    if not values.size:
        return "nothing was compared"
    if values.size < FEWEST_JUDGED:
        return None
    # A glance settles nearly every case.
    for glance in (values[:64], values[:: max(1, values.size // 1021)]):
        if len(set(bits(glance).tolist())) > 2 * _VARIED:
            return None
    wide = values.astype(np.float32) if dtype.is_float else values
    distinct, counts = np.unique(wide, return_counts=True)
    if dtype is BOOL:
        return f"every expected value is {distinct[0]}" if len(distinct) == 1 else None
    if len(distinct) >= _VARIED:
        return None
    shares = counts / values.size
    if shares.max() > _DOMINANT_SHARE:
        return f"{shares.max():.0%} of the expected values are {distinct[shares.argmax()]:g}"
    at_limits = shares[(distinct <= dtype.lowest) | (distinct >= dtype.highest)].sum()
    if at_limits > _DOMINANT_SHARE:
        return f"{at_limits:.0%} of the expected values are at the limits of {dtype}"
    return None
