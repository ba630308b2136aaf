"""Faults in a kernel's bias, averages and functions."""

import numpy as np

from qvalidate.kernels.fault import Fault, reset
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.records.activation import Activation
from qvalidate.records.case import Case


def _has_floats(case: Case) -> bool:
    return case.tensors["input"].type.is_float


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


class BiasNarrowedSigned(BiasNarrowed):
    """Only the low byte of the bias is read, as an int8."""

    def bias(self, bias: Array) -> Array:
        return bias.astype(np.int8)


class WideBiasNarrowed(BiasNarrowed):
    """A bias of 64 bits is cut to 32, on its way to the kernel or in the sum."""

    fix = "Keep the bias in 64 bits, and the sum that it is added to."

    @staticmethod
    def applies(case: Case) -> bool:
        return "bias" in case.tensors and case.tensors["bias"].type.name == "s64"

    def bias(self, bias: Array) -> Array:
        return bias.astype(np.int32).astype(bias.dtype)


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


class AverageDivisorWholeArea(AverageDivisor):
    def divisor(self, counted: Array, inside: Array, area: int) -> Array:
        return np.full_like(counted, area)


class AverageCountsPadding(AverageDivisor):
    divisor = Stages.divisor

    @staticmethod
    def applies(case: Case) -> bool:
        return getattr(case.op, "ceil_mode", False)

    @classmethod
    def misread(cls, case: Case) -> Case:
        return reset(case, count_padding=True)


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


class ExpOverflowBelow(ExpOverflow):
    def tanh(self, x: Array) -> Array:
        return -super().tanh(-x)


class ActivationDropped(Fault):
    """The fused activation is not applied."""

    name = "activation_dropped"
    shows_with = "a fused activation, and results beyond its bounds"
    fix = "Apply the activation on this path too."
    fits_tail = True

    @staticmethod
    def figures(case: Case) -> str:
        activation = getattr(case.op, "activation", None)
        return f"Here it is {activation.function}." if activation else ""

    def fused(self, activation: Activation | None) -> Activation | None:
        return None
