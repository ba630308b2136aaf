"""A probe for functions of one quantized value that interpolate in a table."""

from functools import partial

import numpy as np

from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import unchanged
from qvalidate.diagnose.wording import lowered, number
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import PRECISION_LOST, Cause

_CLAIM = "The function is interpolated between entries of a table that lie too far apart"
_FIX = "Give the table more entries, or let it span only the range in which the function bends."
_FEWEST_POINTS = 8
_STRAIGHT, _BENT = 1.5, 4.0  # steps from a straight line


def coarse_table(calls: list[Observation], case: Frozen, questioner: Questioner) -> Shown | None:
    """Around a wrong value, ramps give straight lines where the function bends."""
    own = max(calls, key=lambda observed: observed.count)
    tensor, stored = own.trial.inputs["input"]
    is_unary = own.case.op.broadcasts and len(own.trial.inputs) == 1
    if not (is_unary and tensor.type.quantized and tensor.is_uniform) or own.is_float:
        return None
    worst = int(stored.flat[np.where(own.wrong & own.is_free, own.errors, 0).argmax()])

    def is_chord(start: int, span: int) -> bool:
        if start < tensor.type.lowest or start + span - 1 > tensor.type.highest:
            return False
        # The entry itself may lie outside the function's domain.
        codes = np.linspace(start + 1, start + span - 1, stored.size).astype(stored.dtype)
        ramp = case.holding({"input": codes.reshape(stored.shape)})
        seen = questioner.observe(ramp, unchanged, own.name)
        return bool(seen and _is_straightened(codes.reshape(seen.shape), seen))

    for span in (1 << bits for bits in range(tensor.type.bits - 2, 2, -1)):
        start = worst - worst % span
        # One straight piece could be a branch that lacks its kink.
        if is_chord(start, span) and any(is_chord(start + d, span) for d in (span, -span)):
            low, high = map(number, tensor.decode(np.array([start, start + span])))
            line = f"It is a straight line for `input` from {low} to {high}"
            text = f"{_CLAIM}: {span:,} codes. {line}."
            return Shown(partial(_told, Cause(PRECISION_LOST, "all", text, _FIX, lowered(_CLAIM))))
    return None


def _is_straightened(codes: Array, seen: Observation) -> bool:
    low, high = seen.right.limits
    free = seen.is_free & (low < seen.expected) & (seen.expected < high)
    at, got, right = (a[free].astype(float) for a in (codes, seen.got, seen.expected))
    is_telling = len(set(at)) >= _FEWEST_POINTS and np.ptp(got) > _BENT
    return bool(is_telling and _bend(at, got) <= _STRAIGHT and _bend(at, right) > _BENT)


def _told(cause: Cause, observed: Observation) -> list[Cause]:
    return [cause] if observed.count else []


def _bend(x: Array, y: Array) -> float:
    x, y = x - x.mean(), y - y.mean()
    return float(np.abs(y - x * (x @ y) / (x @ x)).max())
