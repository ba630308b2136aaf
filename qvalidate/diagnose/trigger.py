"""What a failure needs: conditions on the case, without any one of which it passes."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import cycle, groupby, islice
from typing import Any, NamedTuple

from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import Recipe
from qvalidate.diagnose.wording import setting
from qvalidate.numerics.dtypes import F32
from qvalidate.records.case import Spec
from qvalidate.records.verdict import Status

# A case has passed only when this many of its elements would have been wrong at the old rate.
_EXPECTED_WRONG, _MOST_RUNS = 4, 8
_WIDEST_TILE = 256


class Clause(NamedTuple):
    text: str
    holds: Callable[[Spec], bool]


class Trigger:
    def __init__(
        self, questioner: Questioner, case: Frozen, recipes: list[Recipe], rate: float
    ) -> None:
        """On data from `recipes`, about the share `rate` of the case's outputs is wrong."""
        self._questioner, self._case, self._recipes, self._rate = questioner, case, recipes, rate

    def clauses(self) -> Iterator[Clause]:
        if self._questioner.takes_fields:
            yield from self._options()
            yield from self._types()
            yield from self._offsets()
        tried = []
        for what, size in moves.sizes_of(self._case.spec).items():
            # Axes that must be equal change together, and are named by the first of them.
            twice = moves.resized(self._case, what, 2 * size)
            if (sizes := moves.sizes_of(twice.spec) if twice else what) not in tried:
                tried.append(sizes)
                yield from self._size(what, size)

    def _passes(self, cases: Iterable[Frozen | None]) -> bool | None:
        """Whether the first of these that is valid passes. None if that cannot be told."""
        if not (case := next(filter(None, cases), None)):
            return None
        outputs = min(case.spec.tensors[name].size for name in case.spec.op.outputs)
        runs = max(math.ceil(_EXPECTED_WRONG / (self._rate * outputs)), 2)
        for recipe in islice(cycle(self._recipes), min(runs, _MOST_RUNS)):
            judgement = self._questioner.put(case, recipe)
            if not judgement or judgement.verdict.status not in (Status.PASSED, Status.FAILED):
                return None
            if not judgement.verdict.passed:
                return False
        return True if runs <= _MOST_RUNS else None

    def _options(self) -> Iterator[Clause]:
        case, spec = self._case, self._case.spec
        fields = type(spec.op).model_fields
        for move in moves.default_options(case):
            if move.what != "allow_weak" and self._passes([move.make()]):
                key = move.what
                usual = fields[key].default if key in fields else Spec._field_defaults.get(key)
                value = _option(key, spec)
                if isinstance(value, bool | str):
                    yield Clause(f"{key} is {setting(value)}", partial(_is, key, value))
                else:
                    text = f"{key} is not {setting(usual)}" if usual else f"{key} is set"
                    yield Clause(text, partial(_is_not, key, usual))
        for key, others in groupby(moves.other_choices(case), lambda move: move.what):
            if fields[key].is_required() and self._passes(move.make() for move in others):
                yield Clause(
                    f"{key} is {_option(key, spec)}", partial(_is, key, _option(key, spec))
                )
        if _is_window(spec) and self._passes([case.changed({"kernel": 1})]):
            yield Clause("kernel is not 1", _is_window)
        if spec.op.broadcasts and _broadcasts(spec):
            shape = list(spec.tensors[spec.op.outputs[0]].shape)
            if self._passes([case.changed({"shape": shape})]):
                yield Clause("an operand is broadcast", _broadcasts)

    def _types(self) -> Iterator[Clause]:
        types = _types_of(self._case.spec)
        # That an integer kernel's fault is absent from the float one would be no news.
        for move in moves.commoner_types(self._case):
            if (types[0].is_float or move.after != F32.name) and self._passes([move.make()]):
                yield Clause(f"dtype is {move.before}", lambda spec: _types_of(spec) == types)
                return

    def _offsets(self) -> Iterator[Clause]:
        spec = self._case.spec
        for name, tensor in spec.tensors.items():
            # Without its offset, an unsigned output would clamp half of what it should show.
            is_free = name in spec.inputs or tensor.type.lowest < 0
            if tensor.is_uniform and tensor.offset and is_free:
                tensors = {**spec.tensors, name: tensor.rescaled(offset=0)}
                if self._passes([Frozen(spec._replace(tensors=tensors))]):
                    yield Clause(f"the offset of {name} is not 0", partial(_has_offset, name))

    def _size(self, what: str, size: int) -> Iterator[Clause]:
        @cache
        def passes(new: int) -> bool | None:
            return self._passes([moves.resized(self._case, what, new)])

        def clause(text: str, holds: Callable[[int], Any]) -> Clause:
            return Clause(
                f"{what} is {text}", lambda spec: bool(holds(moves.sizes_of(spec).get(what, 0)))
            )

        if size == 1:
            if passes(2) or (passes(2) is None and passes(3)):
                yield clause("1", lambda n: n == 1)
            return
        powers = [1 << n for n in range(size.bit_length()) if 1 << n < size]
        widest = min(max(powers[-1], 16), _WIDEST_TILE)
        if size % widest and passes(size + -size % widest):
            # The next odd multiple of a tile is a multiple of no wider one.
            tiles = (1 << n for n in range(1, widest.bit_length()) if size % (1 << n))
            tile = next(
                (t for t in tiles if t == widest or passes((size // t + 1 | 1) * t)), widest
            )
            yield clause(f"no multiple of {tile}", lambda n: n % tile)
        elif next((found for n in powers[:4] if (found := passes(n)) is not None), False):
            limit = next((n for n in reversed(powers) if passes(n)), 1)
            if 2 * limit == size and passes(size - 1):
                limit = size - 1
            yield clause(f"above {limit}", lambda n: n > limit)


def _option(key: str, spec: Spec) -> Any:
    return getattr(spec if key in Spec._fields else spec.op, key, None)


def _is(key: str, value: Any, spec: Spec) -> bool:
    return bool(_option(key, spec) == value)


def _is_not(key: str, value: Any, spec: Spec) -> bool:
    return not _is(key, value, spec)


def _is_window(spec: Spec) -> bool:
    return math.prod(_option("kernel", spec) or ()) > 1


def _broadcasts(spec: Spec) -> bool:
    return len({tensor.shape for tensor in spec.tensors.values()}) > 1


def _types_of(spec: Spec) -> list[Any]:
    return [
        tensor.type for name, tensor in sorted(spec.tensors.items(), key=lambda t: t[0] != "input")
    ]


def _has_offset(name: str, spec: Spec) -> bool:
    return (
        name in spec.tensors and spec.tensors[name].is_uniform and bool(spec.tensors[name].offset)
    )
