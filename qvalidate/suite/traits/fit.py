"""Growing a drawn shape until the drawn parameters fit it.

An operator says only whether a shape will do, and which parameter objects if it will not. So the
few things that parameters ever ask for are tried in turn: room for a window, and a multiple.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from qvalidate.records.errors import CaseError
from qvalidate.records.operator import Operator
from qvalidate.suite.problems import checked
from qvalidate.suite.tensors import derive_shapes
from qvalidate.suite.traits.trait import Draft

_MOST_OBJECTIONS = 3
_LARGEST_DIVISOR = 64

_Change = tuple[list[int], dict[str, int]]  # a new shape, and new values for some parameters


def fit(draft: Draft) -> None:
    """Settle the draft's operator and the shape of its input. Raises if nothing helps."""
    draft.op = checked(draft.kind, draft.parameters)
    if "shape" in draft.pinned:
        return
    objection = _objection(draft.op, draft.shape)
    for _ in range(_MOST_OBJECTIONS):
        objection = objection and _answer(draft, objection)
    if objection:
        raise objection
    draft.stated_shapes["input"] = tuple(draft.shape)


def _objection(op: Operator, shape: list[int]) -> CaseError | None:
    try:
        derive_shapes(op, (("input", tuple(shape)),))
    except CaseError as error:
        return error
    return None


def _answer(draft: Draft, objection: CaseError) -> CaseError | None:
    """Make the first change that removes this objection, and return the next one."""
    for shape, changes in _changes(draft, objection.field):
        op = draft.op.model_copy(update=changes) if changes else draft.op
        if not (then := _objection(op, shape)) or then.field != objection.field:
            draft.op, draft.shape = op, shape
            draft.parameters |= changes
            return then
    raise objection


def _changes(draft: Draft, blamed: str) -> Iterator[_Change]:
    parameters = vars(draft.op)
    if blamed not in parameters or isinstance(parameters[blamed], tuple):
        yield from _roomier(draft.shape)
    for name in [blamed] if blamed in parameters else parameters:
        yield from _multiples(draft, name, parameters[name])
    yield from _multiples(draft, blamed, 2)  # for halves and pairs


def _roomier(shape: list[int]) -> Iterator[_Change]:
    """The axes between the batch and the channels grow, the shortest first."""
    for least in (2, 4, 7, 13, 25) * (len(shape) > 2):
        inner = [size + least if size <= least else size for size in shape[1:-1]]
        yield [shape[0], *inner, shape[-1]], {}


def _multiples(draft: Draft, name: str, value: Any) -> Iterator[_Change]:
    shape, factors = draft.shape, value if isinstance(value, tuple) else (value,)
    if not all(type(factor) is int for factor in factors):
        return
    if not 1 < (divisor := math.prod(factors)) <= _LARGEST_DIVISOR:
        return
    # Groups divide the filters too.
    lengths = {
        other: _rounded_up(length, divisor)
        for other, length in draft.parameters.items()
        if other != name and other not in draft.pinned and type(length) is int
        if draft.kind.model_fields[other].is_required()
    }
    for axis in reversed(range(len(shape))):
        yield [*shape[:axis], _rounded_up(shape[axis], divisor), *shape[axis + 1 :]], lengths
    if len(factors) == len(shape) - 2:
        for extra in product(*map(range, factors)):
            yield [size + more for size, more in zip(shape, (0, *extra, 0), strict=True)], {}


def _rounded_up(size: int, divisor: int) -> int:
    return size + -size % divisor
