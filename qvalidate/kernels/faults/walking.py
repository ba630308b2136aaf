"""Faults in which elements a kernel visits."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from qvalidate.kernels.fault import Fault, Symptoms, stated, tail, vary
from qvalidate.kernels.stages import LANES, VECTOR_WIDTHS
from qvalidate.numerics.arrays import Array, Shape, padded, same_bits
from qvalidate.records.case import Case


class LoadNotAdvanced(Fault):
    """The loop keeps reading the first vector of each row."""

    name = "load_not_advanced"
    shows_with = "rows of at least two vectors"
    fix = "Add the loop's index to the input pointer."
    _lanes = LANES
    _flattened = False
    _sound_tail = False

    @classmethod
    def admits(cls, symptoms: Symptoms) -> bool:
        if cls is LoadNotAdvanced:  # per-channel scales hide the repetition
            return symptoms.output.shape[-1] > LANES
        firsts = symptoms.output.flat[: cls._lanes + 1 : cls._lanes]  # of the first two vectors
        return len(firsts) == 2 and same_bits(firsts[:1], firsts[1:])

    def walk(self, stored: Array) -> Array:
        rows = stored.reshape(-1) if self._flattened else stored
        index = np.arange(rows.shape[-1])
        stuck = ~tail(rows.shape, self._lanes) if self._sound_tail else True
        return rows[..., np.where(stuck, index % self._lanes, index)].reshape(stored.shape)


for _width, _flat, _sound in list(product(VECTOR_WIDTHS, (False, True), (False, True)))[1:]:
    vary(
        LoadNotAdvanced,
        f"The {'vector ' * _sound}loop keeps reading the first {_width} elements of "
        + ("the tensor." if _flat else "each row."),
        _lanes=_width,
        _flattened=_flat,
        _sound_tail=_sound,
    )


class OneLoadNotAdvanced(LoadNotAdvanced):
    """The loop keeps reading the first vector of each row of the first operand."""

    _stuck, _walked = 1, 0

    @staticmethod
    def applies(case: Case) -> bool:
        return "other" in case.tensors

    @classmethod
    def admits(cls, symptoms: Symptoms) -> bool:
        return symptoms.output.shape[-1] > LANES

    def walk(self, stored: Array) -> Array:
        self._walked += 1
        return super().walk(stored) if self._walked == self._stuck else stored


vary(
    OneLoadNotAdvanced,
    "The loop keeps reading the first vector of each row of the second operand.",
    _stuck=2,
)


class BroadcastIgnored(Fault):
    """A broadcast operand is read in memory order, over and over, whatever its axes are."""

    name = "broadcast_ignored"
    shows_with = "an operand that is broadcast along an inner axis"
    fix = "Give each broadcast axis a stride of 0."

    def broadcast(self, stored: Array, shape: Shape) -> Array:
        return np.resize(stored, shape)


class BroadcastRunsOut(BroadcastIgnored):
    """A broadcast operand is walked as if it had the output's shape, and stops at its end."""

    def broadcast(self, stored: Array, shape: Shape) -> Array:
        return stored.take(np.arange(math.prod(shape)), mode="clip").reshape(shape)


class BroadcastReadsZeros(BroadcastIgnored):
    """A broadcast operand is walked as if it had the output's shape, on into zeros."""

    def broadcast(self, stored: Array, shape: Shape) -> Array:
        return padded(stored.ravel(), [(0, math.prod(shape) - stored.size)], 0).reshape(shape)


class StridesSwapped(Fault):
    """Height and width use each other's stride."""

    name = "strides_swapped"
    shows_with = "unequal strides"
    fix = "Check the order of the strides: it is [h, w] here, and [x, y] in many libraries."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "stride")

    def strides(self, strides: Shape) -> Shape:
        return (*strides[:-2], *reversed(strides[-2:]))


class DilationIgnored(Fault):
    """Taps are read as if the dilation were 1."""

    name = "dilation_ignored"
    shows_with = "a dilation above 1"
    fix = "Multiply each tap's position by the dilation, or refuse dilated cases on this path."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "dilation")

    def dilations(self, dilations: Shape) -> Shape:
        return (1,) * len(dilations)


class PaddingSidesSwapped(Fault):
    """The leading padding is taken from the trailing side."""

    name = "padding_sides_swapped"
    shows_with = "padding that differs between the two sides of an axis"
    fix = "Offset by the top and left padding; `same` puts its odd cell at the bottom and right."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "padding", "paddings")

    def leading_padding(self, sides: Sequence[int]) -> Sequence[int]:
        return sides[1::2]


def _has_windows(case: Case) -> bool:
    return hasattr(case.op, "kernel")


# Misplaced windows leave the padded input, and each kernel makes something else of that.
for _form in (StridesSwapped, PaddingSidesSwapped):
    vary(_form, _form.__doc__ or "", reads_beyond=True, applies=staticmethod(_has_windows))
