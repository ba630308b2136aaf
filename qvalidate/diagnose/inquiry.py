"""One failure's inquiry: gathering calls, searching them for a cause, and finding the trigger."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from qvalidate.diagnose import probes, recipes, stability, subjects
from qvalidate.diagnose.coarse_table import coarse_table
from qvalidate.diagnose.contracts import Declaration, undeclared
from qvalidate.diagnose.dependence import dependence
from qvalidate.diagnose.explanation import Explanation, Fitted, Shown
from qvalidate.diagnose.families.catalogue import catalogue
from qvalidate.diagnose.families.encodings import encodings
from qvalidate.diagnose.families.stale import stale
from qvalidate.diagnose.foreign_border import foreign_border
from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.questions import Kernel, Questioner
from qvalidate.diagnose.rivals import cross_examined
from qvalidate.diagnose.search import FAMILIES, Found, Search
from qvalidate.diagnose.subjects import Subject
from qvalidate.diagnose.trigger import Clause, Trigger
from qvalidate.diagnose.variants import requantized
from qvalidate.diagnose.weights.cause import misread_weights
from qvalidate.judge.judgement import Judgement
from qvalidate.numerics.arrays import same_bits
from qvalidate.records.verdict import Cause

# With fewer outputs, many hypotheses give the same ones, so a larger case is asked about first.
_FEW_OUTPUTS = 24


class Inquiry:
    def __init__(self, kernel: Kernel, judgement: Judgement, observed: Observation | None) -> None:
        """`observed` is None for a failure that is not about values."""
        self._judgement, self._observed = judgement, observed
        self._trial = observed.trial if observed else judgement.trial
        self._questioner = Questioner(kernel, judgement.trial)

    @cached_property
    def _recipes(self) -> list[recipes.Recipe]:
        return recipes.like(self._judgement.trial.spec)

    @cached_property
    def _case(self) -> Frozen:
        return freeze(self._trial)

    @cached_property
    def _is_live(self) -> bool:
        """Whether other calls of the case speak for this one, as they may not for a part."""
        observed = self._observed
        if not observed or observed.whole == observed.shape:
            return self._questioner.calls_left > 0
        again = self._questioner.observe(self._case, recipes.unchanged, observed.name)
        return bool(again and np.array_equal(again.wrong & observed.valid, observed.wrong))

    @cached_property
    def _calls(self) -> list[Observation]:
        """The failing call first, and then others of the same case."""
        own = self._observed
        assert own
        if not self._is_live:
            return [own]
        return self._placed(
            self._questioner.series(self._case, self._recipes, [own], own.name), own
        )

    @staticmethod
    def _placed(calls: list[Observation], like: Observation) -> list[Observation]:
        for observed in calls:
            observed.origin, observed.whole = like.origin, like.whole
        return calls

    def explanation(self, briefly: bool = False) -> Explanation | None:
        """`briefly` leaves out all hypotheses but the catalogue's."""
        own, questioner, vague = self._observed, self._questioner, None
        assert own
        if not own.count:
            return self._other_rounding(own)
        if shown := stability.unwritten(own, questioner, 1 / 2):
            return shown
        # Any other call may replace what the kernel has kept, so this is tried before them.
        if (
            own.earlier
            and not own.is_slight
            and (kept := Search([stale])(Series([own])))
            and not kept[0].is_vague
            # No other call confirms it, and any gross mistake matches rows that are clamped.
            and (not kept[0].fit.condition or own.is_free[own.wrong].mean() > 1 / 2)
        ):
            return Fitted.of(kept, Series([own]))
        if briefly and not Search([catalogue]).fits_at_all(Series([own])):
            return None
        self._search = Search([catalogue] if briefly else FAMILIES)
        richest, tried = [own], list[Observation]()
        for subject in self._subjects(own):
            if subject.calls[0].tensor.quantization == own.tensor.quantization:
                richest = max(richest, subject.calls, key=lambda calls: sum(o.count for o in calls))
            # A few errors of one step fit many hypotheses that a larger case has ruled out.
            largest = max((observed.got.size for observed in tried), default=0)
            is_small = not subject.elsewhere and largest >= _FEW_OUTPUTS > own.got.size
            is_settled = is_small and all(o.is_one_step_off for o in subject.calls)
            fitted = None if is_settled else self._fitted(subject, own)
            tried.append(subject.calls[0])
            if fitted and not any(map(fitted.is_refuted_by, tried[:-1])):
                if not fitted.is_vague:
                    return fitted
                vague = vague or fitted
        if briefly or not self._is_live:
            return probes.transforms([own]) or vague or probes.recorded_half_sums(own)
        case = freeze(richest[0].trial)
        # Probes add nothing to a constant, or to a known fault that leaves only strays unexplained.
        is_plain = vague and (
            vague.found[0].fit.hypothesis.is_constant or vague.found[0].family is catalogue
        )
        return (
            stability.unwritten(own, questioner, 1 / 16)
            or stability.unstable(own, questioner)
            or misread_weights(self._calls, questioner)
            or probes.narrow_sums(richest, case, questioner)
            or probes.transforms(richest)
            or foreign_border(richest, case, questioner)
            or (not is_plain and dependence(self._calls, questioner))
            or vague
            or coarse_table(richest, case, questioner)
            or probes.wrong_function(richest, case, questioner)
        )

    def _subjects(self, own: Observation) -> Iterator[Subject]:
        """Each is searched in turn, until one gives a cause."""
        asking = self._case, self._recipes, own.name, self._questioner
        if self._is_live and own.is_free[own.wrong].mean() < 1 / 4 < own.wrong.mean():
            yield from subjects.unclamped(*asking)
        if own.got.size < _FEW_OUTPUTS and self._is_live:
            yield from subjects.larger(*asking)
        yield Subject(self._calls)
        if len(self._recipes) > 1 and len(self._calls) > 1:
            # Automatic data may have met a second defect, which data like the case's own avoids.
            calls = self._questioner.series(self._case, [recipes.perturbed], [own], own.name)
            yield Subject(self._placed(calls, own))

    def _fitted(self, subject: Subject, own: Observation) -> Fitted | None:
        series = Series(subject.calls)
        found = self._search(series)
        # More calls seldom complete a hypothesis that leaves much of the error.
        if self._is_live and found and (found[0].fit.is_whole or found[0].fit.nearness > 0.75):
            series, found = self._challenged(subject, series, found)
        elif self._is_live and not found and self._search.wants_evidence:
            series = self._widened(subject, recipes.unlike(self._judgement.trial.spec))
            found = self._search.proven(series)
        if not found:
            return None
        fitted: Fitted | None = Fitted.of(found, series, subject.elsewhere)
        if not (fitted and fitted.causes(own)):
            return None
        if self._is_live and fitted.claims_a_reason and own.whole == own.shape:
            fitted = cross_examined(fitted, series, self._recipes, self._questioner)
        if not (fitted and subject.elsewhere):
            return fitted
        fitted = replace(fitted, elsewhere=subject.elsewhere)
        # What another case has shown must hold for this one, whose one call may say little.
        failing = [observed for observed in self._calls if observed.count]
        if 2 * sum(bool(fitted.causes(observed)) for observed in failing) <= len(failing):
            return None
        fit = fitted.found[0].fit
        claim = fit.hypothesis.stated(series.first)
        # It is restated in this case's numbers, unless the other has shown where it is confined.
        return (not fit.condition and fitted.adapted(own, like=claim)) or fitted

    def _challenged(
        self, subject: Subject, series: Series, found: list[Found]
    ) -> tuple[Series, list[Found]]:
        """Data of other kinds may show that a better hypothesis agreed with this one by chance."""
        first = subject.calls[0]
        case, kinds = freeze(first.trial), recipes.unlike(self._judgement.trial.spec)
        if (
            found[0].family is catalogue
            and self._questioner.takes_fields
            and all(observed.is_one_step_off for observed in subject.calls)
        ):
            # Many faults come to half a step with small offsets, and to far more with others.
            kinds = [*kinds, lambda case, seed: self._recipes[-1](requantized(case), seed)]
        if found[0].family is encodings and self._questioner.takes_fields:
            # A scale or an offset may be, say, negated and cut to 16 bits at once by chance.
            other = self._questioner.observe(requantized(case), self._recipes[-1], first.name)
            if other and other.count and not Fitted.of(found, series).causes(other):
                both = Series([*subject.calls, other])
                found = (
                    self._search.again(both, found)
                    or self._search.without(encodings, series)
                    or found
                )
        wider = self._widened(subject, kinds)
        better = self._search.again(wider, found)
        return (series, found) if better is None else (wider, better)

    def _widened(self, subject: Subject, kinds: list[recipes.Recipe]) -> Series:
        first = subject.calls[0]
        case = freeze(first.trial)
        others = (self._questioner.observe(case, recipe, first.name) for recipe in kinds)
        return Series([*subject.calls, *self._placed(list(filter(None, others)), first)])

    def _other_rounding(self, own: Observation) -> Shown | None:
        """The rules that give an output which is honest, but not the one demanded."""

        def follows(rule: Declaration, observed: Observation) -> bool:
            return same_bits(
                np.ascontiguousarray(observed.output), rule.reference(observed).expected
            )

        rules = [rule for rule in undeclared(own, "rounding") if follows(rule, own)]
        for _ in range(2 * (bool(rules) and self._is_live)):
            if other := self._questioner.observe(self._case, self._recipes[-1], own.name):
                rules = [rule for rule in rules if follows(rule, other)]

        def causes(observed: Observation) -> Iterator[Cause]:
            declared = observed.case.rounding
            start = f"`{declared}` is declared, but this" if declared else "This"
            evidence = f"{start} rule gives all {observed.got.size:,} outputs bit for bit."
            for rule in rules:
                if not observed.count and follows(rule, observed):
                    yield Cause(rule.fault, "all", f"{rule.meaning} {evidence}", rule.fix)

        return Shown(causes) if rules else None

    def trigger(self) -> list[Clause]:
        if not self._is_live:
            return []
        verdict, failing, rates = self._judgement.verdict, [], []
        for recipe in self._recipes:
            judgement = self._questioner.put(self._case, recipe)
            if judgement and judgement.verdict.failure == verdict.failure:
                failing.append(recipe)
                rates.append(judgement.verdict.mismatches / max(judgement.verdict.compared, 1) or 1)
        if not failing:
            return []
        clauses = list(Trigger(self._questioner, self._case, failing[::-1], min(rates)).clauses())
        if failing == [recipes.perturbed]:
            clauses.append(Clause("the inputs hold values like these", lambda _: False))
        return clauses
