"""A fresh process that keeps a `Pool` for a Dask worker.

A Dask worker cannot keep one itself: it has threads, so it must not fork; it is a daemon, so
multiprocessing refuses it children; and its working folder is shared by all its tasks.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from qvalidate import __version__
from qvalidate.records.errors import InputError
from qvalidate.runner.identity import sources_of
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Setup
from qvalidate.suite.plugins import import_file

# A run that is killed cannot dismiss its hosts, so they leave by themselves.
_IDLE_SECONDS = 60


class Assignment(NamedTuple):
    run: str  # unique to one run
    setup: Setup
    folder: Path
    version: str
    sources: str


class HostLost(Exception):
    """The host died during a batch."""


class _Host:
    def __init__(self, assignment: Assignment) -> None:
        near, far = socket.socketpair()
        package = str(Path(__file__).parents[2])
        start = f"import sys; sys.path[0] = {package!r}; from {__name__} import main; main()"
        with far:
            self.process = subprocess.Popen(
                [sys.executable, "-c", start],
                stdin=far.fileno(),
                cwd=assignment.folder if os.access(assignment.folder, os.X_OK) else None,
                start_new_session=True,
            )
        self.connection = Connection(near.detach())
        self.connection.send(assignment)

    def stop(self) -> None:
        with suppress(OSError):
            self.connection.send(None)
        try:
            self.process.wait(3)
        except subprocess.TimeoutExpired:
            self.process.kill()  # its workers die with it
            self.process.wait()


# In a Dask worker: the hosts of each run, and those of them that wait for a batch.
_hosts: dict[str, list[_Host]] = defaultdict(list)
_idle: dict[Assignment, list[_Host]] = defaultdict(list)


def run_batch(assignment: Assignment, batch: bytes) -> tuple[str, bytes]:
    """A Dask task that gives (the target's details, results).

    Both the batch and its results stay pickled here, so that no user's code runs in a Dask worker.
    """
    try:
        host = _idle[assignment].pop()
    except IndexError:
        _hosts[assignment.run].append(host := _Host(assignment))
    try:
        host.connection.send(batch)
        answer = host.connection.recv()
    except (EOFError, OSError):
        if host.process.wait():
            raise HostLost from None
        return run_batch(assignment, batch)  # it had left for want of work
    if isinstance(answer, InputError):
        raise InputError(f"on {socket.gethostname()}, {answer}")
    _idle[assignment].append(host)
    return answer


def dismiss(run: str) -> None:
    for assignment in [assignment for assignment in list(_idle) if assignment.run == run]:
        del _idle[assignment]
    for host in _hosts.pop(run, []):
        host.stop()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGKILL)


def _check(assignment: Assignment) -> None:
    if assignment.version != __version__:
        raise InputError(f"qvalidate is version {__version__}, not {assignment.version}")
    if sources_of(assignment.setup) != assignment.sources:
        name = assignment.setup.target.name
        raise InputError(
            f"the files of target {name} or a plug-in differ or are not in {Path.cwd()}"
        )


def main() -> None:
    connection = Connection(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_die_with, args=[os.getppid()], daemon=True).start()
    assignment, batch = connection.recv(), connection.recv()
    try:
        _check(assignment)
        for plugin in assignment.setup.plugins:
            import_file(plugin)
        with Pool(assignment.setup, 1) as pool, suppress(EOFError, ConnectionError):
            while batch:
                work, jobs = pickle.loads(batch)
                results = [
                    (done.result, done.log) for done in pool.map(work, [jobs] if jobs else [])
                ]
                connection.send((pool.details, pickle.dumps(results)))
                batch = connection.poll(_IDLE_SECONDS) and connection.recv()
    except InputError as error:
        connection.send(error)
