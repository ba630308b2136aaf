"""Rows that are normalized properly, but by a wrong mean or variance, whatever made those wrong."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32
from qvalidate.ops.normalization import RowNormalization
from qvalidate.records.verdict import PRECISION_LOST, VALUE_REPLACED

_SHORTEST_ROW = 8
# E[x²] − mean² errs by a few roundings of the mean's square.
_CANCELLING = 16 * F32.unit_roundoff
_FIX_CANCELLING = "Subtract the mean before squaring, or merge partial means and variances."


def statistics(series: Series) -> Iterator[Hypothesis]:
    op = series.first.reading.op
    if not isinstance(op, RowNormalization) or op.row_length(series.first.shape) < _SHORTEST_ROW:
        return
    wrong = ("variance", "mean", "mean and variance") if op.centres else ("variance",)
    for what in wrong:
        fault, fix = VALUE_REPLACED, f"Check how a row's {what} is summed, merged and divided."
        claim = f"Each row is normalized by a wrong {what}"
        if "variance" in what and all(_is_cancelling(what, o) for o in series.failing):
            claim = "The variance errs as E[x²] − mean² does in float32, which cancels"
            fault, fix = PRECISION_LOST, _FIX_CANCELLING
        told, bits = partial(_told, claim, what), 20 + 2 * what.count(" ")
        yield Hypothesis(fault, told, fix, bits, partial(_predicted, what))


def _parts(observed: Observation) -> tuple[Array, Array]:
    """In stored values: the normalized value times gamma, and gamma alone."""
    op, inputs, right = observed.reading.op, observed.reading.inputs, observed.right.raw
    gamma = np.broadcast_to(op.spread(inputs, "gamma") / observed.tensor.step, right.shape)
    return right - observed.stored(op.spread(inputs, "beta")), gamma


def _fit(what: str, observed: Observation) -> tuple[Array, Array]:
    """For each row, how much of each of those parts is in its errors."""
    (u, v), error = _parts(observed), observed.got - observed.right.raw
    u, v = u * ("variance" in what), v * ("mean" in what)
    weights = np.where(observed.is_free, observed.width**-2, 0)
    pairs = (u, u), (v, v), (u, v), (u, error), (v, error)
    uu, vv, uv, ue, ve = (
        observed.reading.op.row_means(np.nan_to_num(weights * a * b)) for a, b in pairs
    )
    uu, vv = np.where(uu, uu, 1), np.where(vv, vv, 1)
    return (ue * vv - ve * uv) / (uu * vv - uv**2), (ve * uu - ue * uv) / (uu * vv - uv**2)


def _predicted(what: str, observed: Observation) -> Prediction:
    (u, v), (gain, shift) = _parts(observed), _fit(what, observed)
    return observed.right.moved_to(observed.right.raw + gain * u + shift * v)


def _told(claim: str, what: str, observed: Observation) -> str:
    gain, shift = _fit(what, observed)
    ratios, figures = (1 + gain) ** -2, []
    if "mean" in what:
        figures.append(
            f"the mean is off by up to {np.abs(shift / (1 + gain)).max():.3g} deviations"
        )
    if "variance" in what:
        span = f"{ratios.min():.6g} to {ratios.max():.6g}"
        figures.append(f"with epsilon, the variance is {span} times what it should be")
    return f"{claim}: {', and '.join(figures)}"


def _is_cancelling(what: str, observed: Observation) -> bool:
    op, x = observed.reading.op, observed.reading.inputs["input"].real
    mean, (gain, shift) = op.row_means(x) * op.centres, _fit(what, observed)
    variance = op.row_means((x - mean) ** 2) + op.epsilon
    is_near = np.abs((1 + gain) ** -2 - 1) * variance <= _CANCELLING * mean**2
    return bool(
        (is_near & ((shift / (1 + gain)) ** 2 * variance <= (_CANCELLING * mean) ** 2)).all()
    )
