"""The ways in which a request, rather than qvalidate, can be at fault."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar, Literal

FailureKind = Literal["values", "form", "guard", "input_changed", "reported", "differs", "refused"]


class InputError(Exception):
    """Bad input or usage. Each argument is one problem, worded for the user."""


class CaseError(ValueError):
    """A case that makes no sense, because of the value of `field`."""

    def __init__(self, message: str, field: str = "shape", path: tuple[object, ...] = ()) -> None:
        """`path` leads to the part of that value which is at fault."""
        super().__init__(message)
        self.field, self.path = field, path


class InvalidCase(InputError):
    """All that is wrong with one case or value, wherever it was stated."""

    def __init__(self, *errors: CaseError) -> None:
        super().__init__(*errors)
        self.errors = errors

    def __str__(self) -> str:
        return "; ".join(map(str, self.errors))


class Unsupported(NotImplementedError):
    """A target declines a case. The message says why."""


class KernelFailure(Exception):
    """A kernel misbehaved in a way that its output values do not show."""

    kind: ClassVar[FailureKind] = "reported"


class WrongForm(KernelFailure):
    """An output is missing, or has the wrong shape or type."""

    kind = "form"


class Refused(KernelFailure):
    """A saved answer cannot stand for this case, so nothing is known of the kernel."""

    kind = "refused"

    def __init__(self, reason: str) -> None:
        super().__init__(f"refused: {reason}")


class InputChanged(KernelFailure):
    kind = "input_changed"

    def __init__(self, input: str) -> None:
        super().__init__(f"the kernel changed its input `{input}`")


class OutOfBounds(KernelFailure):
    """An access outside a buffer, which may be a tensor or scratch memory."""

    kind = "guard"
    verb: ClassVar[str]

    def __init__(self, buffer: str, past_end: bool | None, distance: int | None = None) -> None:
        """`past_end` is None for the gaps of a strided tensor. `distance` is in bytes."""
        side = {True: "past the end", False: "before the start", None: "between the elements"}
        how_far = "" if distance is None else f"{distance} bytes " if distance > 1 else "1 byte "
        super().__init__(f"the kernel {self.verb} {how_far}{side[past_end]} of {buffer}")
        self.buffer, self.past_end = buffer, past_end


class GuardOverwritten(OutOfBounds):
    verb = "wrote"


class GuardRead(OutOfBounds):
    verb = "read"


class KernelCrash(Exception):
    """A kernel outside this process died or broke its protocol."""


def require(condition: object, message: str, field: str = "shape") -> None:
    if not condition:
        raise CaseError(message, field)


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """An error message for a wrong name, with the nearest right one or a short list of them."""
    names = list(known)
    message = f"unknown {kind} {name!r}"
    if near := get_close_matches(str(name).lower(), names, n=1):
        return f"{message}; did you mean {near[0]!r}?"
    return f"{message}; choose from {', '.join(names)}" if 0 < len(names) <= 20 else message
