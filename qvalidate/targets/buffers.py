"""Output buffers that show what a kernel left unwritten, and what it wrote out of bounds."""

from collections.abc import Mapping

import numpy as np

from qvalidate.numerics.arrays import Array, poison
from qvalidate.records.errors import GuardOverwritten

GUARD_BYTES = 512
# Varied, so that no run of equal values that a kernel might write can match it.
_VARIED = bytes((167 * i + 91) % 256 for i in range(256))
# As a float of any width this is NaN, and as an integer it is large, so that its use shows.
_JUNK = b"\xff\x7f" * 128
_GUARD = _VARIED * (GUARD_BYTES // len(_VARIED))

# NumPy keeps up to 7 freed blocks of each small size, and so does malloc behind it.
_MOST_SPOILED, _SPOILED_BYTES = 16, 1 << 19


def guard_bytes(start: int, stop: int, is_input: bool) -> bytes:
    """What lies outside a tensor, between these offsets from an aligned address."""
    first, count = start % 256, stop - start
    return ((_JUNK if is_input else _VARIED) * (count // 256 + 2))[first : first + count]


def check_guards(name: str, found: tuple[bytes, bytes], guards: tuple[bytes, bytes]) -> None:
    """Each pair holds the bytes before a tensor, and those after it."""
    for past_end in (True, False):
        if (now := found[past_end]) != (guard := guards[past_end]):
            changed = np.flatnonzero(np.frombuffer(now, np.uint8) != np.frombuffer(guard, np.uint8))
            distance = changed[0] if past_end else len(guard) - changed[-1]
            raise GuardOverwritten(name, past_end, int(distance))


def _spoil_freed_memory(size: int) -> None:
    """Overwrite the blocks that the next allocations of `size` bytes will get.

    They may hold what the reference has just computed. A kernel that allocates its own output
    would then pass without writing it.
    """
    count = min(_MOST_SPOILED, 1 + _SPOILED_BYTES // size)
    for block in [np.empty(size, np.uint8) for _ in range(count)]:
        block.fill(0xA5)


class Buffer:
    def __init__(self, contents: Array) -> None:
        self._bytes = bytearray().join([_GUARD, contents.tobytes(), _GUARD])
        # This runs on into the guard.
        self.memory = np.frombuffer(self._bytes, contents.dtype, offset=GUARD_BYTES)
        self.array = self.memory[: contents.size].reshape(contents.shape)

    def check(self, name: str) -> None:
        found = bytes(self._bytes[:GUARD_BYTES]), bytes(self._bytes[-GUARD_BYTES:])
        check_guards(name, found, (_GUARD, _GUARD))


class Buffers:
    """One case's output buffers, each made when a target first asks for it."""

    def __init__(self, expected: Mapping[str, Array], second_placement: bool = False) -> None:
        """The second placement puts tensors against the fence before them, and may stride them."""
        self.second_placement = second_placement
        self._expected = expected
        self._made: dict[str, Buffer] = {}
        self.poisoned: set[str] = set()

    def spoil_freed_memory(self) -> None:
        for values in self._expected.values():
            _spoil_freed_memory(values.nbytes)

    def __getitem__(self, name: str) -> Buffer:
        if name not in self._made:
            self._made[name] = Buffer(poison(self._expected[name]))
            self.poisoned.add(name)
        return self._made[name]

    def arrays(self) -> dict[str, Array]:
        return {name: self[name].array for name in self._expected}

    def share(self, name: str, input: Array) -> Array:
        """Put `input` in an output's buffer, for a kernel that works in place, and return it."""
        self._made[name] = Buffer(input.view(self._expected[name].dtype))
        return self._made[name].array.view(input.dtype)

    def check(self) -> None:
        for name, buffer in self._made.items():
            buffer.check(name)
