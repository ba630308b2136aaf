"""The inside of a worker process."""

import faulthandler
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from ctypes import c_double, c_int
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from qvalidate.numerics.threads import THREADS
from qvalidate.records.errors import InputError
from qvalidate.records.verdict import Status
from qvalidate.runner.lockstep import in_turn
from qvalidate.runner.questioning import Question
from qvalidate.runner.session import Session, Setup
from qvalidate.suite.plugin_checks import BrokenPlugin

_LOG_BYTES = 2000


class Lost(NamedTuple):
    """Stands for the result of a job that has none."""

    status: Status
    message: str


def log_tail(descriptor: int) -> str:
    """The end of what has been printed to the log, which this empties."""
    if not (size := os.fstat(descriptor).st_size):
        return ""
    text = os.pread(descriptor, _LOG_BYTES, max(0, size - _LOG_BYTES))
    os.ftruncate(descriptor, 0)
    return text.decode(errors="replace")


def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses memory in place of fresh pages."""
    np.empty(30 << 20, np.uint8)


def serve(
    connection: Connection,
    setup: Setup,
    clock: c_double,
    log_path: str,
    threads: c_int,
    fatal: list[Question],
) -> None:
    """Answer with the target's details, then with (result, log) for each job of each batch.

    Before a result may come (question, log) for each call that diagnosis makes.
    """
    _detach(log_path)
    # What was inherited stays for good; arrays that a cycle holds must go promptly.
    gc.freeze()
    gc.set_threshold(700)
    threadpool_limits(1)  # the other workers have the other cores
    THREADS.set(lambda: threads.value)
    keep_freed_memory()
    try:
        session = Session(setup, clock)
    except InputError as error:
        connection.send((Lost(Status.CRASHED, "\n".join(map(str, error.args))), ""))
        return
    clock.value = 0
    session.questioning.fatal = fatal
    session.questioning.announce = lambda question: connection.send((question, log_tail(2)))
    connection.send((session.details, log_tail(2)))
    while batch := connection.recv():
        work, jobs = batch
        for rest_of_job in in_turn(work, session, jobs):
            try:
                result = rest_of_job()
            except BrokenPlugin as error:
                result = error
            except Exception as error:
                traceback.print_exc(limit=-3)
                result = Lost(
                    Status.CRASHED, f"outside the kernel, {type(error).__name__}: {error}"
                )
            sys.stdout.flush()
            connection.send_bytes(pickle.dumps((result, log_tail(2))))
    session.close()


def _detach(log_path: str) -> None:
    # In a session of its own, Ctrl-C spares the worker, and one signal ends all that it started.
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    log = os.open(log_path, os.O_RDWR | os.O_APPEND)
    os.unlink(log_path)  # noqa: PTH108
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.stdout = sys.stderr = os.fdopen(log, "w", buffering=1, errors="replace")
    faulthandler.enable(all_threads=False)


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.killpg(0, signal.SIGKILL)
