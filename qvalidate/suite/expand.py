"""From a test to its cases: datasets, the matrix and exclusions."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from qvalidate.numerics.requantize import RULES
from qvalidate.ops import OPERATORS
from qvalidate.records.case import Origin, Spec
from qvalidate.records.contract import DEFAULTS, Contract
from qvalidate.records.errors import InvalidCase, unknown
from qvalidate.records.operator import Operator
from qvalidate.records.selector import Selector
from qvalidate.suite.build import REQUIRED, assemble
from qvalidate.suite.document import Map
from qvalidate.suite.fields import listed
from qvalidate.suite.problems import INVALID, SWEEP_HINT, Place, Problems, brief, place_of
from qvalidate.suite.rows import TEST_KEYS, Row, Setting, is_field, read_row, read_setting
from qvalidate.suite.selectors import SelectorField, facets_of, parameter_types
from qvalidate.suite.tolerances import CASE_FIELDS

Datasets = Mapping[str, list[Row]]

# Once the suites are known to be bad, only so many cases of a test are searched for more problems.
_CHECKED_WHEN_REFUSED = 5000
_CASES_OF_A_COVERING = 100


def _items(value: Any, place: Place) -> list[tuple[Any, Place]]:
    """A list's items with their places. Anything else is a list of one."""
    return [(item, place_of(value, place, [i])) for i, item in enumerate(listed(value))]


def read_rows(value: Any, place: Place, datasets: Datasets, problems: Problems) -> list[Row]:
    """A dataset's name, or a list of such names and rows."""
    rows: list[Row] = []
    for item, at in _items(value, place):
        if isinstance(item, Map):
            rows.append(read_row(item, problems))
        elif item is None or isinstance(item, list):
            problems.add(at, f"expected a row of fields or a dataset's name (got {brief(item)})")
        elif str(item) in datasets:
            rows += datasets[str(item)]
        else:
            problems.add(at, unknown("dataset", item, datasets))
    if value == []:
        problems.add(place, "an empty list of rows would leave the test with no cases")
    # Repeats add no case, and datasets that name each other could double at every step.
    return list({id(row): row for row in rows}.values())


class Test:
    def __init__(
        self, origin: Origin, test: Map, defaults: Map, datasets: Datasets, problems: Problems
    ) -> None:
        self.origin, self._datasets, self._problems = origin, datasets, problems
        inherited = read_row(defaults, problems, TEST_KEYS[1:])
        self._base = {key: replace(setting, inherited=True) for key, setting in inherited.items()}
        self._base |= read_row(test, problems, TEST_KEYS)
        parts = {k: (m[k], m.places[k]) for m in (defaults, test) for k in TEST_KEYS if k in m}
        # Commenting out every item leaves its key with nothing under it.
        parts = {key: part for key, part in parts.items() if part[0] is not None}
        self._axes: list[list[Row]] = []
        if "dataset" in parts:
            self._axes.append(read_rows(*parts["dataset"], datasets, problems))
        if "matrix" in parts:
            self._axes += self._matrix(*parts["matrix"])
        self._exclusions = self._selectors(*parts["exclude"]) if "exclude" in parts else []
        # Those that name a target are left to the run.
        self.exclusions = [s for s in self._exclusions if not s.mentions("target")]
        self.cover = parts.get("cover")
        self._check_axes()
        self._place = Place(origin.file, origin.line)
        self._operators: dict[tuple[Setting, ...], Operator | None] = {}

    @property
    def size(self) -> int:
        """The number of cases, before exclusions and repeats. A covering's is a guess."""
        return math.prod(map(len, self._axes)) * (_CASES_OF_A_COVERING if self.cover else 1)

    def _matrix(self, matrix: Any, place: Place) -> Iterator[list[Row]]:
        if not isinstance(matrix, Map):
            self._problems.add(place, "matrix maps each field to a list of its values")
            return
        for key, values in matrix.items():
            at = matrix.places[key]
            if not self._sweeps_field(key, values, at):
                yield read_rows(values, at, self._datasets, self._problems)
            elif values == []:
                self._problems.add(at, f"matrix: {key} has no values, so the test has no cases")
            elif not is_field(key):
                known = [*CASE_FIELDS, *parameter_types()]
                self._problems.add(at, f"matrix: {unknown('field', key, known)}")
            else:
                yield [{key: read_setting(key, *i, self._problems)} for i in _items(values, at)]

    def _sweeps_field(self, key: str, values: Any, place: Place) -> bool:
        """Or else the key only labels a list of rows; it may be another operator's parameter."""
        operator = OPERATORS.get(self._base["op"].value) if "op" in self._base else None
        if key in CASE_FIELDS or (operator and key in operator.model_fields):
            return True
        if isinstance(values, str) and not is_field(key):
            return False
        items = listed(values)
        rows = [item for item in items if isinstance(item, Map) or str(item) in self._datasets]
        return not rows or any(facets_of(key, row, place.file.parent) for row in rows)

    def _selectors(self, value: Any, place: Place) -> list[Selector]:
        selectors = []
        for item, at in _items(value, place):
            if (selector := self._problems.parse(SelectorField, item, at, "exclude")) is INVALID:
                continue
            if selector.mentions("output"):
                self._problems.add(at, "exclude drops whole cases, so it cannot name an output")
            selectors.append(selector)
        return selectors

    def _check_axes(self) -> None:
        owners: dict[str, tuple[int, Place]] = {}
        for number, axis in enumerate(self._axes):
            for key, setting in {k: s for row in reversed(axis) for k, s in row.items()}.items():
                owner, place = owners.setdefault(key, (number, setting.place))
                if owner != number:
                    self._problems.add(
                        setting.place, f"`{key}` is set by two axes, here and at {place}"
                    )

    def _is_excluded(self, row: Row, selector: Selector) -> bool:
        def facets(key: str) -> Collection[Hashable]:
            if key in row:
                return row[key].facets
            if key in ("suite", "test"):
                return [getattr(self.origin, key)]
            if key in ("quantization", "fill"):
                return facets_of(key, "auto", self.origin.file)
            if key in Contract._fields:
                return [getattr(DEFAULTS, key)]
            if key in Spec._field_defaults:
                return [Spec._field_defaults[key]]
            operator = OPERATORS.get(row["op"].value) if "op" in row else None
            field = operator.model_fields.get(key) if operator else None
            return [field.default] if field else []

        return selector.matches(facets)

    def cases(self, covered: Iterable[Spec] | None = None) -> Iterator[Spec]:
        """A test that has a `cover` is given its cases."""
        seen, later = set(), tuple(s for s in self._exclusions if s not in self.exclusions)
        for spec in self._listed(self.exclusions) if covered is None else covered:
            if (content := _content(spec)) not in seen:
                seen.add(content)
                yield spec._replace(excluded_where=later) if later else spec

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Each combination of the axes, after its part of an id."""
        for number, combination in enumerate(product(*self._axes)):
            if number >= _CHECKED_WHEN_REFUSED and self._problems.any:
                return
            swept = {key: setting for row in combination for key, setting in row.items()}
            yield ",".join([setting.label for setting in swept.values()]), self._base | swept

    def _listed(self, exclusions: list[Selector]) -> Iterator[Spec]:
        name, anything_left = f"{self.origin.suite}/{self.origin.test}", self.size == 0
        # A row need not be valid to be excluded, unless by traits, which only a case has.
        by_fields = [selector for selector in exclusions if not selector.checks]
        by_traits = [selector for selector in exclusions if selector.checks]
        for labels, row in self.rows():
            if any(self._is_excluded(row, selector) for selector in by_fields):
                continue
            spec = self._spec(f"{name}/{labels}" if labels else name, row)
            if not (spec and any(spec.matches(selector, ()) for selector in by_traits)):
                anything_left = True
                yield from [spec] if spec else []
        if not anything_left:
            message = f"`exclude` leaves test {self.origin.test!r} with no cases"
            self._problems.add(self._place, message)

    def _spec(self, id: str, row: Row) -> Spec | None:
        """None if the case has a problem, which is then recorded at the line of its field."""
        values = {k: s.value for k, s in row.items() if k in CASE_FIELDS and s.value is not INVALID}
        for key in REQUIRED:
            if key not in row:
                self._problems.add(self._place, f"test {self.origin.test!r} needs `{key}`")
        op = self._operator(row) if "op" in values else None
        if not (op and "shape" in values and "dtype" in values):
            return None
        if values.get("rounding") in RULES and row["rounding"].inherited and not op.takes_rounding:
            del values["rounding"]
        try:
            return assemble(id, self.origin, op, values)
        except InvalidCase as invalid:
            for error in invalid.errors:
                place = row[error.field].place if error.field in row else self._place
                self._problems.add(place, str(error), f" (in {id})")
            return None

    def _operator(self, row: Row) -> Operator | None:
        parameters = tuple(setting for key, setting in row.items() if key not in CASE_FIELDS)
        key = (row["op"], *parameters)
        if key not in self._operators:
            self._operators[key] = self._new_operator(row["op"], parameters)
        return self._operators[key]

    def _new_operator(self, name: Setting, parameters: tuple[Setting, ...]) -> Operator | None:
        kind, given = OPERATORS[name.value], Map()
        for setting in parameters:
            if setting.key in kind.model_fields:
                given[setting.key], given.places[setting.key] = setting.stated, setting.place
            elif not setting.inherited:
                message = unknown(f"parameter of {kind.name}", setting.key, kind.model_fields)
                self._problems.add(setting.place, message)
        op = self._problems.parse(kind, given, self._place, if_list=SWEEP_HINT)
        return None if op is INVALID else op


def _content(spec: Spec) -> Hashable:
    """Equal for cases that differ only in how they are spelled."""
    op, tensors, fills, _, *options, _ = spec[2:]
    return (op.name, *vars(op).values(), *tensors.values(), *fills.items(), *options)
