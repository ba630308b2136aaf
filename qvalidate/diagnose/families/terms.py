"""Sums, means and maxima that leave terms out, count them twice, or take in others."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.fitting import Residuals, simplest
from qvalidate.diagnose.hypothesis import TILES, Hypothesis, edited
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.reading import Length, Reading
from qvalidate.diagnose.wording import number, spans, subscript
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import TERMS_MISCOUNTED

_FIX = "Check the bounds and step of the loop over {}, and the code for what it leaves over."
_MOST_GROUPS = 48
_SPLITS = 8
_MOST_TIMES = 16  # beyond that, the regression has only found a way to reach the clamp


class Selection(NamedTuple):
    """The terms that a loop over `size` of them takes, if it goes wrong."""

    text: str  # with {} for the noun
    bits: float
    indices: Array


def selections(size: int, repeats: bool = False) -> Iterator[Selection]:
    i, seen = np.arange(size), set[bytes]()

    def unless_seen(note: str, bits: float, marked: Array, count: int) -> Iterator[Selection]:
        indices = np.concatenate([i, i[marked]]) if count else i[~marked]
        if marked.any() and len(indices) and (repeats or indices.tobytes() not in seen):
            seen.add(indices.tobytes())
            verb = "counted twice" if count else "left out"
            text = f"Some {{}} are {verb}: {spans(i[marked].tolist())} of {size:,}{note}"
            yield Selection(text, bits, indices)

    tiles = [tile for tile in TILES if tile < size]
    for count in (0, 2):
        yield from unless_seen(", the last", 2 + count, i == size - 1, count)
        yield from unless_seen(", the first", 2 + count, i == 0, count)
        for tile in tiles:
            start = (size - 1) // tile * tile
            note = ", the tail after whole tiles" if size % tile else ", the last tile"
            yield from unless_seen(note, 3 + count, i >= start, count)
            yield from unless_seen(", the first tile", 4 + count, i < tile, count)
    for tile in tiles:
        whole, start = size - size % tile, (size - 1) // tile * tile
        note = f", where a last vector of {tile} overlaps"
        yield from unless_seen(note, 5, (i >= size - tile) & (i < whole) & (whole < size), 2)
        yield from unless_seen(f", all but the first {tile}", 4, i >= tile, 0)
        yield from unless_seen(f", all before the last tile of {tile}", 4, i < start, 0)
        yield from unless_seen(f", the last {tile}", 5, i >= size - tile, 0)
        yield from unless_seen(", the last whole tile", 6, (i >= whole - tile) & (i < whole), 0)
        yield from unless_seen(f", the last of each {tile}", 6, i % tile == tile - 1, 0)
        yield from unless_seen(f", the first of each {tile}", 6, i % tile == 0, 0)
        yield from unless_seen(f", half of each {tile}", 7, i % tile >= tile // 2, 0)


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
    def edit(indices: Array, reading: Reading) -> Reading:
        for name, axis in length.axes:
            reading = reading.with_real(name, partial(np.take, indices=indices, axis=axis))
        return reading

    for text, bits, indices in selections(length.size, repeats):
        claim = text.format(f"terms k of {_along(reading, length)}")
        yield edited(TERMS_MISCOUNTED, claim, _FIX.format("k"), 4 + bits, partial(edit, indices))


def _extended(reading: Reading, length: Length) -> Iterator[Hypothesis]:
    """The lanes that fill a last vector or tile take part."""

    def edit(extra: int, filler: str, reading: Reading) -> Reading:
        tensors = {name: operand.tensor for name, operand in reading.inputs.items()}
        for name, axis in length.axes:
            zero = -float(np.mean(tensors[name].zero_point * tensors[name].step))
            reading = reading.with_real(name, partial(_filled, axis, extra, filler, zero))
        return reading

    extras = {-length.size % tile: "which fill a last vector or tile" for tile in TILES[:7]}
    has_offsets = any(np.any(reading.inputs[name].tensor.offset) for name, _ in length.axes)
    fillers = [filler for filler in _FILLERS if has_offsets or filler != "stored 0"]
    for extra, note in (extras | {1: "one too many"}).items():
        for filler in fillers if extra else ():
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
