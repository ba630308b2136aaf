"""Turning a round's failures into findings, at as little cost as keeps the defects apart.

Most failures look like a finding that is there already, and are only counted. The others are
diagnosed, and shrunk unless their cause and trigger are known. Workers do both, side by side.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

from qvalidate.explore.fuzz.findings import Blame, Findings, Profile
from qvalidate.explore.shrink.search import Shrunk, in_session, shrink, through
from qvalidate.records.entry import Entry
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Session
from qvalidate.runner.worker import Lost

# Second looks at likely repeats may take about a quarter of the time.
_FREE_LOOKS, _CASES_FOR_A_LOOK = 8, 300


class Failure(NamedTuple):
    job: Job
    entry: Entry


class _Request(NamedTuple):
    failure: Failure
    known: list[Blame]
    seconds: float


def _investigate(session: Session, request: _Request) -> tuple[Entry, Shrunk | None]:
    job, entry = request.failure
    session.questioning.forget()  # so that the outcome is the same on any worker
    if not entry.causes and (again := execute(session, job)).status is entry.status:
        entry = again
    if any(map(Blame.of(job.spec, entry).agrees, request.known)):
        return entry, None
    return entry, shrink(in_session(session), job.spec, entry, session.names, request.seconds)


class Investigator:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._looks, self.findings = pool, 0, Findings()

    def take(
        self, failures: Iterable[Failure], drawn: int, seconds: float, deadline: float
    ) -> None:
        """Their entries gain any causes that are found. `seconds` is for each one's shrinking."""
        queues: dict[str, deque[Failure]] = defaultdict(deque)
        for failure in failures:
            queues[failure.entry.op].append(failure)
        while queues:
            # Past the deadline a new finding is still kept, and gets a moment.
            remaining = deadline - time.monotonic()
            budget = min(seconds, max(remaining, 0.5))
            # One at a time for each operator, since its outcome may account for the next.
            most_looks = (_FREE_LOOKS + drawn // _CASES_FOR_A_LOOK) * (remaining > seconds)
            chosen = [self._next(queue, most_looks) for queue in queues.values()]
            self._wave([_Request(f, self.findings.blames(f.entry.op), budget) for f in chosen if f])
            queues = {op: queue for op, queue in queues.items() if queue}

    def _next(self, queue: deque[Failure], most_looks: int) -> Failure | None:
        while queue:
            failure = queue.popleft()
            if not (likely := self.findings.likely(Profile.of(failure.job.spec), failure.entry)):
                return failure
            # Now and then one is looked at all the same, since a second defect may hide behind it.
            is_due = likely.cases & (likely.cases + 1) == 0
            if is_due and failure.entry.evidence and self._looks < most_looks:
                self._looks += 1
                return failure
            likely.cases += 1
        return None

    def _wave(self, requests: list[_Request]) -> None:
        # A case that kills its worker must be shrunk from here, one call at a time.
        inside = [[r] for r in requests if r.failure.entry.status is Status.FAILED]
        results = {
            done.job.failure.entry.op: done.result for done in self._pool.map(_investigate, inside)
        }
        for (job, entry), _, seconds in requests:
            result = results.get(entry.op)
            if result is None or isinstance(result, Lost):
                names = self._pool.setup.target.names
                result = entry, shrink(through(self._pool), job.spec, entry, names, seconds)
            diagnosed, shrunk = result
            entry.causes, entry.trigger = diagnosed.causes, diagnosed.trigger
            entry.diagnosis = diagnosed.diagnosis
            if shrunk:
                self.findings.add(job.spec, entry, shrunk)
            else:
                self.findings.add_repeat(job.spec, entry)
