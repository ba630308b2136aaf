"""Putting a model's layers to the target, and keeping one entry for each."""

import re
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.judge.trial import Trial
from qvalidate.models.node import Arrays
from qvalidate.models.trace.plan import Stage
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry, Seconds
from qvalidate.records.trace import Computer, TracedLayer
from qvalidate.records.verdict import Status, Verdict
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.pool import Done, Pool
from qvalidate.runner.run import entry_of
from qvalidate.runner.saved import Packed, pack, pack_inputs, save
from qvalidate.runner.session import Session
from qvalidate.runner.worker import Lost

# Of a layer's statuses on several samples, its entry shows the first of those that rank highest.
_RANKS = {Status.WEAK: 0, Status.PASSED: 1, Status.UNSUPPORTED: 2, Status.KNOWN: 3}


class Expected(NamedTuple):
    outputs: Arrays
    is_defined: bool  # in every element

    @classmethod
    def of(cls, trial: Trial) -> "Expected":
        references = trial.references
        is_defined = all(x.compared == x.expected.size for x in references.values())
        return cls({name: x.expected for name, x in references.items()}, is_defined)


class Results(NamedTuple):
    got: Arrays | None = None  # None if the target gave no usable answer
    expected: Expected | None = None  # None if the worker did not get as far


class _Request(NamedTuple):
    job: Job
    diagnosed: bool
    packed: bool


def _has_numbers(reference: Reference) -> bool:
    """A NaN spreads through a model, and then nearly any kernel gives the expected result."""
    judged = reference.expected if reference.valid is None else reference.expected[reference.valid]
    return not np.isnan(judged).all()


def _work(session: Session, request: _Request) -> tuple[Entry, Results, Packed | None]:
    entry, judgement = run_job(session, request.job, request.diagnosed)
    if entry.passed and not any(map(_has_numbers, judgement.trial.references.values())):
        entry.status, entry.message = Status.WEAK, "its whole result is NaN or undefined"
    got = judgement.answer and dict(judgement.answer.outputs)
    results = Results(got, Expected.of(judgement.trial))
    is_kept = request.packed and entry.status.is_failure
    return entry, results, pack(session, judgement) if is_kept else None


class Examiner:
    def __init__(
        self, pool: Pool, command: str, only: re.Pattern[str] | None, failures: Path | None
    ) -> None:
        """`command` repeats the trace, `only` selects layers by id, and `failures` is a folder."""
        self._pool, self._command, self._only, self._failures = pool, command, only, failures
        self.target = pool.setup.target
        self.entries: dict[str, Entry] = {}
        self.layers: dict[str, TracedLayer] = {}
        self._stopped: set[str] = set()  # the layers that cost the target its process

    def layer(self, stage: Stage) -> TracedLayer:
        node = stage.node
        return self.layers.setdefault(
            stage.id, TracedLayer(stage.id, node.index, node.kind, node.name)
        )

    def pass_over(self, stage: Stage, reason: str, by: Computer) -> None:
        self.layer(stage).computed_by = by
        place = {
            "id": stage.id,
            "suite": stage.origin.suite,
            "test": stage.origin.test,
            "op": stage.op,
        }
        how = {"target": self.target.name, "seed": 0, "seconds": Seconds(), "reproduce": ""}
        self._record(Entry.of(Verdict(Status.UNSUPPORTED, reason), **place, **how))

    def examine(
        self, stage: Stage, spec: Spec, sample: str, meanwhile: Callable[[], object]
    ) -> Results:
        """`meanwhile` is called while the target is at work, if there are cores for both."""
        layer = self.layer(stage)
        if self._only and not self._only.search(stage.id):
            self.pass_over(stage, "--filter leaves it out", "reference")
            return Results()
        if stage.id in self._stopped:
            return Results()
        job, is_new = Job(spec, 0), not layer.sample
        request = _Request(job, is_new, is_new and bool(self._failures))
        ((_, outcome, log),) = self._pool.map(
            _work, [[request]], meanwhile if self._pool.size > 1 else tuple
        )
        verdict, results, packed = (
            (outcome, Results(), None) if isinstance(outcome, Lost) else outcome
        )
        entry = entry_of(Done(job, verdict, log), self._pool.setup)
        entry.reproduce = self._command
        if isinstance(outcome, Lost):
            self._stopped.add(stage.id)
        if results.got is None:
            layer.computed_by = "reference"
        if is_new and (entry.status.is_failure or entry.status is Status.KNOWN):
            layer.sample = sample
            if self._failures and entry.status.is_failure:
                self._save(self._failures, job, entry, packed)
        self._record(entry)
        return results

    def _save(self, folder: Path, job: Job, entry: Entry, packed: Packed | Lost | None) -> None:
        if not packed:  # a worker that died took its tensors with it
            ((_, packed, _),) = self._pool.map(pack_inputs, [[job]])
        if isinstance(packed, Packed):
            save(folder, entry, packed)

    def _record(self, new: Entry) -> None:
        """A failure stays as it was on its sample. Passes add up."""
        old = self.entries.setdefault(new.id, new)
        old_rank, new_rank = (_RANKS.get(entry.status, len(_RANKS)) for entry in (old, new))
        if new_rank > old_rank:
            self.entries[new.id] = new
        elif new is not old and old.passed and new.passed:
            old.compared += new.compared
            old.mismatches += new.mismatches
            old.max_abs_error = max(old.max_abs_error, new.max_abs_error)
            old.tolerance_used = max(old.tolerance_used, new.tolerance_used)
            old.seconds = Seconds(
                *map(sum, zip(astuple(old.seconds), astuple(new.seconds), strict=True))
            )
