"""Explaining one target's failures, with one inquiry for each group of alike ones."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from qvalidate.diagnose.allowance import ALLOWANCE, Allowance
from qvalidate.diagnose.describe import describe
from qvalidate.diagnose.explanation import Explanation, Fitted
from qvalidate.diagnose.inquiry import Inquiry
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.parts import MOST_WHOLE, is_large, part_of
from qvalidate.diagnose.precedents import Precedents
from qvalidate.diagnose.questions import Kernel, earlier_of
from qvalidate.diagnose.trigger import Clause
from qvalidate.judge.judgement import Judgement
from qvalidate.kernels.faults.writing import WritePastEnd
from qvalidate.numerics.arrays import quietly
from qvalidate.records.case import Spec
from qvalidate.records.errors import GuardOverwritten
from qvalidate.records.verdict import STALE_STATE, UNSTABLE, Cause, Effort

# After so many inquiries into alike failures have brought nothing new, the rest of them are only
# compared with the catalogue and with what is known. After yet more, only with what is known.
_MOST_FULL, _MOST_BRIEF = 2, 24
# Failures of other types count too, but for less.
_KINDS_OF_A_TEST = 3
_MOST_TRIGGERS = 2  # that are sought for one cause
_FIX_OVERRUN = "Check the bounds of each loop that stores, and the width of its last store."

Runs = Mapping[str, tuple[Spec, int]]


class _Known(NamedTuple):
    explanation: Explanation
    trigger: tuple[str, ...]


class Explainer:
    """What it has found is only a first guess: each output is checked against it anew."""

    def __init__(self, kernel: Kernel, thoroughness: float) -> None:
        self._kernel, self._thoroughness = kernel, thoroughness
        self._of_case: dict[Hashable, _Known] = {}
        self._of_operator: dict[str, dict[str, Fitted]] = defaultdict(dict)  # by mechanism
        self._precedents: dict[Hashable, Precedents] = defaultdict(Precedents)
        self._triggers: dict[Hashable, list[list[Clause]]] = defaultdict(list)
        self._fruitless: Counter[Hashable] = Counter()

    @quietly
    def explain(self, judgement: Judgement, before: Runs, effort: Effort = "full") -> None:
        """Add to a `failed` verdict its causes and trigger, or what can be said without them.

        `before` holds the earlier runs that the kernel might have taken this one for.
        """
        verdict, error = judgement.verdict, judgement.error
        ALLOWANCE.set(Allowance.share(self._thoroughness))
        outputs = judgement.trial.references
        if isinstance(error, GuardOverwritten) and error.past_end and error.buffer in outputs:
            text = f"The kernel writes past the end of `{error.buffer}`, into the guard bytes."
            verdict.causes = (Cause(WritePastEnd.name, "all", text, _FIX_OVERRUN),)
        try:
            if verdict.evidence:
                self._explain_values(judgement, before, effort)
            elif effort == "full" and not is_large(judgement.trial.spec):
                inquiry = Inquiry(self._kernel, judgement, None)
                verdict.trigger = self._trigger(inquiry, judgement, verdict.failure)
        except Exception as broke:  # the verdict stands, whatever becomes of its explanation
            verdict.diagnosis = f"The diagnosis broke off with {type(broke).__name__}: {broke}"

    def _explain_values(self, judgement: Judgement, before: Runs, effort: Effort) -> None:
        verdict, spec = judgement.verdict, judgement.trial.spec
        if not (observed := _observed(judgement, before)):
            verdict.diagnosis = "The case is too large to explain. A smaller one may fail too."
            return
        case = spec.id, spec.op, spec.layout, observed.name, *(t[:2] for t in spec.tensors.values())
        if (known := self._of_case.get(case)) and (causes := known.explanation.causes(observed)):
            verdict.causes, verdict.trigger = causes, known.trigger
            return
        inquiry = Inquiry(self._kernel, judgement, observed)
        precedents, explanation = self._precedents[_kind(spec), spec.origin[:2]], None
        verdict.causes = precedents.causes(observed, "settled")
        if not verdict.causes:
            explanation, verdict.causes = self._sought(inquiry, observed, effort, precedents)
        if not verdict.causes:
            verdict.diagnosis = describe(observed, verdict.evidence[0].where)
        elif isinstance(explanation, Fitted):
            precedents.add(explanation, spec.id)
        first = verdict.causes[0] if verdict.causes else None
        if first and first.fault in (UNSTABLE, STALE_STATE):
            # Other cases would disturb the very state that the failure needs.
            verdict.trigger = ("another call has come before",) * (first.fault == STALE_STATE)
        elif effort == "full":
            look = first.key if first else observed.is_slight
            verdict.trigger = self._trigger(inquiry, judgement, look)
        if explanation:
            self._of_case[case] = _Known(explanation, verdict.trigger)

    def _sought(
        self, inquiry: Inquiry, observed: Observation, effort: Effort, precedents: Precedents
    ) -> tuple[Explanation | None, tuple[Cause, ...]]:
        spec = observed.trial.spec
        test, known = (spec.op.name, spec.origin[:2]), self._of_operator[spec.op.name]
        group = test, _kind(spec), observed.is_slight
        fruitless = max(self._fruitless[group], self._fruitless[test] // _KINDS_OF_A_TEST)
        is_brief = fruitless >= _MOST_FULL or effort == "known"
        for fitted in reversed(known.values()) if observed.count else ():
            adapted = fitted.adapted(observed)
            if adapted and (adapted.is_convincing or is_brief or effort in ("cause", "recognize")):
                return adapted, adapted.restated(observed)
        # Slight errors are too easily matched by luck.
        if not observed.is_slight and (causes := precedents.causes(observed, "sound")):
            return None, causes
        if effort == "recognize" or fruitless >= _MOST_BRIEF:
            return None, precedents.causes(observed, "any") if is_brief else ()
        found = inquiry.explanation(is_brief)
        if isinstance(found, Fitted) and found.can_travel and found.mechanisms[0] not in known:
            known[found.mechanisms[0]] = found
        # A brief inquiry costs little, so it is made for as long as it finds a cause. A known
        # failure must not use up the full ones of a new failure beside it.
        elif not (found and is_brief) and effort != "known":
            self._fruitless.update([group, test])
        if found:
            return found, found.causes(observed)
        return None, precedents.causes(observed, "any") if is_brief else ()

    def _trigger(self, inquiry: Inquiry, judgement: Judgement, look: Hashable) -> tuple[str, ...]:
        spec = judgement.trial.spec._replace(tensors=judgement.trial.tensors)
        known = self._triggers[_kind(spec), spec.origin[:2], look]
        clauses = next((found for found in known if all(c.holds(spec) for c in found)), None)
        if clauses is None and len(known) < _MOST_TRIGGERS:
            known.append(clauses := inquiry.trigger())
        return tuple(clause.text for clause in clauses or ())


def _observed(judgement: Judgement, before: Runs) -> Observation | None:
    """One wrong output speaks for all. Of an LSTM's two, the later is computed first."""
    spec, wrong = judgement.trial.spec, judgement.verdict.evidence
    name = [found.output for found in wrong if found.shape == wrong[0].shape][-1]
    if is_large(spec) and (part := part_of(judgement, name)):
        return part
    if spec.tensors[name].size > MOST_WHOLE:
        return None
    return Observation(judgement, name, earlier_of(before))


def _kind(spec: Spec) -> Hashable:
    return spec.op.name, *(tensor.type for tensor in spec.tensors.values())
