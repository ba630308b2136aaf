"""Further runs of some cases, for bugs that depend on where the tensors lie."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress

from qvalidate.judge.judgement import Judgement
from qvalidate.judge.trial import Trial
from qvalidate.records.case import Spec
from qvalidate.records.verdict import Status
from qvalidate.targets.base import Target
from qvalidate.targets.call import call, examine

_ONE_IN = 8
_MOST_WORK = 1e6  # in passes over one element


class Repeats:
    """Chooses, among small cases of one kind, the first that a target takes and each eighth after.

    So a case that runs alone, as under its `reproduce` command, is always chosen.
    """

    def __init__(self) -> None:
        self._taken: Counter[Hashable] = Counter()
        self._latest = ""
        self._choice: bool | None = None

    @contextmanager
    def decided(self, choice: bool) -> Iterator[None]:
        """For drawn and shrunk cases, whose outcome must not depend on what a worker has run."""
        self._choice = choice
        try:
            yield
        finally:
            self._choice = None

    def chooses(self, spec: Spec) -> bool:
        # Further seeds of a case follow it at the same addresses anyway.
        is_due = spec.id != self._latest and self._taken[_kind(spec)] % _ONE_IN == 0
        return (is_due if self._choice is None else self._choice) and spec.work <= _MOST_WORK

    def taken(self, spec: Spec) -> None:
        if spec.id != self._latest and self._choice is None:
            self._taken[_kind(spec)] += 1
        self._latest = spec.id


def _kind(spec: Spec) -> Hashable:
    return spec.origin, spec.op.name, spec.tensors["input"].type


def rehearse(target: Target, trial: Trial) -> None:
    """Show the kernel other values at the addresses that the case will get. It is not judged."""
    with suppress(Exception, SystemExit):
        call(target, trial)


def in_second_placement(target: Target, first: Judgement) -> Judgement | None:
    """How a case that has just passed fails once its tensors have moved, if it does."""
    if first.verdict.status not in (Status.PASSED, Status.WEAK):
        return None
    second = examine(target, first.trial, second_placement=True)
    if not second.verdict.status.is_failure:
        return None
    how = "with gaps between their elements" if target.takes_strides else "at other addresses"
    second.verdict.diagnosis = f"The case passed, and then failed with the same tensors {how}."
    return second
