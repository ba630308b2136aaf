"""Reading selectors, whose values are normalized like the fields that they pick."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationError, ValidationInfo
from pydantic_core import InitErrorDetails

from qvalidate.ops import OPERATORS
from qvalidate.records.errors import unknown
from qvalidate.records.operator import Operator
from qvalidate.records.selector import Selector
from qvalidate.suite.fields import DATA_FIELDS, Name
from qvalidate.suite.problems import adapter, reason

NAME_KEYS = ("suite", "test", "target", "output")


@cache
def _parameter_types(operators: tuple[type[Operator], ...]) -> dict[str, list[Any]]:
    types: dict[str, list[Any]] = {}
    for operator in operators:
        for name, info in operator.model_fields.items():
            annotation = info.rebuild_annotation()
            if annotation not in types.setdefault(name, []):
                types[name].append(annotation)
    return types


def parameter_types() -> dict[str, list[Any]]:
    """Each parameter's types across all operators, plug-ins included."""
    return _parameter_types(tuple(OPERATORS.values()))


def _types(key: str) -> list[Any]:
    if key in NAME_KEYS:
        return [Name]
    return [DATA_FIELDS[key]] if key in DATA_FIELDS else parameter_types().get(key, [])


def readings(key: str, value: Any, folder: Path | None) -> set[Hashable]:
    """What `value` may mean under `key`. Raises ValueError if it can mean nothing."""
    if not (types := _types(key)):
        raise ValueError(
            unknown("key", key, [*NAME_KEYS, "traits", *DATA_FIELDS, *parameter_types()])
        )
    found, errors = set(), []
    for annotation in types:
        try:
            found.add(adapter(annotation).validate_python(value, context=folder))
        except ValidationError as failure:
            errors.append(reason(failure.errors()[0], "; to match several, write {any: [...]}"))
    if not found:
        raise ValueError(next((error for error in errors if "did you mean" in error), errors[0]))
    if key in ("shape", "dtype"):  # by itself, either means the input's
        return {pairs[0][1] if list(dict(pairs)) == ["input"] else pairs for pairs in found}
    return found


def facets_of(key: str, value: Any, folder: Path) -> set[Hashable]:
    """The selector values that match a field which a suite states as `value`."""
    found: set[Hashable] = set()
    with suppress(ValueError):
        found = readings(key, value, folder)
        if key in ("shape", "dtype") and isinstance(value, dict):
            found |= readings(key, value.get("input"), folder)
    return found


def _selector(mapping: dict[str, Any], info: ValidationInfo) -> Selector:
    conditions, errors = [], []
    checks: list[Callable[[Any], bool]] = []
    for key, wanted in mapping.items():
        choices = (
            wanted["any"] if isinstance(wanted, dict) and list(wanted) == ["any"] else [wanted]
        )
        try:
            if key == "traits":
                # Imported here, since traits are built on the fields that selectors belong to.
                from qvalidate.suite.traits.having import having

                checks.append(having(wanted))
                continue
            if not isinstance(choices, list) or not choices:
                raise ValueError("`any` takes a list of values")
            values = frozenset().union(*(readings(key, c, info.context) for c in choices))
            conditions.append((key, values))
        except ValueError as error:
            context = {"error": error}
            errors.append(InitErrorDetails(type="value_error", loc=(key,), input=key, ctx=context))
    if errors:
        raise ValidationError.from_exception_data("selector", errors)
    return Selector(tuple(conditions), tuple(checks))


SelectorField = Annotated[dict[str, Any], AfterValidator(_selector)]
