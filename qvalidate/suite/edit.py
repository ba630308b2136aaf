"""Putting tolerance rules first on a suite's tests, and keeping every other byte of the file."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from qvalidate.records.errors import InputError
from qvalidate.suite.document import read_document
from qvalidate.suite.fields import listed
from qvalidate.suite.load import FREE_PREFIX
from qvalidate.suite.problems import Problems
from qvalidate.suite.spans import LINE_BREAK, Span, read_spans
from qvalidate.suite.write import flow

StatedRule = dict[str, Any]  # as a suite spells it, `when` included

_BOM = "\ufeff"
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class CannotEdit(Exception):
    """The file is valid, but no edit of it would have just the intended effect."""


class Revision(NamedTuple):
    path: Path
    before: str
    after: str
    encoding: str

    @property
    def data(self) -> bytes:
        return self.after.encode(self.encoding)

    def diff(self) -> Iterator[str]:
        before, after = (text.removeprefix(_BOM).splitlines() for text in (self.before, self.after))
        return unified_diff(before, after, str(self.path), str(self.path), lineterm="")


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def with_rules(path: Path, rules: Mapping[str, Sequence[StatedRule]]) -> Revision:
    """The file with new rules for the tests named. It is read back and checked, but not written."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    suite, encoding = _document(data, path), _ENCODINGS.get(data[:2], "utf-8")
    before = data.decode(encoding)
    editor = _Editor(before.removeprefix(_BOM))
    intended = {}
    for name, new in rules.items():
        names = [str(test["name"]) for test in suite["tests"]]
        if name not in names:
            raise CannotEdit(f"{path} no longer has a test named {name!r}")
        index = names.index(name)
        intended[name] = editor.prepend(index, name, new, _rules(suite, suite["tests"][index]))
    revision = Revision(path, before, _BOM * before.startswith(_BOM) + editor.result(), encoding)
    try:
        as_intended = _meaning(_document(revision.data, path), {}) == _meaning(suite, intended)
    except InputError:
        as_intended = False
    if not as_intended:
        raise CannotEdit(f"{path} shares these tests' YAML in a way that an edit would disturb")
    return revision


def _document(data: bytes, path: Path) -> Any:
    problems = Problems()
    with TemporaryDirectory() as folder:
        (copy := Path(folder, path.name)).write_bytes(data)
        document = read_document(copy, problems)
    problems.raise_any()
    return document


def _rules(suite: Any, test: Any) -> list[Any]:
    return listed(test.get("tolerance", (suite.get("defaults") or {}).get("tolerance", [])))


def _meaning(suite: Any, rules: Mapping[str, list[Any]]) -> str:
    """Equal for suites that mean the same, once the tests named in `rules` have those."""
    tests = []
    for test in suite["tests"]:
        name = str(test["name"])
        own = [r for r in rules.get(name, _rules(suite, test)) if not _is_for_another(r, name)]
        tests.append([{key: value for key, value in test.items() if key != "tolerance"}, own])
    rest = {k: v for k, v in suite.items() if k != "tests" and not k.startswith(FREE_PREFIX)}
    return flow([rest, tests])


def _when(rule: Any) -> dict[str, Any]:
    return (rule.get("when") or {}) if isinstance(rule, dict) else {}


def _is_for_another(rule: Any, test: str) -> bool:
    return isinstance(named := _when(rule).get("test"), str) and named != test


def _superseded(rule: StatedRule, old: list[Any]) -> int | None:
    """The position of a rule with the same scope, if no earlier one can overrule it."""
    scope = rule["when"]
    for position, when in enumerate(map(_when, old)):
        if when == scope:
            return position
        keys = {"dtype", "output"} & scope.keys() & when.keys()
        if not any(isinstance(when[k], str) and when[k].lower() != scope[k] for k in keys):
            return None
    return None


class _Editor:
    def __init__(self, text: str) -> None:
        self._text, self._root = text, read_spans(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._splices: list[_Splice] = []

    def result(self) -> str:
        pieces, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            pieces += [self._text[done:start], text.replace("\n", self._newline)]
            done = end
        return "".join([*pieces, self._text[done:]])

    def prepend(
        self, index: int, name: str, rules: Sequence[StatedRule], old: list[Any]
    ) -> list[Any]:
        """Put `rules` before a test's `old` ones, and return all that it then has."""
        if not (tests := self._root.entry("tests")):
            raise CannotEdit("`tests` comes from a merge key")
        test = tests[1].resolved.children[index].resolved
        key, value = test.entry("tolerance") or (None, None)
        if test.is_aliased or (value and value.kind == "list" and value.is_aliased):
            # Other tests will see these rules too, so they must name the one that they are for.
            rules = [rule | {"when": {"test": name, **rule["when"]}} for rule in rules]
        if not (key and value):
            self._add_key(test, [*rules, *old])
        elif value.kind == "list":
            return self._extend(value, rules, list(old))
        elif value.resolved.kind == "list":
            # Lists do not nest, so an alias of one is spelled out.
            self._splices.append(_Splice(value.start, value.end, flow([*rules, *old])))
        else:
            self._wrap(test, key, value, rules)
        return [*rules, *old]

    def _insert(self, at: int, text: str) -> None:
        self._splices.append(_Splice(at, at, text))

    def _line_start(self, at: int) -> int:
        return max(self._text.rfind("\n", 0, at), self._text.rfind("\r", 0, at)) + 1

    def _indent(self, at: int) -> str:
        return " " * (at - self._line_start(at))

    def _add_key(self, test: Span, rules: list[Any]) -> None:
        if test.is_flow:
            gap = f"\n{self._indent(test.opened)}  " if len(rules) > 2 else ""
            items = f",{gap or ' '}".join(map(flow, rules))
            self._insert(test.children[-1].end, f", tolerance: [{gap}{items}]")
            return
        indent, end = self._indent(test.children[0].start), test.end
        while self._text[end - 1].isspace():  # a block scalar takes its line breaks with it
            end -= 1
        line_end = LINE_BREAK.search(self._text, end)
        lines = [f"\n{indent}tolerance:", *(f"\n{indent}  - {flow(rule)}" for rule in rules)]
        self._insert(line_end.start() if line_end else len(self._text), "".join(lines))

    def _extend(self, items: Span, rules: Sequence[StatedRule], old: list[Any]) -> list[Any]:
        new = []
        for rule in rules:
            position = _superseded(rule, old)
            if position is None or not self._is_replaceable(item := items.children[position]):
                new.append(rule)
            else:
                old[position] = rule
                self._splices.append(_Splice(item.start, item.end, flow(rule)))
        if items.is_flow:
            self._insert(items.opened, ", ".join(map(flow, new)) + ", " * bool(new and old))
            return new + old
        # The mark lies before the first dash, or after it if the list is not indented.
        dash = items.opened - (self._text[items.opened - 1] == "-")
        at = self._line_start(dash)
        # Comments above the first rule stay with it.
        while self._text[(above := self._line_above(at)) : at].lstrip().startswith("#"):
            at = above
        self._insert(at, "".join(f"{self._indent(dash)}- {flow(rule)}\n" for rule in new))
        return new + old

    def _line_above(self, line_start: int) -> int:
        return self._line_start(max(0, line_start - len(self._newline)))

    def _is_replaceable(self, rule: Span) -> bool:
        """Whether it holds no comment or anchor that would be lost."""
        return rule.is_flow and not re.search("[#&]", self._text[rule.start : rule.end])

    def _wrap(self, test: Span, key: Span, value: Span, rules: Sequence[StatedRule]) -> None:
        """Make a single rule the last of a list."""
        if test.is_flow:
            self._insert(value.start, "[" + "".join(f"{flow(rule)}, " for rule in rules))
            self._insert(value.end, "]")
            return
        if self._line_start(value.start) > key.start:
            indent = self._indent(value.start)
            self._insert(value.start, "".join(f"- {flow(r)}\n{indent}" for r in rules) + "- ")
        else:
            dash = f"\n{self._indent(key.start)}  -"
            items = "".join(f"{dash} {flow(rule)}" for rule in rules) + dash
            if self._text[key.end : value.start].endswith(": "):
                self._insert(value.start - 1, items)
            else:
                self._insert(value.start, f"{items} ")
        for line_break in LINE_BREAK.finditer(self._text, value.start, value.end):
            if line_break.end() < value.end and self._text[line_break.end()] == " ":
                self._insert(line_break.end(), "  ")
