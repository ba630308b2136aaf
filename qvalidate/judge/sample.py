"""Some blocks of an output, laid out flat so that their errors can be judged together."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array, Index, bits
from qvalidate.numerics.dtypes import F32
from qvalidate.numerics.rounding import spacing
from qvalidate.records.exact import Drift, propagated

_MOST_SAMPLED = 1 << 18
# Errors with a direction move at least this share of the results off their nearest value.
_MOVED_SHARE = 1 / 8
_FEWEST_MOVED = 8
# Rounding twice can move results this many ULPs in one direction.
DOUBLE_ROUNDING = 0.25


class Sample(NamedTuple):
    """Each array has one entry for each element. Sizes are in stored values."""

    exact: Array
    error: Array  # signed, from the exact value
    rounding: Array  # the error of the expected value
    allowed: Array
    drift: Array  # the part of `allowed` that honest kernels may use in one direction
    scaled: Array  # the part of the exact value that a wrong factor would scale
    ulp: Array
    row: Array
    channel: Array
    terms: Mapping[str, Array]  # what single terms of a sum contribute, by name

    @property
    def is_telling(self) -> bool:
        return _enough(np.count_nonzero(self.error != self.rounding), len(self.error))

    def only(self, kept: Array) -> "Sample":
        terms = {name: term[kept] for name, term in self.terms.items()}
        return Sample._make([*(column[kept] for column in self[:-1]), terms])

    def distinct(self) -> "Sample":
        """One element for each significand, which decides how a value is rounded."""
        return self.only(np.unique(np.abs(self.exact) / self.ulp, return_index=True)[1])


def _enough(moved: int | np.integer, among: int | np.integer) -> bool:
    return bool(moved >= max(_FEWEST_MOVED, _MOVED_SHARE * among))


class Sampler:
    """Keeps the first blocks whose errors may have a direction, while their bounds are at hand."""

    def __init__(self, got: Array, reference: Reference) -> None:
        self._got, self._reference = got, reference
        self._blocks: list[Sample] = []
        dtype = reference.tensor.type
        # A float32 bound is so tight that nothing of consequence fits under it.
        coarse = dtype.is_float and (dtype.bits < 32 or reference.accumulator is not F32)
        self._room = _MOST_SAMPLED if coarse and reference.rule.is_auto else 0

    def offer(self, at: Index) -> None:
        if self._room > 0 and _may_lean(part := self._got[at], self._reference.expected[at]):
            first_row = _MOST_SAMPLED - self._room
            self._blocks.append(_sample(part, self._reference, at, first_row))
            self._room -= part.size

    def sample(self) -> Sample | None:
        if len(blocks := self._blocks) < 2:
            return blocks[0] if blocks else None
        columns = map(np.concatenate, zip(*(block[:-1] for block in blocks), strict=True))
        terms = {name: np.concatenate([b.terms[name] for b in blocks]) for name in blocks[0].terms}
        return Sample._make([*columns, terms])


def _may_lean(got: Array, expected: Array) -> bool:
    """A glance that spares most honest blocks any further test. A tail ends in the last channel."""
    moved, live = bits(got) != bits(expected), bits(expected) != 0
    parts = (moved, live), (moved[..., -1], live[..., -1])
    return any(_enough(*map(np.count_nonzero, part)) for part in parts)


def drift_of(reference: Reference, at: Index) -> Drift:
    """How far the honest errors of a float output may lean in one direction, in stored values."""
    exact, step = reference.result.at(at), reference.tensor.part(at).step
    accumulator, dtype = reference.accumulator, reference.tensor.type
    error = np.asarray(exact.error(accumulator) if exact.error else 0.0)
    size, by_row, terms, addend = (
        exact.drift(accumulator, error) if exact.drift else Drift(error / 2)
    )
    if function := exact.activation:
        before, real, addend = exact.before_activation, exact.real, 0.0
        size = propagated(function, before, size) + function.error(before, real, dtype) / 2
        terms = {name: real - function(before - term) for name, term in terms.items()}
    size = size / np.abs(step) + DOUBLE_ROUNDING * spacing(reference.bound(at).exact, dtype)
    return Drift(size, by_row, {name: term / step for name, term in terms.items()}, addend / step)


def _sample(got: Array, reference: Reference, at: Index, first_row: int) -> Sample:
    exact, _, allowed = reference.bound(at)
    dtype, drift = reference.tensor.type, drift_of(reference, at)
    error = got.astype(np.float64) - exact
    rounding = reference.expected[at].astype(np.float64) - exact
    # Near 0 results may be flushed or clamped, and such errors honestly have a direction.
    kept = np.abs(exact) > np.maximum(allowed, dtype.smallest_normal)
    kept &= (np.abs(error) <= allowed) & np.isfinite(rounding + drift.size)
    if reference.valid is not None:
        kept &= reference.valid[at]
    places = np.flatnonzero(kept)

    def picked(values: Array | float) -> Array:
        return np.broadcast_to(values, exact.shape).ravel().take(places).astype(float, copy=False)

    # A row is what an operator cannot compute in parts. One that never says has its last axis.
    axes = reference.result.axes or (0 if reference.result.at(at).drift else exact.ndim - 1)
    rows = first_row + places // (math.prod(exact.shape[axes:]) if drift.by_row else 1)
    channels = places % exact.shape[-1] + ((at[-1].start or 0) if len(at) == exact.ndim else 0)
    columns = list(map(picked, (exact, error, rounding, allowed, drift.size, exact - drift.addend)))
    terms = {name: picked(term) for name, term in drift.terms.items()}
    return Sample._make([*columns, spacing(columns[0], dtype), rows, channels, terms])
