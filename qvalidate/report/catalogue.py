"""Descriptions of the operators and faults, taken from their definitions."""

from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from qvalidate.kernels import FAULTS
from qvalidate.ops import OPERATORS
from qvalidate.records.activation import Activation


@dataclass(frozen=True)
class OperatorDescription:
    name: str
    summary: str
    parameters: dict[str, str]  # each with its choices or default
    dtypes: list[str]  # of `input`


@dataclass(frozen=True)
class FaultDescription:
    name: str
    summary: str
    shows_with: str
    fix: str
    variation: bool


def _summary(definition: type) -> str:
    return " ".join((definition.__doc__ or "").split("\n\n")[0].split())


def _spelled(value: Any) -> str:
    if isinstance(value, Activation):
        return value.function
    if isinstance(value, tuple):
        return _spelled(value[0]) if len(set(value)) == 1 else str(list(value))
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _parameter(name: str, field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        choices = sorted(get_args(field.annotation), key=lambda choice: choice != field.default)
        return f"{name} ({'required: ' * field.is_required()}{', '.join(map(str, choices))})"
    if field.description:
        return f"{name} ({field.description})"
    return f"{name} ({'required' if field.is_required() else _spelled(field.default)})"


def describe_operators() -> list[OperatorDescription]:
    return [
        OperatorDescription(
            name,
            _summary(op),
            {key: _parameter(key, field) for key, field in op.model_fields.items()},
            [dtype.name for dtype in op.input_types],
        )
        for name, op in sorted(OPERATORS.items())
    ]


def describe_faults() -> list[FaultDescription]:
    first_forms = sorted((forms[0] for forms in FAULTS.values()), key=lambda f: f.is_variation)
    return [
        FaultDescription(f.name, _summary(f), f.shows_with, f.fix, f.is_variation)
        for f in first_forms
    ]
