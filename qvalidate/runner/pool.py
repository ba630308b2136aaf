"""Worker processes that may crash or hang at the cost of one job.

Ready-made pools time and lose whole tasks. Small cases must travel in batches, so this one tracks
each job of a batch, and times only the kernel.
"""

import multiprocessing
import os
import select
import signal
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from ctypes import c_double, c_int
from itertools import islice
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

from qvalidate.records.errors import InputError
from qvalidate.records.verdict import Status
from qvalidate.runner.questioning import Question
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import Lost, log_tail, serve
from qvalidate.suite.config import DEFAULT_TIMEOUT
from qvalidate.suite.plugin_checks import BrokenPlugin

J = TypeVar("J")
R = TypeVar("R")

# Forking saves importing NumPy again. It is safe where no target is ever loaded in the parent.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_TICK = 0.1
_NAP = 0.003
_LONG_QUEUE = 2


class Done(NamedTuple, Generic[J, R]):
    job: J
    result: R | Lost
    log: str


class _Worker:
    def __init__(self, setup: Setup, context: Any, threads: c_int, fatal: list[Question]) -> None:
        self.setup = setup
        # The last question about the job under way, and what the job had printed before the first.
        self.asking: tuple[Question, str] | None = None
        self.jobs: deque[Any] = deque()
        self.started = False
        self.connection, far_end = context.Pipe()
        self._clock = context.RawValue(c_double, time.monotonic())
        self._log, self._log_path = tempfile.mkstemp(prefix="qvalidate-")
        arguments = far_end, setup, self._clock, self._log_path, threads, fatal
        self._process = context.Process(target=serve, args=arguments)
        self._process.start()
        far_end.close()
        self._incoming = select.poll()  # twenty times as quick as the connection's own
        self._incoming.register(self.connection, select.POLLIN)

    def give(self, work: Callable[..., Any], jobs: Sequence[Any]) -> None:
        self.jobs.extend(jobs)
        with suppress(OSError):  # a dead worker is noticed when it is next heard from
            self.connection.send((work, jobs))

    def hear(self) -> tuple[Any, str] | None:
        """The next (result, log), if there is one yet. Losing the worker stops it."""
        # Asked again once it is dead, since its last words may have come in between.
        alive = bool(self._incoming.poll(0)) or self._process.is_alive()
        if self._incoming.poll(0):
            with suppress(EOFError, OSError):
                return self.connection.recv()
            self._process.join(1)
        elif alive:
            # A short timeout is meant for kernels, not for importing a large runtime.
            limit = self.setup.timeout if self.started else max(self.setup.timeout, DEFAULT_TIMEOUT)
            entered = abs(self._clock.value)
            if not entered or time.monotonic() - entered < limit:
                return None
            return self._lose(Status.TIMEOUT, f"no answer within {limit:g} s")
        code = self._process.exitcode
        how = f"exited with status {code}" if code is not None else "closed its connection"
        if code and code < 0:
            how = f"died of signal {-code} ({signal.strsignal(-code)})"
        return self._lose(Status.CRASHED, f"the process {how}")

    def _lose(self, status: Status, message: str) -> tuple[Lost, str]:
        if self.setup.against and self._clock.value < 0:
            message = f"{self.setup.against.name} gave nothing to compare with: {message}"
        return Lost(status, message), self.stop()

    @property
    def stopped(self) -> bool:
        return self.connection.closed

    def stop(self, patience: float = 0) -> str:
        """End the process and all that it started, and return the end of its log."""
        if patience and self.started and not self.jobs:
            with suppress(OSError):
                self.connection.send(None)
            self._process.join(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self._process.close()
        self.connection.close()
        log = log_tail(self._log)
        os.close(self._log)
        Path(self._log_path).unlink(missing_ok=True)
        return log


class Pool:
    """Up to `size` processes, each with its own instance of one target."""

    def __init__(self, setup: Setup, size: int, start_method: str = _START_METHOD) -> None:
        self._context = multiprocessing.get_context(start_method)
        self.setup, self.size = setup, min(size, setup.most_jobs or size)
        self.details = ""
        # The busy workers share the cores, so a lone large case gets them all.
        self._cores, self._threads = size, self._context.RawValue(c_int, 1)
        self._workers: list[_Worker] = []
        self._fatal: list[Question] = []

    def __enter__(self) -> Self:
        """Raises InputError if the target cannot start."""
        self._workers.append(
            first := _Worker(self.setup, self._context, self._threads, self._fatal)
        )
        try:
            while not (message := first.hear()):
                wait([first.connection], _TICK)
            details, log = message
            if isinstance(details, Lost):
                name = self.setup.target.name
                raise InputError(f"target {name} cannot start: {details.message}\n{log}".strip())
        except BaseException:
            self._stop(patience=0)
            raise
        self.details, first.started = details, True
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._stop(patience=0 if error else 2)

    def _stop(self, patience: float) -> None:
        for worker in self._workers:
            if not worker.stopped:
                worker.stop(patience)
        self._workers.clear()

    def map(
        self,
        work: Callable[[Session, J], R],
        batches: Iterable[Sequence[J]],
        meanwhile: Callable[[], object] = tuple,
    ) -> Iterator[Done[J, R]]:
        """Run `work` on every job, yielding each as it ends. A batch runs in order on one worker.

        `work` must be picklable. Abandoning the iterator abandons the jobs under way.
        `meanwhile` is called before each wait for the workers. A deque is the very queue from which
        they are served, so the caller may change it on seeing a result.
        """
        waiting = batches if isinstance(batches, deque) else deque[Sequence[J]]()
        fresh = iter(() if waiting is batches else batches)
        try:
            while True:
                self._hand_out(work, fresh, waiting)
                if not waiting and not any(worker.jobs for worker in self._workers):
                    return
                if all(len(worker.jobs) > _LONG_QUEUE for worker in self._workers):
                    time.sleep(_NAP)  # waking for every small case would cost a third of a core
                meanwhile()
                wait([worker.connection for worker in self._workers], _TICK)
                for worker in self._workers:
                    yield from self._collect(worker, waiting)
                self._workers = [worker for worker in self._workers if not worker.stopped]
        finally:
            for worker in self._workers:
                if worker.jobs and not worker.stopped:
                    worker.stop()
            self._workers = [worker for worker in self._workers if not worker.stopped]

    def _hand_out(
        self, work: Callable[..., Any], fresh: Iterator[Sequence[J]], waiting: deque[Sequence[J]]
    ) -> None:
        idle = [worker for worker in self._workers if worker.started and not worker.jobs]
        # Enough for the idle workers and for those that could be started, and one to look ahead.
        wanted = len(idle) + self.size - len(self._workers) + 1
        waiting.extend(islice(filter(None, fresh), max(0, wanted - len(waiting))))
        busy = sum(bool(worker.jobs) for worker in self._workers) + len(waiting)
        self._threads.value = self._cores // max(1, min(busy, self.size))
        while waiting and idle:
            idle.pop().give(work, waiting.popleft())
        unserved = len(waiting) - sum(not worker.started for worker in self._workers)
        for _ in range(min(unserved, self.size - len(self._workers))):
            self._workers.append(_Worker(self.setup, self._context, self._threads, self._fatal))

    def _collect(self, worker: _Worker, waiting: deque[Sequence[J]]) -> Iterator[Done[J, Any]]:
        while not worker.stopped and (message := worker.hear()):
            if isinstance(message[0], BrokenPlugin):
                raise message[0]
            if isinstance(message[0], Question):
                worker.asking = message[0], (worker.asking or message)[1]
            elif worker.asking and worker.asking[0].call and worker.stopped:
                self._fatal.append(worker.asking[0])  # the job is done again, without that call
            elif worker.jobs:
                log, worker.asking = (worker.asking or message)[1], None
                yield Done(worker.jobs.popleft(), message[0], log)
            elif not isinstance(message[0], Lost):
                worker.started = True
            elif not worker.started:
                if not worker.stopped:
                    worker.stop()
                # A target that will not start again costs a job each time, so that the run ends.
                if waiting and not any(w.started and not w.stopped for w in self._workers):
                    worker.jobs.extend(waiting.popleft())
                    yield Done(worker.jobs.popleft(), *message)
        if worker.stopped and worker.jobs:
            waiting.appendleft(list(worker.jobs))
