"""Making entries small, since a run keeps hundreds of thousands of them."""

import os
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, BinaryIO

from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError

_REPEATED = (
    *("suite", "test", "op", "target", "message", "tolerance"),
    *("causes", "trigger", "diagnosis", "log"),
)
_SELDOM_READ = ("evidence", "quantization")


@cache
def _shelf() -> BinaryIO:
    """A nameless file that lasts as long as this process."""
    return tempfile.TemporaryFile(buffering=0)


class _Shelved(Sequence[Any]):
    """A tuple that lies on disk, and is fetched each time that it is read."""

    __slots__ = ("_length", "_offset", "_size")

    def __init__(self, items: Sequence[Any]) -> None:
        rest = pickle.dumps(items)
        self._length, self._size = len(items), len(rest)
        try:
            self._offset = _shelf().seek(0, os.SEEK_END)
            while rest:  # the write that fills a disk is short, and only the next one fails
                rest = rest[_shelf().write(rest) :]
        except OSError as error:
            raise InputError(f"cannot write a temporary file: {error.strerror}") from None

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return iter(pickle.loads(os.pread(_shelf().fileno(), self._size, self._offset)))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]


@lru_cache(maxsize=4096)
def _shared(value: Any) -> Any:
    return value


def compact(entry: Entry) -> Entry:
    """Change how `entry` is held, but not what it says."""
    for name in _REPEATED:
        setattr(entry, name, _shared(getattr(entry, name)))
    for name in _SELDOM_READ:
        if items := getattr(entry, name):
            setattr(entry, name, _Shelved(items))
    return entry
