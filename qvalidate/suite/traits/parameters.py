"""A trait for each of an operator's parameters, from its declared type."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from qvalidate.numerics.arrays import Shape
from qvalidate.records.activation import FUNCTIONS, Activation
from qvalidate.records.case import Spec
from qvalidate.records.operator import Operator
from qvalidate.records.params import Follows
from qvalidate.suite.traits import families
from qvalidate.suite.traits.families import Family
from qvalidate.suite.traits.sizes import ROW_SIZES, row_class, size_from
from qvalidate.suite.traits.trait import Draft, Trait

_MOST_ELEMENTS = 50_000

# The type of these does not say what they mean, but their usual names do.
_BY_NAME: dict[tuple[str, type], Family] = {
    ("groups", int): families.GROUPS,
    ("size", tuple): families.IMAGE_SIZES,
    ("perm", tuple): families.PERMUTATIONS,
    ("new_shape", tuple): families.NEW_SHAPES,
    ("sizes", tuple): families.PARTS,
    ("begin", tuple): families.signed_steps(None, (1, 0, 2, -2, -1, 1, -100)),
    ("end", tuple): families.signed_steps(None, (-1, 2, 3, 100, -2, 5)),
    ("strides", tuple): families.signed_steps(1, (2, 3, 2, -1, -2, -3)),
}


def _fused(functions: Iterable[str]) -> Family:
    return Family(lambda _: (None, *functions), lambda value, _: getattr(value, "function", value))


def _unwrapped(annotation: Any) -> tuple[Any, list[Any]]:
    """The type itself, without `| None`, and the marks and limits that are put on it."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner, marks = _unwrapped(arguments[0])
        return inner, [*marks, *(m for a in arguments[1:] for m in getattr(a, "metadata", [a]))]
    if origin in (Union, UnionType):
        return _unwrapped(next(a for a in arguments if a is not NoneType))
    return annotation, []


def _limit(marks: Sequence[Any], name: str, default: float) -> Any:
    return next((getattr(mark, name) for mark in reversed(marks) if hasattr(mark, name)), default)


def _family(name: str, field: FieldInfo) -> Family | None:
    """None if nothing can be told from its definition."""
    kind, marks = _unwrapped(field.rebuild_annotation())
    origin, items = get_origin(kind) or kind, get_args(kind)
    if origin is Activation:
        return _fused(field.examples or FUNCTIONS)
    if field.examples:
        return families.listed(field.examples)
    if family := _BY_NAME.get((name, origin)):
        return family
    if origin in (Literal, bool):
        return families.listed(items or (False, True))
    if Follows.AXIS in marks:
        return families.AXES if origin is tuple else families.AXIS
    if origin is int:
        return families.integers(_limit(marks, "ge", -3), _limit(marks, "le", math.inf))
    if origin is float:
        default = field.default if isinstance(field.default, float | int) else 0
        return families.reals(default, _limit(marks, "gt", _limit(marks, "ge", -1)) < 0)
    return _tuples(name, field, items) if origin is tuple else None


def _tuples(name: str, field: FieldInfo, items: tuple[Any, ...]) -> Family:
    item, marks = _unwrapped(items[0])
    if items[-1] is ...:
        if get_origin(item) is tuple:
            return families.on_each_axis((0, 0), ((1, 2), (2, 0), (1, 1), (0, 1), (3, 1)))
        return families.on_each_axis(max(_limit(marks, "ge", 0), 0), (2, 3, 2))
    if "'same'" in repr(field.annotation):
        return families.paddings(len(items) // 2)
    if name == "kernel":
        return families.kernels(len(items))
    return families.windows(len(items), (2, 1, 3, 4) if _limit(marks, "ge", 0) else (0, 1))


class Parameter(Trait):
    def __init__(self, name: str, field: FieldInfo, family: Family) -> None:
        self.name = self.field = name
        self._info, self._family = field, family
        self.leaning = 0.2 if field.is_required() else 1
        self._classes = lru_cache(maxsize=64)(self._group)

    def _class_of(self, value: Any, shape: Shape) -> str:
        return "none" if value is None else self._family.class_of(value, shape)

    def _group(self, shape: Shape) -> dict[str, list[Any]]:
        classes = defaultdict(list)
        default = [] if self._info.is_required() else [self._info.default]
        for value in (*default, *self._family.values(shape)):
            classes[self._class_of(value, shape)].append(value)
        return classes

    def _members(self, draft: Draft) -> dict[str, list[Any]]:
        shape = draft.shape if self._family.needs_sizes else [1] * len(draft.shape)
        return self._classes(tuple(shape))

    def values(self, draft: Draft) -> Sequence[str]:
        return list(self._members(draft))

    def give(self, draft: Draft, value: str) -> None:
        if (member := draft.random.choice(self._members(draft)[value])) != self._info.default:
            draft.parameters[self.name] = member

    def of(self, spec: Spec) -> str:
        stated = dict(spec.as_stated).get(self.name, getattr(spec.op, self.name))
        return self._class_of(stated, spec.tensors["input"].shape)


class Length(Trait):
    """A parameter that is the size of an axis, such as the number of filters."""

    leaning = 0.3

    def __init__(self, name: str) -> None:
        self.name = self.field = name

    def _room(self, draft: Draft) -> float:
        """Each unit of it costs a row of weights, and a value at each position of the output."""
        window = draft.parameters.get("kernel")
        terms = draft.shape[-1] * (math.prod(window) if isinstance(window, tuple) else 1)
        return max(_MOST_ELEMENTS / max(terms, math.prod(draft.shape[:-1])), 2)

    def values(self, draft: Draft) -> Sequence[str]:
        room = self._room(draft)
        return [value for value, sizes in ROW_SIZES.items() if sizes[0] <= room]

    def give(self, draft: Draft, value: str) -> None:
        draft.parameters[self.name] = size_from(draft, ROW_SIZES[value], self._room(draft))

    def of(self, spec: Spec) -> str:
        return row_class(getattr(spec.op, self.name))


def _is_length(name: str, field: FieldInfo) -> bool:
    kind, marks = _unwrapped(field.rebuild_annotation())
    is_open = _limit(marks, "ge", 0) == 1 and _limit(marks, "le", math.inf) > 255
    is_told = field.examples or (name, kind) in _BY_NAME
    return kind is int and field.is_required() and is_open and not is_told


class Constants(Trait):
    """The `a` and `b` of an activation function, whether it stands alone or is fused."""

    name = "constants"

    def __init__(self, fused_as: str | None) -> None:
        self._fused_as, self.field = fused_as, fused_as or "a"

    def _function(self, draft: Draft) -> Any:
        return draft.parameters.get(self._fused_as or "function")

    def values(self, draft: Draft) -> Sequence[str]:
        function = FUNCTIONS.get(self._function(draft))
        return ("default", "smaller", "larger") if function and function.a is not None else ()

    def give(self, draft: Draft, value: str) -> None:
        if value == "default":
            return
        name, choice = self._function(draft), draft.random.choice
        constants = {"a": choice((0.3, 0.5, 0.7) if value == "smaller" else (1.7, 2.5, 4.0))}
        if FUNCTIONS[name].b is not None:
            constants["b"] = choice((-2.5, -0.6, 0.2) if name != "tanh" else (0.5, 0.67, 2.0))
        if self._fused_as:
            draft.parameters[self._fused_as] = {"function": name, **constants}
        else:
            draft.parameters |= constants

    def of(self, spec: Spec) -> str:
        activation: Any = getattr(spec.op, self._fused_as) if self._fused_as else spec.op
        usual = activation and FUNCTIONS[activation.function]
        if not usual or (activation.a, activation.b) == (usual.a or 0, usual.b or 0):
            return "default"
        return "smaller" if abs(activation.a) < 1 else "larger"


@cache
def parameter_traits(kind: type[Operator]) -> tuple[Trait, ...]:
    return tuple(_parameter_traits(kind))


def _parameter_traits(kind: type[Operator]) -> Iterator[Trait]:
    is_function = issubclass(kind, Activation)
    lengths = [name for name, field in kind.model_fields.items() if _is_length(name, field)]
    elsewhere = (*lengths, *("a", "b") * is_function)
    for name, field in kind.model_fields.items():
        if name not in elsewhere and (family := _family(name, field)):
            yield Parameter(name, field, family)
            if _unwrapped(field.annotation)[0] is Activation:
                yield Constants(name)
    if is_function:
        yield Constants(None)
    yield from map(Length, lengths)  # last, as they take the room that is left
