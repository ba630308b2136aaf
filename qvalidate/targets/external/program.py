"""A child process whose three pipes are served together, so that none can block another."""

import os
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from qvalidate.records.errors import KernelCrash

FLOOD_BYTES = 32 << 20  # of standard error, in one exchange
_TAIL_BYTES = 2000
_CHUNK_BYTES = 1 << 16
_TICK_MS = 100


class Program:
    """Raises KernelCrash when the process lets its caller down."""

    def __init__(self, command: str) -> None:
        # In a process group of its own, all that the command starts can be killed without us. The
        # keeper leads that group, and kills it when our end of its pipe closes, however we die.
        self._keeper = subprocess.Popen(
            "read line; kill -s KILL 0", shell=True, stdin=subprocess.PIPE, process_group=0
        )
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(
            command,
            shell=True,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            process_group=self._keeper.pid,
        )
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        self._files = process.stdin, process.stdout, process.stderr
        self._stdin, self._stdout, self._stderr = (file.fileno() for file in self._files)
        os.set_blocking(self._stdin, False)
        self._open = {self._stdout, self._stderr}
        self._unsent: deque[memoryview] = deque()
        self._logged = 0
        self.unread = bytearray()  # from its standard output
        self.tail = b""  # of its standard error

    def send(self, pieces: Iterable[memoryview]) -> None:
        """Begin an exchange. The bytes leave while we wait for the answer."""
        self._unsent.extend(pieces)
        self._logged = 0

    def receive(self, deadline: float | None = None) -> bool:
        """Wait until `unread` grows. False if the monotonic clock reaches `deadline` first."""
        had = len(self.unread)
        while len(self.unread) == had:
            ended = self._process.poll() is not None
            busy = self._serve(0 if ended else _TICK_MS)
            if len(self.unread) > had:
                break
            # Something that the command left running may hold the pipe open.
            if self._stdout not in self._open or (ended and not busy):
                raise KernelCrash(f"the program {self._ending()}")
            if deadline is not None and time.monotonic() > deadline:
                return False
        return True

    def read_into(self, room: memoryview, patience: float) -> None:
        """Fill `room`, with no pause longer than `patience` seconds."""
        while room:
            if not self.unread and not self.receive(time.monotonic() + patience):
                raise KernelCrash(f"the program sent nothing more for {patience:g} s")
            count = min(len(room), len(self.unread))
            room[:count] = self.unread[:count]
            del self.unread[:count]
            room = room[count:]

    def finish(self) -> None:
        """End an exchange, so that what it printed or left over is not blamed on the next."""
        while not self.unread and self._serve(0):
            pass
        if self.unread:
            raise KernelCrash(f"the program sent {bytes(self.unread[:24])!r} after its reply")
        if self._unsent:
            raise KernelCrash("the program replied before it had read the whole request")

    def stop(self, patience: float = 0) -> None:
        """Close its input, and after `patience` seconds kill it and all that it started."""
        self._files[0].close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._keeper.communicate()
        for file in self._files:
            file.close()

    def _serve(self, milliseconds: int) -> bool:
        """Move bytes on each pipe that is ready within that time. False if none is."""
        pipes = select.poll()
        for pipe in self._open:
            pipes.register(pipe, select.POLLIN)
        if self._unsent:
            pipes.register(self._stdin, select.POLLOUT)
        ready = pipes.poll(milliseconds)
        for pipe, _ in ready:
            if pipe == self._stdin:
                self._write()
            elif not (chunk := os.read(pipe, _CHUNK_BYTES)):
                self._open.remove(pipe)
            elif pipe == self._stdout:
                self.unread += chunk
            else:
                self._log(chunk)
        return bool(ready)

    def _write(self) -> None:
        try:
            while self._unsent:
                count = os.write(self._stdin, self._unsent[0])
                if rest := self._unsent.popleft()[count:]:
                    self._unsent.appendleft(rest)
        except BlockingIOError:
            pass
        except BrokenPipeError:  # its output will tell why
            self._unsent.clear()

    def _log(self, chunk: bytes) -> None:
        # At once, because the worker is killed without warning if the kernel hangs.
        os.write(2, chunk[-_TAIL_BYTES:])
        self.tail = (self.tail + chunk)[-_TAIL_BYTES:]
        self._logged += len(chunk)
        if self._logged > FLOOD_BYTES:
            raise KernelCrash(f"the program printed over {FLOOD_BYTES >> 20} MiB")

    def _ending(self) -> str:
        self._unsent.clear()
        self._open.discard(self._stdout)
        deadline = time.monotonic() + 2
        while self._process.poll() is None and time.monotonic() < deadline:
            self._serve(5)
        while self._serve(0):
            pass
        if (code := self._process.returncode) is None:
            return "closed its standard output"
        # A shell reports its child's signal as 128 more.
        number = -code if code < 0 else code - 128
        if number in signal.valid_signals():
            return f"died of signal {number} ({signal.strsignal(number)})"
        return f"exited with status {code}"
