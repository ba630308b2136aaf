"""Tensors in memory that exposes bugs: no better aligned than is declared, and up against a fence.

examples/c/qvalidate.h places the tensors of a C program in the same way.
"""

from typing import Self

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.records.contract import DEFAULTS, Contract
from qvalidate.records.errors import GuardOverwritten, GuardRead
from qvalidate.targets import fences
from qvalidate.targets.buffers import check_guards, guard_bytes
from qvalidate.targets.fences import PAGE, Room, Stray

_MARGIN = 4096  # guard bytes on each side where there is no fence
_LARGEST_KEPT = 1 << 24  # bytes of a room that later cases use again


class Placed:
    """A copy of `values`, from `start` bytes into a room, between guard bytes."""

    def __init__(self, name: str, values: Array, room: Room, start: int, is_input: bool) -> None:
        self.name, self.room, self.start, self.end = name, room, start, start + values.nbytes
        memory, first, last = room.memory, room.start + start, room.start + self.end
        self._before = slice(max(first - _MARGIN, room.start), first)
        self._after = slice(last, min(last + _MARGIN, room.start + room.size))
        self._guards = (
            guard_bytes(self._before.start, first, is_input),
            guard_bytes(last, self._after.stop, is_input),
        )
        memory[self._before], memory[self._after] = self._guards
        self.array: Array = np.ndarray(values.shape, values.dtype, memory, first)
        self.array[...] = values

    @property
    def room_bytes(self) -> Array:
        """Its room, as far as the end of its guard."""
        room = self.room
        return np.ndarray(self._after.stop - room.start, np.uint8, room.memory, room.start)

    def check(self, stray: Stray | None) -> None:
        memory = self.room.memory
        check_guards(self.name, (memory[self._before], memory[self._after]), self._guards)
        if stray and stray.room is self.room:
            past_end = stray.position >= self.end
            distance = stray.position - self.end if past_end else self.start - stray.position
            raise (GuardOverwritten if stray.wrote else GuardRead)(self.name, past_end, distance)


class Arena:
    """Lends memory for one call at a time. Cases of the same shapes get the same addresses."""

    def __init__(self, fenced: bool = True) -> None:
        self._fenced = fenced and fences.AVAILABLE
        self._rooms: dict[tuple[str, int], Room] = {}
        self._placed: list[Placed] = []
        self._alignment, self._overread, self._at_start = 0, 0, False

    def lend(self, contract: Contract, at_start: bool) -> Self:
        """A context, on leaving which an access outside any tensor raises KernelFailure.

        A tensor can be against only one of its fences: the one after it, unless `at_start`.
        """
        self._alignment = contract.alignment or DEFAULTS.alignment or 1
        self._overread, self._at_start = contract.overread or 0, at_start
        return self

    def __enter__(self) -> None:
        if self._fenced:
            fences.begin_watch()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        stray = fences.end_watch() if self._fenced else None
        placed, self._placed = self._placed, []
        # Inputs come last, because an overrun seldom starts from one.
        for tensor in () if error else reversed(placed):
            tensor.check(stray)

    def place(self, name: str, values: Array, is_input: bool, least_alignment: int = 1) -> Placed:
        alignment = max(self._alignment, values.itemsize, least_alignment)
        readable = values.nbytes + self._overread * is_input
        margin = 0 if self._fenced else _MARGIN
        room = self._room(name, readable + 2 * (alignment + margin))
        # The address is an odd multiple of the alignment, so that it is no better than that.
        if self._at_start:
            start = margin + (alignment - room.address - margin) % (2 * alignment)
        else:
            start = room.size - margin - readable
            start -= (room.address + start - alignment) % (2 * alignment)
        self._placed.append(placed := Placed(name, values, room, start, is_input))
        return placed

    def _room(self, name: str, least: int) -> Room:
        pages = -(-least // PAGE)
        if least > _LARGEST_KEPT:
            return Room(pages * PAGE, self._fenced)
        size = PAGE << (pages - 1).bit_length()
        if (name, size) not in self._rooms:
            self._rooms[name, size] = Room(size, self._fenced)
        return self._rooms[name, size]
