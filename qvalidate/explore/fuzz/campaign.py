"""Fuzzing one target, in rounds.

A round's cases depend only on the seed and on the rounds before it, so a campaign repeats whatever
the number of workers.
"""

import json
import math
import shlex
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple
from zlib import crc32

from qvalidate.explore.fuzz.draw import random_case
from qvalidate.explore.fuzz.investigate import Failure, Investigator
from qvalidate.explore.survey import says_absent
from qvalidate.numerics.requantize import Rounding
from qvalidate.ops import OPERATORS
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.records.operator import Operator
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.pool import Done, Pool
from qvalidate.runner.run import entry_of
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import Lost
from qvalidate.suite.build import spec_of
from qvalidate.suite.known import option_for
from qvalidate.suite.traits.experience import LEAST_PREFERENCE, Experience, Lessons
from qvalidate.suite.write import Fields

_ROUND = 1000
_BATCH = 20
_SHRINK_SECONDS = 30
# One case in this many is run on other data first, which shows state that goes stale.
_RERUN_PERIOD = 8


class DrawRequest(NamedTuple):
    """Stands for a case until a worker draws it."""

    op: str
    seed: int
    number: int
    lessons: Lessons
    target: tuple[str, ...]  # its names
    rounding: Rounding | None

    def draw(self) -> tuple[Job, Fields, dict[str, str]]:
        name, seed = f"{self.op}_{self.number}", f"{self.seed}/{self.number}"
        fields, spec, traits = random_case(
            OPERATORS[self.op], name, seed, self.lessons, self.target
        )
        spec = spec.declaring(self.rounding)
        if spec.contract.rounding:
            fields["rounding"] = spec.contract.rounding
        return Job(spec, self.seed + self.number), fields, traits


def run_drawn(session: Session, job: Job) -> Entry:
    """Undiagnosed, unless its cause decides whether the failure is a known one."""
    if crc32(job.spec.id.encode()) % _RERUN_PERIOD == 0:
        run_job(session, job._replace(seed=job.seed - 1), diagnosed=False)
    by_cause = (known.when for known in session.setup.known if known.cause)
    return run_job(session, job, any(job.spec.matches(when, session.names) for when in by_cause))[0]


def _draw_and_run(
    session: Session, request: DrawRequest
) -> tuple[Entry, Job, Fields, dict[str, str]]:
    job, fields, traits = request.draw()
    return run_drawn(session, job), job, fields, traits


def _labelled(entry: Entry, fields: Fields, setup: Setup) -> Entry:
    case = shlex.quote(json.dumps(fields, separators=(",", ":")))
    entry.reproduce = f"qvalidate fuzz --case {case} --seed {entry.seed} {setup.options}"
    entry.reproduce += option_for(setup.known) * (entry.status is Status.KNOWN)
    return entry


class Campaign:
    def __init__(self, pool: Pool, on_entry: Callable[[Entry], None]) -> None:
        self._pool, self._on_entry = pool, on_entry
        self._experience: dict[str, Experience] = defaultdict(Experience)
        self._absent: set[str] = set()  # operators that the target says it lacks
        self._drawn = 0
        self._deadline = math.inf
        self._investigator = Investigator(pool)
        self.findings = self._investigator.findings
        self.coverage: dict[str, Counter[Status]] = defaultdict(Counter)
        self.reasons: Counter[str] = Counter()  # for declining

    @property
    def is_idle(self) -> bool:
        return all(set(counts) == {Status.UNSUPPORTED} for counts in self.coverage.values())

    def replay(self, text: str, seed: int) -> None:
        """Run the one case that an entry's `reproduce` names."""
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"--case is not JSON: {error}") from None
        if not isinstance(fields, dict):
            raise InputError("--case takes a JSON object of case fields")
        (done,) = self._pool.map(run_drawn, [[Job(spec_of(fields), seed)]])
        entry = _labelled(entry_of(done, self._pool.setup), fields, self._pool.setup)
        self._investigate([(entry, fields)], _SHRINK_SECONDS)
        self._take(entry)

    def run(self, operators: Sequence[str], seed: int, cases: float, seconds: float) -> None:
        start = time.monotonic()
        self._deadline = start + seconds
        while self._drawn < cases and time.monotonic() < self._deadline:
            # Short rounds at first, to learn early what the target declines.
            growing = max(2 * len(operators), self._drawn // 4, 50)
            size = int(min(cases - self._drawn, _ROUND, growing))
            # And at the end, to leave time for shrinking what they find.
            if self._drawn:
                pace = self._drawn / (time.monotonic() - start)
                size = int(min(size, max(pace * (self._deadline - time.monotonic()) / 2, _BATCH)))
            results = self._run_round(self._requests(operators, seed, size))
            self._drawn += size
            self._investigate([r[1:3] for r in results], min(_SHRINK_SECONDS, seconds / 20))
            for request, entry, _, traits in results:
                useful = self._take(entry)
                experience = self._experience[request.op]
                (experience.accept if useful else experience.decline)(traits.items())

    def _requests(self, operators: Sequence[str], seed: int, size: int) -> list[DrawRequest]:
        random = Random(f"{seed}/round/{self._drawn}")
        odds = [self._odds(OPERATORS[name]) for name in operators]
        lessons = {name: self._experience[name].lessons() for name in operators}
        requests, target = [], self._pool.setup.target.names
        rounding = self._pool.setup.rounding
        for number in range(self._drawn, self._drawn + size):
            is_first = number < len(operators)
            name = operators[number] if is_first else random.choices(operators, odds)[0]
            requests.append(DrawRequest(name, seed, number, lessons[name], target, rounding))
        return requests

    def _odds(self, op: type[Operator]) -> float:
        """An operator with more parameters and types has more ways to go wrong."""
        ways = (1 + len(op.model_fields)) * min(len(op.input_types), 3)
        counts = self.coverage.get(op.name, Counter())
        if counts.total() > (declined := counts[Status.UNSUPPORTED]):
            return ways * (1 - declined / (counts.total() + 10))
        # The target may lack it, or take only a rare kind of case.
        hope = 0 if op.name in self._absent else 1 / (1 + declined / 40)
        return ways * max(hope, LEAST_PREFERENCE)

    def _run_round(
        self, requests: list[DrawRequest]
    ) -> list[tuple[DrawRequest, Entry, Fields, dict[str, str]]]:
        results, setup = [], self._pool.setup
        batches = [requests[start : start + _BATCH] for start in range(0, len(requests), _BATCH)]
        for request, result, log in self._pool.map(_draw_and_run, batches):
            outcome, job, fields, traits = (
                (result, *request.draw()) if isinstance(result, Lost) else result
            )
            entry = entry_of(Done(job, outcome, log), setup)
            results.append((request, _labelled(entry, fields, setup), fields, traits))
            if time.monotonic() > self._deadline:
                break
        return sorted(results, key=lambda result: result[0].number)

    def _take(self, entry: Entry) -> bool:
        """Count an entry, and say whether more cases like it are worth drawing."""
        useful = entry.status is not Status.UNSUPPORTED
        if entry.status.is_failure or entry.status is Status.KNOWN:
            # Every crash costs a restart, and tells no more than the last.
            useful = entry.failure is not None
        elif not useful:
            self.reasons[entry.message] += 1
            if says_absent(entry.message, entry.op):
                self._absent.add(entry.op)
        self.coverage[entry.op][entry.status] += 1
        self._on_entry(entry)
        return useful

    def _investigate(self, cases: list[tuple[Entry, Fields]], seconds: float) -> None:
        failed = ((entry, fields) for entry, fields in cases if entry.status.is_failure)
        failures = (Failure(Job(spec_of(fields), entry.seed), entry) for entry, fields in failed)
        self._investigator.take(failures, self._drawn, seconds, self._deadline)
