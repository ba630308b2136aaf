"""Trying moves for as long as the failure stays of the same kind."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import Frozen, as_test, freeze
from qvalidate.judge.trial import prepare
from qvalidate.numerics.dtypes import F32
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry
from qvalidate.records.symptom import Symptom
from qvalidate.records.verdict import Effort, Status
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.pool import Done, Pool
from qvalidate.runner.run import entry_of
from qvalidate.runner.session import Session
from qvalidate.suite.write import Fields

# Effort is counted in runs of a kernel, so that it repeats. Restarting a target costs about this.
_RESTART_EFFORT = 10
_MOST_EFFORT = 2500
_NEIGHBOURS_NAMED = 3
_MOST_VALUES_WRITTEN = 100_000
_PASSING = (Status.PASSED, Status.WEAK)
_MOST_INQUIRIES = 4


class Shrunk(NamedTuple):
    case: Frozen
    entry: Entry
    original_size: int  # elements in all tensors
    effort: int = 0
    finished: bool = True  # or else a budget ran out
    recurs: bool = True  # or else it failed only once, and is not shrunk
    needs_rerun: bool = False  # it fails only after another seed on the same live target
    nearest: tuple[str, ...] = ()  # such as "fails at width 16, passes at 15"

    @property
    def problem(self) -> str:
        if not self.entry.evidence:
            return self.entry.message
        evidence = self.entry.evidence[0]
        worst = evidence.worst[0]
        return (
            f"{evidence.output}{list(worst.index)} is {worst.got:.10g}, not {worst.expected:.10g}"
        )

    @property
    def notes(self) -> list[str]:
        notes = list(self.nearest)
        if not self.recurs:
            notes.append(
                "did not fail again by itself: it may depend on timing or on earlier cases"
            )
        elif not self.finished:
            notes.append("the budget ran out, so a smaller case may fail too")
        if self.needs_rerun:
            notes.append("fails only after another run on the same target: replay with --seeds 2")
        elif self.case.size > _MOST_VALUES_WRITTEN:
            notes.append("too large for its values to be written out, so they are automatic")
        return notes

    def test(self, name: str) -> Fields:
        values = not self.needs_rerun and self.case.size <= _MOST_VALUES_WRITTEN
        return {"name": name, **as_test(self.case, values)}


class _OutOfBudget(Exception):
    pass


class _Runs(NamedTuple):
    """Jobs for one live target, in order. Only the last one's entry counts."""

    jobs: list[Job]
    diagnosis: Effort | None
    repeated: bool  # after a rehearsal, and then in a second placement


Runner = Callable[[_Runs], Entry]


def _run_last(session: Session, runs: _Runs) -> Entry:
    (*earlier, job), effort, repeated = runs
    with session.repeats.decided(repeated), session.questioning.limited_to(effort):
        for other in earlier:
            run_job(session, other, diagnosed=False)
        return run_job(session, job, diagnosed=bool(effort))[0]


def in_session(session: Session) -> Runner:
    """The quickest way, for as long as no case kills the process."""
    return partial(_run_last, session)


def through(pool: Pool) -> Runner:
    def run(runs: _Runs) -> Entry:
        ((_, result, log),) = pool.map(_run_last, [[runs]])
        return entry_of(Done(runs.jobs[-1], result, log), replace(pool.setup, known=()))

    return run


class _Search:
    """Cases are only judged on the way. The cause is checked at the end, which costs far less."""

    def __init__(self, run: Runner, case: Frozen, entry: Entry) -> None:
        self._runner, self._seed, self._symptom = run, entry.seed, Symptom.of(entry)[:2]
        self._tried: set[bytes] = set()
        self._causes = entry.causes
        self.steps = [(case, entry)]
        self.effort, self.deadline = 0, float("inf")
        self._repeated = self.needs_rerun = False

    @property
    def case(self) -> Frozen:
        return self.steps[-1][0]

    def _run(self, case: Frozen, diagnosis: Effort | None = None) -> Entry:
        if not diagnosis and (self.effort > _MOST_EFFORT or time.monotonic() > self.deadline):
            raise _OutOfBudget
        # A target may keep state by id, which must not carry over from another candidate.
        spec, seed = case.spec._replace(id=f"shrink/{case.fingerprint.hex()[:16]}"), self._seed
        jobs = [Job(spec, seed)]
        if self.needs_rerun:
            jobs = [Job(spec._replace(arrays={}), each) for each in (seed - 1, seed)]
        entry = self._runner(_Runs(jobs, diagnosis, self._repeated))
        self.effort += _RESTART_EFFORT if entry.status in (Status.CRASHED, Status.TIMEOUT) else 1
        return entry

    def _passes(self, case: Frozen) -> bool:
        return self._run(case).status in _PASSING

    def accepts(self, case: Frozen | None) -> bool:
        # Many moves lead to the same case, and some lead back to an earlier one.
        if case is None or case.fingerprint in self._tried:
            return False
        self._tried.add(case.fingerprint)
        if Symptom.of(entry := self._run(case))[:2] != self._symptom:
            return False
        self.steps.append((case, entry))
        return True

    def recurs(self) -> bool:
        """Settle on the cheapest way of running the case in which it fails again."""
        for way in ((False, False), (False, True), (True, False)):
            self._repeated, self.needs_rerun = way
            self._tried.clear()
            if self.accepts(self.case):
                return True
        return False

    def _has_the_cause(self, entry: Entry) -> bool:
        return any(cause.key == own.key for cause in entry.causes for own in self._causes)

    def _has_no_other_cause(self, entry: Entry) -> bool:
        faults = {cause.fault for cause in self._causes}
        return not (faults and entry.causes) or entry.causes[0].fault in faults

    def _settle(self, effort: Effort, is_alike: Callable[[Entry], bool], attempts: int) -> None:
        """Go back to the last step that still fails alike, should a move have met another cause."""
        sure, doubtful, step = 0, len(self.steps), len(self.steps) - 1
        for _ in range(attempts):
            entry = self._run(case := self.steps[step][0], effort)
            if entry.status is Status.FAILED and is_alike(entry):
                sure, self.steps[step] = step, (case, entry)
            else:
                doubtful = step
            is_late = effort == "cause" and time.monotonic() > self.deadline
            if (step := (sure + doubtful) // 2) == sure or is_late:
                break
        del self.steps[sure + 1 :]

    def confirm(self) -> None:
        """Where keeping the cause would undo the shrinking, start over with more caution."""
        (start, _), reached = self.steps[0], self.case.size
        # To recognize a cause costs a run or two, but those that probes have shown cannot be.
        if self._causes and self._has_the_cause(self._run(start, "recognize")):
            self._settle("recognize", self._has_the_cause, len(self.steps))
        else:
            self._settle("cause", self._has_no_other_cause, 1)
        if self.needs_rerun or not reached < start.size / 2 < self.case.size:
            return
        # Options come last, since they change the right answer and so may meet another defect.
        best, self.steps = self.steps, self.steps[:1]
        self._tried.clear()
        with suppress(_OutOfBudget):
            while sum(map(self.improve, (moves.smaller_shapes, moves.fewer_axes))):
                pass
            self.improve(moves.plainer_values)
            self.simplify_structure()
        self._settle("cause", self._has_no_other_cause, _MOST_INQUIRIES)
        self.steps = min(best, self.steps, key=lambda steps: steps[-1][0].size)

    def improve(self, kind: Callable[[Frozen], Iterator[moves.Move]]) -> bool:
        """Make moves of one kind until none is left that has not been tried."""
        start, tried = self.case, set[str]()

        def is_new(move: moves.Move) -> bool:
            known = len(tried)
            tried.add(str((*move[:3], move.variant)))
            return len(tried) > known

        while any(self.accepts(move.make()) for move in kind(self.case) if is_new(move)):
            pass
        return self.case is not start

    def simplify_structure(self) -> None:
        while sum(map(self.improve, moves.STRUCTURE)):
            pass

    def nearest(self) -> Iterator[str]:
        """Changes of one size or option with which the case passes, however its data is cut."""
        case, floats = self.case, self.case.spec.tensors["input"].type.is_float
        near = chain(
            moves.resizings(case, lambda size: [size - 1] * (size > 1)),
            moves.default_options(case),
            reversed(list(moves.smaller_parameters(case))),
            # That an integer kernel's fault is absent from the float one would be no news.
            (move for move in moves.commoner_types(case) if floats or move.after != F32.name),
            moves.resizings(case, lambda size: [size + 1]),
        )
        named = set()
        for (what, before, after), variants in groupby(near, lambda move: move[:3]):
            if what in named:
                continue
            cases = [made for move in variants if (made := move.make())]
            if cases and all(map(self._passes, cases)):
                named.add(what)
                yield f"fails at {what} {before}, passes at {after}"
        if not named:
            for move in moves.plainer_values(case):
                if (made := move.make()) and self._passes(made):
                    yield f"fails with these values, passes with {move.after}"
                    return


def shrink(
    run: Runner, spec: Spec, entry: Entry, target: tuple[str, ...], seconds: float
) -> Shrunk:
    """`entry` is how `spec` failed on the `target`. A run under way may outlast `seconds`."""
    start, case = time.monotonic(), freeze(prepare(spec, entry.seed, target))
    search = _Search(run, case, entry)
    # A hang is costly to confirm, and the moves that follow confirm it anyway.
    if entry.status is not Status.TIMEOUT and not search.recurs():
        return Shrunk(case, entry, case.size, search.effort, recurs=False)
    finished, nearest = False, []
    search.deadline = start + 0.9 * seconds
    with suppress(_OutOfBudget):
        search.simplify_structure()
        if not search.needs_rerun and search.improve(moves.plainer_values):
            search.simplify_structure()
        finished = True
    if entry.status is Status.FAILED:
        search.confirm()
    effort, search.effort = search.effort, 0
    search.deadline = time.monotonic() + 0.1 * seconds
    with suppress(_OutOfBudget):
        for phrase in search.nearest():
            nearest.append(phrase)
            if len(nearest) == _NEIGHBOURS_NAMED:
                break
    return Shrunk(
        *search.steps[-1],
        case.size,
        effort + search.effort,
        finished,
        needs_rerun=search.needs_rerun,
        nearest=tuple(nearest),
    )
