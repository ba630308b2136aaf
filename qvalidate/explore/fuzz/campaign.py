"""Fuzzing one target, in rounds.

A round's cases depend only on the seed and on the rounds before it, so a campaign repeats whatever
the number of workers. Its failures are investigated while the next rounds run.
"""

import json
import math
import shlex
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from qvalidate.explore.fuzz.draw import random_case, run_drawn
from qvalidate.explore.fuzz.investigate import Investigation, Investigator
from qvalidate.explore.survey import says_absent
from qvalidate.numerics.requantize import Rounding
from qvalidate.ops import OPERATORS
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.records.operator import Operator
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job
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


class DrawRequest(NamedTuple):
    """Stands for a case until a worker draws it."""

    op: str
    seed: int
    number: int
    lessons: Lessons
    target: tuple[str, ...]  # its names
    rounding: Rounding | None
    deadline: float = math.inf  # on the monotonic clock, which all processes share

    def draw(self) -> tuple[Job, Fields, dict[str, str]]:
        name, seed = f"{self.op}_{self.number}", f"{self.seed}/{self.number}"
        fields, spec, traits = random_case(
            OPERATORS[self.op], name, seed, self.lessons, self.target
        )
        spec = spec.declaring(self.rounding)
        if spec.contract.rounding:
            fields["rounding"] = spec.contract.rounding
        return Job(spec, self.seed + self.number), fields, traits

    def perform(self, session: Session) -> "_Drawn | None":
        if time.monotonic() > self.deadline:
            return None
        job, fields, traits = self.draw()
        return run_drawn(session, job), job, fields, traits


_Drawn = tuple[Entry, Job, Fields, dict[str, str]]
_Task = DrawRequest | Investigation


def _perform(session: Session, task: _Task) -> Any:
    return task.perform(session)


def _labelled(entry: Entry, fields: Fields, setup: Setup) -> Entry:
    case = shlex.quote(json.dumps(fields, separators=(",", ":")))
    entry.reproduce = f"qvalidate fuzz --case {case} --seed {entry.seed} {setup.options}"
    entry.reproduce += option_for(setup.known) * (entry.status is Status.KNOWN)
    return entry


class Campaign:
    def __init__(self, pool: Pool, on_entry: Callable[[Entry], None], seconds: float) -> None:
        self._pool, self._on_entry = pool, on_entry
        self._experience: dict[str, Experience] = defaultdict(Experience)
        self._absent: set[str] = set()  # operators that the target says it lacks
        self._drawn = 0
        self._start = time.monotonic()
        self._deadline, self._investigator = self._start + seconds, Investigator(seconds)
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
        self._take(_labelled(entry_of(done, self._pool.setup), fields, self._pool.setup), fields)
        self._serve(iter(()))

    def run(self, operators: Sequence[str], seed: int, cases: float) -> None:
        self._serve(self._rounds(operators, seed, cases))

    def _rounds(
        self, operators: Sequence[str], seed: int, cases: float
    ) -> Iterator[list[DrawRequest]]:
        while self._drawn < cases and (left := self._deadline - time.monotonic()) > 0:
            # Short rounds at first, to learn early what the target declines.
            growing = max(2 * len(operators), self._drawn // 4, 50)
            size = int(min(cases - self._drawn, _ROUND, growing))
            # And at the end, to leave time for shrinking what they find.
            if self._drawn:
                pace = self._drawn / (time.monotonic() - self._start)
                size = int(min(size, max(pace * left / 2, _BATCH)))
            yield self._requests(operators, seed, size)
            self._drawn += size

    def _serve(self, rounds: Iterator[list[DrawRequest]]) -> None:
        """Until the rounds are over and every failure is accounted for."""
        queue, investigator = deque[Sequence[_Task]](), self._investigator
        awaited, results = 0, list[Done[DrawRequest, _Drawn | None]]()

        def feed() -> None:
            nonlocal awaited
            if len(results) == awaited:
                self._learn(results)
                results.clear()
                requests = [] if investigator.deadly else next(rounds, [])
                queue.extend(requests[at : at + _BATCH] for at in range(0, len(requests), _BATCH))
                awaited = len(requests)
            queue.extendleft([task] for task in investigator.ready())

        feed()
        while queue or investigator.deadly:
            for task, result, log in self._pool.map(_perform, queue):
                if isinstance(task, Investigation):
                    investigator.receive(task, result)
                else:
                    results.append(Done(task, result, log))
                feed()
            investigator.shrink_deadly(self._pool)
            feed()

    def _requests(self, operators: Sequence[str], seed: int, size: int) -> list[DrawRequest]:
        random = Random(f"{seed}/round/{self._drawn}")
        odds = [self._odds(OPERATORS[name]) for name in operators]
        lessons = {name: self._experience[name].lessons() for name in operators}
        requests, target = [], self._pool.setup.target.names
        rest = target, self._pool.setup.rounding, self._deadline
        for number in range(self._drawn, self._drawn + size):
            is_first = number < len(operators)
            name = operators[number] if is_first else random.choices(operators, odds)[0]
            requests.append(DrawRequest(name, seed, number, lessons[name], *rest))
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

    def _learn(self, results: list[Done[DrawRequest, _Drawn | None]]) -> None:
        setup = self._pool.setup
        for request, result, log in sorted(results, key=lambda done: done.job.number):
            if result is None:
                continue
            outcome, job, fields, traits = (
                (result, *request.draw()) if isinstance(result, Lost) else result
            )
            entry = _labelled(entry_of(Done(job, outcome, log), setup), fields, setup)
            experience = self._experience[request.op]
            (experience.accept if self._take(entry, fields) else experience.decline)(traits.items())

    def _take(self, entry: Entry, fields: Fields) -> bool:
        """Count an entry, and say whether more cases like it are worth drawing."""
        if entry.status.is_failure:
            job = Job(spec_of(fields), entry.seed)
            self._investigator.add(job, entry, self.coverage[entry.op].total())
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
