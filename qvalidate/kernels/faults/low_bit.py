"""Faults in products with packed weights, block scales and small floats."""

import sys

import numpy as np

from qvalidate.kernels.fault import Fault, vary
from qvalidate.kernels.faults.reading import SignedAsUnsigned
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F16
from qvalidate.ops.mixed import Product
from qvalidate.records.case import Case
from qvalidate.records.tensor import TensorInfo


def _weights(case: Case) -> TensorInfo:
    return case.tensors[case.op.second if isinstance(case.op, Product) else "input"]


def _along_sum(case: Case) -> int:
    """The innermost axis of the weights that is summed over."""
    assert isinstance(case.op, Product)
    return case.op.block_axes(case.op.second, len(_weights(case).shape))[-1]


def _block_count(case: Case) -> int:
    """In one sum."""
    if not (isinstance(case.op, Product) and _weights(case).has_blocks):
        return 0
    return _weights(case).scale.shape[_along_sum(case)]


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
        return isinstance(case.op, Product) and _weights(case).type.bits <= 4

    def _order(self) -> Array:
        dtype = _weights(self.case).type
        if dtype.scheme and dtype.scheme.packed_block:
            return np.roll(np.arange(run := min(dtype.scheme.packed_block, 64)), run // 2)
        return np.arange(8 // dtype.bits)[::-1]

    def unpack(self, name: str, stored: Array) -> Array:
        return (
            stored if name == "input" else _in_order(stored, self._order(), _along_sum(self.case))
        )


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
        return NibblesSwapped.applies(case) and _weights(case).dtype == np.int8

    def unpack(self, name: str, stored: Array) -> Array:
        return stored if name == "input" else stored % (1 << _weights(self.case).type.bits)


class NeighbourScale(Fault):
    """Each block of the weights is scaled with the scale of the block before it."""

    name = "neighbour_scale"
    shows_with = "several blocks whose scales differ"
    fix = "Index the scales by the row and by term / block, and advance them with the weights."
    _step = -1
    _ends = "clip"

    @staticmethod
    def applies(case: Case) -> bool:
        return _block_count(case) > 1

    def _moved(self, grid: Array) -> Array:
        if self._ends == "flat":
            return np.roll(grid, -self._step)
        sources = np.arange(count := _block_count(self.case)) + self._step
        sources = sources % count if self._ends == "wrap" else sources.clip(0, count - 1)
        return grid.take(sources, _along_sum(self.case))

    def block_scales(self, name: str) -> Array:
        scales = super().block_scales(name)
        return scales if name == "input" else self._moved(scales)


class NeighbourScaleAndOffset(NeighbourScale):
    """Each block of the weights takes the scale and the offset of the block before it."""

    def block_offsets(self, name: str) -> Array:
        offsets = super().block_offsets(name)
        return offsets if name == "input" else self._moved(offsets)


for _form in (NeighbourScale, NeighbourScaleAndOffset):
    for _step, _side in ((-1, "before"), (1, "after")):
        for _ends in ("clip", "wrap", "flat")[_step < 0 :]:
            vary(_form, str(_form.__doc__).replace("before", _side), _step=_step, _ends=_ends)


class NeighbourRowScale(NeighbourScale):
    """Each row of the weights is scaled with the scales of the row before it."""

    def _moved(self, grid: Array) -> Array:
        return np.roll(grid, -self._step, 0 if _along_sum(self.case) != -2 else -1)


vary(NeighbourRowScale, str(NeighbourRowScale.__doc__).replace("before", "after"), _step=1)


class FirstBlockScale(NeighbourScale):
    """Every block of a row of the weights is scaled with the scale of the first."""

    _step = -(2**40)


class DefaultZeroPoint(Fault):
    """The weights' offsets are ignored, and the middle code is taken for 0 in every block."""

    name = "default_zero_point"
    shows_with = "weights whose offsets are not the middle code"
    fix = "Read the zero points that come with the weights; the middle code is only a default."

    @staticmethod
    def applies(case: Case) -> bool:
        weights = _weights(case)
        low_bit = weights.has_blocks or weights.type.bits < 8
        return isinstance(case.op, Product) and weights.type.takes_offsets and low_bit

    @staticmethod
    def figures(case: Case) -> str:
        offsets = _weights(case).offset
        return f"Here they run from {np.min(offsets):.3g} to {np.max(offsets):.3g}."

    def weight_offset(self, tensor: TensorInfo) -> int:
        return int(tensor.type.lowest + tensor.type.highest + 1) // 2

    def block_offsets(self, name: str) -> Array:
        offsets = super().block_offsets(name)
        default = np.full_like(offsets, self.weight_offset(self.case.tensors[name]))
        return offsets if name == "input" else default


class ZeroPointsDropped(DefaultZeroPoint):
    """The weights' offsets are ignored, and taken as 0 in every block."""

    @staticmethod
    def applies(case: Case) -> bool:
        weights = _weights(case)
        return DefaultZeroPoint.applies(case) and weights.has_blocks and not weights.type.lowest

    def weight_offset(self, tensor: TensorInfo) -> int:
        return 0


class LastBlockDropped(Fault):
    """The loop over blocks stops one early, or leaves out a last block that is partial."""

    name = "last_block_dropped"
    shows_with = "a last block that matters"
    fix = "Round the number of blocks up, and check the end of an unrolled loop over them."

    @staticmethod
    def applies(case: Case) -> bool:
        return _block_count(case) > 1

    def _length(self, tensor: TensorInfo) -> int:
        return tensor.block[_along_sum(self.case)]

    def blocks_summed(self, tensor: TensorInfo) -> Array | bool:
        axis, length = _along_sum(self.case) % len(tensor.shape), self._length(tensor)
        terms = tensor.shape[axis]
        reached = np.arange(terms) < (terms - 1) // length * length
        return reached.reshape(-1, *[1] * (len(tensor.shape) - 1 - axis))


class LastPackedBlockDropped(LastBlockDropped):
    def _length(self, tensor: TensorInfo) -> int:
        scheme = tensor.type.scheme
        return (scheme and scheme.packed_block) or super()._length(tensor)


class BlockSumOverflow(Fault):
    """A block's sum, of products or of inputs, is held in 16 bits and overflows."""

    name = "block_sum_overflow"
    shows_with = "8-bit codes on both sides, or inputs in the thousands"
    fix = "Hold each block's sums in 32 bits."

    @staticmethod
    def applies(case: Case) -> bool:
        return _block_count(case) > 0

    def _narrowed(self, counts: Array) -> Array:
        return counts.astype(np.int64).astype(np.int16)

    def block_sums(self, sums: Array) -> Array:
        dynamic = self.case.contract.dynamic
        source = dynamic.type if dynamic else self.case.tensors["input"].type
        if source.is_float or _weights(self.case).type.is_float:
            return self.input_sums(sums)
        return self._narrowed(sums).astype(np.float32)

    def input_sums(self, sums: Array) -> Array:
        return np.where(np.abs(sums) > F16.highest, sums.astype(np.float16), sums)


class BlockSumSaturates(BlockSumOverflow):
    """A block's sum of products is held in 16 bits, and saturates."""

    def _narrowed(self, counts: Array) -> Array:
        return counts.clip(-(2**15), 2**15 - 1)


class InputSumOverflow(BlockSumOverflow):
    """The sum of a block's inputs, by which its addend is multiplied, overflows half precision."""

    block_sums = Stages.block_sums


class FastAccumulation(Fault):
    """An fp8 tensor core keeps the whole sum in its 22 bits, and small terms are lost."""

    name = "fast_accumulation"
    shows_with = "long sums of fp8 products, the more so if they have one sign"
    fix = "This is no bug if fast accumulation is intended: then declare `accumulator: f22_fast`."

    @staticmethod
    def applies(case: Case) -> bool:
        source = case.tensors["input"].type
        is_fp8 = isinstance(case.op, Product) and source.is_float and source.bits == 8
        return is_fp8 and case.accumulator in ("f32", "f22") and not _block_count(case) > 1

    def tensor_core_run(self) -> int:
        return sys.maxsize
