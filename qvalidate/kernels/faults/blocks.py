"""Faults in products with block scales, and in their sums."""

import sys

import numpy as np

from qvalidate.kernels.fault import Fault, vary
from qvalidate.kernels.mixed import along_sum, weights_of
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F16
from qvalidate.ops.mixed import Product
from qvalidate.records.case import Case
from qvalidate.records.tensor import TensorInfo


def _block_count(case: Case) -> int:
    """In one sum."""
    if not (isinstance(case.op, Product) and weights_of(case).has_blocks):
        return 0
    return weights_of(case).scale.shape[along_sum(case)]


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
        return grid.take(sources, along_sum(self.case))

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
        return np.roll(grid, -self._step, 0 if along_sum(self.case) != -2 else -1)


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
        weights = weights_of(case)
        low_bit = weights.has_blocks or weights.type.bits < 8
        return isinstance(case.op, Product) and weights.type.takes_offsets and low_bit

    @staticmethod
    def figures(case: Case) -> str:
        offsets = weights_of(case).offset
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
        weights = weights_of(case)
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
        return tensor.block[along_sum(self.case)]

    def blocks_summed(self, tensor: TensorInfo) -> Array | bool:
        axis, length = along_sum(self.case) % len(tensor.shape), self._length(tensor)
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
        if source.is_float or weights_of(self.case).type.is_float:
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
