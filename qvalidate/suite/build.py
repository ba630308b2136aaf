"""From one combination of rows to a spec."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from qvalidate.ops import OPERATORS
from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import CaseError, unknown
from qvalidate.records.operator import Operator
from qvalidate.records.selector import Selector
from qvalidate.suite import tensors as checks
from qvalidate.suite.document import Map
from qvalidate.suite.fields import EVERY_TENSOR
from qvalidate.suite.problems import INVALID, SWEEP_HINT, Place, Problems
from qvalidate.suite.rows import Row, Setting
from qvalidate.suite.tolerances import CASE_FIELDS

T = TypeVar("T")

_REQUIRED = ("op", "shape", "dtype")
_AS_GIVEN = frozenset(CASE_FIELDS) & frozenset(Spec._fields) - {"op"}
_AUTOMATIC = ((EVERY_TENSOR, None),)
_NO_FILLS: dict[str, Any] = {}


class Builder:
    """Builds one test's cases. What many of them share is checked once."""

    def __init__(self, origin: Origin, problems: Problems) -> None:
        self._origin, self._problems = origin, problems
        self._place = Place(origin.file, origin.line)
        self._operators: dict[tuple[Setting, ...], Operator | None] = {}
        self._shared: dict[Hashable, Any] = {}

    def spec(self, id: str, row: Row, excluded_where: tuple[Selector, ...]) -> Spec | None:
        """None if the case has a problem, which is then recorded."""
        values = {k: s.value for k, s in row.items() if k in CASE_FIELDS and s.value is not INVALID}
        for key in _REQUIRED:
            if key not in row:
                self._problems.add(self._place, f"test {self._origin.test!r} needs `{key}`")
        asked = self._operator(row) if "op" in values else None
        if not (asked and "shape" in values and "dtype" in values):
            return None
        sound = True

        def checked(check: Callable[..., T], *arguments: Any) -> T | None:
            nonlocal sound
            try:
                return check(*arguments)
            except CaseError as error:
                sound = False
                place = row[error.field].place if error.field in row else self._place
                self._problems.add(place, str(error), f" (in {id})")
                return None

        shapes = checked(checks.derive_shapes, asked, values["shape"])
        tensors = shapes and checked(checks.derive_tensors, asked, shapes, values["dtype"])
        if not (shapes and tensors):
            return None
        op, fills = asked.resolved(shapes), None
        checked(checks.check_memory, op, tensors)
        if "fill" in values:
            fills = checked(checks.derive_fills, op, tensors, values["fill"])
        if values.get("data"):
            checked(checks.check_data, op, tensors, values["data"])
        if values.get("in_place"):
            checked(checks.check_in_place, op, tensors)
        if "quantization" in values:
            tensors = checked(checks.quantized, op, tensors, values["quantization"])
        if values.get("rounding") and not (op.takes_rounding or row["rounding"].inherited):
            message = f"{op.name} has no integer accumulator, so `rounding` does not apply to it"
            self._problems.add(row["rounding"].place, message)
        if not (sound and tensors):
            return None
        stated = self._as_stated(values, asked, op)
        given = {key: value for key, value in values.items() if key in _AS_GIVEN}
        fills = fills or _NO_FILLS
        return Spec(
            id, self._origin, op, tensors, fills, stated, excluded_where=excluded_where, **given
        )

    def _as_stated(
        self, values: dict[str, Any], asked: Operator, op: Operator
    ) -> tuple[tuple[str, Hashable], ...]:
        stated = [(key, values.get(key, _AUTOMATIC)) for key in ("quantization", "fill")]
        stated += [(key, values[key]) for key in ("shape", "dtype") if len(values[key]) > 1]
        if op is not asked:
            stated += [item for item in vars(asked).items() if item not in vars(op).items()]
        return self._shared.setdefault(key := tuple(stated), key)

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
