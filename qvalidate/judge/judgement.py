"""The judge: a pure function from a trial and a kernel's answer to a verdict."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from qvalidate.judge.compare import Comparison, compare
from qvalidate.judge.draft import passed_by_draft
from qvalidate.judge.histogram import histogram
from qvalidate.judge.pattern import evidence
from qvalidate.judge.points import points
from qvalidate.judge.reference import Reference
from qvalidate.judge.trial import Trial
from qvalidate.judge.trivial import trivial_pass
from qvalidate.judge.weakness import FEWEST_JUDGED, weakness
from qvalidate.numerics.arrays import Array, quietly
from qvalidate.numerics.dtypes import F32
from qvalidate.records.exact import in_blocks
from qvalidate.records.verdict import Encoding, Evidence, Status, Verdict


class Answer(NamedTuple):
    outputs: Mapping[str, Array]  # NHWC, each of the right shape and type
    poisoned: Collection[str] = ()  # the outputs that were written into a poisoned buffer


class Judgement(NamedTuple):
    """A verdict together with the arrays behind it."""

    verdict: Verdict
    trial: Trial
    answer: Answer | None = None  # None if the kernel gave none that could be compared
    comparisons: Mapping[str, Comparison] = {}
    error: BaseException | None = None  # what came in place of an answer


def _as_chosen(trial: Trial, answer: Answer) -> Trial:
    """With references that follow the kernel wherever it had a free choice and made a valid one."""
    results = trial.case.op.exact_as_chosen(trial.inputs, trial.tensors, answer.outputs)
    followed = {
        name: Reference(in_blocks(result), trial.tensors[name], trial.references[name].rule)
        for name, result in results.items()
        if not trial.references[name].rule.contract.rounding  # which leaves no choice
    }
    references = {**trial.references, **followed}
    nearest = {name: r.nearest_to(answer.outputs[name]) for name, r in references.items()}
    return trial._replace(references=nearest)


@quietly
def judge(trial: Trial, answer: Answer) -> Judgement:
    trial = _as_chosen(trial, answer)
    verdict, comparisons = new_verdict(trial, Status.PASSED), {}
    for name, reference in trial.references.items():
        got = answer.outputs[name]
        result = passed_by_draft(got, reference) or compare(got, reference, name in answer.poisoned)
        comparisons[name] = result
        verdict.compared += result.compared
        verdict.mismatches += result.mismatches
        verdict.max_abs_error = max(verdict.max_abs_error, result.max_abs_error)
        verdict.tolerance_used = max(verdict.tolerance_used, result.tolerance_used)
        if not result.passed:
            verdict.evidence += (evidence(name, reference, result),)
        elif result.worst:
            forgiven = filter(None, (verdict.worst_forgiven, result.worst[0]))
            verdict.worst_forgiven = max(forgiven, key=lambda element: element.error)
    if verdict.evidence:
        verdict.status, verdict.failure = Status.FAILED, "values"
        verdict.message = f"{verdict.mismatches:,} of {verdict.compared:,} elements are wrong"
        if all(leans := [each.lean for each in verdict.evidence]) and leans[0]:
            verdict.message = leans[0].description
    elif reason := why_weak(trial):
        verdict.status, verdict.message = Status.WEAK, reason
    return Judgement(verdict, trial, answer, comparisons)


@quietly
def add_plots(judgement: Judgement, with_points: bool = True) -> None:
    """They cost more than the verdict on a small case does, so only some reports ask for them."""
    verdict, trial, answer = judgement[:3]

    def plotted(found: Evidence) -> Evidence:
        assert answer
        got, reference = answer.outputs[found.output], trial.references[found.output]
        source, wrong = trial.inputs["input"].stored, judgement.comparisons[found.output].wrong
        assert wrong is not None
        is_elementwise = trial.case.op.broadcasts and source.shape == got.shape
        source_shown = source if is_elementwise else None
        shown = points(got, reference, wrong, source_shown) if with_points else None
        return replace(found, histogram=histogram(got, reference), points=shown)

    if answer:
        verdict.evidence = tuple(map(plotted, verdict.evidence))


@quietly
def why_weak(trial: Trial) -> str | None:
    """Why a pass would prove little: no output varies, or a trivial answer passes for one."""
    if trial.spec.allow_weak:
        return None
    references = [reference.quickest for reference in trial.references.values()]
    reasons = [weakness(r) for r in [r for r in references if r.compared] or references]
    if all(reasons):
        return reasons[0]
    source = trial.inputs["input"]
    undrafted = (r for r in trial.references.values() if not r.draft)  # a draft has ruled it out
    judged = (r for r in undrafted if r.compared and not _is_left_to_luck(trial, r))
    return next(filter(None, (trivial_pass(r, source) for r in judged)), None)


def _is_left_to_luck(trial: Trial, reference: Reference) -> bool:
    """A few automatic values may all come out near 0. Other seeds or outputs make up for it."""
    spec = trial.spec
    if reference.compared >= FEWEST_JUDGED or spec.fills or spec.arrays or spec.data:
        return False
    return len(trial.references) > 1 or (reference.rule.is_auto and reference.accumulator is F32)


def new_verdict(trial: Trial, status: Status, message: str = "") -> Verdict:
    """With the quantization and the rules that were in force."""
    rules = {name: str(reference.rule) for name, reference in trial.references.items()}
    distinct = set(rules.values())
    listed = "; ".join(f"{name}: {rule}" for name, rule in rules.items())
    encodings = tuple(
        Encoding(name, tensor.scale, tensor.offset)
        for name, tensor in trial.tensors.items()
        if tensor.type.quantized and not tensor.has_blocks
    )
    tolerance = distinct.pop() if len(distinct) == 1 else listed
    return Verdict(status, message, tolerance=tolerance, quantization=encodings)
