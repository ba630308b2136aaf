"""Drawing shapes, and an operator's parameters from their declared types."""

import math
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from qvalidate.model.activation import FUNCTIONS, Activation
from qvalidate.model.operator import Operator
from qvalidate.model.params import Follows, Padding
from qvalidate.tools.fuzz.dice import Dice

_SMALL = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 9, 11)
_AROUND_VECTORS = tuple(n for v in (4, 8, 16, 16, 32, 64) for n in (v - 1, v, v + 1, 2 * v + 1))
_LONG = (200, 256, 300, 512, 1000, 1025, 2048)
_MOST_ELEMENTS = 6000
_REALS = (0.0, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 6.0, -0.5, -1.0, -2.5)
_RANK_ODDS = {1: 2, 2: 3, 3: 2, 4: 4}


def length(dice: Dice) -> int:
    (pool,) = dice.choices((_SMALL, _AROUND_VECTORS, _LONG), (20, 14, 1))
    return dice.choice(pool)


def draw_shape(dice: Dice, ranks: range) -> list[int]:
    options = [rank for rank in ranks if rank <= max(5, ranks[0])]
    rank = dice.decide("rank", options, [_RANK_ODDS.get(rank, 0.5) for rank in options])
    shape = [length(dice) for _ in range(rank)]
    if dice.decide("one long row", (False, True), (10,)):
        return [*(dice.choice((1, 1, 2)) for _ in shape[1:]), dice.choice(_LONG)]
    if rank > 2:
        shape[0] = dice.decide("batch", (1, 2, 3), (4, 2))
    while math.prod(shape) > _MOST_ELEMENTS:
        shape[dice.randrange(rank)] = dice.choice(_SMALL)
    return shape


def draw_parameters(dice: Dice, op: type[Operator], shape: list[int]) -> dict[str, Any]:
    """They fit their types, but not always the shape or one another."""
    drawn = {}
    for name, field in op.model_fields.items():
        if field.is_required() or dice.decide(f"{name} is set", (False, True), (1.2,)):
            drawn[name] = _Parameter(dice, name, field, shape).draw(field.rebuild_annotation())
    return drawn


class _Parameter:
    def __init__(self, dice: Dice, name: str, field: FieldInfo, shape: list[int]) -> None:
        self._dice, self._name, self._field, self._shape = dice, name, field, shape

    def draw(self, annotation: Any, marks: tuple[Any, ...] = (), nested: bool = False) -> Any:
        dice, origin, arguments = self._dice, get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            if arguments[0] == get_args(Padding)[0]:
                return self._padding()
            more = [m for mark in arguments[1:] for m in getattr(mark, "metadata", [mark])]
            return self.draw(arguments[0], (*marks, *more), nested)
        if origin in (Union, UnionType):
            return self.draw(
                dice.choice([a for a in arguments if a is not NoneType]), marks, nested
            )
        if origin is Literal:
            return dice.decide(self._name, arguments)
        if origin is tuple:
            return self._tuple(arguments, marks)
        if annotation is bool:
            return (
                dice.chance(0.5) if nested or self._field.is_required() else not self._field.default
            )
        if annotation is int:
            return self._integer(marks, nested)
        if annotation is float:
            default = self._field.default
            scaled = isinstance(default, float) and default  # keeps its sign and rough size
            return default * dice.choice((0.1, 0.5, 2, 3, 10)) if scaled else dice.choice(_REALS)
        if annotation is Activation:
            return self._activation()
        return self._field.default

    def _padding(self) -> Any:
        dice = self._dice
        match dice.decide(self._name, ("same", "even", "by axis", "by side")):
            case "same":
                return "same"
            case "even":
                return dice.choice((1, 1, 2))
            case "by axis":
                return [dice.randint(0, 2), dice.randint(0, 2)]
        return [dice.choice((0, 0, 1, 1, 2, 3)) for _ in range(4)]

    def _activation(self) -> dict[str, Any]:
        clamps = ["relu", "bounded_relu", "lu_bounded_relu"]
        names = [*clamps, *(name for name in FUNCTIONS if name not in clamps)]
        function = self._dice.decide(self._name, names, (8, 8, 8))
        reals = {name: self._dice.choice(_REALS) for name in "ab" if self._dice.chance(0.2)}
        return {"function": function, **reals}

    def _integer(self, marks: tuple[Any, ...], nested: bool) -> int:
        dice, rank = self._dice, len(self._shape)
        if Follows.AXIS in marks:
            return dice.decide(f"{self._name} from the end", range(-1, -rank - 1, -1))
        low = next((mark.ge for mark in marks if hasattr(mark, "ge")), -3)
        high = next((mark.le for mark in marks if hasattr(mark, "le")), math.inf)
        if high <= 255 and dice.chance(0.3):
            return dice.randint(low, int(high))
        if self._field.is_required() and not nested and high > 255:
            return max(low, length(dice))
        pool = (1, 2, 2, 3, 3, 3, 4, 5, 7, 9) if self._field.is_required() else (1, 2, 2, 3, 4)
        return dice.choice(pool) if low > 0 else dice.choice((0, 0, 1, 1, 2, 3, low, low + 1))

    def _tuple(self, arguments: tuple[Any, ...], marks: tuple[Any, ...]) -> list[Any]:
        dice, shape = self._dice, self._shape
        if arguments[-1] is not ...:
            items = [self.draw(item, nested=True) for item in arguments]
            alike = len(set(arguments)) == 1 and dice.decide(f"{self._name} is square", (0, 1))
            return items[:1] * len(items) if alike else items
        styles = ["each axis", "a few", "axes", "permutation", "factors", "parts", "inside"]
        if Follows.AXIS in marks:
            styles = ["axes", "permutation"]
        elif Follows.EACH_AXIS in marks:
            styles = ["each axis", "each axis", "inside"]
        match dice.choice(styles):
            case "axes":
                return sorted(dice.sample(range(len(shape)), dice.randint(1, len(shape))))
            case "permutation":
                return dice.sample(range(len(shape)), len(shape))
            case "factors":
                return _factors(dice, math.prod(shape))
            case "parts":
                whole = dice.choice(shape)
                first = dice.randint(1, whole)
                return [first, whole - first] if first < whole else [whole]
            case "inside":
                return [dice.randint(0, size) for size in shape]
            case "a few":
                return [self.draw(arguments[0], nested=True) for _ in range(dice.randint(1, 3))]
        return [self.draw(arguments[0], nested=True) for _ in shape]


def _factors(dice: Dice, product: int) -> list[int]:
    factors = []
    for _ in range(dice.randint(0, 3)):
        factors.append(dice.choice([n for n in range(1, min(product, 65) + 1) if product % n == 0]))
        product //= factors[-1]
    return [*factors, product]
