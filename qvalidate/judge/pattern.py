"""Where an output's mismatches fall."""

import math
from collections.abc import Iterator

import numpy as np

from qvalidate.judge.compare import Comparison
from qvalidate.judge.histogram import histogram
from qvalidate.judge.reference import Reference
from qvalidate.kernels.stages import VECTOR_WIDTHS
from qvalidate.model.entry import Evidence
from qvalidate.numerics.arrays import Array

_MAP_SIZE = (8, 24)
# A place is named only if scattered errors would all fall there less often than this.
_COINCIDENCE = 0.05


def evidence(name: str, got: Array, reference: Reference, comparison: Comparison) -> Evidence:
    assert comparison.wrong is not None
    plane = _plane(comparison.wrong)
    places = _places(comparison.wrong, plane > 0)
    return Evidence(
        name,
        reference.tensor.shape,
        reference.tensor.type.name,
        str(reference.rule),
        comparison.compared,
        comparison.mismatches,
        tuple(comparison.worst),
        tuple(place for place, share in places if share**comparison.mismatches < _COINCIDENCE),
        _map(plane),
        histogram(got, reference),
    )


def _plane(wrong: Array) -> Array:
    """The share of wrong elements by height and width, or by row and column."""
    if wrong.ndim == 4:
        return wrong.mean(axis=(0, 3))
    return wrong.reshape(-1, *wrong.shape[-2:]).mean(axis=0).reshape(-1, wrong.shape[-1])


def _places(wrong: Array, plane: Array) -> Iterator[tuple[str, float]]:
    """Regions that hold every mismatch, each with the share of the output that it covers."""
    height, width = plane.shape
    rows, columns = np.nonzero(plane)
    depths = np.min([rows, height - 1 - rows, columns, width - 1 - columns], axis=0)
    ring = int(depths.max()) + 1
    length = wrong.shape[-1]
    lanes = np.flatnonzero(wrong.reshape(-1, length).any(axis=0))
    tails = [length % v for v in VECTOR_WIDTHS if v < length and lanes[0] >= length - length % v]
    if tails:
        yield f"in the tail (the last {min(tails)} of each row of {length})", min(tails) / length
    if (wrong.ndim == 4 or not tails) and 2 * ring < min(height, width) and ring <= 4:
        yield "on the border", 1 - (height - 2 * ring) * (width - 2 * ring) / plane.size
    if wrong.ndim > 1 and not tails and len(lanes) <= 4:
        noun = "channel" if wrong.ndim > 2 else "column"
        yield f"in {noun} {', '.join(map(str, lanes))}", min(1, len(lanes) * _odds(length, lanes))
    if wrong.ndim > 1:
        batches = np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1))
        noun = "batch" if wrong.ndim > 2 else "row"
        if len(batches) == 1:
            yield f"in {noun} {batches[0]}", _odds(len(wrong), batches)
        elif batches[0] > 0:
            yield f"after {noun} {batches[0] - 1}", 1 - batches[0] / len(wrong)


def _odds(length: int, hit: Array) -> float:
    """The share of one index. With several hit, a little more, as they were picked afterwards."""
    return math.sqrt(1 / length) if len(hit) > 1 else 1 / length


def _map(plane: Array) -> tuple[str, ...]:
    for axis, most in enumerate(_MAP_SIZE):
        size = plane.shape[axis]
        edges = np.arange(min(size, most) + 1) * size // min(size, most)
        plane = np.add.reduceat(plane, edges[:-1], axis) / np.expand_dims(np.diff(edges), 1 - axis)
    return tuple(
        "".join(map(str, row)) for row in np.ceil(plane * 9).clip(0, 9).astype(int).tolist()
    )
