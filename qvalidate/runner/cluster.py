"""Running batches on an existing Dask cluster."""

import logging
import pickle
import re
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from qvalidate import __version__
from qvalidate.records.errors import InputError
from qvalidate.records.verdict import Status
from qvalidate.runner.environment import machine
from qvalidate.runner.execute import Job
from qvalidate.runner.host import Assignment, HostLost, dismiss, run_batch
from qvalidate.runner.identity import sources_of
from qvalidate.runner.pool import Done
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import Lost
from qvalidate.targets.registry import how_to_install

try:
    from distributed import Client, KilledWorker, wait
except ImportError:
    raise InputError(f"--scheduler needs Dask: {how_to_install('dask')}") from None

_NEEDS_QVALIDATE = "the Dask scheduler and workers need this version of qvalidate"
_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 120


class Cluster:
    def __init__(self, address: str) -> None:
        # Given no host, Dask would start a cluster of its own, or guess at an interface.
        if not re.fullmatch(r"(\w+://)?([\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]{1,5}/?", address):
            raise InputError(f"--scheduler takes tcp://HOST:PORT (got {address!r})")
        self.address, self.run = address.removesuffix("/"), secrets.token_hex(8)
        self.threads: dict[str, int] = {}  # by worker

    def __enter__(self) -> Self:
        for name in ("distributed", "distributed.client"):  # they log each retry's traceback
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self.client = Client(self.address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {self.address}: {error}") from None
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Exception):  # if the scheduler is gone, the hosts leave by themselves
            if self.client.status == "running":
                self.client.run(dismiss, self.run, on_error="ignore")
        with suppress(OSError):
            self.client.close(timeout=_CONNECT_SECONDS)

    @contextmanager
    def talking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError):
            raise InputError(f"lost the Dask scheduler at {self.address}") from None

    def count_threads(self) -> None:
        """Workers come and go, so this waits a while if there are none."""
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        while True:
            if self.client.status != "running":
                raise ConnectionError
            self.threads = self.client.nthreads()
            if self.threads:
                return
            if time.monotonic() > deadline:
                raise InputError(f"the Dask cluster at {self.address} has no workers")
            time.sleep(0.5)

    def machines(self) -> list[dict[str, str]]:
        """Each kind of machine that the workers are on."""
        with self.talking():
            self.count_threads()
            found = self.client.run(machine, on_error="return").values()
        if errors := [one for one in found if isinstance(one, ImportError)]:
            raise InputError(f"{_NEEDS_QVALIDATE}: {errors[0]}")
        return list({repr(one): one for one in found if isinstance(one, dict)}.values())


class ClusterPool:
    """Like `Pool`, with a process for each thread of the cluster."""

    def __init__(self, cluster: Cluster, setup: Setup) -> None:
        """Raises InputError if the target cannot start."""
        self.setup, self._cluster = setup, cluster
        self._assignment = Assignment(
            cluster.run, setup, Path.cwd(), __version__, sources_of(setup)
        )
        with cluster.talking():
            first = self._submit(None, [])
            try:
                while not self._ended([first]):
                    pass
                self.details: str = first.result()[0]
            except (KilledWorker, HostLost):
                raise InputError(f"target {setup.target.name} cannot start on Dask") from None
            except (ImportError, RuntimeError) as error:
                raise InputError(f"{_NEEDS_QVALIDATE}: {str(error).strip()}") from None
        self.size = setup.target.jobs or sum(cluster.threads.values())

    def _submit(self, work: Callable[..., Any] | None, jobs: Sequence[Job]) -> Any:
        # A target with few jobs is one device, which should not be opened from every machine.
        limit = self.setup.target.jobs
        homes = sorted(self._cluster.threads)[:limit]
        where = {"workers": homes, "allow_other_workers": True} if limit else {}
        batch = pickle.dumps((work, jobs))
        return self._cluster.client.submit(run_batch, self._assignment, batch, pure=False, **where)

    def _ended(self, futures: list[Any]) -> set[Any]:
        try:
            return wait(futures, timeout=2, return_when="FIRST_COMPLETED").done
        except TimeoutError:
            self._cluster.count_threads()
            return set()

    def map(
        self, work: Callable[[Session, Job], Any], batches: Iterable[Sequence[Job]]
    ) -> Iterator[Done[Job, Any]]:
        """Dask gives a lost worker's batch to another. A job that keeps losing them has crashed."""
        fresh, suspects = iter(batches), deque[Sequence[Job]]()
        retried: set[tuple[str, int]] = set()
        running: dict[Any, Sequence[Job]] = {}
        with self._cluster.talking():
            while True:
                room = self.setup.target.jobs or 2 * sum(self._cluster.threads.values())
                while len(running) < room and (
                    jobs := suspects.popleft() if suspects else next(fresh, None)
                ):
                    running[self._submit(work, jobs)] = jobs
                if not running:
                    return
                for future in self._ended(list(running)):
                    jobs = running.pop(future)
                    try:
                        results = pickle.loads(future.result()[1])
                    except (KilledWorker, HostLost):
                        if (jobs[0].spec.id, jobs[0].seed) not in retried:
                            retried.update((job.spec.id, job.seed) for job in jobs)
                            suspects += ([job] for job in jobs)
                            continue
                        results = [(Lost(Status.CRASHED, "its Dask worker was lost"), "")]
                    for job, (result, log) in zip(jobs, results, strict=True):
                        yield Done(job, result, log)
