"""Faults in unpacking weights that share a byte."""

import numpy as np

from qvalidate.kernels.fault import Fault, vary
from qvalidate.kernels.faults.reading import SignedAsUnsigned
from qvalidate.kernels.mixed import along_sum, weights_of
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.ops.mixed import Product
from qvalidate.records.case import Case


def _in_order(values: Array, order: Array, axis: int) -> Array:
    """Each run of that many elements is read in this order. What lies past the end is 0."""
    length = values.shape[axis]
    sources = np.arange(length) // len(order) * len(order) + np.resize(order, length)
    moved = np.moveaxis(values, axis, -1)
    read = np.where(sources < length, moved.take(sources, -1, mode="clip"), moved.dtype.type(0))
    return np.moveaxis(read, -1, axis)


class NibblesSwapped(Fault):
    """The weights that share a byte are unpacked in the wrong order, the highest bits first."""

    name = "nibbles_swapped"
    shows_with = "weights of 4 or 2 bits"
    fix = "Unpack the low bits of a byte first. In ggml's blocks, the high nibble is 16 or 32 on."

    @staticmethod
    def applies(case: Case) -> bool:
        return isinstance(case.op, Product) and weights_of(case).type.bits <= 4

    def _order(self) -> Array:
        dtype = weights_of(self.case).type
        if dtype.scheme and dtype.scheme.packed_block:
            return np.roll(np.arange(run := min(dtype.scheme.packed_block, 64)), run // 2)
        return np.arange(8 // dtype.bits)[::-1]

    def unpack(self, name: str, stored: Array) -> Array:
        return stored if name == "input" else _in_order(stored, self._order(), along_sum(self.case))


class NibblesSwappedAcrossRows(NibblesSwapped):
    def unpack(self, name: str, stored: Array) -> Array:
        swapped = _in_order(stored.ravel(), self._order(), 0).reshape(stored.shape)
        return stored if name == "input" else swapped


class NibblesReordered(NibblesSwapped, listed=False):
    _sources: Array

    def _order(self) -> Array:
        return self._sources


_PAIRED = np.arange(32).reshape(2, 16).T.ravel()
for _description, _sources in (
    ("Neighbouring weights are unpacked in each other's places.", np.array([1, 0])),
    ("The two halves of each 32 weights change places.", np.roll(np.arange(32), 16)),
    ("A byte's nibbles are taken for neighbours, where they lie 16 apart.", _PAIRED),
    ("A byte's nibbles are taken to lie 16 apart, where they are neighbours.", _PAIRED.argsort()),
):
    vary(NibblesReordered, _description, _sources=_sources)


class SignNotExtended(SignedAsUnsigned):
    """Signed weights of 4 or 2 bits are unpacked without extending their sign."""

    fix = "Extend the sign of each field: shift it to the top of an int8, and back."
    load = Stages.load

    @staticmethod
    def applies(case: Case) -> bool:
        return NibblesSwapped.applies(case) and weights_of(case).dtype == np.int8

    def unpack(self, name: str, stored: Array) -> Array:
        return stored if name == "input" else stored % (1 << weights_of(self.case).type.bits)
