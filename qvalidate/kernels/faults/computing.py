"""Faults in a kernel's sums and functions."""

from typing import Any

import numpy as np

from qvalidate.kernels.fault import Fault
from qvalidate.kernels.stages import LANES
from qvalidate.model.activation import Activation
from qvalidate.model.case import Case
from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import F32


def _has_floats(case: Case) -> bool:
    return case.tensors["input"].type.is_float


class LastTermDropped(Fault):
    """The reduction stops one term early."""

    name = "last_term_dropped"
    shows_with = "a last term that matters"
    fix = "Check the reduction loop's end, and the code that handles its leftover terms."

    def terms(self, values: Array) -> Array:
        return values[..., :-1]


class ExtraLanesSummed(Fault):
    """The reduction runs on to a whole number of vectors, into the values that follow."""

    name = "extra_lanes_summed"
    shows_with = "a reduction whose length is no multiple of the vector width"
    fix = "Mask the last vector's extra lanes, or finish the reduction in a scalar loop."

    def terms(self, values: Array) -> Array:
        length = values.shape[-1]
        starts = np.arange(0, values.size, length).reshape(*values.shape[:-1], 1)
        return values.take(starts + np.arange(length + -length % LANES), mode="wrap")


class PairSaturation(Fault):
    """Neighbouring products of stored values are added with int16 saturation."""

    name = "pair_saturation"
    shows_with = "a uint8 input and int8 weights, both large"
    fix = "Widen before adding, or keep the weights within 7 bits for instructions like pmaddubsw."

    @staticmethod
    def applies(case: Case) -> bool:
        return [t.type.storage_name for t in case.tensors.values()][:2] == ["uint8", "int8"]

    def _run_length(self, terms: int) -> int:
        """How many terms lie side by side in memory; a pair never spans two such runs."""
        innermost = list(self.case.tensors.values())[1].shape[-1]
        return terms if terms % innermost else innermost

    def raw_dot(self, rows: Array, columns: Array) -> Array:
        terms = rows.shape[-1]
        run = self._run_length(terms)
        rows, columns = rows.astype(np.int32), columns.astype(np.int32).swapaxes(-1, -2)
        total = np.zeros((), np.int64)
        for start in range(0, terms, run):
            for first in range(start, start + run, 2):
                pair = slice(first, min(first + 2, start + run))
                total = total + (rows[..., pair] @ columns[..., pair, :]).clip(-(2**15), 2**15 - 1)
        return total


class PairSaturationAcrossTaps(PairSaturation):
    def _run_length(self, terms: int) -> int:
        return terms


class AccumulatorWraps(Fault):
    """The sum is kept in too few bits: 16, or 32 for 16-bit inputs."""

    name = "accumulator_wraps"
    shows_with = "long or large sums"
    fix = "Sum in 32 bits, or in 64 for 16-bit inputs."

    def accumulate(self, total: Array, bias: Array | int) -> Array:
        narrow = f"i{min(self.case.tensors['input'].type.bits // 4, 4)}"
        return (total + bias).astype(narrow).astype(np.int64)


class AccumulatorWrapsBeforeBias(AccumulatorWraps):
    def accumulate(self, total: Array, bias: Array | int) -> Array:
        return super().accumulate(total, 0) + bias


class FirstBatchCorrection(Fault):
    """The offset-correction term of every batch is that of batch 0."""

    name = "first_batch_correction"
    shows_with = "several batches, and an offset that is not 0"
    fix = "Advance the row and column sums with the batch."

    def batch_correction(self, correction: Array) -> Array:
        return correction[(0,) * (correction.ndim - 2)]


class BiasDropped(Fault):
    """The bias is not added."""

    name = "bias_dropped"
    shows_with = "a bias that matters"
    fix = "Add the bias to the accumulator before requantizing."
    fits_tail = True

    def bias(self, bias: Array) -> Array:
        return np.zeros_like(bias)


class BiasNarrowed(Fault):
    """Only the low byte of the bias is read."""

    name = "bias_narrowed"
    shows_with = "a bias outside 0..255"
    fix = "Read the bias as int32, not as the input's type."

    @staticmethod
    def applies(case: Case) -> bool:
        return "bias" in case.tensors and case.tensors["bias"].type.name == "s32"

    def bias(self, bias: Array) -> Array:
        return bias & 0xFF


class AverageDivisor(Fault):
    """An average counts cells that must not count, or leaves out cells that must."""

    name = "average_divisor"
    shows_with = "padding or ceil_mode"
    fix = "Count padding only under count_padding, and never the cells that ceil_mode adds."

    def divisor(self, counted: Array, inside: Array, area: int) -> Array:
        return inside if (counted == area).all() else np.full_like(counted, area)


class AverageDivisorInsideOnly(AverageDivisor):
    def divisor(self, counted: Array, inside: Array, area: int) -> Array:
        return inside


class F16Accumulation(Fault):
    """The running sum is rounded to half precision, although f32 is declared."""

    name = "f16_accumulation"
    shows_with = "long float sums"
    fix = "Sum in float32; if half precision is intended, declare `accumulator: f16`."

    @staticmethod
    def applies(case: Case) -> bool:
        return case.accumulator == "f32"

    def accumulator(self) -> np.dtype[Any]:
        return np.dtype(np.float16)


class ReducedPrecisionOperands(Fault):
    """float32 operands are cut to the 10 mantissa bits of TF32 or the 7 of bf16."""

    name = "reduced_precision_operands"
    shows_with = "f32 products"
    fix = "Turn off TF32 or fast-math products (in PyTorch: torch.backends.cudnn.allow_tf32)."
    _dropped_bits = 13

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors["input"].type is F32

    def _nudge(self, pattern: Array) -> Array | int:
        """What is added before the low bits are dropped: here, to round ties to even."""
        return (1 << (self._dropped_bits - 1)) - 1 + ((pattern >> self._dropped_bits) & 1)

    def multiplicand(self, values: Array) -> Array:
        pattern, dropped = bits(values.astype(np.float32)), self._dropped_bits
        pattern += self._nudge(pattern)
        return (pattern >> dropped << dropped).view(np.float32)


class Tf32TiesAway(ReducedPrecisionOperands):
    def _nudge(self, pattern: Array) -> Array | int:
        return 1 << (self._dropped_bits - 1)


class Tf32Truncated(ReducedPrecisionOperands):
    def _nudge(self, pattern: Array) -> Array | int:
        return 0


class Bf16Rounded(ReducedPrecisionOperands):
    _dropped_bits = 16


class Bf16Truncated(Tf32Truncated):
    _dropped_bits = 16


class DifferenceNarrowed(Fault):
    """Softmax's x − max is held in 8 bits."""

    name = "difference_narrowed"
    shows_with = "a row that spans more than 127 steps"
    fix = "Widen to 16 bits before subtracting the maximum."

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors["input"].type.bits == 8

    def below_peak(self, values: Array, peak: Array) -> Array:
        return (values - peak + 128) % 256 - 128


class DifferenceSaturated(DifferenceNarrowed):
    def below_peak(self, values: Array, peak: Array) -> Array:
        return (values - peak).clip(-128, 127)


class ExpOverflow(Fault):
    """e^x overflows inside tanh, soft_relu or softmax."""

    name = "exp_overflow"
    shows_with = "magnitudes above 89"
    fix = "Take the exponential of a value that cannot be positive: −|x|, or x − max."
    fits_tail = True
    applies = staticmethod(_has_floats)

    def tanh(self, x: Array) -> Array:
        power = np.exp(2 * x)
        return (power - 1) / (power + 1)

    def soft_relu(self, x: Array) -> Array:
        return np.log1p(np.exp(x))

    def below_peak(self, values: Array, peak: Array) -> Array:
        return values


class ExpOverflowBothWays(ExpOverflow):
    def tanh(self, x: Array) -> Array:
        return (np.exp(x) - np.exp(-x)) / (np.exp(x) + np.exp(-x))


class ActivationDropped(Fault):
    """The fused activation is not applied."""

    name = "activation_dropped"
    shows_with = "a fused activation, and results beyond its bounds"
    fix = "Apply the activation on this path too."
    fits_tail = True

    def fused(self, activation: Activation | None) -> Activation | None:
        return None


class BlurRounded(Fault):
    """The blur before a pyramid's subsampling rounds to nearest, where the reference truncates."""

    name = "blur_rounded"
    shows_with = "two or more levels"
    fix = "This is no bug: allow a small `abs` on the levels above 0."
    is_variation = True

    def subsampling_blur(self, weighted_sum: Array) -> Array:
        return (weighted_sum + 128) >> 8
