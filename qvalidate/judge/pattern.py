"""Where an output's mismatches fall."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from qvalidate.judge.compare import Comparison
from qvalidate.judge.reference import Reference
from qvalidate.kernels.stages import VECTOR_WIDTHS
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.verdict import Evidence

_MAP_SIZE = (8, 24)
# A place is named only if scattered errors would all fall in such a place less often than this.
_COINCIDENCE = 0.01
_WIDEST_BORDER = 4
_MOST_CHANNELS = 4
_MOST_REMEMBERED = 4096

# A description, the share of the output that it covers, and among how many it was picked.
Area = tuple[str, float, int]


def evidence(name: str, reference: Reference, comparison: Comparison) -> Evidence:
    """Without what only plots need."""
    wrong = comparison.wrong
    assert wrong is not None
    small = wrong.size <= _MOST_REMEMBERED
    where, picture = _remembered(wrong.tobytes(), wrong.shape) if small else _pattern(wrong)
    return Evidence(
        name,
        reference.tensor.shape,
        reference.tensor.type.name,
        str(reference.rule),
        comparison.compared,
        comparison.mismatches,
        tuple(comparison.worst),
        where,
        picture,
        lean=comparison.lean,
    )


@lru_cache(maxsize=256)
def _remembered(wrong: bytes, shape: Shape) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Alike failures are often wrong in the very same places."""
    return _pattern(np.frombuffer(wrong, bool).reshape(shape))


def _pattern(wrong: Array) -> tuple[tuple[str, ...], tuple[str, ...]]:
    plane, count = _plane(wrong), np.count_nonzero(wrong)
    places = _places(wrong, plane)
    where = tuple(place for place, share, picks in places if picks * share**count < _COINCIDENCE)
    return where, _map(plane, wrong.size // plane.size)


def _plane(wrong: Array) -> Array:
    """How many elements are wrong by height and width, or by row and column."""
    if wrong.ndim >= 4:
        return np.add.reduce(wrong.reshape(-1, *wrong.shape[-3:]), (0, 3), np.int64)
    if wrong.ndim == 3:
        return np.add.reduce(wrong, 0, np.int64)
    return wrong.reshape(-1, wrong.shape[-1]).view(np.uint8)


def _hit(values: Array, axis: int) -> Array:
    """The indices that remain when `axis` is folded away, and at which something is wrong."""
    return np.logical_or.reduce(values, axis).nonzero()[0]


def _places(wrong: Array, plane: Array) -> Iterator[Area]:
    """Regions that hold every mismatch."""
    length = wrong.shape[-1]
    lanes = _hit(wrong.reshape(-1, length), 0)
    if size := _tail(length, int(lanes[0])):
        yield f"in the tail (the last {size} of each row of {length:,})", size / length, 1
    elif size := _tail(wrong.size, int(wrong.argmax())):
        yield f"in the tail (the last {size} of all {wrong.size:,})", size / wrong.size, 1
        return
    if (wrong.ndim >= 4 or not size) and wrong.ndim > 1:
        yield from _border(plane)
    if wrong.ndim == 1:
        return
    if not size and len(lanes) <= _MOST_CHANNELS:
        noun = ("channel" if wrong.ndim > 2 else "column") + "s" * (len(lanes) > 1)
        listed = ", ".join(map(str, lanes.tolist()))
        yield f"in {noun} {listed}", len(lanes) / length, math.comb(length, len(lanes))
    batches, count = _hit(wrong.reshape(len(wrong), -1), 1), len(wrong)
    noun, first = "batch" if wrong.ndim > 2 else "row", int(batches[0])
    if len(batches) == 1:
        yield f"in {noun} {first}", 1 / count, count
    elif first:
        yield f"after {noun} {first - 1}", 1 - first / count, count


def _tail(length: int, first: int) -> int:
    """The length of the shortest vector tail that starts by `first`, or 0."""
    sizes = (length % lanes for lanes in VECTOR_WIDTHS if lanes < length)
    return min((size for size in sizes if first >= length - size), default=0)


def _border(plane: Array) -> Iterator[Area]:
    for ring in range(1, _WIDEST_BORDER + 1):
        # An axis of one element, as in a one-dimensional convolution, has no border.
        inside = plane[tuple(slice(ring, -ring) if n > 1 else slice(1) for n in plane.shape)]
        if not np.count_nonzero(inside):
            yield "on the border", 1 - inside.size / plane.size, 1
            return


@cache
def _cells(size: int, count: int) -> tuple[Array, Array]:
    """Where each of so many parts of an axis starts, and how wide it is."""
    edges = np.arange(count + 1) * size // count
    return edges[:-1], np.diff(edges)


def _map(counts: Array, depth: int) -> tuple[str, ...]:
    """`depth` is the number of elements behind each count."""
    plane = counts
    for axis, most in enumerate(_MAP_SIZE):
        if (size := plane.shape[axis]) > most:
            starts, widths = _cells(size, most)
            plane = np.add.reduceat(plane, starts, axis, np.float64)
            plane /= widths if axis else widths[:, np.newaxis]
    digits = np.minimum(np.ceil(plane * (9 / depth)), 9).astype(np.uint8) + ord("0")
    text, width = digits.tobytes().decode(), plane.shape[1]
    return tuple(text[start : start + width] for start in range(0, len(text), width))
