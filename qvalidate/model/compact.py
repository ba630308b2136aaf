"""Making entries small, since a run keeps hundreds of thousands of them."""

import pickle
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from qvalidate.model.entry import Entry

_REPEATED = ("suite", "test", "op", "target", "message", "tolerance", "causes", "diagnosis", "log")
_SELDOM_READ = ("evidence", "quantization")


class _Packed(Sequence[Any]):
    """A tuple that is unpacked each time that it is read."""

    __slots__ = ("_data", "_length")

    def __init__(self, items: Sequence[Any]) -> None:
        data = pickle.dumps(tuple(items))
        self._data, self._length = zlib.compress(data, 1, 9), len(items)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return iter(pickle.loads(zlib.decompress(self._data)))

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
            setattr(entry, name, _Packed(items))
    return entry
