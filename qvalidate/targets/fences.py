"""Memory between pages that fault on any access, and a handler that survives such a fault."""

import ctypes
import mmap
import os
import platform
import signal
import sys
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakSet

# The layout of `struct sigaction` below is that of these systems.
AVAILABLE = sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")
PAGE = mmap.PAGESIZE
_FENCE_BYTES = 1 << 20
_MOST_OPENED = 64  # pages; a kernel that runs on past them is left to crash
_SA_SIGINFO = 4


class Stray(NamedTuple):
    """A kernel's access to a fence."""

    room: "Room"
    position: int  # from the room's start
    wrote: bool


class Room:
    """Whole pages of memory: `size` bytes, from `start` in `memory`."""

    def __init__(self, size: int, fenced: bool) -> None:
        self.size, self.start = size, _FENCE_BYTES if fenced else 0
        private = {"flags": mmap.MAP_PRIVATE} if fenced else {}
        self.memory = mmap.mmap(-1, size + 2 * self.start, **private)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory)) + self.start
        if fenced:
            _protect(self.address - _FENCE_BYTES, _FENCE_BYTES, 0)
            _protect(self.address + size, _FENCE_BYTES, 0)
            _watch().rooms.add(self)


class _Action(ctypes.Structure):
    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_uint64 * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


class _SignalInfo(ctypes.Structure):
    _fields_ = (
        ("number", ctypes.c_int),
        ("errno", ctypes.c_int),
        ("code", ctypes.c_int),
        ("address", ctypes.c_size_t),
    )


_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_SignalInfo), ctypes.c_void_p)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.PyDLL(None)


def _protect(address: int, size: int, protection: int) -> None:
    _libc().mprotect(ctypes.c_void_p(address), ctypes.c_size_t(size), protection)


class _Watch:
    """Handles SIGSEGV. Python's own handlers are not told the address, and run too late."""

    def __init__(self) -> None:
        self.rooms: WeakSet[Room] = WeakSet()
        self.stray: Stray | None = None
        self._opened: set[int] = set()
        self._callback = _Handler(self._on_fault)
        self._action = _Action(ctypes.cast(self._callback, ctypes.c_void_p), flags=_SA_SIGINFO)
        self._earlier = _Action()

    def begin(self) -> None:
        """Libraries such as LLVM install handlers of their own, so this is done for each call."""
        self.stray, found = None, _Action()
        _libc().sigaction(signal.SIGSEGV, ctypes.byref(self._action), ctypes.byref(found))
        if found.handler != self._action.handler:
            self._earlier = found

    def end(self) -> Stray | None:
        while self._opened:
            _protect(self._opened.pop(), PAGE, 0)
        return self.stray

    def _on_fault(self, number: int, info: Any, context: object) -> None:
        """Open the page for reading, and if it faults again, for writing. The kernel goes on."""
        address = info.contents.address
        near = (r for r in self.rooms if -r.start <= address - r.address < r.size + r.start)
        if (room := next(near, None)) is None or len(self._opened) >= _MOST_OPENED:
            # The earlier handler gets the fault when it recurs, and only once: it may call us.
            _libc().sigaction(number, ctypes.byref(self._earlier), None)
            self._earlier = _Action()
            if info.contents.code <= 0:  # the signal was sent, so it will not recur
                os.kill(os.getpid(), number)
            return
        page = address - address % PAGE
        wrote = page in self._opened
        self._opened.add(page)
        _protect(page, PAGE, mmap.PROT_READ | mmap.PROT_WRITE * wrote)
        if not self.stray or wrote > self.stray.wrote:
            self.stray = Stray(room, address - room.address, wrote)


@cache
def _watch() -> _Watch:
    return _Watch()


def begin_watch() -> None:
    _watch().begin()


def end_watch() -> Stray | None:
    """The first write to a fence since `begin_watch`, or else the first read."""
    return _watch().end()
