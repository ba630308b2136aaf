"""A failing case with other numbers, on which mistakes part that its own numbers make equal."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import Recipe
from qvalidate.diagnose.search import work_of
from qvalidate.records.params import Follows
from qvalidate.records.tensor import as_float32

Change = Callable[[Frozen], Frozen | None]
# From a list's step, and an item's index and rank by size, to that item's step.
Spread = Callable[[int, int, int], int]

_MOST_SIZES = 8
_MOST_GROWTH = 3  # of the work that each hypothesis takes
_NARROWEST_TILE = 8
_NUDGE = 7  # steps of an offset


class Manner(NamedTuple):
    """How the numbers change."""

    step: int
    apart: bool = True  # or else those that are equal stay so, as do offsets of 0 and scales of 1
    # Lists change their order too, and sizes double: within two tiles, the second is the last.
    is_far: bool = False


NEAR, FAR, ALIKE = Manner(1), Manner(2, is_far=True), Manner(2, apart=False)


class Variants:
    def __init__(self, own: Observation, recipe: Recipe, questioner: Questioner) -> None:
        self._own, self._recipe, self._questioner = own, recipe, questioner
        self._case, self._is_gated = freeze(own.trial), False
        self.passing: list[Observation] = []  # those that it has come across

    def __call__(self, manner: Manner) -> Observation | None:
        """With as many of its numbers changed as leave it failing, and failing as badly."""
        numbers = list(_changes(self._case, manner, self._questioner.takes_fields))
        if not self._is_gated:
            case = self._case
            for changes in numbers:
                case = next(self._changed(case, changes), case)
            if case is not self._case and (seen := self._failure(case)):
                return seen
        # The failure needs some of its numbers. Those matter most, so each gets several tries.
        case, seen, self._is_gated = self._case, None, True
        for changes in numbers:
            tries = ((new, self._failure(new)) for new in self._changed(case, changes))
            case, seen = next((found for found in tries if found[1]), (case, seen))
        return seen

    def _changed(self, case: Frozen, changes: list[Change]) -> Iterator[Frozen]:
        most = _MOST_GROWTH * work_of(self._case.spec, self._own.name)
        made = filter(None, (change(case) for change in changes))
        return (new for new in made if work_of(new.spec, self._own.name) <= most)

    def _failure(self, case: Frozen) -> Observation | None:
        seen = self._questioner.observe(case, self._recipe, self._own.name)
        if seen and not seen.count:
            self.passing.append(seen)
        return seen if seen and seen.count and seen.is_slight == self._own.is_slight else None


def _changes(case: Frozen, manner: Manner, takes_fields: bool) -> Iterator[list[Change]]:
    """For each number, the ways to change it, the best first."""
    step, partings = manner.step, dict.fromkeys((manner.apart, False))
    for key, field in type(case.spec.op).model_fields.items() if takes_fields else ():
        value = case.fields.get(key)
        if Follows.AXIS not in field.metadata and key not in moves.sizes_of(case.spec):
            others = [_nudged(value, *way) for way in _ways(manner)]
            distinct = {repr(other): other for other in others if other != value}.values()
            yield [partial(Frozen.changed, changes={key: other}) for other in distinct]
    sizes = moves.sizes_of(case.spec)
    # Most axes of the other inputs follow from these.
    names = sorted(sizes, key=lambda what: what.split()[0] in case.spec.inputs)
    for index, what in enumerate(names[:_MOST_SIZES]):
        size, more = sizes[what], step + 2 * (index % 2) * manner.apart
        far = [2 * size + more] * (manner.is_far and size > _NARROWEST_TILE)
        news = dict.fromkeys([*far, size + more, size * (1 + step), size - step])
        yield [partial(_resized, what, size, new) for new in news if new > 0]
    if takes_fields and any(tensor.type.quantized for tensor in case.spec.tensors.values()):
        yield [partial(_other_offsets, step, apart) for apart in partings]
        yield [partial(_other_scales, step, apart) for apart in partings]


def _resized(what: str, old: int, new: int, case: Frozen) -> Frozen | None:
    if moves.sizes_of(case.spec).get(what) != old:  # it is tied to one that has changed
        return None
    return moves.resized(case, what, new)


def _ways(manner: Manner) -> Iterator[tuple[int, Spread]]:
    """To change a parameter. The later ones keep more of what a special path may ask for."""
    if manner.is_far:
        yield 1, lambda step, index, _: step + 2 * (index % 3)
    if manner.apart:
        yield manner.step, lambda step, _, rank: step + rank
    for step in (manner.step, -1, manner.step + 2):
        yield step, lambda step, *_: step
    yield manner.step, lambda step, _, rank: step * (rank % 2)


def _nudged(value: Any, step: int, spread: Spread) -> Any:
    if isinstance(value, list):
        order = sorted(range(len(value)), key=lambda index: str(value[index]).zfill(8))
        return [_nudged(x, spread(step, i, order.index(i)), spread) for i, x in enumerate(value)]
    if isinstance(value, dict):
        return {key: _nudged(item, step, spread) for key, item in value.items()}
    if isinstance(value, float):
        return value * (1 + 0.3 * step)
    return value + step if type(value) is int else value


def _other_offsets(step: int, apart: bool, case: Frozen) -> Frozen:
    tensors, amounts = dict(case.spec.tensors), count(_NUDGE * step, 2 * apart)
    for name, tensor in tensors.items():
        is_free = tensor.type.quantized and tensor.is_uniform and not tensor.type.symmetric
        if is_free and (apart or tensor.offset):
            amount = next(amounts)
            amount *= 1 if tensor.offset + amount <= tensor.type.highest else -1
            tensors[name] = tensor.rescaled(offset=tensor.offset + amount)
    return Frozen(case.spec._replace(tensors=tensors))


def _other_scales(step: int, apart: bool, case: Frozen) -> Frozen:
    tensors, factors = dict(case.spec.tensors), count(1 + 0.07 * step, 0.11)
    for name, tensor in tensors.items():
        if tensor.type.quantized and tensor.is_uniform:
            scale = tensor.scale * next(factors) if apart else tensor.scale ** (1 + 0.02 * step)
            tensors[name] = tensor.rescaled(as_float32(scale))
    return Frozen(case.spec._replace(tensors=tensors))


def requantized(case: Frozen) -> Frozen:
    """With each scale and offset a little different, and still equal to those that it equalled."""
    return _other_scales(1, False, _other_offsets(1, False, case))
