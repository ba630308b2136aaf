"""Products in which only some terms have a slip, as those of a loop's remainder do.

For each slip, the stretch of terms is found whose changes add up to the errors.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.factors import MOST_TERMS, factors, sums_integers
from qvalidate.diagnose.families.operands import wrapped
from qvalidate.diagnose.hypothesis import TILES, Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.wording import spans
from qvalidate.numerics.arrays import Array
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.products import Weighted
from qvalidate.ops.sums import product_unit
from qvalidate.records.tensor import TensorInfo
from qvalidate.records.verdict import TERMS_MISCOUNTED

_MOST_FITTED = 128  # outputs of each call
_MOST_LEFT = 0.1  # of the errors' energy
_FIX = "Check the code that handles those terms, and how it differs from that for the others."


class _Slip(NamedTuple):
    side: int  # 0 for the input, 1 for the other factor
    text: str
    change: Callable[[Array, TensorInfo], Array]  # of values less their offset


class _Stretch(NamedTuple):
    """Terms of the whole sum, or of each tap of a convolution."""

    start: int
    stop: int
    period: int

    def mask(self, count: int) -> Array:
        k = np.arange(count) % self.period
        return (self.start <= k) & (k < self.stop)

    @property
    def bits(self) -> float:
        if self.start == 0 and self.stop in (1, self.period, *TILES):
            return 2
        is_tail = self.start in (self.period - 1, *(self.period // t * t for t in TILES))
        if self.stop == self.period and (is_tail or self.start in TILES):
            return 2
        return 2 + float(np.log2(self.period))


def stretches(series: Series) -> Iterator[Hypothesis]:
    first = series.first
    op, activation = first.reading.op, getattr(first.reading.op, "activation", None)
    if not isinstance(op, Weighted | Matmul) or (activation and not activation.bounds):
        return
    if (count := op.terms(first.case.tensors)) < 2 or count * first.got.size > MOST_TERMS:
        return
    places = [np.nonzero(o.wrong & o.is_free) for o in series.fitted]
    calls = [
        (o, tuple(i[:_MOST_FITTED] for i in at))
        for o, at in zip(series.fitted, places, strict=True)
    ]
    errors = np.concatenate([((o.got - o.right.raw) / o.width)[at] for o, at in calls])
    depth = first.reading.shapes[first.reading.op.second][-1]
    periods = {count, depth if isinstance(op, Weighted) and count % depth == 0 else count} - {1}
    for slip in _slips(first) if len(errors) > 2 else ():
        changes = np.concatenate([_changes(slip, o, at) / o.width[at][:, None] for o, at in calls])
        left, stretch = min(best for period in periods for best in _best(changes, errors, period))
        if left < _MOST_LEFT * (errors @ errors):
            yield _hypothesis(slip, stretch, count, ("input", first.reading.op.second)[slip.side])


def _slips(observed: Observation) -> Iterator[_Slip]:
    names = "input", observed.reading.op.second
    for side, name in enumerate(names):
        tensor = observed.reading.inputs[name].tensor
        line = "output position" if side == 0 else "output channel"
        for by, which in ((1, "previous"), (-1, "next")):
            yield _Slip(side, f"is taken from the {which} term", partial(_rolled, by, -1))
            yield _Slip(side, f"is that of the {which} {line}", partial(_rolled, by, side - 3))
        if side:
            text = "is that of the output channel two before"
            yield _Slip(side, text, partial(_rolled, 2, -2))
        if not sums_integers(observed.reading):
            continue
        if tensor.offset:
            yield _Slip(side, "keeps its offset", lambda x, t: x + t.offset)
            yield _Slip(side, "has its offset negated", lambda x, t: x + 2 * t.offset)
        yield _Slip(side, f"is read as {'un' * (tensor.type.lowest < 0)}signed", _other_sign)


def _rolled(by: int, axis: int, values: Array, _: TensorInfo) -> Array:
    """Output positions are counted through all their axes."""
    if axis != -3:
        return np.roll(values, by, axis)
    return np.roll(values.reshape(-1, *values.shape[-2:]), by, 0).reshape(values.shape)


def _other_sign(values: Array, tensor: TensorInfo) -> Array:
    return (
        wrapped(values + tensor.offset, tensor.type.bits, tensor.type.lowest == 0) - tensor.offset
    )


def _changes(slip: _Slip, observed: Observation, at: tuple[Array, ...] = ()) -> Array:
    """What the slip adds to each term of some outputs, in stored values."""
    reading, sides = observed.reading, list(observed.remembered(factors))
    tensors = [reading.inputs[name].tensor for name in ("input", reading.op.second)]
    sides[slip.side] = slip.change(sides[slip.side], tensors[slip.side]) - sides[slip.side]
    unit = (product_unit(*tensors) if sums_integers(reading) else 1) / observed.tensor.step
    shape = (*observed.shape, sides[0].shape[-1])
    x, w, scale = (np.broadcast_to(a, shape)[at] for a in (*sides, np.expand_dims(unit, -1)))
    return x * w * scale


def _best(changes: Array, errors: Array, period: int) -> Iterator[tuple[float, _Stretch]]:
    """Of the stretches from the start, of those to the end, and of single terms."""
    each = changes.reshape(len(changes), -1, period).sum(1)
    before = each.cumsum(1)
    kinds: list[tuple[Array, Callable[[int], tuple[int, int]]]] = [
        (before, lambda k: (0, k + 1)),
        (before[:, -1:] - before + each, lambda k: (k, period)),
        (each, lambda k: (k, k + 1)),
    ]
    for sums, ends in kinds:
        left = ((errors[:, np.newaxis] - sums) ** 2).sum(0)
        yield float(left.min()), _Stretch(*ends(int(left.argmin())), period)


def _hypothesis(slip: _Slip, stretch: _Stretch, count: int, name: str) -> Hypothesis:
    def predict(observed: Observation) -> Prediction:
        changes = _changes(slip, observed)
        added = changes @ stretch.mask(changes.shape[-1])
        return observed.right.moved_to(observed.right.raw + added)

    start, stop, period = stretch
    noun = ("term" if period == count else "channel") + "s" * (stop - start > 1)
    terms = f"{noun} {spans(range(start, stop))} of {period:,}"
    claim = f"In some terms of the sum, the value of `{name}` {slip.text}: {terms}"
    if stop - start == period:
        claim = f"In each term of the sum, the value of `{name}` {slip.text}"
    return Hypothesis(TERMS_MISCOUNTED, claim, _FIX, 10 + stretch.bits, predict)
