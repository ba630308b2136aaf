"""Drawing shapes, and an operator's parameters from their declared types."""

import math
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from qvalidate.explore.fuzz.chooser import Chooser
from qvalidate.records.activation import FUNCTIONS, Activation
from qvalidate.records.operator import Operator
from qvalidate.records.params import Follows, Padding

_SMALL = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 9, 11)
_AROUND_VECTORS = tuple(n for v in (4, 8, 16, 16, 32, 64) for n in (v - 1, v, v + 1, 2 * v + 1))
_LONG = (200, 256, 300, 512, 1000, 1025, 2048)
_MOST_ELEMENTS = 6000
_REALS = (0.0, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 6.0, -0.5, -1.0, -2.5)
_RANK_ODDS = {1: 2, 2: 3, 3: 2, 4: 4}


def length(chooser: Chooser) -> int:
    (pool,) = chooser.choices((_SMALL, _AROUND_VECTORS, _LONG), (20, 14, 1))
    return chooser.choice(pool)


def draw_shape(chooser: Chooser, ranks: range) -> list[int]:
    options = [rank for rank in ranks if rank <= max(5, ranks[0])]
    rank = chooser.decide("rank", options, [_RANK_ODDS.get(rank, 0.5) for rank in options])
    shape = [length(chooser) for _ in range(rank)]
    if chooser.decide("one long row", (False, True), (10,)):
        return [*(chooser.choice((1, 1, 2)) for _ in shape[1:]), chooser.choice(_LONG)]
    if rank > 2:
        shape[0] = chooser.decide("batch", (1, 2, 3), (4, 2))
    while math.prod(shape) > _MOST_ELEMENTS:
        shape[chooser.randrange(rank)] = chooser.choice(_SMALL)
    return shape


def draw_parameters(chooser: Chooser, op: type[Operator], shape: list[int]) -> dict[str, Any]:
    """They fit their types, but not always the shape or one another."""
    drawn = {}
    for name, field in op.model_fields.items():
        if field.is_required() or chooser.decide(f"{name} is set", (False, True), (1.2,)):
            drawn[name] = _Parameter(chooser, name, field, shape).draw(field.rebuild_annotation())
    return drawn


class _Parameter:
    def __init__(self, chooser: Chooser, name: str, field: FieldInfo, shape: list[int]) -> None:
        self._chooser, self._name, self._field, self._shape = chooser, name, field, shape

    def draw(self, annotation: Any, marks: tuple[Any, ...] = (), nested: bool = False) -> Any:
        chooser, origin, arguments = self._chooser, get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            if arguments[0] == get_args(Padding)[0]:
                return self._padding()
            more = [m for mark in arguments[1:] for m in getattr(mark, "metadata", [mark])]
            return self.draw(arguments[0], (*marks, *more), nested)
        if origin in (Union, UnionType):
            return self.draw(
                chooser.choice([a for a in arguments if a is not NoneType]), marks, nested
            )
        if origin is Literal:
            return chooser.decide(self._name, arguments)
        if origin is tuple:
            return self._tuple(arguments, marks)
        if annotation is bool:
            return (
                chooser.chance(0.5)
                if nested or self._field.is_required()
                else not self._field.default
            )
        if annotation is int:
            return self._integer(marks, nested)
        if annotation is float:
            default = self._field.default
            scaled = isinstance(default, float) and default  # keeps its sign and rough size
            return (
                default * chooser.choice((0.1, 0.5, 2, 3, 10)) if scaled else chooser.choice(_REALS)
            )
        if annotation is Activation:
            return self._activation()
        return self._field.default

    def _padding(self) -> Any:
        chooser = self._chooser
        match chooser.decide(self._name, ("same", "even", "by axis", "by side")):
            case "same":
                return "same"
            case "even":
                return chooser.choice((1, 1, 2))
            case "by axis":
                return [chooser.randint(0, 2), chooser.randint(0, 2)]
        return [chooser.choice((0, 0, 1, 1, 2, 3)) for _ in range(4)]

    def _activation(self) -> dict[str, Any]:
        clamps = ["relu", "bounded_relu", "lu_bounded_relu"]
        names = [*clamps, *(name for name in FUNCTIONS if name not in clamps)]
        function = self._chooser.decide(self._name, names, (8, 8, 8))
        reals = {name: self._chooser.choice(_REALS) for name in "ab" if self._chooser.chance(0.2)}
        return {"function": function, **reals}

    def _integer(self, marks: tuple[Any, ...], nested: bool) -> int:
        chooser, rank = self._chooser, len(self._shape)
        if Follows.AXIS in marks:
            return chooser.decide(f"{self._name} from the end", range(-1, -rank - 1, -1))
        low = next((mark.ge for mark in marks if hasattr(mark, "ge")), -3)
        high = next((mark.le for mark in marks if hasattr(mark, "le")), math.inf)
        if high <= 255 and chooser.chance(0.3):
            return chooser.randint(low, int(high))
        if self._field.is_required() and not nested and high > 255:
            return max(low, length(chooser))
        pool = (1, 2, 2, 3, 3, 3, 4, 5, 7, 9) if self._field.is_required() else (1, 2, 2, 3, 4)
        return chooser.choice(pool) if low > 0 else chooser.choice((0, 0, 1, 1, 2, 3, low, low + 1))

    def _tuple(self, arguments: tuple[Any, ...], marks: tuple[Any, ...]) -> list[Any]:
        chooser, shape = self._chooser, self._shape
        if arguments[-1] is not ...:
            items = [self.draw(item, nested=True) for item in arguments]
            alike = len(set(arguments)) == 1 and chooser.decide(f"{self._name} is square", (0, 1))
            return items[:1] * len(items) if alike else items
        styles = ["each axis", "a few", "axes", "permutation", "factors", "parts", "inside"]
        if Follows.AXIS in marks:
            styles = ["axes", "permutation"]
        elif Follows.EACH_AXIS in marks:
            styles = ["each axis", "each axis", "inside"]
        match chooser.choice(styles):
            case "axes":
                return sorted(chooser.sample(range(len(shape)), chooser.randint(1, len(shape))))
            case "permutation":
                return chooser.sample(range(len(shape)), len(shape))
            case "factors":
                return _factors(chooser, math.prod(shape))
            case "parts":
                whole = chooser.choice(shape)
                first = chooser.randint(1, whole)
                return [first, whole - first] if first < whole else [whole]
            case "inside":
                return [chooser.randint(0, size) for size in shape]
            case "a few":
                return [self.draw(arguments[0], nested=True) for _ in range(chooser.randint(1, 3))]
        return [self.draw(arguments[0], nested=True) for _ in shape]


def _factors(chooser: Chooser, product: int) -> list[int]:
    factors = []
    for _ in range(chooser.randint(0, 3)):
        factors.append(
            chooser.choice([n for n in range(1, min(product, 65) + 1) if product % n == 0])
        )
        product //= factors[-1]
    return [*factors, product]
