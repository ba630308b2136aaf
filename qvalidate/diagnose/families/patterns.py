"""Errors that are alike along an axis, where no more can be said about their size.

These hypotheses fit a number to each row or channel of each call, so they assume much and come
last.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from qvalidate.diagnose.chance import is_flat
from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.wording import number
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.verdict import VALUE_REPLACED

_FEWEST_SHARING = 8


def patterns(series: Series) -> Iterator[Hypothesis]:
    shape = series.first.shape
    long = [axis for axis, size in enumerate(shape) if size > 1]
    if is_flat(series.gathered(lambda o: o.got)):  # a factor of 0 would only say that obscurely
        return
    for axes in (axes for n in range(1, len(long)) for axes in combinations(long, n)):
        sharing = np.prod([shape[axis] for axis in axes])
        if (sharing >= _FEWEST_SHARING and not series.is_slight) or sharing >= 4 * _FEWEST_SHARING:
            yield from (_shared(axes, is_gain, 30 - np.log2(sharing)) for is_gain in (False, True))


def _fit(axes: Shape, is_gain: bool, observed: Observation) -> tuple[Array, Array]:
    """What each group's number multiplies, and those numbers."""
    raw = observed.right.raw
    basis = raw - observed.tensor.zero_point if is_gain else np.ones(observed.shape)
    weights = np.where(observed.is_free & np.isfinite(raw), basis / observed.width**2, 0)
    top, bottom = (
        np.nan_to_num(weights * values).sum(axes, keepdims=True)
        for values in (observed.got - raw, basis)
    )
    return basis, np.nan_to_num(top / bottom) * observed.wrong.any(axes, keepdims=True)


def _shared(axes: Shape, is_gain: bool, bits: float) -> Hypothesis:
    fit = partial(_fit, axes, is_gain)

    def predict(observed: Observation) -> Prediction:
        basis, amounts = fit(observed)
        # With too few free elements in a group, its number would fit anything.
        free = observed.is_free.sum(axes, keepdims=True) >= _FEWEST_SHARING / 2
        return observed.right.moved_to(observed.right.raw + basis * amounts * free)

    def claim(observed: Observation) -> str:
        amounts = fit(observed)[1] + is_gain
        group = ", ".join(":" if a in axes else "ijklmnop"[a] for a in range(len(observed.shape)))
        how = "multiplied by a factor" if is_gain else "off by a constant"
        span = f"from {number(amounts.min())} to {number(amounts.max())}"
        return f"Each output[{group}] is {how} of its own: {span}"

    fix = "Check the bias, mean or offset correction that those elements share."
    if is_gain:
        fix = "Check the scale or divisor that those elements share."
    return Hypothesis(VALUE_REPLACED, claim, fix, bits, predict)
