"""Faults in how a kernel rescales, clamps and stores its results."""

import math

import numpy as np

from qvalidate.kernels.fault import Fault, encoding, tail, with_tensor
from qvalidate.kernels.stages import LANES, Limits, Stages
from qvalidate.numerics.arrays import Array
from qvalidate.ops.dynamic_quantize import DynamicQuantize
from qvalidate.records.case import Case
from qvalidate.records.tensor import TensorInfo


def _writes_int8(case: Case) -> bool:
    return case.tensors[case.op.outputs[0]].type.storage_name == "int8"


def _multipliers(case: Case) -> str:
    *factors, output = (t.step for t in case.tensors.values() if t.type.quantized)
    multipliers = np.ravel(math.prod(factors) / output)
    span = dict.fromkeys(f"{m:.4g}" for m in (multipliers.min(), multipliers.max()))
    return f"Here it is {' to '.join(span)}."


class OutputOffsetDropped(Fault):
    """The output's offset is not added."""

    name = "output_offset_dropped"
    shows_with = "an output offset that is not 0"
    fix = "Add the output's offset after rescaling and before the clamp."
    fits_tail = True

    @staticmethod
    def figures(case: Case) -> str:
        return f"Here it is {case.tensors[case.op.outputs[0]].offset}."

    @staticmethod
    def applies(case: Case) -> bool:
        return not case.tensors[case.op.outputs[0]].type.symmetric

    def output_offset(self, tensor: TensorInfo) -> int:
        return 0

    def activation_limit(self, real: float, tensor: TensorInfo) -> float:
        return super().activation_limit(real, tensor) - tensor.offset


class OnlyResultLacksOffset(OutputOffsetDropped):
    """The output's offset is added to the activation's bounds, but not to the result."""

    activation_limit = Stages.activation_limit


class RequantizationSkipped(Fault):
    """The result keeps the input's scale and offset."""

    name = "requantization_skipped"
    shows_with = "an output whose quantization differs from the input's"
    fix = "Rescale to the output's quantization, or refuse cases in which the two differ."
    fits_tail = True

    @staticmethod
    def figures(case: Case) -> str:
        output = encoding(case, case.op.outputs[0])
        return f"The input has {encoding(case, 'input')}, the output {output}."

    @staticmethod
    def applies(case: Case) -> bool:
        source = case.tensors["input"].type
        return source.quantized and not source.per_channel

    def output_encoding(self, tensor: TensorInfo) -> TensorInfo:
        source = self.case.tensors["input"]
        return tensor.quantized(source.quantization)


class RequantizationUnknown(RequantizationSkipped):
    """The result, any constant in it too, keeps the input's scale and offset."""

    output_encoding = Stages.output_encoding

    @classmethod
    def misread(cls, case: Case) -> Case:
        source = case.tensors["input"]
        if not hasattr(case.op, "value"):
            return case
        return with_tensor(case, "output", case.tensors["output"].quantized(source.quantization))


class LeftShiftLost(Fault):
    """For a multiplier of 1 or more, the left shift is dropped."""

    name = "left_shift_lost"
    shows_with = "a multiplier (input scale × weight scale / output scale) of 1 or more"
    fix = "Shift the accumulator left by a positive exponent before the high multiply."

    @staticmethod
    def figures(case: Case) -> str:
        return _multipliers(case)

    def accumulator_unit(self, unit: Array, output_scale: float) -> Array:
        return np.ldexp(unit, -np.maximum(np.frexp(unit / output_scale)[1], 0))


class TinyMultiplierFlushed(Fault):
    """A multiplier below 1e-5 becomes 0."""

    name = "tiny_multiplier_flushed"
    shows_with = "a multiplier below 1e-5, and large sums"
    fix = "Compare the multiplier with 0 exactly, not within an epsilon."
    flattens = True

    @staticmethod
    def figures(case: Case) -> str:
        return _multipliers(case)

    def accumulator_unit(self, unit: Array, output_scale: float) -> Array:
        return np.where(unit / output_scale < 1e-5, 0, unit)


def _may_overflow(case: Case) -> bool:
    """A kernel that chooses its own scale keeps its results in range."""
    return not isinstance(case.op, DynamicQuantize)


class FloatToIntOverflow(Fault):
    """A float is converted to int32 before it is clamped."""

    name = "float_to_int_overflow"
    shows_with = "magnitudes from 2^31 steps, or infinity"
    fix = "Clamp while the value is still a float."
    at_limits = True
    fits_tail = True

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors["input"].type.is_float and _may_overflow(case)

    def to_integer(self, whole: Array) -> Array:
        # x86 converts whatever does not fit to the lowest int32.
        return np.where(np.abs(whole) < 2.0**31, whole, -(2.0**31)).astype(np.int64)


class FloatToIntOverflowWithOffset(FloatToIntOverflow):
    """A float is converted to int32, and its offset added in 32 bits, before it is clamped."""

    def narrow(self, values: Array, limits: Limits, tensor: TensorInfo) -> Array:
        return super().narrow(values.astype(np.int32), limits, tensor)


class SaturatedIntOverflows(FloatToIntOverflowWithOffset):
    """A float is converted to int32 with saturation, and adding the offset then overflows."""

    def to_integer(self, whole: Array) -> Array:
        return whole.astype(np.float64).clip(-(2**31), 2**31 - 1).astype(np.int64)


class FloatToIntWraps(FloatToIntOverflowWithOffset):
    """A float keeps only the low 32 bits of its integer value before it is clamped."""

    def to_integer(self, whole: Array) -> Array:
        return np.where(np.abs(whole) < 2.0**63, whole, 0).astype(np.int64)


class ActivationBoundsUnsigned(Fault):
    """An activation's bounds are quantized as uint8, although the output is int8."""

    name = "activation_bounds_unsigned"
    shows_with = "an int8 output, and an activation bound that quantizes below 0"
    fix = "Quantize the bounds in the output's own type."
    applies = staticmethod(_writes_int8)

    def activation_limit(self, real: float, tensor: TensorInfo) -> float:
        return min(max(super().activation_limit(real, tensor), 0), 255)


class ActivationBoundsReinterpreted(ActivationBoundsUnsigned):
    """An activation's bounds are quantized as uint8, and their bytes then read as int8."""

    def activation_limit(self, real: float, tensor: TensorInfo) -> float:
        return (super().activation_limit(real, tensor) + 128) % 256 - 128


class NarrowBeforeClamp(Fault):
    """The result is cut to the output's width before it is clamped, so it wraps around."""

    name = "narrow_before_clamp"
    shows_with = "results beyond the output's range"
    fix = "Clamp while the value is still wide, then narrow it."
    at_limits = True
    fits_tail = True

    @staticmethod
    def applies(case: Case) -> bool:
        return _may_overflow(case)

    def narrow(self, values: Array, limits: Limits, tensor: TensorInfo) -> Array:
        return super().narrow(values.astype(tensor.dtype), limits, tensor)


class NarrowAfterActivation(NarrowBeforeClamp):
    def narrow(self, values: Array, limits: Limits, tensor: TensorInfo) -> Array:
        return values.clip(*limits).astype(np.int64).astype(tensor.dtype)


class NarrowWithoutClamp(NarrowBeforeClamp):
    """The result is cut to the output's width and never clamped, so it wraps around."""

    def narrow(self, values: Array, limits: Limits, tensor: TensorInfo) -> Array:
        return values.astype(tensor.dtype)


class NarrowRangeClamp(Fault):
    """int8 results are clamped to ±127."""

    name = "narrow_range_clamp"
    shows_with = "int8 results at −128"
    fix = "Clamp at −128; only symmetric weights keep to ±127."
    at_limits = True
    fits_tail = True
    applies = staticmethod(_writes_int8)

    def narrow(self, values: Array, limits: Limits, tensor: TensorInfo) -> Array:
        return super().narrow(
            np.maximum(values, -127) if tensor.dtype == np.int8 else values, limits, tensor
        )


class OutputUnwritten(Fault):
    """Part of the output keeps the bytes that it held before."""

    name = "output_unwritten"
    shows_with = "an output buffer, which is poisoned beforehand"
    fix = "Check the loop's end and its leftover code: some elements are never stored."

    def store(self, values: Array, memory: Array) -> None:
        skipped = tail(values.shape)
        skipped[-1] = True
        np.copyto(memory[: values.size].reshape(values.shape), values, where=~skipped)


class WritePastEnd(Fault):
    """The tail stores a whole vector, which runs past the output's end."""

    name = "write_past_end"
    shows_with = "an output buffer, and rows that are no multiple of the vector width"
    fix = "Store the last elements one by one, or with a mask."

    def store(self, values: Array, memory: Array) -> None:
        super().store(values, memory)
        memory[values.size : values.size + -values.shape[-1] % LANES] = values.flat[-1]
