"""The clauses of a condition: sets of indices, and ranges of values."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.hypothesis import TILES
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.wording import axis_nouns, number, plural, spans
from qvalidate.numerics.arrays import Array, Shape

Feature = Callable[[Observation], Array]
Values = Callable[[Feature], Array]

_TAIL = "a tail"


class Condition(NamedTuple):
    text: str  # such as "in rows 0 to 3"
    bits: float
    holds: Feature  # a mask that broadcasts to the output
    is_tail: bool = False
    is_specific: bool = True  # or else it only says that the data decides
    noun: str = ""  # of the first index that it speaks of; empty if it is on values alone


class _Index(NamedTuple):
    """A way to number the output's elements."""

    noun: str
    values: Array  # which broadcast to the output
    size: int
    bits: float  # for choosing it


class _Range(NamedTuple):
    bits: float
    start: int
    stop: int
    note: str = ""

    @property
    def is_tail(self) -> bool:
        return self.note == _TAIL

    def along(self, index: _Index) -> Condition:
        noun, values, size, extra = index
        bits, start, stop, note = self
        named = f"{plural(noun)} {start:,} to {stop - 1:,}"
        text = f"in {named if stop > start + 1 else f'{noun} {start:,}'} of {size:,}"
        mask = (start <= values) & (values < stop)
        text += note and f" ({note})"
        return Condition(text, bits + extra, lambda _: mask, self.is_tail, noun=noun)


def index_clauses(observed: Observation, hits: Array) -> Iterator[Condition]:
    """Sets of indices, each of which holds all the elements that are hit."""
    for index in _indices(observed):
        hit = np.unique(np.broadcast_to(index.values, hits.shape)[hits])
        if len(hit) < index.size:
            ranges = _ranges(index.size, int(hit[0]), int(hit[-1]))
            yield from (found.along(index) for found in ranges)
            yield from _with_gaps(index, hit)
    axes = [axis for axis, size in enumerate(observed.shape) if size > 1]
    for pair in combinations(axes, 2) if observed.whole == observed.shape else ():
        yield from _frame(axis_nouns(observed), pair, hits)


def range_like(before: Condition, observed: Observation, outside: Array) -> Condition | None:
    """A range of the same index that holds every wrong element, and none of those `outside`.

    It takes a small part of the time that learning a condition does.
    """
    if not (index := next((i for i in _indices(observed) if i.noun == before.noun), None)):
        return None
    values = index.values + np.zeros(observed.shape, np.intp)
    hit, shunned = values[observed.wrong], np.bincount(values[outside])
    for found in _cheapest_ranges(index.size, int(hit.min()), int(hit.max()), before.is_tail):
        if not np.count_nonzero(shunned[found.start : found.stop]):
            return found.along(index)
    return None


@lru_cache(maxsize=1024)
def _cheapest_ranges(size: int, first: int, last: int, is_tail: bool) -> list[_Range]:
    ranges = _ranges(size, first, last)
    return sorted(r for r in ranges if r.is_tail == is_tail and r.stop - r.start < size)


def _indices(observed: Observation) -> Iterator[_Index]:
    shape, nouns, rank = observed.shape, axis_nouns(observed), len(observed.shape)
    for axis in reversed(range(rank)):
        values = _along(shape, axis) + observed.origin[axis]
        yield _Index(nouns[axis], values, observed.whole[axis], axis < rank - 1)
    if observed.whole != shape:
        return
    if sum(size > 1 for size in shape) > 1:
        order = (0, 3, 1, 2) if observed.case.stated_layout == "nchw" and rank == 4 else range(rank)
        flat = np.arange(observed.got.size).reshape([shape[axis] for axis in order])
        yield _Index("flattened element", flat.transpose(np.argsort(order)), flat.size, 2)
    if rank > 2 and sum(size > 1 for size in shape[:-1]) > 1:
        for first in range(min(2, rank - 2)):
            count = math.prod(shape[first:-1])
            noun = "pixel" if nouns[-1] == "channel" else "flattened row"
            yield _Index(noun, np.arange(count).reshape(*shape[first:-1], 1), count, 2)


def _along(shape: Shape, axis: int) -> Array:
    return np.arange(shape[axis]).reshape([-1 if a == axis else 1 for a in range(len(shape))])


def _tiles(size: int) -> Iterator[tuple[float, int]]:
    return ((3 + rank / 8, tile) for rank, tile in enumerate(t for t in TILES if t < size))


def _ranges(size: int, first: int, last: int) -> Iterator[_Range]:
    """Those that hold the indices from `first` to `last`."""
    for bits, tile in _tiles(size):
        whole = size - size % tile
        if whole <= first:
            yield _Range(bits + (tile == 2), whole, size, _TAIL)
        if last < whole < size:
            yield _Range(bits + 1, 0, whole, "whole vectors or tiles")
        if tile <= first:
            yield _Range(bits + 1.5, tile, size)
        if first // tile == last // tile:
            start = first // tile * tile
            yield _Range(bits + 2 + 2 * (0 < start < size - tile), start, min(start + tile, size))
    if first > 0:
        yield _Range(3.5, 1, size)
    if last < size - 1:
        yield _Range(5, 0, size - 1)
    inner_ends = (first > 0) + (last < size - 1)
    at_an_end = first == last and inner_ends == 1
    yield _Range(3.5 if at_an_end else 3 + inner_ends * math.log2(size), first, last + 1)


def _with_gaps(index: _Index, hit: Array) -> Iterator[Condition]:
    noun, values, size, extra = index
    first, last = int(hit[0]), int(hit[-1])

    def clause(text: str, bits: float, mask: Array) -> Condition:
        return Condition(f"in {plural(noun)} {text}", bits + extra, lambda _: mask, noun=noun)

    for bits, tile in _tiles(size):
        if tile <= min(size / 2, last - first) and len(lanes := np.unique(hit % tile)) < tile:
            text = f"whose index mod {tile} is {spans(lanes.tolist())}"
            bits += 3 + log_choices(tile, len(lanes))
            yield clause(text, bits, np.isin(values % tile, lanes))
    if gaps := int(np.count_nonzero(np.diff(hit) > 1)):
        ends = 2 * gaps + (first > 0) + (last < size - 1)
        bits = 3 + min(log_choices(size, len(hit)) + 3, ends * math.log2(size))
        yield clause(f"{spans(hit.tolist())} of {size:,}", bits, np.isin(values, hit))


def _frame(nouns: list[str], pair: tuple[int, ...], hits: Array) -> Iterator[Condition]:
    """Some indices of one axis or some of another, such as an image's border."""
    plane = np.asarray(hits.any(tuple(axis for axis in range(hits.ndim) if axis not in pair)))
    lines = plane[:, plane.sum(0).argmin()], plane[plane.sum(1).argmin()]
    if (
        all(0 < line.sum() < len(line) for line in lines)
        and not plane[~lines[0]][:, ~lines[1]].any()
    ):
        sides = list(zip(pair, lines, strict=True))
        mask = np.logical_or(*(line[_along(hits.shape, axis)] for axis, line in sides))
        words = (f"{plural(nouns[a])} {spans(np.flatnonzero(line).tolist())}" for a, line in sides)
        edges = sum(int(np.diff(line).sum()) for line in lines)
        text = f"in {', and in '.join(words)}"
        yield Condition(text, 4 + 2 * edges, lambda _: mask, noun=nouns[pair[0]])


def _features(observed: Observation) -> Iterator[tuple[str, Feature]]:
    """What a kernel might branch on, element by element."""
    inputs = observed.reading.inputs
    aligned = [
        name
        for name, x in inputs.items()
        if observed.case.op.broadcasts or x.stored.shape == observed.shape
    ]
    for name in aligned:
        yield f"`{name}`", partial(lambda name, o: o.reading.inputs[name].real, name)
    for a, b in combinations(aligned, 2) if observed.case.op.broadcasts else ():
        for word, relation in (("=", np.equal), ("<", np.less), (">", np.greater)):
            yield f"`{a}` {word} `{b}`", partial(_related, relation, a, b)
    yield "the exact result", lambda o: (o.right.raw - o.tensor.zero_point) * o.tensor.step
    if not observed.is_float:
        yield "the result is clamped", lambda o: np.abs(o.right.raw - o.expected) > 0.5
        yield "the exact result is halfway between steps", lambda o: o.right.raw % 1 == 0.5


def _related(relation: np.ufunc, a: str, b: str, observed: Observation) -> Array:
    return relation(observed.reading.inputs[a].real, observed.reading.inputs[b].real)


def _compared(relation: np.ufunc, feature: Feature, limit: float, observed: Observation) -> Array:
    return relation(feature(observed), limit)


def _special(feature: Feature, observed: Observation) -> Array:
    return ~np.isfinite(feature(observed))


def _ordinary(feature: Feature, observed: Observation) -> Array:
    return np.isfinite(feature(observed))


def _size(feature: Feature, observed: Observation) -> Array:
    return np.abs(feature(observed))


def _thresholds(subject: str, feature: Feature, inner: Array, outer: Array) -> Iterator[Condition]:
    for sign, word, relation in ((1, "above", np.greater), (-1, "below", np.less)):
        edge, others = (sign * inner).min(), sign * outer
        if (others := others[others < edge]).size:
            low, usual = float(others.max()), float(np.median(sign * inner))
            at_zero = low <= 0 < edge <= usual / 2 or (low < 0 == edge)
            limit = (
                0.0 if at_zero and edge else sign * _roundest(max(low, edge - abs(edge) / 8), edge)
            )
            if at_zero and not edge:
                holds = partial(
                    _compared, np.greater_equal if sign > 0 else np.less_equal, feature, 0
                )
                yield Condition(f"where {subject} is 0 or {word}", 6, holds)
                continue
            text = f"where {subject} is {word} {'about ' * bool(limit)}{number(limit)}"
            yield Condition(text, 10 if limit else 6, partial(_compared, relation, feature, limit))


def _code(observed: Observation, subject: str, real: float) -> str:
    """One wrong code of a quantized input points at an entry of a table."""
    tensor = observed.case.tensors.get(subject.strip("`"))
    if not (tensor and tensor.type.quantized and tensor.is_uniform):
        return ""
    return f" (stored as {number(round(real / tensor.step) + tensor.offset)})"


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to just below `high`."""
    near = high if high > 0 else low
    short = (float(f"{x:.{digits}g}") for digits in range(1, 9) for x in (near, (low + high) / 2))
    return next((x for x in short if low <= x < high), low)


def log_choices(n: int, k: int) -> float:
    return (math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)) / math.log(2)


def value_clauses(
    observed: Observation, inside: Values, outside: Values, everywhere: Values
) -> Iterator[Condition]:
    """`inside` gives a feature's values where the clause must hold, `outside` where it must not."""
    for subject, feature in _features(observed):
        inner, outer = inside(feature), outside(feature)
        if inner.dtype == bool:
            if inner.all():
                yield Condition(f"where {subject}", 7, feature)
        elif not np.isfinite(inner).any():
            kind = "NaN" if np.isnan(inner).all() else "not finite"
            yield Condition(f"where {subject} is {kind}", 6, partial(_special, feature))
        elif inner.min() == inner.max():
            equals = partial(_compared, np.equal, feature, inner[0])
            text = f"where {subject} is {number(inner[0])}{_code(observed, subject, inner[0])}"
            yield Condition(text, 7 + 4 * bool(inner[0]), equals)
            # It may be the first value of a range with one output, which is right further on.
            for clause in _thresholds(subject, feature, inner, outer):
                within, got = everywhere(clause.holds), everywhere(lambda o: o.got)
                if len({*everywhere(feature)[within]}) > 1 == len({*got[within]}):
                    yield clause
        else:
            if np.isfinite(inner).all() and not np.isfinite(outer).all():
                yield Condition(f"where {subject} is finite", 6, partial(_ordinary, feature))
            yield from _thresholds(subject, feature, inner, outer)
            size = partial(_size, feature)
            yield from _thresholds(f"the size of {subject}", size, abs(inner), abs(outer))
