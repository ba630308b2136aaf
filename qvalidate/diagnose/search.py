"""Trying the families on a series of calls, for one fault and then for two at once."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from time import thread_time
from typing import NamedTuple

from qvalidate.diagnose import formulas
from qvalidate.diagnose.allowance import ALLOWANCE
from qvalidate.diagnose.contracts import contracts
from qvalidate.diagnose.families.borders import borders
from qvalidate.diagnose.families.catalogue import catalogue
from qvalidate.diagnose.families.encodings import encodings, other_offsets
from qvalidate.diagnose.families.misplaced import misplaced, traced
from qvalidate.diagnose.families.narrowing import narrowing
from qvalidate.diagnose.families.operands import addressing, operands
from qvalidate.diagnose.families.parameters import parameters
from qvalidate.diagnose.families.patterns import patterns
from qvalidate.diagnose.families.precision import precision
from qvalidate.diagnose.families.statistics import statistics
from qvalidate.diagnose.families.stretch import stretches
from qvalidate.diagnose.families.terms import counted_terms, terms
from qvalidate.diagnose.families.values import values
from qvalidate.diagnose.hypothesis import Family, Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.score import Fit, Scorer
from qvalidate.diagnose.wording import lowered
from qvalidate.kernels.faults.terms import ExtraLanesSummed
from qvalidate.records.case import Spec

# Each family, and the least that any of its hypotheses assumes. The search ends as soon as no
# family that is left could do better.
FAMILIES: dict[Family, float] = {
    catalogue: 0,
    values: 3,
    narrowing: 5,
    parameters: 5,
    encodings: 5,
    other_offsets: 12,
    operands: 5,
    contracts: 5,
    terms: 6,
    counted_terms: 11,
    borders: 7,
    precision: 6,
    formulas.steps: 6.5,
    misplaced: 6.5,
    addressing: 7,
    traced: 9,
    stretches: 12,
    statistics: 20,
    patterns: 20,
}
# These say what is so in one case and give no reason, so other cases cannot make them untrue.
DESCRIPTIONS = (values, other_offsets, counted_terms, stretches, traced, statistics, patterns)
# These take so many numbers from the output that they make no rival, and no second fault.
FITTING_ANYTHING = (statistics, patterns, traced)
# These start from the result. The others start from the case, and would undo a fault in between.
_AFTERWARDS = (values, narrowing, precision, misplaced)
_OVERHEAD, _PER_OUTPUT = 80_000, 16
# No family may use more than this share of what is left, so that the later ones get a turn.
_FAMILY_SHARE = 1 / 3
# Explanations that cost less than this more than the best, in bits, are listed beside it.
_RIVALS = 1.0
_MOST_RIVALS = 3
_FIRST_FAULTS_TRIED = 2
# Two hypotheses can mimic much that neither is true of, so together they must assume little,
# and be of different kinds.
_MOST_BITS_OF_TWO = 22
_MOST_BITS_ROUGHLY = 18  # and so must one that is let off its slight errors


class Found(NamedTuple):
    fit: Fit
    family: Family | None  # None for two faults at once

    @property
    def is_vague(self) -> bool:
        """Whether it describes the output more than it explains it."""
        fit = self.fit
        is_placed = fit.condition and fit.condition.is_specific
        is_flat = fit.hypothesis.is_constant and not is_placed
        return is_flat or self.family is patterns or fit.is_scattered or not fit.is_whole


def work_of(spec: Spec, output: str) -> float:
    """What it takes to try one hypothesis."""
    return spec.work + _PER_OUTPUT * spec.tensors[output].size + _OVERHEAD


def proposed(family: Family, series: Series) -> Iterator[Hypothesis]:
    """A family may meet a case that it cannot handle, which must not end the search."""
    with suppress(Exception):
        yield from family(series)


def scored(score: Scorer, hypotheses: Iterable[Hypothesis]) -> Iterator[Fit]:
    allowance = ALLOWANCE.get()
    for hypothesis in hypotheses if allowance.seconds > 0 else ():
        start, fit = thread_time(), None
        with suppress(Exception):  # many edits make no valid case
            fit = score(hypothesis)
        allowance.seconds -= thread_time() - start
        if fit:
            yield fit
        if allowance.seconds <= 0:
            return


class Search:
    def __init__(self, families: Collection[Family]) -> None:
        self._families, self._left = families, ALLOWANCE.get().work
        self._unproven: list[Found] = []  # of the last search: they fit, but so might luck

    def __call__(self, series: Series) -> list[Found]:
        """The best explanation and its rivals, or none."""
        found = self._single(series, self._families)
        if ALLOWANCE.get().seconds <= 0:  # the true cause may be among those left untried
            return []
        placed = [f for f in found if f.fit.is_whole and not f.fit.is_scattered]
        self._unproven = [f for f in placed if not f.fit.condition]
        if (whole := _best(placed)) and whole[0].family is not patterns:
            return whole
        if rough := self._roughly(series, found):
            return rough
        firsts = sorted((f.fit for f in found if not f.fit.is_whole), key=_promise)
        for first in list(filter(_is_plain, firsts))[:_FIRST_FAULTS_TRIED]:
            if first.nearness >= 0.5 and (both := self._double(series, first)):
                return both
        return _best(found)[:1]

    def fits_at_all(self, series: Series) -> bool:
        """Whether more calls could make a cause of any hypothesis."""
        return any(found.fit.nearness > 0.75 for found in self._single(series, self._families))

    @property
    def wants_evidence(self) -> bool:
        return bool(self._unproven)

    def proven(self, series: Series) -> list[Found]:
        """Those that only lacked evidence in the last search, if these calls supply it."""
        fits = _rescored(series, self._unproven)
        return _best(f for f in fits if f.fit.is_whole and not f.fit.is_scattered)

    def again(self, series: Series, found: list[Found]) -> list[Found] | None:
        """On more calls than those on which `found` was the best. Empty if they refute it.

        None if they only show errors that nothing explains, as a second defect would.
        """
        if found[0].fit.is_rough:
            return None
        kept = _best(whole := [f for f in _rescored(series, found) if f.fit.is_whole])
        if kept and kept[0].fit.assumed <= found[0].fit.assumed + _RIVALS:
            return kept
        better = [f for f in self(series) if f.fit.is_whole and not f.fit.is_scattered]
        return better or kept or ([] if whole else None)

    def without(
        self, family: Family | None, series: Series, such: Callable[[Fit], bool] = bool
    ) -> list[Found]:
        found = self._single(series, (other for other in self._families if other is not family))
        return _best(f for f in found if f.fit.is_whole and not f.fit.is_scattered and such(f.fit))

    def _single(
        self, series: Series, families: Iterable[Family], best: float = math.inf
    ) -> list[Found]:
        """Only hypotheses that assume fewer bits than `best` are tried."""
        score, found = Scorer(series), list[Found]()

        work = work_of(series.first.trial.spec, series.first.name)

        def worth_trying(hypotheses: Iterable[Hypothesis]) -> Iterator[Hypothesis]:
            reserved = self._left * (1 - _FAMILY_SHARE)
            for hypothesis in hypotheses:
                if hypothesis.bits < best + _RIVALS:
                    self._left -= work
                    yield hypothesis
                if self._left < reserved:
                    return

        for family in families:
            if FAMILIES.get(family, 0) >= best + _RIVALS or self._left < work:
                continue
            for fit in scored(score, worth_trying(proposed(family, series))):
                found.append(Found(fit, family))
                if fit.is_whole and fit.is_convincing:
                    best = min(best, fit.cost)
        return found

    def _roughly(self, series: Series, found: list[Found]) -> list[Found]:
        """A gross defect beside a slight one, which is common in a library that rounds badly."""
        calls = [observed.leniently() for observed in series.all]
        if not any(observed.count for observed in calls):
            return []
        gross = Series(calls)
        again = self._single(gross, {values} & set(self._families)) + _rescored(gross, found)
        best = _best(f for f in again if f.fit.is_whole and f.fit.assumed <= _MOST_BITS_ROUGHLY)
        return [Found(f._replace(is_rough=True), by) for f, by in best]

    def _double(self, series: Series, first: Fit) -> list[Found]:
        def granted(observed: Observation) -> Observation:
            edit = first.hypothesis.edit
            reading = edit(observed.reading) if edit else observed.reading
            return observed.assuming(first.predict(observed), reading)

        rest = Series([granted(observed) for observed in series.all])
        # If the first spoils much that was right, a second could only undo it.
        if not 0 < sum(o.count for o in rest.all) <= 4 * sum(o.count for o in series.all):
            return []
        spare = _MOST_BITS_OF_TWO - first.assumed
        families = (f for f in self._families if f not in FITTING_ANYTHING)
        if not first.hypothesis.edit:
            families = (f for f in families if f in _AFTERWARDS)
        seconds = self._single(rest, families, spare)
        seconds = [
            found
            for found in seconds
            if found.fit.assumed <= spare
            and _is_plain(found.fit)
            and found.fit.hypothesis.fault != first.hypothesis.fault
        ]
        for second, _ in _best(f for f in seconds if f.fit.is_whole)[:1]:

            def predict(observed: Observation, second: Fit = second) -> Prediction:
                return second.predict(granted(observed))

            def claim(observed: Observation, second: Fit = second) -> str:
                one, other = first.stated(observed), second.stated(granted(observed))
                return f"{one}. A second fault comes with it: {lowered(other)}"

            a, b = first.hypothesis, second.hypothesis
            fix = " ".join(dict.fromkeys((a.fix, b.fix)))
            both = Hypothesis(a.fault, claim, fix, first.assumed + second.assumed, predict)
            if found := _best(Found(f, None) for f in scored(Scorer(series), [both]) if f.is_whole):
                return found
        return []


def _rescored(series: Series, found: Iterable[Found]) -> list[Found]:
    score = Scorer(series)
    return [Found(fit, by) for old, by in found for fit in scored(score, [old.hypothesis])]


def _is_plain(fit: Fit) -> bool:
    """What one fault misses in some place, or leaves unknown, another could always patch."""
    return (
        not (fit.condition or fit.is_scattered)
        and not fit.hypothesis.reads_beyond
        and fit.hypothesis.fault != ExtraLanesSummed.name
    )


def _promise(fit: Fit) -> float:
    return fit.hypothesis.bits / 100 - fit.nearness


def _best(found: Iterable[Found]) -> list[Found]:
    ranked = sorted((f for f in found if f.fit.is_convincing), key=lambda f: f.fit.cost)
    rivals = [f for f in ranked if f.fit.cost < ranked[0].fit.cost + _RIVALS]
    rivals = [f for f in rivals if f.fit.is_exact] or rivals
    if not rivals or rivals[0].family is catalogue:
        return rivals
    # Those that differ from the best only in their figures all stay, since its claim lists them.
    start = str(rivals[0].fit.hypothesis.claim).partition(": ")[:2]
    further = rivals[_MOST_RIVALS:] if rivals[0].fit.hypothesis.has_fixed_figures else []
    alike = (f for f in further if str(f.fit.hypothesis.claim).partition(": ")[:2] == start)
    return [*rivals[:_MOST_RIVALS], *alike]
