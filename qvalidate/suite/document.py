"""Reading YAML 1.2 into plain values that remember their lines.

PyYAML's own constructor follows YAML 1.1, where `1e-3` is text, `010` is 8 and a repeated key
silently wins; it also recurses and expands aliases without limit. So this builds on its events.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from qvalidate.suite.problems import INVALID, Place, Problems

MOST_BYTES = 64 << 20
MOST_DEPTH = 32
MOST_ALIASED_VALUES = 1_000_000

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,40})|(?P<prefixed>0x[0-9a-f]{1,16}|0o[0-7]{1,22})"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)(e[-+]?[0-9]+)?)|(?P<named>[-+]?\.inf|\.nan)"
)


class Map(dict[str, Any]):
    def __init__(self) -> None:
        self.places: dict[str, Place] = {}


class List(list[Any]):
    def __init__(self) -> None:
        self.places: dict[int, Place] = {}


class _Refused(Exception):
    """Arguments: the place and the reason."""


class _Node(NamedTuple):
    value: Any
    size: int  # with aliases expanded
    height: int


def scalar(text: str) -> Any:
    """What an unquoted scalar means."""
    lowered = text.lower()
    if lowered in _CONSTANTS:
        return _CONSTANTS[lowered]
    if not (number := _NUMBER.fullmatch(lowered)):
        return text
    if number["decimal"] or number["prefixed"]:
        return int(text, 10 if number["decimal"] else 0)
    return float(text.replace(".", "") if number["named"] else text)


class _Reader:
    def __init__(self, path: Path, events: Iterator[Any], problems: Problems) -> None:
        self._path, self._events, self._problems = path, events, problems
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    def document(self) -> Any:
        values = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if (value := self._node(event, 0).value) is not None:
                    values.append(value)
                if len(values) > 1:
                    raise _Refused(self._place(event), "a file holds one document; remove the ---")
        return values[0] if values else None

    def _place(self, event: Any) -> Place:
        return Place(self._path, event.start_mark.line + 1)

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:merge"):
            raise _Refused(self._place(event), f"the tag {event.tag} is not supported")
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(event.value if event.style or event.tag else scalar(event.value), 1, 0)
        else:
            self._check_depth(event, depth + 1)
            node = self._collection(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth > MOST_DEPTH:
            raise _Refused(self._place(event), f"nested more than {MOST_DEPTH} levels deep")

    def _alias(self, event: Any, depth: int) -> _Node:
        if (node := self._anchors.get(event.anchor)) is None:
            raise _Refused(self._place(event), f"no anchor &{event.anchor} ends before this alias")
        self._check_depth(event, depth + node.height)
        self._aliased += node.size
        if self._aliased > MOST_ALIASED_VALUES:
            message = f"aliases expand to more than {MOST_ALIASED_VALUES:,} values"
            raise _Refused(self._place(event), message)
        return node

    def _collection(self, start: Any, depth: int) -> _Node:
        items, size, height = List(), 1, 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            node = self._node(event, depth)
            items.places[len(items)] = self._place(event)
            items.append(node.value)
            size, height = size + node.size, max(height, node.height)
        value = items if isinstance(start, yaml.SequenceStartEvent) else self._mapping(items)
        return _Node(value, size, height + 1)

    def _mapping(self, items: List) -> Map:
        mapping, merged = Map(), []
        for index in range(0, len(items), 2):
            key, value, place = items[index], items[index + 1], items.places[index]
            if isinstance(key, dict | list):
                raise _Refused(place, "a key must be a name")
            if key == "<<":
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(source, Map) for source in merged):
                    raise _Refused(place, "<< merges only mappings")
            elif (key := str(key)) in mapping:
                first = mapping.places[key].line
                self._problems.add(place, f"duplicate key {key!r} (first on line {first})")
            else:
                mapping[key], mapping.places[key] = value, place
        for source in merged:
            for key in source.keys() - mapping.keys():
                mapping.places[key] = source.places[key]
            mapping.update({key: value for key, value in source.items() if key not in mapping})
        return mapping


def _slip_of_the_hand(data: bytes, error: yaml.MarkedYAMLError) -> tuple[int, str] | None:
    """The line and the cure, where the parser's own words would not help."""
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    for number, line in enumerate(lines):
        if re.match(rb"\s*(```|~~~)", line):
            return number + 1, "this line is a Markdown fence; remove it, and any text outside it"
        if re.match(rb" *-?\t", line) and any(mark.line == number for mark in marks):
            return number + 1, "this line is indented with a tab; YAML takes spaces, not tabs"
    return None


def _syntax_error(data: bytes, error: yaml.MarkedYAMLError) -> tuple[int, str]:
    message = f"not valid YAML: {error.problem}"
    if error.context_mark:
        message += f", {error.context} from line {error.context_mark.line + 1}"
    if (at := data.find("\N{NO-BREAK SPACE}".encode())) >= 0:
        spaced = data.count(b"\n", 0, at) + 1
        message += f"; line {spaced} holds a no-break space, which YAML does not take for a space"
    return error.problem_mark.line + 1 if error.problem_mark else 1, message


def read_document(path: Path, problems: Problems) -> Any:
    """The file's value, or INVALID. YAML itself tells UTF-8 from UTF-16."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise _Refused(Place(path, 1), f"the file is larger than {MOST_BYTES >> 20} MB")
        return _Reader(path, yaml.parse(data, yaml.CSafeLoader), problems).document()
    except OSError as error:
        problems.add(Place(path, 1), f"cannot read the file: {error.strerror}")
    except _Refused as refusal:
        problems.add(*refusal.args)
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        problems.add(Place(path, line), f"not UTF-8 or UTF-16 text: {error.reason}")
    except yaml.MarkedYAMLError as error:
        line, message = _slip_of_the_hand(data, error) or _syntax_error(data, error)
        problems.add(Place(path, line), message)
    return INVALID
