"""Right values in wrong places."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.indexing import Rearrangement, along_axes, in_memory
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import LEAN, Prediction
from qvalidate.diagnose.recipes import is_quantity
from qvalidate.diagnose.wording import spans
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.tensor import Operand
from qvalidate.records.verdict import MISPLACED

_FIX = "Check the index with which results are stored, and those with which inputs are read."
_MOST_PAIRS = 1 << 22
_EXAMPLES = 3
# Added to indices that stand in for values, so that no constant of a case is taken for one.
_CODE = 1000.5


def misplaced(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    if series.is_slight:
        return
    shape = observed.shape
    others = {*observed.reading.shapes.values(), shape}
    yield from map(_rearranged, along_axes("output", shape, repeats=series.repeats))
    yield from map(_rearranged, in_memory("the output", shape, others, series.repeats))
    for name in observed.case.op.outputs:
        if name != observed.name and observed.case.tensors[name].shape == shape:
            yield _of_other_output(observed.name, name)


def _rearranged(moved: Rearrangement) -> Hypothesis:
    return Hypothesis(
        MISPLACED,
        f"Right values lie in wrong places, with {moved.text}",
        _FIX,
        5.5 + moved.bits,
        lambda observed: observed.right.mapped(moved.apply),
        reads_beyond=moved.reads_beyond,
    )


def _of_other_output(name: str, other: str) -> Hypothesis:
    def predict(observed: Observation) -> Prediction:
        return observed.reading.answer(other, observed.shape)

    claim = f"`{name}` holds the values of `{other}`"
    return Hypothesis(MISPLACED, claim, "Check the order of the outputs.", 6, predict)


def traced(series: Series) -> Iterator[Hypothesis]:
    """Any map of places at all, found by matching values over several calls."""
    observed = series.first
    if series.is_slight or len(series.all) < 3:
        return
    calls = [o for o in series.all if o is not series.failing[-1]] or series.all
    wrong = np.flatnonzero(np.logical_or.reduce([o.wrong for o in series.all]))
    is_copy = observed.case.op.keeps_quantization
    for is_input in (True, False) if is_copy else (False,):
        pool = [_pool(o, is_input).value for o in calls]
        if len(wrong) * len(pool[0]) > _MOST_PAIRS:
            wrong = wrong[:: -(-len(wrong) * len(pool[0]) // _MOST_PAIRS)]
        places = _matched(calls, wrong, pool)
        if np.count_nonzero(places >= 0) >= len(wrong) / 3:
            yield _mapping(observed, is_input, wrong[places >= 0], places[places >= 0])
            return


def _sources(observed: Observation) -> dict[str, Operand]:
    return {n: x for n, x in observed.reading.inputs.items() if is_quantity(n, x.tensor)}


def _pool(observed: Observation, is_input: bool) -> Prediction:
    """Flat: the right output, or else all inputs as the output would store them."""
    if not is_input:
        return observed.right.mapped(np.ravel)
    raw = observed.stored(np.concatenate([x.real.ravel() for x in _sources(observed).values()]))
    lean = LEAN * observed.tensor.type.quantized
    return replace(observed.right, raw=raw, span=lambda: (raw - lean, raw + lean))


def _matched(calls: list[Observation], wrong: Array, pool: list[Array]) -> Array:
    """For each wrong element, the one place that has its values in all calls, or −1."""
    misfit = np.zeros((len(wrong), len(pool[0])), np.float32)
    for observed, values in zip(calls, pool, strict=True):
        got, width = (array.flat[wrong][:, np.newaxis] for array in (observed.got, observed.width))
        misfit = np.maximum(misfit, np.nan_to_num(np.abs(got - values) / width, nan=np.inf))
    best = misfit.argmin(1)
    varies = np.ptp([observed.got.flat[wrong] for observed in calls], axis=0) > 0
    return np.where((misfit.min(1) <= 2) & varies, best, -1)


def _mapping(observed: Observation, is_input: bool, wrong: Array, places: Array) -> Hypothesis:
    # Places that no value was matched for may all hold 0, as those of a new buffer do.
    zeros = observed.wrong & (observed.got == 0)
    zeros.flat[wrong] = False

    def predict(observed: Observation) -> Prediction:
        right, found = observed.right, _pool(observed, is_input)

        def laid(own: Array, others: Array) -> Array:
            values = np.where(zeros, 0, own)
            values.flat[wrong] = others[places]
            return values

        def span() -> tuple[Array, Array]:
            return laid(right.ends[0], found.ends[0]), laid(right.ends[1], found.ends[1])

        return replace(right, raw=laid(right.raw, found.raw), span=span)

    shapes = {"the right output": observed.shape}
    due = wrong
    if is_input:
        shapes = {name: x.stored.shape for name, x in _sources(observed).items()}
        due = _copied_from(observed).flat[wrong]
    starts = np.cumsum([0, *map(math.prod, shapes.values())])

    def named(place: Any) -> str:
        which = int(np.searchsorted(starts, place, "right")) - 1
        name, shape = list(shapes.items())[which]
        index = np.add(
            np.unravel_index(place - starts[which], shape), 0 if is_input else observed.origin
        )
        return f"{name}{index.tolist()}"

    at = np.transpose(np.unravel_index(wrong, observed.shape)) + observed.origin
    picks = np.unique(np.linspace(0, len(wrong) - 1, _EXAMPLES).astype(int))
    examples = "; ".join(
        f"output{at[k].tolist()} holds {named(places[k])}"
        + (f", not {named(due[k])}" if is_input and due[k] >= 0 else "")
        for k in picks
    )
    rule = _rule(due, places, *shapes.values()) if len(shapes) == 1 and due.min() >= 0 else ""
    claim = f"Values are taken from wrong places: {rule}{examples}"
    claim += f"; {np.count_nonzero(zeros):,} others are 0" * bool(zeros.sum() > 2)
    return Hypothesis(MISPLACED, claim, _FIX, 11 if rule.startswith("always") else 24, predict)


def _copied_from(observed: Observation) -> Array:
    """For each output, the place among all inputs that a sound kernel copies, or −1."""
    reading, start = observed.reading, 0
    if not reading.takes_floats:
        return np.full(observed.shape, -1)
    for name, (_, stored) in _sources(observed).items():
        codes = np.arange(start, start := start + stored.size).reshape(stored.shape) + _CODE
        reading = reading.with_real(name, lambda _, codes=codes: codes)
    found = reading.real_answer(observed.name).round(2) - _CODE
    return np.where((found >= 0) & (found < start) & (found % 1 == 0), found, -1).astype(int)


def _rule(due: Array, read: Array, shape: Shape) -> str:
    """What the wrong indices have in common."""
    steps = np.subtract(*(np.transpose(np.unravel_index(at, shape)) for at in (read, due)))
    axes = np.flatnonzero(steps.any(0)).tolist()
    if (steps == steps[0]).all():
        return f"always {steps[0].tolist()} from the right index, so that "
    if (read - due == read[0] - due[0]).all():
        return f"always {int(read[0] - due[0]):+,} elements from the right one in memory, so that "
    return f"the index is wrong on {'axis' if len(axes) == 1 else 'axes'} {spans(axes)}, so that "
