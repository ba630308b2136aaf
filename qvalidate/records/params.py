"""The types of operator parameters and suite fields, as pydantic checks and normalizes them."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from qvalidate.numerics.dtypes import F32

MAX_RANK = 8


class Record(BaseModel):
    """An immutable mapping from a user's file, in which an unknown key is an error."""

    # Building on first use keeps the start-up of a small run short.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@cache
def _defaults(kind: type[Record]) -> dict[str, Any]:
    return {name: info.default for name, info in kind.model_fields.items()}


def without_defaults(record: Record, overrides: Mapping[str, Any] = {}) -> dict[str, Any]:
    """The fields that differ from their defaults, in nested records too."""
    found = {}
    for name, default in _defaults(type(record)).items():
        if (value := overrides.get(name, getattr(record, name))) != default:
            found[name] = without_defaults(value) if isinstance(value, Record) else value
    return found


class Follows(Enum):
    """Marks a parameter that must change when the input's axes are reordered."""

    AXIS = "names one or several axes"
    EACH_AXIS = "has one item for each axis"


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    if isinstance(value, str) and (ratio := re.fullmatch(r"([^/]+)/([^/]+)", value)):
        try:
            return float(ratio[1]) / float(ratio[2])
        except (ValueError, ZeroDivisionError):
            raise ValueError(f"{value!r} is not a number or a fraction such as 2/255") from None
    return value


def repeated(count: int, form: str) -> BeforeValidator:
    """Lets one number stand for a list of `count` equal ones."""

    def expand(value: Any) -> Any:
        items = value if isinstance(value, list | tuple) else [value] * count
        if len(items) != count:
            raise ValueError(f"expected one number or {form}")
        return items

    return BeforeValidator(expand, json_schema_input_type=int | list[int])


def or_none(kind: Any) -> Any:
    """`kind`, which allows None, and the word for that, so that a matrix can sweep it."""
    worded = BeforeValidator(
        lambda value: None if isinstance(value, str) and value.lower() == "none" else value,
        json_schema_input_type=kind | Literal["none"],
    )
    return Annotated[kind, worded]


def _block(value: Any) -> Any:
    sizes = value if isinstance(value, list | tuple) else [value]
    counts = 0 < len(sizes) <= MAX_RANK and all(type(n) is int and 0 < n < 2**31 for n in sizes)
    if not (counts or value in ("row", "tensor")):
        raise ValueError("expected a whole number from 1, one for each axis, row or tensor")
    return value


def _sides(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        value = [value, value]
    sides = [value[0], value[0], value[1], value[1]] if len(value) == 2 else value
    if len(sides) != 4 or not all(type(side) is int and 0 <= side < 2**31 for side in sides):
        raise ValueError(
            "expected a whole number from 0, [h, w], [top, bottom, left, right], same or valid"
        )
    return sides


def _padding(value: Any) -> Any:
    named = value.lower() if isinstance(value, str) else None
    return "same" if named == "same" else _sides(0 if named == "valid" else value)


_NUMBER = BeforeValidator(_number, json_schema_input_type=float | str)
_WHOLE = BeforeValidator(_number)

Number = Annotated[float, _NUMBER]  # may be infinite or NaN
Real = Annotated[float, Field(allow_inf_nan=False, ge=F32.lowest, le=F32.highest), _NUMBER]
NonNegative = Annotated[float, Field(allow_inf_nan=False, ge=0), _NUMBER]
Positive = Annotated[float, Field(allow_inf_nan=False, gt=0), _NUMBER]
Integer = Annotated[int, Field(gt=-(2**63), lt=2**63), _WHOLE]
Natural = Annotated[int, Field(ge=0, lt=2**63), _WHOLE]
Count = Annotated[int, Field(ge=1, lt=2**63), _WHOLE]
Axis = Annotated[Integer, Follows.AXIS]
Pair = Annotated[tuple[Count, Count], repeated(2, "[h, w]")]
Padding = Annotated[
    tuple[int, int, int, int] | Literal["same"],
    BeforeValidator(_padding, json_schema_input_type=int | list[int] | Literal["same", "valid"]),
]
Dimensions = Annotated[tuple[Count, ...], Field(min_length=1, max_length=MAX_RANK)]
Block = Annotated[int | tuple[int, ...] | Literal["row", "tensor"], BeforeValidator(_block)]
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
