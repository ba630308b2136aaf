"""Turning failures into findings, at as little cost as keeps the defects apart.

Most failures look like a finding that is there already, and are only counted. The others are
diagnosed, and shrunk unless their cause and trigger are known. Each operator's are taken in order
and one at a time, since an outcome may account for the next.
"""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from qvalidate.explore.fuzz.draw import run_drawn
from qvalidate.explore.fuzz.findings import Blame, Findings, Profile
from qvalidate.explore.shrink.search import Shrunk, in_session, shrink, through
from qvalidate.records.entry import Entry
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Session
from qvalidate.runner.worker import Lost

# An operator gets a few second looks at likely repeats, and earns more with its cases.
_FREE_LOOKS, _CASES_FOR_A_LOOK = 4, 200
# In a shorter campaign each failure gets less than the one before, down to a proportional share.
# Otherwise a library with many defects would show only a few of them.
_AMPLE_SECONDS, _THOROUGH_AT_FIRST = 1200, 2
_MOST_SHRINKING, _LEAST_SHRINKING = 30, 0.5  # in seconds


class _Failure(NamedTuple):
    job: Job
    entry: Entry  # a copy, since the reported one may be compacted
    reported: Entry
    most_looks: int


class Investigation(NamedTuple):
    job: Job
    entry: Entry
    known: list[Blame]
    seconds: float  # for shrinking
    thoroughness: float

    def perform(self, session: Session) -> tuple[Entry, Shrunk | None]:
        job, entry = self.job, self.entry
        session.questioning.forget(self.thoroughness)  # so that any worker gives the same outcome
        if entry.status is Status.FAILED and not entry.causes:
            again = run_drawn(session, job, diagnosed=True)
            entry = again if again.status is entry.status else entry
        if any(map(Blame.of(job.spec, entry).agrees, self.known)):
            return entry, None
        return entry, shrink(in_session(session), job.spec, entry, session.names, self.seconds)


class Investigator:
    def __init__(self, seconds: float) -> None:
        """`seconds` is the campaign's whole time, from now."""
        self.findings = Findings()
        self._seconds, self._deadline, self._begun = seconds, time.monotonic() + seconds, 0
        self._queues: dict[str, deque[_Failure]] = defaultdict(deque)
        self._under_way: dict[str, _Failure] = {}
        self._looks: Counter[str] = Counter()
        # A case that kills its worker must be shrunk from outside it, once the pool is free.
        self.deadly: list[Investigation] = []

    def add(self, job: Job, entry: Entry, drawn: int) -> None:
        """It gains any causes that are found. So many cases of its operator came before it."""
        most_looks = math.ceil(_FREE_LOOKS * self._share) + drawn // _CASES_FOR_A_LOOK
        self._queues[entry.op].append(_Failure(job, copy(entry), entry, most_looks))

    def ready(self) -> Iterator[Investigation]:
        """Those that a worker can begin now."""
        for op in [op for op, queue in self._queues.items() if queue and op not in self._under_way]:
            if failure := self._next(self._queues[op]):
                self._under_way[op], self._begun = failure, self._begun + 1
                known = self.findings.blames(op)
                task = Investigation(failure.job, failure.entry, known, self._budget, self._share)
                if failure.entry.status is Status.TIMEOUT:
                    self.deadly.append(task)
                else:
                    yield task

    @property
    def _share(self) -> float:
        return min(max(self._seconds / _AMPLE_SECONDS, _THOROUGH_AT_FIRST / (self._begun or 1)), 1)

    @property
    def _budget(self) -> float:
        """Past the deadline a new finding is still kept, and gets a moment."""
        remaining = min(self._deadline - time.monotonic(), self._seconds / 20)
        return max(min(_MOST_SHRINKING * self._share, remaining), _LEAST_SHRINKING)

    def _next(self, queue: deque[_Failure]) -> _Failure | None:
        while queue:
            job, entry, _, most_looks = failure = queue.popleft()
            if not (likely := self.findings.likely(Profile.of(job.spec), entry)):
                return failure
            # Now and then one is looked at all the same, since a second defect may hide behind it.
            is_due = likely.cases & (likely.cases + 1) == 0 and self._looks[entry.op] < most_looks
            if is_due and entry.evidence and time.monotonic() < self._deadline:
                self._looks[entry.op] += 1
                return failure
            likely.cases += 1
        return None

    def receive(self, task: Investigation, result: tuple[Entry, Shrunk | None] | Lost) -> None:
        if isinstance(result, Lost):
            self.deadly.append(task)
            return
        (job, entry, reported, _), (diagnosed, shrunk) = self._under_way.pop(task.entry.op), result
        for each in (entry, reported):
            each.causes, each.trigger = diagnosed.causes, diagnosed.trigger
            each.diagnosis = diagnosed.diagnosis
        if shrunk:
            self.findings.add(job.spec, entry, shrunk)
        else:
            self.findings.add_repeat(job.spec, entry)

    def shrink_deadly(self, pool: Pool) -> None:
        while self.deadly:
            task, names = self.deadly.pop(), pool.setup.target.names
            shrunk = shrink(through(pool), task.job.spec, task.entry, names, self._budget)
            self.receive(task, (task.entry, shrunk))
