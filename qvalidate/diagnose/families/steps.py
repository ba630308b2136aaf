"""A slip in one step of an operator's formula.

A formula names its intermediate values. Any of them may then be scaled, narrowed or taken from the
wrong place, and any reduction among them may run over the wrong terms.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from qvalidate.diagnose.families.narrowing import ROUNDINGS
from qvalidate.diagnose.families.operands import wrapped
from qvalidate.diagnose.families.precision import formats
from qvalidate.diagnose.families.terms import Selection, selections
from qvalidate.diagnose.fitting import fitted, recognized
from qvalidate.diagnose.hypothesis import TILES, Claim, Hypothesis, lanes_left_over, tiles_below
from qvalidate.diagnose.indexing import along_axes
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.wording import capital, number
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import BF16, F16, DType
from qvalidate.ops.rows import from_rows, row_length, to_rows
from qvalidate.records.verdict import MISPLACED, PRECISION_LOST, TERMS_MISCOUNTED, VALUE_REPLACED

Reduce = Callable[..., Array]
# Other ways to compute a step, each under a sentence that says what is wrong with it.
Alternatives = dict[str, Callable[..., Any]]
EPILOGUE = "the epilogue"
_LONGEST_RUNNING = 256
# The family of a formula's known mistake follows from what its sentence speaks of.
_FAMILIES = {
    PRECISION_LOST: "approxim|bits|rounded to|quantized",
    TERMS_MISCOUNTED: "left out|counted|mask|bias is added|cross",
}


class Slip(NamedTuple):
    step: str = ""
    of_value: Callable[[Array], Array] | None = None
    of_terms: Callable[[Reduce, Array], Array] | None = None  # given as [rows, terms]
    alternative: str = ""


class Step(NamedTuple):
    values: Array
    terms: int  # 0 unless it is a reduction
    alternatives: Mapping[str, Any]
    is_integer: bool
    is_final: bool  # nothing but its alternatives is tried

    @property
    def shape(self) -> Shape:
        return np.shape(self.values)

    def reach(self) -> float:
        return float(np.abs(self.values).max(where=np.isfinite(self.values), initial=0))


class Steps:
    """One evaluation of a formula, with at most one slip."""

    def __init__(self, slip: Slip = Slip()) -> None:  # noqa: B008
        self._slip, self.seen = slip, dict[str, Step]()

    def __call__(
        self,
        name: str,
        values: Array,
        alternatives: Mapping[str, Callable[..., Any]] = {},
        *,
        is_integer: bool = False,
        is_final: bool = False,
        terms: int = 0,
    ) -> Array:
        slip = self._slip
        self.seen[name] = Step(values, terms, alternatives, is_integer, is_final)
        if name != slip.step:
            return values
        if slip.alternative:
            return alternatives[slip.alternative]()
        return slip.of_value(values) if slip.of_value else values

    def needs(self, name: str) -> bool:
        """Whether it is worth listing this step's alternatives."""
        return self._slip.step in ("", name)

    def over(
        self, name: str, reduce: Reduce, terms: Array, axes: Shape, *others: Any, **traits: Any
    ) -> Array:
        """A reduction, in a shape that broadcasts against its terms."""
        if name == self._slip.step and self._slip.of_terms:
            rows = to_rows(terms, axes)
            found = np.broadcast_to(self._slip.of_terms(reduce, rows), rows.shape)
            return from_rows(found, terms.shape, axes)
        values = reduce(terms, axis=axes, keepdims=True)
        return self(name, values, *others, terms=row_length(terms.shape, axes), **traits)


# It gives the real result, before any clamp.
Formula = Callable[[Observation, Steps], Array]


def slips(series: Series, formula: Formula) -> Iterator[Hypothesis]:
    observed, sound = series.first, Steps()
    modelled = observed.right.moved_to(observed.stored(formula(observed, sound)))
    if modelled.admits(observed.expected)[observed.valid].mean() < 0.99:
        return  # the case has a feature that the formula lacks

    def slipping(fault: str, claim: Claim, bits: float, slip: Slip) -> Hypothesis:
        def predict(observed: Observation) -> Prediction:
            real = formula(observed, Steps(slip))
            found = observed.right.moved_to(np.broadcast_to(observed.stored(real), observed.shape))
            # A slip in the order of the epilogue has applied the activation's clamp already.
            return found.unclamped() if slip.step == EPILOGUE else found

        fix = f"Check the code that computes {slip.step}."
        return Hypothesis(fault, claim, fix, bits, predict)

    found: list[Hypothesis] = []
    for name, step in sound.seen.items():
        for sentence in step.alternatives:
            fault = next(
                (f for f, words in _FAMILIES.items() if re.search(words, sentence)), VALUE_REPLACED
            )
            found.append(slipping(fault, sentence, 6.5, Slip(name, alternative=sentence)))
        if step.is_final:
            continue
        found += (
            slipping(*told[:3], Slip(name, of_value=told[3])) for told in _of_value(name, step)
        )
        found += (
            slipping(*told[:3], Slip(name, of_terms=told[3]))
            for told in _of_terms(name, step, series.repeats)
        )
    found.sort(key=lambda hypothesis: hypothesis.bits)
    yield from (hypothesis for hypothesis in found if hypothesis.bits < 11)

    def scaled(name: str, factor: float) -> Hypothesis:
        def claim(observed: Observation) -> str:
            return f"{capital(name)} is multiplied by a constant: {recognized(factor, observed)}"

        return slipping(VALUE_REPLACED, claim, 8, Slip(name, lambda values: values * factor))

    def shifted(name: str, amount: float) -> Hypothesis:
        claim = f"{capital(name)} is off by a constant: {number(amount)}"
        return slipping(VALUE_REPLACED, claim, 8.5, Slip(name, lambda values: values + amount))

    def clamped(name: str, limit: float) -> Hypothesis:
        claim = f"{capital(name)} is clamped: to ±{number(limit)}"
        return slipping(VALUE_REPLACED, claim, 7, Slip(name, lambda x: x.clip(-limit, limit)))

    for name, step in (item for item in sound.seen.items() if not item[1].is_final):
        yield from fitted(series, partial(scaled, name), 1, 1 / 16)
        if np.prod(step.shape) > 1 and (reach := step.reach()) > 0:
            yield from fitted(series, partial(clamped, name), reach, -reach / 2)
        yield from fitted(series, partial(shifted, name), 0, 16 if step.is_integer else 1 / 16)
    yield from (hypothesis for hypothesis in found if hypothesis.bits >= 11)


def _of_value(name: str, step: Step) -> Iterator[tuple[str, str, float, Any]]:
    subject = capital(name)
    yield VALUE_REPLACED, f"{subject} is left out, or taken as 0", 8, np.zeros_like
    yield VALUE_REPLACED, f"{subject} is left out, or taken as 1", 8.5, np.ones_like
    yield VALUE_REPLACED, f"{subject} has the wrong sign", 8.5, np.negative
    if step.terms:
        yield TERMS_MISCOUNTED, f"{subject} is added twice", 8, lambda values: 2 * values
    for how, bits, rounding in formats():
        yield PRECISION_LOST, f"{subject} is {how}", 8 + bits, rounding
    for how in list(ROUNDINGS)[:2]:
        yield PRECISION_LOST, f"{subject} is {how} to a whole number", 10, ROUNDINGS[how]
    for rule in (np.rint, ROUNDINGS["rounded with ties upward"]):
        yield PRECISION_LOST, f"{subject} is rounded to a whole number", 10, rule
    for bits in (8, 16, 24, 32) if step.is_integer else ():
        limit = 2.0 ** (bits - 1)
        clip = partial(np.clip, min=-limit, max=limit - 1)
        yield VALUE_REPLACED, f"{subject} saturates in an int{bits}", 8, clip
        for signed, kind in ((True, "an int"), (False, "a uint")):
            wrap = partial(wrapped, bits=bits, signed=signed)
            yield VALUE_REPLACED, f"{subject} wraps in {kind}{bits}", 9 - signed, wrap
    for moved in along_axes("x", step.shape, 6 if step.terms or len(step.shape) == 1 else 4.5):
        claim = f"{subject}, x, is taken from the wrong place, with {moved.text}"
        yield MISPLACED, claim, 8 + moved.bits, moved.apply
    for axis, size in enumerate(step.shape) if step.terms else ():
        for period in (t for t in (1, *TILES[:6]) if t < size):
            each = f"each tile of {period}" if period > 1 else "each index"
            claim = f"{subject} is not cleared, and carries over to {each} of axis {axis}"
            yield TERMS_MISCOUNTED, claim, 11, partial(_carried, axis, period)
    if step.terms and np.prod(step.shape) > max(step.shape):
        claim = f"{subject} is not cleared, and carries over from one result to the next"
        yield TERMS_MISCOUNTED, claim, 11, lambda x: x.cumsum().reshape(x.shape)


def _carried(axis: int, period: int, values: Array) -> Array:
    totals = np.moveaxis(values, axis, 0).copy()
    for start in range(period, len(totals), period):
        totals[start : start + period] += totals[start - period : start][: len(totals) - start]
    return np.moveaxis(totals, 0, axis)


def _of_terms(name: str, step: Step, repeats: bool) -> Iterator[tuple[str, str, float, Any]]:
    if step.terms < 2:
        return
    subject = capital(name)
    for each in selections(step.terms, repeats):
        claim = each.text(f"terms of {name}", step.terms)
        yield TERMS_MISCOUNTED, claim, 5 + each.bits, partial(_of, each)
    claim = f"{subject} is taken over the whole tensor, not over each row"
    yield TERMS_MISCOUNTED, claim, 7, lambda reduce, rows: reduce(rows)
    for tile in tiles_below(step.terms):
        claim = f"{subject} is taken over each tile of {tile} by itself, not over the whole row"
        yield TERMS_MISCOUNTED, claim, 9, partial(_by_tile, tile)
        if step.terms % tile:
            claim = f"In {name}, a short last tile weighs as much as a whole one: tiles of {tile}"
            yield TERMS_MISCOUNTED, claim, 8, partial(_tiles_alike, tile)
    for dtype in (F16, BF16) if step.terms <= _LONGEST_RUNNING and not step.is_integer else ():
        claim = f"{subject} is rounded to {dtype} after each term"
        yield PRECISION_LOST, claim, 9, partial(_running, dtype)
    for lanes in (t for t in TILES[:5] if step.is_integer and t < step.terms):
        claim = f"In {name}, each lane of a vector wraps in an int16: {lanes} lanes"
        yield VALUE_REPLACED, claim, 8.5, partial(_in_narrow_lanes, lanes)
    for tile in tiles_below(step.terms) if not step.is_integer else ():
        for dtype in (F16, BF16):
            claim = f"In {name}, each tile's partial result is rounded to {dtype}: tiles of {tile}"
            yield PRECISION_LOST, claim, 9, partial(_in_narrow_tiles, tile, dtype)
    for extra in sorted({*lanes_left_over(step.terms), 1}):
        for filler in (0, 1):
            claim = f"{subject} takes in extra terms that are {filler}: {extra}"
            if extra == 1:
                claim = f"{subject} starts from {filler}, or takes in an extra {filler}"
            yield (
                TERMS_MISCOUNTED,
                claim,
                9 + filler - (extra == 1),
                partial(_with_extra, extra, filler),
            )


def split_into_tiles(rows: Array, tile: int) -> list[Array]:
    return np.split(rows, range(tile, rows.shape[1], tile), axis=1)


def _of(selection: Selection, reduce: Reduce, rows: Array) -> Array:
    return reduce(rows[:, selection.indices(rows.shape[1])], axis=-1, keepdims=True)


def _with_extra(extra: int, filler: float, reduce: Reduce, rows: Array) -> Array:
    return reduce(
        np.pad(rows, [(0, 0), (0, extra)], constant_values=filler), axis=-1, keepdims=True
    )


def _in_narrow_lanes(lanes: int, reduce: Reduce, rows: Array) -> Array:
    vectors = np.pad(rows, [(0, 0), (0, -rows.shape[1] % lanes)]).reshape(len(rows), -1, lanes)
    return reduce(wrapped(reduce(vectors, axis=1), 16), axis=1, keepdims=True)


def _running(dtype: DType, reduce: Reduce, rows: Array) -> Array:
    total = rows[:, :1]
    for term in rows.T[1:]:
        total = (
            reduce(np.c_[total, term], axis=1, keepdims=True).astype(dtype.storage).astype(float)
        )
    return total


def _in_narrow_tiles(tile: int, dtype: DType, reduce: Reduce, rows: Array) -> Array:
    tiles = split_into_tiles(rows, tile)
    parts = np.hstack([reduce(part, axis=1, keepdims=True) for part in tiles])
    return reduce(parts.astype(dtype.storage).astype(float), axis=1, keepdims=True)


def _tiles_alike(tile: int, reduce: Reduce, rows: Array) -> Array:
    tiles = split_into_tiles(rows, tile)
    means = [reduce(part, axis=1, keepdims=True) / part.shape[1] for part in tiles]
    return np.mean(means, axis=0) * rows.shape[1]


def _by_tile(tile: int, reduce: Reduce, rows: Array) -> Array:
    tiles = split_into_tiles(rows, tile)
    return np.hstack([np.broadcast_to(reduce(t, axis=1, keepdims=True), t.shape) for t in tiles])
