"""Faults in attention, rotary embedding, mixtures of experts and gated activations."""

import numpy as np

from qvalidate.kernels.fault import Fault, stated, vary
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case


class HeadsPairedWrongly(Fault):
    """Query heads take the shared key and value heads in turn, not in consecutive groups."""

    name = "heads_paired_wrongly"
    shows_with = "fewer key heads than query heads, and more than one"
    fix = "Query head h reads key head h / (query heads / key heads), not h % key heads."

    def shared_heads(self, heads: int, shared: int) -> Array:
        return np.arange(heads) % shared


class HeadsDividedByCount(HeadsPairedWrongly):
    """A query head's index is divided by the number of key heads, not by the size of a group."""

    def shared_heads(self, heads: int, shared: int) -> Array:
        return np.minimum(np.arange(heads) // shared, shared - 1)


class FirstHeadForAll(HeadsPairedWrongly):
    """Every query head reads the first key and value head."""

    def shared_heads(self, heads: int, shared: int) -> Array:
        return np.zeros(heads, int)


class CausalCorner(Fault):
    """The causal mask or the window is aligned to the wrong corner of the scores."""

    name = "causal_corner"
    shows_with = "a number of queries that differs from that of the keys"
    fix = "Query i stands at key i, or at i + keys − queries if `align: bottom_right` is meant."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "align")

    def diagonal(self, shift: int, surplus: int) -> int:
        return surplus - shift


class MaskOffByOne(Fault):
    """Each query sees the keys that the next query should see."""

    name = "mask_off_by_one"
    shows_with = "a causal mask or a window"
    fix = "A causal query sees its own position and none after it; a window of n holds n keys."
    _shift, _widening = 1, 0

    def diagonal(self, shift: int, surplus: int) -> int:
        return shift + self._shift

    def window(self, keys: int) -> int:
        return keys + self._widening


vary(MaskOffByOne, "Each query sees the keys that the one before should see.", _shift=-1)
vary(MaskOffByOne, "The window holds one key too many.", _shift=0, _widening=1)
vary(MaskOffByOne, "The window holds one key too few.", _shift=0, _widening=-1)


class RotaryPairing(Fault):
    """Neighbouring values are rotated together where halves should be, or the reverse."""

    name = "rotary_pairing"
    shows_with = "four or more rotated values"
    fix = "`halves` pairs value i with i + rotary_dim / 2, and `interleaved` pairs 2i with 2i + 1."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "pairing")

    def pairing(self, pairing: str) -> str:
        return "interleaved" if pairing == "halves" else "halves"


class RotationReversed(Fault):
    """Pairs are rotated in the wrong direction."""

    name = "rotation_reversed"
    shows_with = "a position other than 0"
    fix = "A pair (a, b) becomes (a cos − b sin, a sin + b cos)."

    def sines(self, sines: Array) -> Array:
        return -sines


class PositionsMisread(Fault):
    """The given positions are ignored, and rows are counted from 0."""

    name = "positions_misread"
    shows_with = "given positions, some above 2,048"
    fix = "Read each row's position, and keep it in an integer or in float32."

    def positions(self, given: Array, counted: Array) -> Array:
        return counted


class PositionsInHalf(PositionsMisread):
    """Positions are rounded to half precision."""

    def positions(self, given: Array, counted: Array) -> Array:
        return given.astype(np.float16).astype(given.dtype)


class PositionsInOutputType(PositionsMisread):
    """Positions are rounded to the output's type."""

    def positions(self, given: Array, counted: Array) -> Array:
        return given.astype(self.case.tensors["output"].dtype).astype(given.dtype)


class WrongExpert(Fault):
    """The first row of each expert's group goes to the expert before it."""

    name = "wrong_expert"
    shows_with = "rows for more than one expert"
    fix = "Expert e has the rows from offsets[e − 1] up to, but not including, offsets[e]."

    def experts(self, routes: Array) -> Array:
        return np.concatenate([routes[:1], routes[:-1]])


class EmptyExpertsNotSkipped(WrongExpert):
    """An expert with no rows is not skipped, so the later groups get earlier experts' weights."""

    def experts(self, routes: Array) -> Array:
        return np.unique_inverse(routes).inverse_indices


class FirstExpertForAll(WrongExpert):
    """Every row is multiplied by the first expert's weights."""

    def experts(self, routes: Array) -> Array:
        return np.zeros_like(routes)


class GateSwapped(Fault):
    """The activation is applied to the other factor, not to the gate."""

    name = "gate_swapped"
    shows_with = "any gated activation"
    fix = "Apply the function to the part that `gate` names, and multiply by the other."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "gate")

    def gate_index(self) -> int:
        return 1
