"""Weights as a matrix of units by terms, and the simple parts of such a matrix."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.wording import spans
from qvalidate.numerics.arrays import Array
from qvalidate.records.operator import Operator

NOUNS = ("unit", "term")
PERIODS = (2, 4, 8, 16, 32, 64, 128, 256)


def summed_last(op: Operator, name: str, values: Array) -> Array:
    """This is its own inverse."""
    return np.atleast_2d(values).swapaxes(op.block_axes(name, 2)[0], -1)


class Weights(NamedTuple):
    """Each part has an element for each weight. A type has an offset or a minimum, never both."""

    code: Array  # the number that the stored bits stand for
    scale: Array
    offset: Array
    minimum: Array

    @classmethod
    def of(cls, observed: Observation) -> "Weights":
        op = observed.reading.op
        tensor, stored = observed.reading.inputs[op.second]
        offsets = [tensor.zero_point, 0.0]
        if tensor.has_fractional_offsets:
            offsets = [0.0, -tensor.zero_point * tensor.step]
        parts = np.broadcast_arrays(tensor.quantized(None).decode(stored), tensor.step, *offsets)
        turned = (summed_last(op, op.second, part) for part in parts)
        return cls(*(part.reshape(-1, part.shape[-1]) for part in turned))

    @property
    def real(self) -> Array:
        return self.scale * (self.code - self.offset) + self.minimum


def output_unit(observed: Observation) -> Array | float:
    """For each weight. An output that is the accumulator itself has no scale of its own."""
    if observed.is_float or observed.tensor.quantization:
        return 1.0
    return observed.case.tensors["input"].step * Weights.of(observed).scale


class Seen(NamedTuple):
    """The real weights that a kernel uses."""

    values: Array
    doubt: Array

    def differs(self, real: Array) -> Array:
        return np.abs(self.values - real) > self.doubt


def place_of(wrong: Array, against: Array, tightly: bool) -> tuple[str, Array] | None:
    """The simplest set of units and terms that holds all that is wrong, and nothing against."""
    found = []
    for (a, a_bits, units), (b, b_bits, terms) in product(_lines(wrong, 0), _lines(wrong, 1)):
        if not against[units][:, terms].any():
            gain = tightly * wrong.sum() * -np.log2(units.mean() * terms.mean())
            found.append((a_bits + b_bits - gain, a + b, units, terms))
    best = min(found, key=lambda place: place[0], default=None)
    return (best[1], np.outer(*best[2:])) if best else None


def _lines(wrong: Array, axis: int) -> Iterator[tuple[str, float, Array]]:
    """Sets of indices, each with its words and the bits that it takes to state."""
    size = wrong.shape[axis]
    yield "", 0, np.ones(size, bool)
    for period in (*(p for p in PERIODS if p < size), size):
        hit = np.unique(np.flatnonzero(wrong.any(1 - axis)) % period)
        if (runs := 1 + np.count_nonzero(np.diff(hit) > 1)) <= 4:
            text = (
                f" in {NOUNS[axis]}s {spans(hit.tolist())} of {'each ' * (period < size)}{period:,}"
            )
            yield text, 4 + 2 * runs * np.log2(period), np.isin(np.arange(size) % period, hit)
