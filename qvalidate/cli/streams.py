"""Standard streams whose readers may go away, as under `| head`, without changing the verdict."""

import io
import os
import sys
from typing import Any, TextIO

from qvalidate.records.errors import InputError


class _Outlet(io.FileIO):
    """Drops all that follows a failed write."""

    lost = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.lost else super().write(data)
        except OSError as error:
            self.lost = True
            if isinstance(error, BrokenPipeError) or self.fileno() == 2:
                return len(data)
            raise InputError(f"cannot write to standard output: {error.strerror}") from None


def _reopened(stream: TextIO | None, descriptor: int, errors: str) -> TextIO:
    outlet = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(outlet, encoding, errors, line_buffering=True)


def guard_streams() -> None:
    # The next file to be opened would take the place of a closed stream.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdout = _reopened(sys.stdout, 1, "replace")
    sys.stderr = _reopened(sys.stderr, 2, "backslashreplace")
