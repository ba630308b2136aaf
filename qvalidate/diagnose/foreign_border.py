"""A probe for windows that take their outer cells from memory that was not filled for them."""

import numpy as np

from qvalidate.diagnose.conditions import placed
from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.families.borders import border_widths
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import unchanged
from qvalidate.diagnose.wording import lowered
from qvalidate.numerics.arrays import Array
from qvalidate.ops.window import windows
from qvalidate.records.verdict import TERMS_MISCOUNTED, Cause

_CLAIM = "Cells outside the input take part, and are not filled as the border should be"
_FIX = "Check that the border is filled or skipped on every side of the input."
_FEWEST_INNER = 8


def foreign_border(calls: list[Observation], case: Frozen, questioner: Questioner) -> Shown | None:
    """Only windows at the border are wrong, and they are so even on an input of zeros."""
    own = calls[0]
    if not (hasattr(own.case.op, "slides") and any(map(any, border_widths(own.reading)))):
        return None
    if np.count_nonzero(~_reaches_out(own)) < _FEWEST_INNER or not all(map(_is_confined, calls)):
        return None
    tensors = case.spec.tensors
    # A bias that goes astray would show on zeros too.
    names = {"input", "bias"} & set(case.arrays)
    zeros = {name: tensors[name].encode(np.zeros(tensors[name].shape)) for name in names}
    blank = questioner.observe(case.holding(zeros), unchanged, own.name)
    if not (blank and blank.count and not blank.is_slight and _is_confined(blank)):
        return None

    def cause(observed: Observation) -> Cause | None:
        if not (observed.count and _is_confined(observed)):
            return None
        claim, region = placed(_CLAIM, [observed], [observed.wrong])
        text = f"{claim}. That was found on an input of zeros, where only such windows are wrong."
        return Cause(TERMS_MISCOUNTED, region, text, _FIX, lowered(_CLAIM))

    return Shown.one(cause)


def _reaches_out(observed: Observation) -> Array:
    shape = (*observed.reading.shapes["input"][:-1], 1)
    cells = windows(np.zeros(shape), observed.reading.op.slides(shape), 1)
    return cells.reshape(*observed.shape[:-1], -1).any(-1, keepdims=True) & observed.valid


def _is_confined(observed: Observation) -> bool:
    return not (observed.wrong & ~_reaches_out(observed)).any()
