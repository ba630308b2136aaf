"""Learning where a hypothesis holds, if a sound kernel computes the rest of the output.

A condition must take in every wrong element, and leave out every element that the hypothesis gets
wrong. It is made of a few simple clauses, about indices or about values.
"""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np

from qvalidate.diagnose.clauses import Condition, Feature, index_clauses, value_clauses
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.wording import capital, lowered
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import Region

_MOST_CLAUSES = 3
_LONG_ROW = 8
_SIMPLE = 15  # bits
# A dearer clause only lists the wrong elements, which would make almost any hypothesis fit.
_ROTE = 64
_SAMPLED, _MOST_SAMPLES = 256, 8

_Places = Array | tuple[Array, ...]  # a mask, or the indices along each axis


class Conditions:
    """The clauses that take in some elements of each call."""

    def __init__(self, calls: Sequence[Observation], inside: Sequence[Array]) -> None:
        self._calls, self._inside = calls, inside
        clauses = index_clauses(calls[0], np.logical_or.reduce(inside))
        self._on_indices = [clause for clause in clauses if clause.bits <= _ROTE]

    def _flat(self, feature: Feature, places: Sequence[_Places]) -> Array:
        pairs = zip(self._calls, places, strict=True)
        return np.concatenate([np.broadcast_to(feature(o), o.shape)[at] for o, at in pairs])

    def excluding(self, outside: Sequence[Array]) -> Condition | None:
        """The simplest that leaves out these elements of each call.

        It is learnt from a sample of them, which grows by those that a candidate lets in.
        """
        sample = list(map(_thinned, outside))
        for _ in range(_MOST_SAMPLES):
            if not (found := self._learnt(sample)):
                break
            let_in = [mask & found.holds(o) for o, mask in zip(self._calls, outside, strict=True)]
            if not any(mask.any() for mask in let_in):
                return found
            sample = [old | _thinned(new) for old, new in zip(sample, let_in, strict=True)]
        return None

    def _learnt(self, masks: Sequence[Array]) -> Condition | None:
        outside, anywhere = (
            [mask.nonzero() for mask in masks],
            np.logical_or.reduce(masks).nonzero(),
        )
        first = self._calls[0]
        admitted = [
            np.broadcast_to(c.holds(first), first.shape)[anywhere] for c in self._on_indices
        ]
        found = [_cover(list(zip(self._on_indices, admitted, strict=True)))]
        if not found[0] or found[0].bits > 8:
            valid = [observed.valid for observed in self._calls]
            sides = (
                partial(self._flat, places=places) for places in (self._inside, outside, valid)
            )
            clauses = [*self._on_indices, *value_clauses(self._calls[0], *sides)]
            found += (c for c in self._on_data() if not self._flat(c.holds, outside).any())
            found.append(_cover([(c, self._flat(c.holds, outside)) for c in clauses]))
        return min(filter(None, found), key=lambda condition: condition.bits, default=None)

    def _on_data(self) -> Iterator[Condition]:
        """Whole calls or rows may go wrong through something in their data that has no name."""
        yield Condition(
            "on some data", 10, lambda observed: np.array(observed.count > 0), False, False
        )
        if (length := self._calls[0].shape[-1]) >= _LONG_ROW and self._calls[0].got.size > length:
            rows = sum(int(mask.any(-1).sum()) for mask in self._inside)
            yield Condition(
                "in some whole rows",
                12 + min(rows, 12),
                lambda o: np.asarray(o.wrong.any(-1, keepdims=True)),
                False,
                False,
            )


def _thinned(mask: Array) -> Array:
    if np.count_nonzero(mask) <= _SAMPLED:
        return mask
    kept = np.zeros(mask.shape, bool)
    kept.flat[np.random.default_rng(0).choice(np.flatnonzero(mask), _SAMPLED)] = True
    return kept


def _cover(clauses: list[tuple[Condition, Array]]) -> Condition | None:
    """Each clause comes with the elements that it admits, of those that must be left out."""
    clauses = sorted(((c, m) for c, m in clauses if not m.all()), key=lambda pair: pair[0].bits)
    covers = (_greedy(clauses, thrifty) for thrifty in (False, True))
    return min(filter(None, covers), key=lambda condition: condition.bits, default=None)


def _greedy(clauses: list[tuple[Condition, Array]], thrifty: bool) -> Condition | None:
    """One dear clause may do what two cheap ones do, so `thrifty` weighs their cost more."""
    chosen: list[Condition] = []
    while clauses and len(chosen) < _MOST_CLAUSES:
        clause, left = min(clauses, key=lambda pair: pair[1].mean() + pair[0].bits / 30)
        if chosen or not thrifty:
            clause, left = next((pair for pair in clauses if not pair[1].any()), (clause, left))
        chosen.append(clause)
        if not left.any():
            return Condition(
                " and ".join(c.text for c in chosen),
                sum(c.bits for c in chosen),
                lambda observed: reduce(np.logical_and, (c.holds(observed) for c in chosen)),
                len(chosen) == 1 and clause.is_tail,
                noun=next((c.noun for c in chosen if c.noun), ""),
            )
        clauses = [(c, m[left]) for c, m in clauses if not m[left].all()]
    return None


def placed(claim: str, calls: Sequence[Observation], among: Sequence[Array]) -> tuple[str, Region]:
    """A claim about some elements of each call, with where those lie if that is simple to say."""
    rest = [observed.valid & ~mask for observed, mask in zip(calls, among, strict=True)]
    far = [observed.valid & ~observed.around_wrong & (observed.count > 0) for observed in calls]
    conditions = Conditions(calls, among)
    for outside in (rest, far):
        found = any(mask.any() for mask in outside) and conditions.excluding(outside)
        if found and found.is_specific and found.bits < _SIMPLE:
            return f"{capital(found.text)}, {lowered(claim)}", "tail" if found.is_tail else "all"
    return claim, "all"
