"""Sums, means and maxima that leave terms out, count them twice, or take in others."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.fitting import Residuals, simplest
from qvalidate.diagnose.hypothesis import TILES, Hypothesis, edited, lanes_left_over
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.reading import Length, Reading
from qvalidate.diagnose.wording import number, spans, subscript
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import TERMS_MISCOUNTED

_FIX = "Check the bounds and step of the loop over {}, and the code for what it leaves over."
_MOST_GROUPS = 48
_MOST_SINGLED_OUT = 49
_SPLITS = 8
_MOST_TIMES = 16  # beyond that, the regression has only found a way to reach the clamp


class Selection(NamedTuple):
    """How a loop over any number of terms goes wrong."""

    note: str
    bits: float
    times: int  # how often it takes each marked term
    marks: Callable[[Array, int, int], Array]  # from the indices, their number and the tile
    tile: int = 1

    def _marked(self, size: int) -> Array:
        return self.marks(np.arange(size), size, self.tile)

    def indices(self, size: int) -> Array:
        """Of the terms that it takes."""
        i, marked = np.arange(size), self._marked(size)
        return np.concatenate([i, i[marked]]) if self.times else i[~marked]

    def text(self, noun: str, size: int) -> str:
        verb = "counted twice" if self.times else "left out"
        last = "the tail after whole tiles" if size % self.tile else "the last tile"
        marked = spans(np.flatnonzero(self._marked(size)).tolist())
        note = self.note.format(tile=self.tile, last=last)
        return f"Some {noun} are {verb}: {marked} of {size:,}, {note}"


_AT_THE_ENDS = (
    Selection("the last", 2, 0, lambda i, n, t: i == n - 1),
    Selection("the first", 2, 0, lambda i, n, t: i == 0),
)
_END_TILES = (
    Selection("{last}", 3, 0, lambda i, n, t: i >= (n - 1) // t * t),
    Selection("the first tile", 4, 0, lambda i, n, t: i < t),
)
_BY_TILE = (
    Selection(
        "where a last vector of {tile} overlaps",
        5,
        2,
        lambda i, n, t: (i >= n - t) & (i < n // t * t) & (n % t > 0),
    ),
    Selection("all but the first {tile}", 4, 0, lambda i, n, t: i >= t),
    Selection("all before the last tile of {tile}", 4, 0, lambda i, n, t: i < (n - 1) // t * t),
    Selection("the last {tile}", 5, 0, lambda i, n, t: i >= n - t),
    Selection("the last whole tile", 6, 0, lambda i, n, t: i // t == n // t - 1),
    Selection("the last of each {tile}", 6, 0, lambda i, n, t: i % t == t - 1),
    Selection("the first of each {tile}", 6, 0, lambda i, n, t: i % t == 0),
    Selection("half of each {tile}", 7, 0, lambda i, n, t: i % t >= t // 2),
)
_ONE = Selection("and no other", 9, 0, lambda i, n, t: i == t)


def selections(size: int, repeats: bool = False) -> Iterator[Selection]:
    """Those that change a loop over `size` terms, and leave it some."""

    def tiled(kinds: Iterable[Selection]) -> list[Selection]:
        return [kind._replace(tile=tile) for tile in TILES if tile < size for kind in kinds]

    missing, seen = [*_AT_THE_ENDS, *tiled(_END_TILES)], set[bytes]()
    doubled = [kind._replace(bits=kind.bits + 2, times=2) for kind in missing]
    alone = [_ONE._replace(tile=k) for k in range(1, size * (size <= _MOST_SINGLED_OUT))]
    for selection in (*missing, *doubled, *tiled(_BY_TILE), *alone):
        indices = selection.indices(size)
        if len(indices) not in (0, size) and (repeats or indices.tobytes() not in seen):
            seen.add(indices.tobytes())
            yield selection


@cache
def likeliest_selections(count: int) -> list[tuple[str, Array]]:
    """Each text has {} for the noun."""
    return [(s.text("{}", count), s.indices(count)) for s in selections(count) if s.bits <= 4]


def terms(series: Series) -> Iterator[Hypothesis]:
    reading = series.first.reading
    for length in sorted(series.first.remembered(_summed), key=lambda length: -len(length.axes)):
        yield from _selected(reading, length, series.repeats)
        yield from _extended(reading, length)


def _summed(observed: Observation) -> list[Length]:
    lengths = observed.reading.lengths(observed.name)
    return [length for length in lengths if length.output_axis is None]


def _along(reading: Reading, length: Length) -> str:
    return " and ".join(subscript(n, len(reading.shapes[n]), a, "k") for n, a in length.axes)


def _selected(reading: Reading, length: Length, repeats: bool) -> Iterator[Hypothesis]:
    noun, (first, along) = f"terms k of {_along(reading, length)}", length.axes[0]

    def edit(selection: Selection, reading: Reading) -> Reading:
        indices = selection.indices(reading.shapes[first][along])
        for name, axis in length.axes:
            reading = reading.with_real(name, partial(np.take, indices=indices, axis=axis))
        return reading

    def claim(selection: Selection, observed: Observation) -> str:
        return selection.text(noun, observed.reading.shapes[first][along])

    for each in selections(length.size, repeats):
        told, fix = partial(claim, each), _FIX.format("k")
        yield edited(TERMS_MISCOUNTED, told, fix, 4 + each.bits, partial(edit, each))


def _extended(reading: Reading, length: Length) -> Iterator[Hypothesis]:
    """The lanes that fill a last vector or tile take part."""

    def edit(extra: int, filler: str, reading: Reading) -> Reading:
        tensors = {name: operand.tensor for name, operand in reading.inputs.items()}
        for name, axis in length.axes:
            zero = -float(np.mean(tensors[name].zero_point * tensors[name].step))
            reading = reading.with_real(name, partial(_filled, axis, extra, filler, zero))
        return reading

    extras = dict.fromkeys(lanes_left_over(length.size), "which fill a last vector or tile")
    has_offsets = any(np.any(reading.inputs[name].tensor.offset) for name, _ in length.axes)
    fillers = [filler for filler in _FILLERS if has_offsets or filler != "stored 0"]
    for extra, note in (extras | {1: "one too many"}).items():
        for filler in fillers:
            claim = f"Extra terms k of {_along(reading, length)} take part, which hold {filler}"
            claim += f": {extra} after the {length.size:,}, {note}"
            if extra == 1 and filler.endswith("0"):
                claim = f"The reduction over {_along(reading, length)} starts from {filler}"
                claim += ", or takes in an extra one"
            fix = "Mask the extra lanes, and check the value from which the reduction starts."
            yield edited(
                TERMS_MISCOUNTED, claim, fix, 9 - (extra == 1), partial(edit, extra, filler)
            )


_FILLERS = ("real 0", "stored 0", "what follows in memory", "the last term", "the previous tile's")


def _filled(axis: int, extra: int, filler: str, stored_zero: float, values: Array) -> Array:
    size = values.shape[axis]
    beyond = np.arange(size, size + extra)
    if filler == "what follows in memory":
        starts = np.arange(values.size).reshape(values.shape).take([0] * extra, axis)
        inner = math.prod(values.shape[axis + 1 :])
        steps = (beyond * inner).reshape(-1, *[1] * (values.ndim - axis - 1))
        more = values.take(starts + steps, mode="wrap")
    elif filler == "the previous tile's":
        tile = min(t for t in TILES if -size % t == extra and t < size)
        more = values.take(beyond - tile, axis)
    else:
        more = values.take([size - 1] * extra, axis)
        if filler != "the last term":
            more = np.full_like(more, stored_zero if filler == "stored 0" else 0)
    return np.concatenate([values, more], axis)


def counted_terms(series: Series) -> Iterator[Hypothesis]:
    """Any terms at all, found by regressing the errors on what groups of terms contribute."""
    shapes, summed = series.first.reading.shapes, series.first.remembered(_summed)
    views = [(name, axis, axis + 1) for length in summed for name, axis in length.axes[-1:]]
    for name, shape in shapes.items():
        if name.endswith("weights") and len(shape) > 2:
            # A convolution's taps, and all its terms in the order of memory.
            first = 0 if series.first.case.tensors[name].axis else 1
            views += [(name, first, len(shape) - 1), (name, first, len(shape))][: 1 + first]
    residuals = Residuals(series)
    for name, start, stop in views:
        if (counts := _counts(residuals, name, start, stop, shapes[name])) is not None:
            yield _counted(name, start, stop, shapes[name], counts)


def _weighted(name: str, start: int, stop: int, counts: Array, reading: Reading) -> Reading:
    shape = reading.shapes[name]
    factors = counts.reshape(*shape[start:stop], *[1] * (len(shape) - stop))
    return reading.with_real(name, lambda real: real * factors)


def _counts(
    residuals: Residuals, name: str, start: int, stop: int, shape: tuple[int, ...]
) -> Array | None:
    """How often each term is counted. Groups whose terms differ in that are split in turn."""
    size = math.prod(shape[start:stop])

    def contribution(first: int, last: int) -> Array:
        def doubled(observed: Observation) -> Array:
            counts = 1.0 + ((first <= np.arange(size)) & (np.arange(size) < last)) / 4
            edit = _weighted(name, start, stop, counts, observed.reading)
            return edit.answer(observed.name, observed.shape).raw

        return 4 * residuals.of(doubled)

    width = 1
    while size > width * min(_MOST_GROUPS, max(len(residuals.errors) // 3, 1)):
        width *= 2
    groups = [(first, min(first + width, size)) for first in range(0, size, width)]
    columns = {group: contribution(*group) for group in groups}
    while size > 1:
        extra, left = residuals.regressed(list(columns.values()))
        doubt = np.abs(extra - np.rint(extra))
        worst = max(zip(doubt, columns, strict=True), key=lambda d: d[0] * (np.diff(d[1])[0] > 1))
        first, last = worst[1]
        if (
            left < 0.02
            or last - first == 1
            or len(columns) > _MOST_GROUPS + 4 * _SPLITS
            or left > 0.9
        ):
            break
        del columns[first, last]
        part = -(-(last - first) // _SPLITS)
        pieces = ((at, min(at + part, last)) for at in range(first, last, part))
        columns |= {piece: contribution(*piece) for piece in pieces}
    if size == 1 or left > 0.4:
        return None
    counts = np.ones(size)
    for (first, last), more in zip(columns, extra, strict=True):
        counts[first:last] = simplest(1 + float(more), 0.2)
    return counts if len(set(counts)) > 1 and np.abs(counts).max() <= _MOST_TIMES else None


def _counted(name: str, start: int, stop: int, shape: tuple[int, ...], counts: Array) -> Hypothesis:
    def places(count: float) -> str:
        at = np.flatnonzero(counts == count)
        if stop - start == 2 and len(at) <= 6:
            return ", ".join(str(divmod(int(k), shape[stop - 1])) for k in at)
        return spans(at.tolist())

    words = {0: "left out", 2: "counted twice", -1: "subtracted"}
    odd = sorted(set(counts.tolist()) - {1})
    verbs = [words.get(count, f"counted {number(count)} times") for count in odd]
    where = subscript(name, len(shape) - (stop - start) + 1, start, "k")
    where += f", with axes {start} to {stop - 1} flattened," * (stop - start > 1)
    claim = f"Some terms k of {where} are {' or '.join(verbs)}: "
    claim += "; ".join(map(places, odd)) + f" of {len(counts):,}"
    bits = 11 + 2 * int(np.count_nonzero(np.diff(counts)))
    edit = partial(_weighted, name, start, stop, counts)
    return edited(TERMS_MISCOUNTED, claim, _FIX.format("k"), min(bits, 24), edit)
