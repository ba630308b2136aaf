"""The one scorer: whether a hypothesis gives the outputs, and whether luck could have done so."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.conditions import Condition, Conditions, log_choices
from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction, distance
from qvalidate.diagnose.wording import capital, lowered
from qvalidate.numerics.arrays import Array

# The evidence must outweigh what a hypothesis assumes by so many bits.
MARGIN = 8.0
# With this much more, a hypothesis may leave some outputs or their places unexplained.
_AMPLE = 32.0
_MOST_BITS_OF_A_VALUE = 10.0
_VALUES_COUNTED = 128
# Below this share of an honest error, predictions are equally good.
_NOISE = 0.1
_DESCRIPTION = 4.0  # bits
_GROSS = 16  # honest errors


class Fit(NamedTuple):
    hypothesis: Hypothesis
    nearness: float  # the share of the error that it removes
    condition: Condition | None = None
    is_whole: bool = False  # it reproduces every output of every call
    is_convincing: bool = False
    misfit: float = math.inf  # what it leaves, in honest errors
    is_scattered: bool = False  # no simple condition says where it holds
    is_exact: bool = False  # bit for bit
    is_rough: bool = False  # it holds but for slight errors

    @property
    def assumed(self) -> float:
        """In bits."""
        where = self.condition.bits if self.condition else _AMPLE * self.is_scattered
        # A well-known fault that needs a condition is no likelier than a plain description.
        return (
            max(self.hypothesis.bits, _DESCRIPTION * bool(where and not self.hypothesis.is_literal))
            + where
        )

    @property
    def cost(self) -> float:
        """The best explanation assumes least and leaves least."""
        return self.assumed + 16 * math.log2(max(self.misfit / _NOISE, 1)) + self.misfit

    def stated(self, observed: Observation) -> str:
        claim = self.hypothesis.stated(observed)
        if self.is_scattered:
            return f"In some outputs, {lowered(claim)}"
        return f"{capital(self.condition.text)}, {lowered(claim)}" if self.condition else claim

    def predict(self, observed: Observation) -> Prediction:
        prediction = self.hypothesis.predict(observed)
        if not self.condition:
            return prediction
        return prediction.within(self.condition.holds(observed), observed.right)


class Match:
    """One prediction beside one call's output."""

    def __init__(
        self, prediction: Prediction, observed: Observation, region: Array | None = None
    ) -> None:
        """Outside a `region`, the prediction is not compared."""
        self.prediction, self.observed = prediction, observed
        self.gaps = distance(observed.got, prediction.value)
        if region is not None:
            self.gaps = np.where(region, self.gaps, 0)
        self.is_exact = prediction.known is None and not self.gaps.any()

    @cached_property
    def nearness(self) -> float:
        """Gross errors all count alike, or one huge error would hide the others."""
        observed, known = self.observed, self.prediction.known
        if self.is_exact:
            return 1.0
        if observed.is_subtle:
            return self._correlation()
        among = observed.wrong if known is None else observed.wrong & known
        gaps, errors = self.gaps[among], observed.errors[among]
        left = np.where(gaps == 0, 0, np.where(np.isinf(errors), 1, np.fmin(gaps / errors, 1)))
        weights = np.fmin(errors / observed.width[among], _GROSS)
        return 1 - float(left @ weights / weights.sum()) if left.size else 0.0

    def _correlation(self) -> float:
        """Where errors hide in the rounding noise, the share of their energy that it removes."""
        observed = self.observed
        free = observed.around_wrong & observed.is_free & np.isfinite(observed.right.raw)
        error, change = (
            ((values - observed.right.raw) / observed.width)[free]
            for values in (observed.got, self.prediction.raw)
        )
        if not 0.8 < error @ change / (change @ change) < 1.25:
            return 0.0
        left = (error - change) @ (error - change) / (error @ error)
        is_real = -len(error) / 2 * np.log2(left) > 2 * _AMPLE
        return max(0.5, 1 - left) if is_real and left < 0.8 else 0.0

    @cached_property
    def fits(self) -> Array:
        observed, prediction = self.observed, self.prediction
        # A step is nothing beside errors that large, which spares working out the bound.
        if self.is_exact or (
            observed.tensor.type.quantized
            and prediction.known is None
            and observed.count >= _GROSS
            and self.gaps.max() <= 1 <= observed.errors.sum() / self.gaps.sum() / 16
        ):
            return np.ones(observed.shape, bool)
        fits = prediction.admits(observed.got) | (self.gaps <= observed.slack)
        return fits if prediction.known is None else fits & prediction.known

    @cached_property
    def against(self) -> Array:
        """The right elements that it gets wrong."""
        observed, known = self.observed, self.prediction.known
        if observed.is_subtle and not observed.around_wrong.all():
            return observed.valid & ~observed.around_wrong & (self.gaps > 0)
        if observed.is_float and not observed.count:
            # Errors that it predicts within the bound count too, if many of them fail to appear.
            absent = observed.valid & (self.gaps > 2 * observed.errors) & (observed.errors == 0)
            present = observed.valid & (observed.errors > 0)
            if np.count_nonzero(absent) > max(
                4 * np.count_nonzero(present), _GROSS, absent.size / 4
            ):
                return absent | (observed.valid & ~self.fits)
        return observed.valid & ~observed.wrong & ~self.fits & (True if known is None else known)


class Scorer:
    def __init__(self, series: Series) -> None:
        self._calls = series.all

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self._calls, [observed.wrong for observed in self._calls])

    def __call__(self, hypothesis: Hypothesis) -> Fit | None:
        """None unless the hypothesis removes much of the error."""
        matches, removed, count = [], 0.0, 0
        for observed in self._calls:
            matches.append(match := Match(hypothesis.predict(observed), observed))
            if observed.count:
                removed, count = removed + match.nearness * observed.count, count + observed.count
                if removed < count * (0.2 if hypothesis.reads_beyond else 0.4):
                    return None
        fit = Fit(hypothesis, removed / count)
        missed = sum(np.count_nonzero(m.observed.wrong & ~m.fits) for m in matches)
        if missed or fit.nearness < 0.5:
            return self._partial(fit, matches)
        if any(match.against.any() for match in matches):
            condition = self._conditions.excluding([match.against for match in matches])
            fit = fit._replace(condition=condition, is_scattered=not condition)
        if fit.is_scattered:
            is_convincing = _surprise_of_gross(matches) > hypothesis.bits + 2 * _AMPLE
        else:
            spare = _value_bits(matches, hypothesis.is_literal) - hypothesis.bits - MARGIN
            where = fit.condition.bits if fit.condition else 0
            is_convincing = spare - where > 0 or spare - where + _place_bits(matches, fit) > 0
        fit = fit._replace(is_exact=all(match.is_exact for match in matches))
        return fit._replace(is_whole=True, is_convincing=is_convincing, misfit=_misfit(matches))

    def _partial(self, fit: Fit, matches: Sequence[Match]) -> Fit:
        """It may be one fault of two, or be right but for what lies out of bounds."""
        inside = [m.observed.wrong & m.fits for m in matches]
        share = sum(map(np.count_nonzero, inside)) / sum(m.observed.count for m in matches)
        if share < (0.25 if fit.hypothesis.reads_beyond else 0.5):
            return fit
        against = sum(np.count_nonzero(match.against) for match in matches)
        if against > sum(map(np.count_nonzero, inside)) / 8:
            condition = Conditions(self._calls, inside).excluding([m.against for m in matches])
            if not condition:
                return fit
            fit = fit._replace(condition=condition)
        is_convincing = _surprise_of_gross(matches) > fit.hypothesis.bits + 2 * _AMPLE
        return fit._replace(is_convincing=is_convincing, misfit=1 - share + _NOISE)


def _misfit(matches: Iterable[Match]) -> float:
    total = count = 0.0
    for match in matches:
        observed = match.observed
        among = observed.valid & match.fits
        count += np.count_nonzero(among)
        if not match.is_exact:
            total += np.fmin(match.prediction.excess(observed.got) / observed.width, 2)[among].sum()
    # Integer kernels round in so many ways that only a far better fit says anything.
    return total / count / (1 if observed.is_float else 3)


def _value_bits(matches: Iterable[Match], is_literal: bool) -> float:
    """For predicting the wrong values, each by how far it is from the right one.

    A value counts once however often it occurs. Zero and the type's limits count for nothing,
    because any broken kernel may produce them.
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
    for value in () if is_literal else (0, dtype.lowest, dtype.highest):
        found.pop(value, None)
    return sum(found.values())


def _surprise_of_gross(matches: Iterable[Match]) -> float:
    """As `_value_bits`, but only of errors that a near miss or a stuck bit would not give."""
    values, errors = set[float](), set[float]()
    for match in matches:
        observed = match.observed
        gross = observed.wrong & match.fits & observed.is_free
        gross &= observed.errors > 8 * np.maximum(observed.width, match.gaps)
        values.update(observed.got[gross][:_VALUES_COUNTED].tolist())
        errors.update(observed.errors[gross][:_VALUES_COUNTED].tolist())
    return 4.0 * min(len(values), len(errors))


def _place_bits(matches: Sequence[Match], fit: Fit) -> float:
    """For picking out which elements are wrong, and which of them share the commonest value."""
    got = np.concatenate([m.observed.got[m.observed.valid] for m in matches])
    if not distance(got, got[:1]).any():
        return 0.0
    wrong = np.concatenate([m.observed.got[m.observed.wrong] for m in matches])
    suspected = 0
    for match in matches:
        observed = match.observed
        changed = distance(match.prediction.value, observed.expected) > observed.slack
        changed &= fit.condition.holds(observed) if fit.condition else True
        suspected += int(np.count_nonzero((changed | observed.wrong) & observed.valid))
    alike = int(np.unique_counts(np.nan_to_num(wrong, nan=np.inf, posinf=np.inf)).counts.max())
    places = log_choices(len(got), len(wrong)) - log_choices(suspected, len(wrong))
    return places + log_choices(len(wrong), alike) * (alike > len(wrong) / 4 > 1)
