"""Two targets' answers to one trial: whether they differ in any bit, and which of them is wrong."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qvalidate.judge.compare import WORST_KEPT, Comparison
from qvalidate.judge.judgement import Judgement
from qvalidate.judge.pattern import evidence
from qvalidate.judge.points import points
from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array, bits, corner, quietly, same_bits
from qvalidate.numerics.requantize import Rounding
from qvalidate.records.verdict import Element, Evidence, Status, Verdict


class Side(NamedTuple):
    name: str
    judgement: Judgement  # against the reference, under this target's own rules

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def is_wrong(self) -> bool:
        return self.verdict.status.is_failure


@quietly
def contrast(own: Side, other: Side) -> None:
    """Amend `own`'s verdict, which must be on an answer, by what `other` made of the same trial."""
    verdict = own.verdict
    if not other.judgement.answer:
        _without_counterpart(own, other)
    elif not (found := _differences(own, other)):
        if own.is_wrong:
            _add_diagnosis(verdict, f"{other.name} gives the same bits.")
    elif own.is_wrong:
        theirs = "is wrong too, in other ways" if other.is_wrong else "is right"
        _add_diagnosis(verdict, f"{own.name} is wrong, and {other.name} {theirs}.")
    else:
        _fail_for_differing(own, other, found)


def _add_diagnosis(verdict: Verdict, sentence: str) -> None:
    verdict.diagnosis = f"{verdict.diagnosis} {sentence}".lstrip()


def _without_counterpart(own: Side, other: Side) -> None:
    """A pass would claim an equality that nobody has seen."""
    if not own.is_wrong:
        verdict, theirs = own.verdict, other.verdict
        verdict.status, verdict.failure, verdict.log = theirs.status, theirs.failure, theirs.log
        verdict.message = f"{other.name} gave nothing to compare with: {theirs.message}"


def _fail_for_differing(own: Side, other: Side, found: tuple[Evidence, ...]) -> None:
    verdict = own.verdict
    if other.is_wrong:
        blame, causes = f"{other.name} is wrong", other.verdict.causes
        why = f"{causes[0].fault}: {causes[0].explanation}" if causes else other.verdict.diagnosis
        account = f"{own.name} is right, and {blame}: {other.verdict.message}. {why}"
    else:
        blame = "both are honest"
        account = f"Both are honest: {_manner(own)}, and {_manner(other)}."
    verdict.status, verdict.failure, verdict.evidence = Status.FAILED, "differs", found
    verdict.mismatches = sum(output.mismatches for output in found)
    verdict.message = (
        f"{verdict.mismatches:,} of {verdict.compared:,} elements differ from {other.name}; {blame}"
    )
    verdict.diagnosis = f"{account.strip()} The expected values shown are {other.name}'s."


def _manner(side: Side) -> str:
    """How an honest kernel rounds."""
    trial, answer = side.judgement.trial, side.judgement.answer
    assert answer

    def follows(rounding: Rounding | None) -> bool:
        for name, reference in trial.references.items():
            contract = reference.rule.contract._replace(rounding=rounding)
            expected = reference.under(reference.rule._replace(contract=contract)).expected
            if not same_bits(answer.outputs[name], expected):
                return False
        return True

    rules = filter(follows, trial.case.op.roundings(trial.tensors))
    if named := " or ".join(f"`{rule}`" for rule in rules):
        return f"{side.name} rounds as {named}"
    if follows(None):
        return f"{side.name} rounds the exact result to nearest"
    return f"{side.name} uses {side.verdict.tolerance_used:.0%} of its tolerance"


def _differences(own: Side, other: Side) -> tuple[Evidence, ...]:
    mine, theirs = own.judgement.answer, other.judgement.answer
    assert mine
    assert theirs
    found = []
    for name, reference in own.judgement.trial.references.items():
        got, wanted = mine.outputs[name], theirs.outputs[name]
        differs = bits(got) != bits(wanted)
        if reference.valid is not None:  # the other elements are no part of the result
            differs &= reference.valid
        if count := int(np.count_nonzero(differs)):
            worst = _worst(got, wanted, differs, reference)
            comparison = Comparison(reference.compared, False, count, wrong=differs, worst=worst)
            shown = evidence(name, reference, comparison)
            plotted = points(got, reference, differs, None)
            found.append(replace(shown, tolerance=f"the bits of {other.name}", points=plotted))
    return tuple(found)


def _worst(got: Array, wanted: Array, differs: Array, reference: Reference) -> list[Element]:
    """The largest differences, of the first block that has any."""
    at = next(at for at in reference.blocks() if differs[at].any())
    here = differs[at]
    exact, theirs, mine = (
        values[here].astype(np.float64)
        for values in (reference.bound(at).exact, wanted[at], got[at])
    )
    gaps = np.nan_to_num(np.abs(mine - theirs), nan=0, posinf=np.inf)
    indices = np.argwhere(here) + corner(at, got.ndim)
    rows = np.column_stack([exact, theirs, mine, gaps, np.zeros(len(gaps))])
    return [
        Element(tuple(indices[i].tolist()), *rows[i].tolist())
        for i in np.argsort(-gaps, kind="stable")[:WORST_KEPT]
    ]
