"""Taking several small jobs through each stage before any goes on to the next.

A small case spends its time in hundreds of different functions, more than the processor's caches
hold. The code of one stage fits, so like cases run about twice as fast this way.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from qvalidate.runner.session import Session

Result = TypeVar("Result")
# It yields between stages: True if the next may run early, out of turn with other jobs.
Stages = Generator[bool, None, Result]
_TOGETHER = 32


@dataclass(frozen=True)
class Staged(Generic[Result]):
    """Work for a pool, as a function that can pause."""

    stages: Callable[[Session, Any], Stages[Result]]

    def __call__(self, session: Session, job: Any) -> Result:
        return finish(self.stages(session, job))


def finish(stages: Stages[Result]) -> Result:
    try:
        while True:
            next(stages)
    except StopIteration as end:
        return end.value


class _Early(Generic[Result]):
    """A job that is under way. Whatever ends it early is kept for its turn."""

    def __init__(self, stages: Stages[Result]) -> None:
        self._stages = stages
        self._end: Exception | None = None

    def advance(self) -> bool:
        try:
            return next(self._stages)
        except Exception as end:
            self._end = end
            return False

    def __call__(self) -> Result:
        if isinstance(self._end, StopIteration):
            return self._end.value
        if self._end:
            raise self._end
        return finish(self._stages)


def in_turn(
    work: Callable[[Session, Any], Result], session: Session, jobs: Sequence[Any]
) -> Iterator[Callable[[], Result]]:
    """For each job, a function that does what is left of it."""
    if not isinstance(work, Staged):
        yield from (partial(work, session, job) for job in jobs)
        return
    for start in range(0, len(jobs), _TOGETHER):
        going = group = [_Early(work.stages(session, job)) for job in jobs[start:][:_TOGETHER]]
        while going:
            going = [job for job in going if job.advance()]
        yield from group
