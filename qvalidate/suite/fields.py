"""The case fields that every operator has, each normalized to a hashable value."""

from collections.abc import Callable
from functools import cache
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args, get_type_hints

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from qvalidate.numerics.dtypes import BF16, DTYPES, F16, F32, SCALE_TYPES, DType
from qvalidate.numerics.quantization import BlockSize
from qvalidate.ops import OPERATORS
from qvalidate.records.activation import FunctionName
from qvalidate.records.case import Fill, FillKind, Layout, Tier
from qvalidate.records.contract import Contract
from qvalidate.records.errors import unknown
from qvalidate.records.params import ANY_CASE, Block, Dimensions, Number, Real, Record, or_none
from qvalidate.records.tensor import as_float32

EVERY_TENSOR = "*"
_NAMED_FILLS: tuple[FillKind, ...] = ("exhaustive", "boundary", "special")


def _relative_to_file(name: str, info: ValidationInfo) -> Path:
    if "\0" in name:
        raise ValueError("a path cannot hold a null character")
    return Path(info.context or ".") / expanduser(name)  # noqa: PTH111 (it spares a file named ~x)


if TYPE_CHECKING:  # users state it as text, and it is a Path once it is checked
    FilePath = Path
else:
    FilePath = Annotated[
        str, Field(min_length=1, max_length=1000), AfterValidator(_relative_to_file)
    ]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


def listed(value: Any) -> Any:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list) else [value]


def _operator(name: str) -> str:
    if name not in OPERATORS:
        hint = f"unknown operator {name!r}; it is `activation` with `function: {name}`"
        is_function = name in get_args(FunctionName)
        raise ValueError(hint if is_function else unknown("operator", name, OPERATORS))
    return name


def _other_names(dtype: DType) -> tuple[str, ...]:
    if dtype.scheme:
        return ()
    return dtype.array_name, *[f"fp{dtype.bits}"] * dtype.is_float


def _dtype(name: str) -> DType:
    if name.lower() not in DTYPES:
        # The names that NumPy and most runtimes use are too far from ours for a near miss.
        alike = [t.name for t in DTYPES.values() if name.lower() in _other_names(t)]
        hint = f"unknown data type {name!r}; did you mean {' or '.join(map(repr, alike))}?"
        raise ValueError(hint if alike else unknown("data type", name, DTYPES))
    return DTYPES[name.lower()]


def _scale(value: float) -> float:
    if value <= 0:
        raise ValueError(f"a scale must be positive, not {value:g}")
    if value < F32.smallest_normal:
        raise ValueError(f"the scale {value:g} is too small for float32")
    return as_float32(value)


class Stated(NamedTuple):
    """One tensor's quantization as a case states it. None leaves a part open."""

    scale: Any = None  # a number, nested tuples of them, or an array
    offset: Any = None
    block: BlockSize | None = None
    scale_type: DType | None = None
    addend_type: DType | None = None


@cache
def _reals() -> TypeAdapter[tuple[float, ...]]:
    return TypeAdapter(Annotated[tuple[Real, ...], Field(min_length=1)])


def _nested(value: Any) -> Any:
    """A number, or lists of numbers with equal lengths, as tuples."""
    items = listed(value)
    if not any(isinstance(item, list) for item in items):
        return _reals().validate_python(items)
    rows = tuple(map(_nested, items))
    if len({np.shape(row) for row in rows}) > 1:
        raise ValueError("its rows have different lengths")
    return rows


def _scales(value: Any) -> Any:
    """Those in a list may be a block's, which may be 0 or negative, as quantizers make them."""
    if isinstance((scales := _nested(value))[0], tuple):
        return scales
    scales = tuple(map(as_float32 if isinstance(value, list) else _scale, scales))
    return scales if len(scales) > 1 else scales[0]


def _offsets(value: Any) -> Any:
    if value is None:
        return None
    return _nested(value) if isinstance(value, list) else _nested(value)[0]


def _one_of(*dtypes: DType) -> Any:
    return Annotated[Literal[tuple(t.name for t in dtypes)], ANY_CASE, AfterValidator(_dtype)]


_Numbers = float | str | list[Any]
_Offsets = Annotated[Any, BeforeValidator(_offsets, json_schema_input_type=_Numbers)]
_ScaleType: Any = _one_of(*SCALE_TYPES)
_AddendType: Any = _one_of(F32, F16, BF16)


class QuantizationFields(Record):
    scale: Annotated[Any, BeforeValidator(_scales, json_schema_input_type=_Numbers)] = None
    offset: _Offsets = None
    zero_point: _Offsets = None
    block: Block | None = None
    scale_dtype: _ScaleType | None = None
    addend_dtype: _AddendType | None = None

    def normalized(self) -> Stated:
        if self.offset is not None and self.zero_point is not None:
            raise ValueError("give either offset or zero_point, not both")
        offset = self.zero_point if self.offset is None else self.offset
        if self.scale is not None and not self.block:
            offset = offset or None  # so that selectors take an offset of 0 for none
        return Stated(self.scale, offset, self.block, self.scale_dtype, self.addend_dtype)


class FillFields(Record):
    uniform: tuple[Real, Real] | None = None
    normal: tuple[Real, Real] | None = None
    constant: Number | None = None
    values: Annotated[tuple[Number, ...], Field(min_length=1)] | None = None
    file: FilePath | None = None

    @model_validator(mode="after")
    def _one_sound_distribution(self) -> "FillFields":
        if sum(value is not None for value in vars(self).values()) != 1:
            raise ValueError(f"give exactly one of {', '.join(vars(self))}")
        if self.uniform and self.uniform[0] > self.uniform[1]:
            raise ValueError("uniform takes [low, high], the lower end first")
        if self.normal and self.normal[1] < 0:
            raise ValueError("normal takes [mean, deviation], and a deviation is not negative")
        return self

    def normalized(self) -> Fill:
        if self.file:
            return Fill("file", file=Path(self.file))
        if self.constant is not None:
            return Fill("constant", (self.constant,))
        kind: FillKind = "uniform" if self.uniform else "normal" if self.normal else "values"
        return Fill(kind, getattr(self, kind))


def _or_word(fields: Any, words: dict[str, Any]) -> Any:
    """`fields`, normalized, or one of the `words`."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        if not isinstance(value, str):
            return handler(value).normalized()
        if value not in words:
            raise ValueError(unknown("value", value, [*words, *fields.model_fields]))
        return words[value]

    either = fields | Literal[tuple(words)]
    return Annotated[fields, WrapValidator(validate, json_schema_input_type=either)]


def _by_tensor(item: Any, bare: str, is_bare: Callable[[Any], bool]) -> Any:
    """A mapping by tensor as sorted pairs. One bare item stands for the tensor called `bare`."""
    return Annotated[
        dict[str, item],
        BeforeValidator(
            lambda value: {bare: value} if not isinstance(value, dict) or is_bare(value) else value,
            json_schema_input_type=item | dict[str, item],
        ),
        AfterValidator(lambda mapping: tuple(sorted(mapping.items()))),
    ]


def _holds_numbers(mapping: dict[str, Any]) -> bool:
    return not all(isinstance(value, dict | str) for value in mapping.values())


DTypeName = Annotated[
    str,
    AfterValidator(_dtype),
    WithJsonSchema({"enum": [*DTYPES, *(name.upper() for name in DTYPES)]}),
]
_QUANTIZATION = _or_word(QuantizationFields, {"auto": None})
_FILL = _or_word(FillFields, {"auto": None, **{kind: Fill(kind) for kind in _NAMED_FILLS}})

CONTRACT_FIELDS: dict[str, Any] = get_type_hints(Contract, include_extras=True)

# `tolerance` is one too; it is defined with the selectors that it may hold.
DATA_FIELDS: dict[str, Any] = {
    "op": Annotated[str, AfterValidator(_operator)],
    "shape": _by_tensor(Dimensions, "input", lambda _: False),
    "dtype": _by_tensor(DTypeName, "input", lambda _: False),
    "quantization": _by_tensor(
        _QUANTIZATION,
        EVERY_TENSOR,
        lambda value: bool(value.keys() & QuantizationFields.model_fields) or _holds_numbers(value),
    ),
    "fill": _by_tensor(
        _FILL,
        EVERY_TENSOR,
        lambda value: bool(value.keys() & {"file", "constant", "uniform"}) or _holds_numbers(value),
    ),
    "data": FilePath | None,
    **{name: or_none(kind) for name, kind in CONTRACT_FIELDS.items()},
    "layout": Annotated[Layout, BeforeValidator(lambda value: str(value).lower())],
    "in_place": bool,
    "allow_weak": bool,
    "tier": Tier,
}
