"""Right values in wrong places."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.indexing import Rearrangement, along_axes, in_memory
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.wording import spans
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.verdict import MISPLACED

_FIX = "Check the index with which results are stored, and those with which inputs are read."
_MOST_PAIRS = 1 << 24
_EXAMPLES = 3


def misplaced(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    if series.is_slight:
        return
    shape = observed.shape
    sizes = {size for shape in (*observed.reading.shapes.values(), shape) for size in shape[-3:]}
    for moved in (*along_axes("output", shape), *in_memory("the output", shape, sizes)):
        yield _rearranged(moved)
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
    sources = [
        n for n, x in observed.reading.inputs.items() if x.tensor.type is observed.tensor.type
    ]
    for source in [*sources * observed.case.op.keeps_quantization, ""]:
        pool = [_values(o, source).value.ravel() for o in calls]
        if len(wrong) * len(pool[0]) <= _MOST_PAIRS:
            places = _matched(calls, wrong, pool)
            if np.count_nonzero(places >= 0) >= len(wrong) / 2:
                yield _mapping(observed, source, wrong[places >= 0], places[places >= 0])


def _values(observed: Observation, source: str) -> Prediction:
    """An input as the output would store it, or the right output if `source` is empty."""
    if not source:
        return observed.right
    raw = observed.stored(observed.reading.inputs[source].real)
    lean = 0.25 * observed.tensor.type.quantized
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


def _mapping(observed: Observation, source: str, wrong: Array, places: Array) -> Hypothesis:
    def predict(observed: Observation) -> Prediction:
        right, found = observed.right, _values(observed, source)

        def laid(own: Array, others: Array) -> Array:
            values = own.copy()
            values.flat[wrong] = others.flat[places]
            return values

        def span() -> tuple[Array, Array]:
            return laid(right.ends[0], found.ends[0]), laid(right.ends[1], found.ends[1])

        return replace(right, raw=laid(right.raw, found.raw), span=span)

    shape, name = _values(observed, source).raw.shape, source or "the right output"
    at = np.transpose(np.unravel_index(wrong, observed.shape)) + observed.origin
    read = np.transpose(np.unravel_index(places, shape)) + (0 if source else observed.origin)
    due = at
    if source:
        calls = observed.remembered(_own_sources)
        due = np.transpose(np.unravel_index(calls[source].flat[wrong].clip(0), shape))
    picks = np.unique(np.linspace(0, len(wrong) - 1, _EXAMPLES).astype(int))
    examples = "; ".join(
        f"output{at[k].tolist()} holds {name}{read[k].tolist()}"
        + f", not {name}{due[k].tolist()}" * bool(source and calls[source].flat[wrong[k]] >= 0)
        for k in picks
    )
    claim = f"Values are taken from wrong places{_rule(due, read, shape)}: {examples}"
    return Hypothesis(MISPLACED, claim, _FIX, 24, predict)


def _own_sources(observed: Observation) -> dict[str, Array]:
    """For each input, the flat index that a sound kernel copies to each output, or −1."""
    found = {}
    for name, operand in observed.reading.inputs.items():
        found[name] = np.full(observed.shape, -1)
        if observed.reading.takes_floats and operand.tensor.type is observed.tensor.type:
            coded = observed.reading.with_real(
                name, lambda x: np.arange(x.size).reshape(x.shape) + 1000.5
            )
            codes = coded.real_answer(observed.name).round(2) - 1000.5
            is_code = (codes >= 0) & (codes < operand.stored.size) & (codes % 1 == 0)
            found[name] = np.where(is_code, codes, -1).astype(int)
    return found


def _rule(due: Array, read: Array, shape: Shape) -> str:
    """What the wrong indices have in common."""
    steps = read - due
    axes = np.flatnonzero(steps.any(0)).tolist()
    if (steps == steps[0]).all():
        return f", always {steps[0].tolist()} from the right one"
    flat = steps @ np.cumprod([1, *shape[:0:-1]])[::-1]
    if (flat == flat[0]).all():
        return f", always {int(flat[0]):+,} elements from the right one in memory"
    return f", with a wrong index on {'axis' if len(axes) == 1 else 'axes'} {spans(axes)}"
