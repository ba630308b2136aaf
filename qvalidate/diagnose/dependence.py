"""Which inputs a wrong output element depends on, found by changing slabs of them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from qvalidate.diagnose.conditions import placed
from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import is_quantity, shuffled, unchanged
from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.records.verdict import MISPLACED, TERMS_MISCOUNTED, Cause

# The first and last index on each axis that an output depends on. Empty if there are none.
Box = tuple[tuple[int, int], ...]
# Whether an output changes when a slab of an input does, or when all but that slab does.
Test = Callable[..., bool]

# A dependence must move the reference by so many honest errors before its absence counts.
_STRONG = 4
_FEW = 8


class _Unanswered(Exception):
    pass


def dependence(calls: list[Observation], questioner: Questioner) -> Shown | None:
    gross = [_telling(observed) for observed in calls]
    votes = np.sum(gross, axis=0)
    # Among the elements that are most often wrong, one from the middle shows most of the pattern.
    likeliest = np.flatnonzero(votes == votes.max())
    at = tuple(map(int, np.unravel_index(likeliest[len(likeliest) * 2 // 3], votes.shape)))
    first = next(o for o, mask in zip(calls, gross, strict=True) if mask[at] == bool(votes[at]))
    if votes.max() < 2 or first.whole != first.shape or not _is_positional(calls):
        return None
    # Automatic data has the same extremes in the same places, which the check must not share.
    again = (questioner.observe(freeze(first.trial), shuffled, first.name) for _ in range(4))
    if not (second := next((o for o in again if o and _telling(o)[at]), None)):
        return None
    try:
        finding = next(
            _findings(_Probe(first, at, questioner), _Probe(second, at, questioner)), None
        )
    except _Unanswered:
        return None
    if not finding:
        return None
    fault, name, mechanism, figures = finding
    claim, region = placed(mechanism, calls, [observed.wrong for observed in calls])
    text = f"{claim}: output{list(at)} {figures}. Two sets of probes show that."
    fix = f"Check the indices and loop bounds with which `{name}` is read and results are stored."
    cause = Cause(fault, region, text, fix, mechanism)
    return Shown.one(lambda _: cause)


def _telling(observed: Observation) -> Array:
    """Grossly wrong, and with room to move either way, both as it is and as it should be."""
    low, high = observed.right.limits
    has_room = observed.is_free & (low < observed.expected) & (observed.expected < high)
    # A value that many outputs share is a limit too, such as the logarithm of an overflow.
    values, counts = np.unique(observed.got[observed.wrong], return_counts=True)
    has_room &= ~np.isin(observed.got, values[counts > max(observed.count / 3, _FEW)])
    return observed.wrong & has_room & (observed.errors > _STRONG * observed.width)


def _is_positional(calls: list[Observation]) -> bool:
    """A clamp hides a dependence too, but only in the elements that the data drives into it."""
    wrong = np.array([observed.wrong for observed in calls if observed.count])
    is_confined = np.any([observed.around_wrong for observed in calls], axis=0).mean() <= 1 / 2
    return bool(is_confined or wrong.mean(0)[wrong.any(0)].mean() > 0.85)


class _Probe:
    def __init__(self, observed: Observation, at: Shape, questioner: Questioner) -> None:
        self.observed, self._at, self._questioner = observed, at, questioner
        self._case, self._width = freeze(observed.trial), float(observed.width[at])

    def _variants(self, name: str, slab: Index, inverted: bool) -> Iterator[Array]:
        """With the slab very high, and very low. One of the two moves even a maximum."""
        tensor, stored = self.observed.trial.inputs[name]
        mask = np.full(stored.shape, inverted)
        mask[slab] = not inverted
        ends = tensor.type.highest, tensor.type.lowest
        if tensor.type.is_float:
            reach = min(
                2 * float(np.abs(np.nan_to_num(stored.astype(float), posinf=1, neginf=1)).max()),
                ends[0],
            )
            ends = reach, -reach
        for end in ends if mask.any() else ():
            yield np.where(mask, np.array(end).astype(stored.dtype), stored)

    def _got(self, case: Frozen) -> float:
        if not (answer := self._questioner.observe(case, unchanged, self.observed.name)):
            raise _Unanswered
        return float(answer.got[self._at])

    def is_steady(self) -> bool:
        return self._got(self._case) == self.observed.got[self._at]

    def kernel(self, name: str) -> Test:
        def changes(slab: Index, inverted: bool = False) -> bool:
            cases = (self._case.holding({name: x}) for x in self._variants(name, slab, inverted))
            before = self.observed.got[self._at]
            return any(not abs(self._got(case) - before) <= self._width for case in cases)

        return changes

    def reference(self, name: str, least: float) -> Test:
        observed = self.observed

        def changes(slab: Index, inverted: bool = False) -> bool:
            for stored in self._variants(name, slab, inverted):
                reading = observed.reading.with_stored(name, lambda _, x=stored: x)
                moved = reading.answer(observed.name, observed.shape).raw[self._at]
                if not abs(moved - observed.right.raw[self._at]) <= least * self._width:
                    return True
            return False

        return changes


def _slab(axis: int, start: int, stop: int) -> Index:
    return (*[slice(None)] * axis, slice(start, stop))


def _box(changes: Test, shape: Shape, within: Box = ()) -> Box:
    """`within` is a box that is known to hold it, whose ends are tried first."""
    if not changes(()):
        return ()
    box = []
    for axis, size in enumerate(shape):
        low, high = within[axis] if within else (0, size - 1)

        @cache
        def among(start: int, stop: int, axis: int = axis) -> bool:
            return changes(_slab(axis, start, stop))

        if low < high and not among(low, low + 1):
            low += 1 + bisect_left(
                range(low + 2, high + 1), True, key=lambda stop: among(low, stop)
            )
        if low < high and not among(high, high + 1):
            high -= 1 + bisect_left(
                range(high - 1, low, -1), True, key=lambda at: among(at, high + 1)
            )
        box.append((low, high))
    return tuple(box)


def _index(box: Box) -> Index:
    return tuple(slice(low, high + 1) for low, high in box)


def _holds(outer: Box, inner: Box) -> bool:
    return not inner or (
        bool(outer) and all(a <= c and d <= b for (a, b), (c, d) in zip(outer, inner, strict=True))
    )


def _has_due_ends(box: Box, is_due: Test) -> bool:
    return all(is_due(_slab(axis, at, at + 1)) for axis, ends in enumerate(box) for at in ends)


def _findings(probe: _Probe, check: _Probe) -> Iterator[tuple[str, str, str, str]]:
    """The family, the input, the mechanism and its figures."""
    if not probe.is_steady():
        return
    for name, (tensor, stored) in probe.observed.trial.inputs.items():
        if not is_quantity(name, tensor):
            continue
        shape, kernel = stored.shape, probe.kernel(name)
        due = _box(probe.reference(name, 1e-6), shape)
        strays = not due or kernel(_index(due), True)
        found = _box(kernel, shape, () if strays else due)
        lacks = not _holds(found, _box(probe.reference(name, _STRONG), shape, due))
        strays = strays and not _holds(due, found)
        # An output that every input moves tells of noise, not of an index.
        is_everything = stored[_index(found)].size == stored.size > 1 and bool(found)
        if not due or not (strays or lacks) or is_everything:
            continue
        again = check.kernel(name)
        if again(_index(found), True) if found else again(()):
            continue
        if strays and not again(_index(due), True):
            continue
        right = _shown(name, due)
        if not found:
            yield (
                TERMS_MISCOUNTED,
                name,
                f"The output does not depend on `{name}` at all",
                f"should depend on {right}",
            )
            return
        # Boxes do not show whether strays come on top of the right elements, or in their place.
        is_fewer = not strays and _has_due_ends(found, probe.reference(name, 1e-6))
        figures = f"depends on {_shown(name, found)}, and should on {right}"
        yield (
            TERMS_MISCOUNTED if is_fewer else MISPLACED,
            name,
            f"An output depends on {'too few' if is_fewer else 'other'} elements of `{name}`",
            figures,
        )


def _shown(name: str, box: Box) -> str:
    return (
        f"{name}[{', '.join(f'{low} to {high}' if low < high else str(low) for low, high in box)}]"
    )
