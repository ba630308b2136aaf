"""A cause that many cases of one test have had, tried on the next just as it stands.

Fitting it anew to each case would take many times as long as the case. The earlier ones have ruled
out luck, so a later one only has to be reproduced.
"""

from collections import Counter
from contextlib import suppress
from typing import Literal, NamedTuple

from qvalidate.diagnose.clauses import Condition, range_like
from qvalidate.diagnose.conditions import Conditions
from qvalidate.diagnose.explanation import Fitted
from qvalidate.diagnose.match import Match
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.score import Fit
from qvalidate.diagnose.search import Found
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import Cause

_SETTLED = 8  # failures
_KEPT = 3

# Which precedents count: those of many failures, also those that give a confirmed reason, or all.
Trust = Literal["settled", "sound", "any"]


class _Precedent(NamedTuple):
    fitted: Fitted
    case: str


class Precedents:
    def __init__(self) -> None:
        self._latest: list[_Precedent] = []
        self._failures: Counter[str] = Counter()  # by mechanism

    def add(self, fitted: Fitted, case: str) -> None:
        fit = fitted.found[0].fit
        if fit.is_whole and not fit.is_scattered and not (fitted.elsewhere and _is_tied(fitted)):
            self._failures[fitted.mechanisms[0]] += 1
            # The commonest comes first, or one that mimics it could take its place for good.
            latest = [_Precedent(fitted.one_of_each(), case), *self._latest]
            self._latest = sorted(latest, key=self._count, reverse=True)[:_KEPT]

    def _count(self, precedent: _Precedent) -> int:
        return self._failures[precedent.fitted.mechanisms[0]]

    def causes(self, observed: Observation, trust: Trust) -> tuple[Cause, ...]:
        """Those of the first precedent that reproduces this output."""
        for rank, precedent in enumerate(self._latest):
            (fitted, case), is_settled = precedent, self._count(precedent) >= _SETTLED
            is_sound = fitted.is_confirmed and not fitted.is_vague
            if not (is_settled or trust == "any" or (trust == "sound" and is_sound)):
                continue
            carried = (_carried(fit, fit.sees(observed)) for fit, _ in fitted.found)
            if not (best := next(carried)):
                continue
            fits = [best, *carried]
            self._failures[fitted.mechanisms[0]] += 1
            if not all(fits):  # a rival that has failed once is not worth trying again
                fitted = fitted.only(fits)
                self._latest[rank] = _Precedent(fitted, case)
            elsewhere = case if _is_tied(fitted) or not is_settled else ""
            here = [Found(fit, None) for fit in fits if fit]
            return Fitted(here, fitted.mechanisms, fitted.is_confirmed, elsewhere).restated(
                observed
            )
        return ()


def _is_tied(fitted: Fitted) -> bool:
    """To the case that it was found on, whose figures its words give."""
    return any(fit.hypothesis.has_fixed_figures for fit, _ in fitted.found)


def _carried(fit: Fit, observed: Observation) -> Fit | None:
    """With the place at which it holds in this case, if it reproduces every output."""
    with suppress(Exception):  # the hypothesis may need the shapes that it was fitted on
        return _placed(fit, Match(fit.hypothesis.predict(observed), observed))
    return None


def _placed(fit: Fit, match: Match) -> Fit | None:
    observed, before = match.observed, fit.condition
    if not observed.count:
        return None
    if match.is_exact:
        return fit._replace(condition=None)
    if before and (place := _like(before, observed, match.gaps > 0)):
        return fit._replace(condition=place)
    if (observed.wrong & ~match.fits).any() or match.nearness < 0.5:
        return None
    if not (against := match.against).any():
        return fit._replace(condition=None)
    if not before:
        return None
    place = _like(before, observed, against)
    place = place or Conditions([observed], [observed.wrong]).excluding([against])
    return fit._replace(condition=place) if place and place.is_specific else None


def _like(before: Condition, observed: Observation, outside: Array) -> Condition | None:
    """A condition of the same kind that holds at every wrong element, and at none `outside`."""
    if before.noun:
        return range_like(before, observed, outside)
    inside = before.holds(observed)
    return None if (observed.wrong & ~inside).any() or (outside & inside).any() else before
