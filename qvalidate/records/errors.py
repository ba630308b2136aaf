"""The ways in which a request, rather than qvalidate, can be at fault."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or usage. Each argument is one problem, worded for the user."""


class CaseError(ValueError):
    """A case that makes no sense, because of the value of `field`."""

    def __init__(self, message: str, field: str = "shape") -> None:
        super().__init__(message)
        self.field = field


class Unsupported(NotImplementedError):
    """A target declines a case. The message says why."""


class KernelFailure(Exception):
    """A kernel misbehaved in a way that its output values do not show."""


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
