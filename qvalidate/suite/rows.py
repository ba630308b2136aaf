"""Rows: sets of case fields, each with its place in a file."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

from qvalidate.ops import OPERATORS
from qvalidate.records.errors import unknown
from qvalidate.suite.document import Map
from qvalidate.suite.problems import SWEEP_HINT, Place, Problems
from qvalidate.suite.selectors import facets_of, parameter_types
from qvalidate.suite.tolerances import CASE_FIELDS

TEST_KEYS = ("name", "dataset", "matrix", "exclude", "cover")
_RUN_OPTIONS = ("target", "targets", "seed", "seeds", "timeout")
_LONGEST_LABEL = 80


@dataclass(eq=False)
class Setting:
    """One field's value. A parameter stays as it is stated, until its operator is known."""

    key: str
    stated: Any
    value: Any  # may be INVALID
    place: Place
    inherited: bool = False  # from `defaults`, which may hold other operators' fields

    @cached_property
    def label(self) -> str:
        """As it appears in a case's id."""
        text = spelled(self.stated)
        text = text.lower() if self.key in ("dtype", "layout") else text
        if len(text) > _LONGEST_LABEL:
            text = f"{text[:24]}~{blake2b(text.encode(), digest_size=5).hexdigest()}"
        return f"{self.key}={text}"

    @cached_property
    def facets(self) -> set[Hashable]:
        return facets_of(self.key, self.stated, self.place.file.parent)


Row = dict[str, Setting]


def spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ";".join(f"{key}:{spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        flat = all(type(item) is int and item >= 0 for item in value)
        return "x".join(map(str, value)) if flat else f"[{';'.join(map(spelled, value))}]"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def is_field(key: str) -> bool:
    if key in CASE_FIELDS or any(key in kind.model_fields for kind in OPERATORS.loaded.values()):
        return True
    return key in parameter_types()  # which loads every operator


def read_setting(key: str, stated: Any, place: Place, problems: Problems) -> Setting:
    value = stated
    if key in CASE_FIELDS:
        value = problems.parse(CASE_FIELDS[key], stated, place, key, SWEEP_HINT)
    return Setting(key, stated, value, place)


def read_row(mapping: Map, problems: Problems, besides: Iterable[str] = ()) -> Row:
    """The case fields of `mapping`. Keys in `besides` are the caller's to read."""
    row = {}
    for key, stated in mapping.items():
        if key in besides:
            continue
        if is_field(key):
            row[key] = read_setting(key, stated, mapping.places[key], problems)
        elif key in _RUN_OPTIONS:
            message = f"unknown key {key!r}; it belongs on the command line or in a config"
            problems.add(mapping.places[key], message)
        else:
            known = [*besides, *CASE_FIELDS, *parameter_types()]
            problems.add(mapping.places[key], unknown("key", key, known))
    return row
