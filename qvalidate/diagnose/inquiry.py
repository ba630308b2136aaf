"""One failure's inquiry: gathering calls, searching them for a cause, and finding the trigger."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from qvalidate.diagnose import probes, stability
from qvalidate.diagnose.contracts import Declaration, undeclared
from qvalidate.diagnose.explanation import Explanation, Fitted, Shown
from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.questions import (
    Kernel,
    Questioner,
    Recipe,
    automatic,
    faint,
    perturbed,
    recipes_for,
    unchanged,
)
from qvalidate.diagnose.search import Search
from qvalidate.diagnose.trigger import Clause, Trigger
from qvalidate.judge.judgement import Judgement
from qvalidate.numerics.arrays import same_bits
from qvalidate.records.verdict import Cause

# With fewer outputs, many hypotheses give the same ones, so a larger case is asked about first.
_FEW_OUTPUTS, _ENOUGH_OUTPUTS = 24, 96
_GROWTH = (4, 12)


class Inquiry:
    def __init__(self, kernel: Kernel, judgement: Judgement, observed: Observation | None) -> None:
        """`observed` is None for a failure that is not about values."""
        self._judgement, self._observed = judgement, observed
        self._trial = observed.trial if observed else judgement.trial
        self._questioner = Questioner(kernel, judgement.trial)
        self._recipes = list(recipes_for(judgement.trial.spec))
        self._search = Search(self._trial.spec.work)

    @cached_property
    def _case(self) -> Frozen:
        return freeze(self._trial)

    @cached_property
    def _is_live(self) -> bool:
        """Whether other calls of the case speak for this one, as they may not for a part."""
        observed = self._observed
        if not observed or observed.whole == observed.shape:
            return self._questioner.calls_left > 0
        again = self._questioner.observe(self._case, unchanged, observed.name)
        return bool(again and np.array_equal(again.wrong & observed.valid, observed.wrong))

    @cached_property
    def _calls(self) -> list[Observation]:
        """The failing call first, and then others of the same case."""
        own = self._observed
        assert own
        if not self._is_live:
            return [own]
        clamped = bool(own.is_free[own.wrong].mean() < 1 / 4 < own.wrong.mean())
        calls = self._questioner.series(
            self._case, self._recipes + [faint] * clamped, [own], own.name
        )
        for observed in calls:
            observed.origin, observed.whole = own.origin, own.whole
        return calls

    def explanation(self, searched: bool = True) -> Explanation | None:
        own, questioner = self._observed, self._questioner
        assert own
        if not own.count:
            return self._other_rounding(own)
        if shown := stability.unwritten(own, questioner, 1 / 2):
            return shown
        for series, elsewhere in self._subjects(own) if searched else ():
            if found := self._search(series):
                fitted = Fitted.of(found, series, elsewhere)
                if fitted.causes(own) and (not elsewhere or self._mostly(fitted)):
                    return (elsewhere and _if_placeless(fitted, own)) or fitted
        if not self._is_live:
            return None
        return (
            stability.unwritten(own, questioner, 1 / 16)
            or stability.unstable(own, questioner)
            or probes.narrow_sums(self._calls, self._case, questioner)
            or probes.wrong_function(self._calls, self._case, questioner)
        )

    def _mostly(self, fitted: Fitted) -> bool:
        """Whether what another case has shown holds for this one, whose one call may say little."""
        failing = [observed for observed in self._calls if observed.count]
        return 2 * sum(bool(fitted.causes(observed)) for observed in failing) > len(failing)

    def _subjects(self, own: Observation) -> Iterator[tuple[Series, str]]:
        """Series of calls to search, each with the case that it is of, if that is another."""
        if own.got.size < _FEW_OUTPUTS and self._is_live:
            yield from self._larger(own)
        yield Series(self._calls), ""
        if perturbed in self._recipes and len(self._calls) > 1:
            # Automatic data may have met a second defect, which data like the case's own avoids.
            yield Series(self._questioner.series(self._case, [perturbed], [own], own.name)), ""

    def _larger(self, own: Observation) -> Iterator[tuple[Series, str]]:
        free = _with_automatic_quantization(self._case) if self._questioner.takes_fields else None
        for case, recipes in ((free, [automatic]), (self._case, self._recipes)):
            if case and (seen := self._failure(case, recipes, own.name)):
                case, seen = self._grown(case, recipes, seen)
                calls = self._questioner.series(freeze(seen.trial), recipes, [seen], own.name)
                shape = list(case.spec.tensors["input"].shape)
                other = " and automatic quantization" * (recipes is not self._recipes)
                yield Series(calls), f"an input of {shape}{other}"

    def _failure(self, case: Frozen, recipes: list[Recipe], output: str) -> Observation | None:
        calls = (self._questioner.observe(case, recipe, output) for recipe in recipes * 2)
        return next((observed for observed in calls if observed and observed.count), None)

    def _grown(
        self, case: Frozen, recipes: list[Recipe], seen: Observation
    ) -> tuple[Frozen, Observation]:
        """As large as it takes, on each axis on which it goes on failing."""
        is_free = recipes is not self._recipes
        for more in _GROWTH:
            for what, size in reversed(moves.sizes_of(case.spec).items()):
                if seen.got.size >= _ENOUGH_OUTPUTS:
                    return case, seen
                pinned = freeze(seen.trial) if is_free else case
                larger = moves.resized(pinned, what, size + more)
                larger = (
                    _with_automatic_quantization(larger) or larger if larger and is_free else larger
                )
                found = larger and self._failure(larger, recipes[:1], seen.name)
                if larger and found and found.count >= seen.count:
                    case, seen = larger, found
        return case, seen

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
        verdict, recipes, rates = self._judgement.verdict, [], []
        for recipe in self._recipes:
            judgement = self._questioner.put(self._case, recipe)
            if judgement and judgement.verdict.failure == verdict.failure:
                recipes.append(recipe)
                rates.append(judgement.verdict.mismatches / max(judgement.verdict.compared, 1) or 1)
        if not recipes:
            return []
        clauses = list(Trigger(self._questioner, self._case, recipes[::-1], min(rates)).clauses())
        if recipes == [perturbed]:
            clauses.append(Clause("the inputs hold values like these", lambda _: False))
        return clauses


def _if_placeless(fitted: Fitted, own: Observation) -> Fitted | None:
    """In the case's own numbers, unless the larger case has shown where the fault is confined."""
    return None if fitted.found[0].fit.condition else fitted.adapted(own)


def _with_automatic_quantization(case: Frozen) -> Frozen | None:
    tensors = {name: tensor.quantized(None) for name, tensor in case.spec.tensors.items()}
    if not any(tensor.type.quantized for tensor in tensors.values()):
        return None
    return Frozen(case.spec._replace(tensors=tensors))
