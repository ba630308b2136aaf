"""The one scorer: whether a hypothesis gives the outputs, and whether luck could have done so."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.chance import is_flat, outputs_of, place_bits, surprise_of_gross, value_bits
from qvalidate.diagnose.clauses import Condition
from qvalidate.diagnose.conditions import Conditions
from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.match import Match
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.wording import capital, lowered
from qvalidate.kernels.faults.terms import ExtraLanesSummed

# The evidence must outweigh what a hypothesis assumes by so many bits.
MARGIN = 8.0
# With this much more, a hypothesis may leave some outputs or their places unexplained.
_AMPLE = 32.0
# Below this share of an honest error, predictions are equally good.
_NOISE = 0.1
_DESCRIPTION = 4.0  # bits
_FORESEEN = 6.5  # bits, up to which a hypothesis is a known mistake
_FEWEST_FLAT = 32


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
        where += 2 * bool(where and self.hypothesis.is_passed_once)
        # A well-known fault that needs a condition is no likelier than a plain description.
        return (
            max(self.hypothesis.bits, _DESCRIPTION * bool(where and not self.hypothesis.is_literal))
            + where
        )

    @property
    def cost(self) -> float:
        """The best explanation assumes least and leaves least."""
        return self.assumed + 16 * math.log2(max(self.misfit / _NOISE, 1)) + self.misfit

    def sees(self, observed: Observation) -> Observation:
        return observed.leniently() if self.is_rough else observed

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


class Scorer:
    def __init__(self, series: Series) -> None:
        self._calls, self._is_a_check = series.all, series.repeats

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self._calls, [observed.wrong for observed in self._calls])

    @cached_property
    def _is_flat(self) -> bool:
        """A flat output proves no hypothesis, but neither does it refute one that is proven."""
        got = outputs_of(self._calls)
        return not self._is_a_check and len(got) >= _FEWEST_FLAT and is_flat(got)

    def __call__(self, hypothesis: Hypothesis) -> Fit | None:
        """None unless the hypothesis removes much of the error."""
        # Only a well-known fault is worth keeping, for other data to prove.
        is_unprovable = self._is_flat and not hypothesis.is_literal
        if is_unprovable and hypothesis.bits > _DESCRIPTION:
            return None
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
        if fit.condition and not (fit.condition.is_specific or hypothesis.is_literal):
            is_convincing = False  # a reason that other data refute is a coincidence of these
        elif fit.is_scattered:
            is_convincing = surprise_of_gross(matches) > hypothesis.bits + 2 * _AMPLE
        else:
            predicted = value_bits(matches, hypothesis.is_literal)
            spare = predicted - hypothesis.bits - MARGIN
            where = fit.condition.bits if fit.condition else 0
            is_convincing = (
                spare - where >= 0 or spare - where + place_bits(matches, fit.condition) > 0
            )
            # Any gross misreading clamps an integer, so the condition alone would predict that.
            if fit.condition and hypothesis.edit and not matches[0].observed.is_float:
                is_convincing &= predicted > 0
        # Countless mistakes give NaN, so in a place of its own choosing any of them would fit.
        if fit.condition and hypothesis.bits > _FORESEEN and not hypothesis.is_literal:
            is_convincing &= any(np.isfinite(o.got[o.wrong]).any() for o in self._calls)
        is_convincing &= not is_unprovable
        if hypothesis.edit and not fit.condition and not self._fits_other_outputs(hypothesis):
            fit = fit._replace(hypothesis=replace(hypothesis, bits=hypothesis.bits + _AMPLE / 2))
        fit = fit._replace(is_exact=all(match.is_exact for match in matches))
        return fit._replace(is_whole=True, is_convincing=is_convincing, misfit=_misfit(matches))

    def _fits_other_outputs(self, hypothesis: Hypothesis) -> bool:
        """A kernel that misreads its case would show that in all its outputs."""
        first = self._calls[0]
        names = (
            name for name in first.trial.references if name != first.name and not first.is_granted
        )
        others = (Observation(first.judgement, name) for name in names)
        return all(Match(hypothesis.predict(o), o).fits[o.valid].mean() > 0.9 for o in others)

    def _partial(self, fit: Fit, matches: Sequence[Match]) -> Fit:
        """It may be one fault of two, or be right but for what lies out of bounds."""
        inside = [m.observed.wrong & m.fits for m in matches]
        share = sum(map(np.count_nonzero, inside)) / sum(m.observed.count for m in matches)
        if share < (0.25 if fit.hypothesis.reads_beyond else 0.5):
            return fit
        is_convincing = surprise_of_gross(matches) > fit.hypothesis.bits + 2 * _AMPLE
        # What follows a row is the next row, so only the last ones may be left unexplained.
        excused = 2 / 3 if fit.hypothesis.fault == ExtraLanesSummed.name else 0
        is_convincing &= share >= (excused if fit.hypothesis.reads_beyond else 0.8)
        against = [match.against for match in matches]
        if sum(map(np.count_nonzero, against)) > sum(map(np.count_nonzero, inside)) / 8:
            if not is_convincing:  # so its place is not worth learning
                return fit._replace(is_scattered=True)
            if not (condition := Conditions(self._calls, inside).excluding(against)):
                return fit
            fit = fit._replace(condition=condition)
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
    return total / count / (1 if observed.is_float else 2)
