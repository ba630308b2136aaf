"""Collecting what is wrong with a user's files, so that it can all be reported at once."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from qvalidate.records.errors import CaseError, InputError, InvalidCase, unknown
from qvalidate.records.params import MAX_RANK

MOST_PROBLEMS = 100
INVALID: Any = object()
SWEEP_HINT = "; a list is a sweep only under `matrix`"

# What other libraries call things, where spelling alone suggests nothing, or the wrong thing.
_OUR_NAMES = {
    "atol": "abs",
    "rtol": "rel",
    "exact": "abs: 0",
    "relu6": "bounded_relu",
    "sigmoid": "logistic",
    "silu": "swish",
    "softplus": "soft_relu",
}
_TAKES_ONE_VALUE = ("string_type", "literal_error", "int_type", "float_type", "bool_type")


class Place(NamedTuple):
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def place_of(value: Any, place: Place, path: Iterable[Any]) -> Place:
    """Where the part of `value` at `path` stands. Steps that normalizing added are skipped."""
    for step in path:
        if step in getattr(value, "places", ()):
            value, place = value[step], value.places[step]
    return place


@cache
def adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


@cache
def _folder(file: Path) -> Path:
    return file.parent


class Problems:
    def __init__(self) -> None:
        self._found: dict[tuple[Place, str], str] = {}

    def add(self, place: Place, message: str, context: str = "") -> None:
        """A problem that recurs is kept once, with its first context."""
        self._found.setdefault((place, message), context)
        if len(self._found) >= MOST_PROBLEMS:
            raise InputError(*self._lines(), f"stopped looking after {MOST_PROBLEMS} problems")

    @property
    def any(self) -> bool:
        return bool(self._found)

    def raise_any(self) -> None:
        if self._found:
            raise InputError(*self._lines())

    def _lines(self) -> list[str]:
        found = sorted(self._found.items())
        return [f"{place}: {message}{context}" for (place, message), context in found]

    def parse(
        self, annotation: Any, value: Any, place: Place, label: str = "", if_list: str = ""
    ) -> Any:
        """Like `checked`, but INVALID for a value whose problems are then recorded."""
        try:
            return checked(annotation, value, label, _folder(place.file), if_list)
        except InvalidCase as invalid:
            for error in invalid.errors:
                self.add(place_of(value, place, error.path), str(error))
            return INVALID


def checked(
    annotation: Any, value: Any, label: str = "", folder: Path | None = None, if_list: str = ""
) -> Any:
    """`value` normalized as `annotation`, with paths from `folder`. Raises InvalidCase.

    `if_list` is added to the message where a list stands for one value.
    """
    checker, errors = adapter(annotation), []
    try:
        return checker.validate_python(value, context=folder)
    except ValidationError as failure:
        for error in failure.errors():
            too_short = error["type"] == "too_short"
            if too_short and len(error["input"]) > error["ctx"]["actual_length"]:
                continue  # only because its items are bad, which is said already
            steps = [label, *(s for s in error["loc"] if isinstance(s, str) and s.isidentifier())]
            errors.append(CaseError(_worded(error, steps, checker, if_list), label, error["loc"]))
    raise InvalidCase(*errors)


def _worded(error: ErrorDetails, steps: list[str], checker: TypeAdapter[Any], if_list: str) -> str:
    steps = [step for step in steps if step]
    if error["type"] == "extra_forbidden":
        steps = steps[:-1] if steps[-1:] == [error["loc"][-1]] else steps
        schema = checker.json_schema()
        inner = schema.pop("$defs", None)
        keys = _keys(inner if inner and len(error["loc"]) > 1 else schema)
        message = unknown_here("key", error["loc"][-1], list(dict.fromkeys(keys)))
    elif error["type"] == "missing" and isinstance(error["loc"][-1], str):
        message = f"`{steps.pop()}` is required"
    else:
        message = reason(error, if_list)
    return f"{'.'.join(steps)}: {message}" if steps else message


def unknown_here(kind: str, name: Any, known: list[str]) -> str:
    if (ours := _OUR_NAMES.get(str(name).lower())) and ours.partition(":")[0] in known:
        return f"unknown {kind} {name!r}; did you mean {ours!r}?"
    return unknown(kind, name, known)


def reason(error: ErrorDetails, if_list: str = "") -> str:
    given = error["input"]
    if error["type"] in _TAKES_ONE_VALUE and isinstance(given, list):
        return f"should be one value (got {brief(given)}){if_list}"
    if error["type"] in ("tuple_type", "int_parsing") and isinstance(given, str):
        numbers = re.split(r"[x×, ]+", given.strip("()"))
        if 1 < len(numbers) <= MAX_RANK and all(map(str.isdecimal, numbers)):
            return f"{brief(given)} is text; did you mean [{', '.join(numbers)}]?"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "literal_error":
        expected = error["ctx"]["expected"]
        words = re.findall(r"'(.*?)'", expected)
        return unknown_here("value", given, words) if words else f"should be {expected}"
    if error["type"] == "missing":
        return f"{brief(given)} has too few items"
    message = re.sub(r"\b[Tt]uple\b", "list", error["msg"]).replace(" after validation", "")
    message = re.sub(r"dictionary( or instance of \w+)?", "mapping", message)
    return f"{message.removeprefix('Input ').removeprefix('list ')} (got {brief(given)})"


def brief(value: Any) -> str:
    text = "nothing" if value is None else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def _keys(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _keys(part)
