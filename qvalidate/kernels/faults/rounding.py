"""Faults in how a result is rounded, and the variations that are no faults."""

import numpy as np

from qvalidate.kernels.fault import Fault, Symptoms
from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import F32
from qvalidate.numerics.requantize import RULES, TFLITE, Rounding
from qvalidate.records.case import Case
from qvalidate.records.tensor import TensorInfo


class RoundsWrongly(Fault):
    """Sends accumulators through the same `round` as everything else."""

    fits_tail = True

    @classmethod
    def admits(cls, symptoms: Symptoms) -> bool:
        return symptoms.largest <= 2

    def round_accumulator(self, acc: Array, unit: Array, output_scale: float) -> Array:
        return self.to_integer(self.round(acc * (unit / output_scale)))


class Truncation(RoundsWrongly):
    """The result is rounded toward zero, or down, instead of to the nearest step."""

    name = "truncation"
    shows_with = "results between two steps"
    fix = "Round to nearest before converting: a cast or a bare right shift truncates."

    def round(self, steps: Array) -> Array:
        return np.trunc(steps)


class TruncationDown(Truncation):
    """The result is rounded down instead of to the nearest step."""

    def round(self, steps: Array) -> Array:
        return np.floor(steps)


class TruncationAfterOffset(Truncation):
    """The result is cast to an integer after its offset is added, instead of being rounded."""

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors[case.op.outputs[0]].type.lowest < 0

    def round(self, steps: Array) -> Array:
        offset = self.case.tensors[self.case.op.outputs[0]].offset
        return np.trunc(steps + offset) - offset


class FloatTruncation(Truncation):
    """The float32 result loses its low bits instead of being rounded to the output's type."""

    @staticmethod
    def applies(case: Case) -> bool:
        output = case.tensors[case.op.outputs[0]].type
        return output.is_float and output is not F32

    @classmethod
    def admits(cls, symptoms: Symptoms) -> bool:
        return True

    def round_float(self, real: Array, tensor: TensorInfo) -> Array:
        nearest = real.astype(tensor.dtype)
        beyond = np.abs(nearest.astype(np.float32)) > np.abs(real)
        return (bits(nearest) - beyond).view(tensor.dtype)


class HalfAddedTwice(RoundsWrongly):
    """The result is rounded up, as when half a step is added before a conversion that rounds."""

    name = "half_added_twice"
    shows_with = "results between two steps"
    fix = "Either add 0.5 and round down, or round to nearest, but not both."

    def round(self, steps: Array) -> Array:
        return np.floor(steps + 1)


class HalfAddedBeforeEven(HalfAddedTwice):
    def round(self, steps: Array) -> Array:
        return np.rint(steps + 0.5)


class HalfAddedOutward(HalfAddedTwice):
    """The result is rounded away from zero, as when half a step is added before rounding."""

    def round(self, steps: Array) -> Array:
        return np.rint(steps + np.sign(steps) / 2)


class RoundsAfterClamp(RoundsWrongly):
    """Mixed into a form: the activation acts on real values, so its bounds are rounded wrongly."""

    @staticmethod
    def applies(case: Case) -> bool:
        return bool(getattr(getattr(case.op, "activation", case.op), "bounds", None))

    def activation_limit(self, real: float, tensor: TensorInfo) -> float:
        return float(self.round(np.array(real / tensor.step))) + tensor.offset


for _form in (
    Truncation,
    TruncationDown,
    TruncationAfterOffset,
    HalfAddedTwice,
    HalfAddedBeforeEven,
):
    type(_form.__name__, (RoundsAfterClamp, _form), {"__doc__": _form.__doc__})


class BlurRounded(Fault):
    """The blur before a pyramid's subsampling rounds to nearest, where the reference truncates."""

    name = "blur_rounded"
    shows_with = "two or more levels"
    fix = "This is no bug: allow a small `abs` on the levels above 0."
    is_variation = True

    def subsampling_blur(self, weighted_sum: Array) -> Array:
        return (weighted_sum + 128) >> 8


def meaning_of(rule: Rounding) -> str:
    if rule in RULES:
        return f"The accumulator is rounded by the rule `{rule}`."
    runtime = "TFLite Micro" if rule == "tflite_micro" else "TFLite"
    return f"The kernel equals {runtime}'s reference kernel bit for bit, approximations included."


def _another_rule(rule: Rounding) -> None:
    class AnotherRule(Fault):
        __doc__ = meaning_of(rule)
        name = rule
        shows_with = "another declared `rounding`, and results close to a tie"
        fix = f"This is no bug: declare `rounding: {rule}` for this target."
        is_variation = True

        @staticmethod
        def applies(case: Case) -> bool:
            return rule in case.op.roundings(case.tensors)

        @classmethod
        def admits(cls, symptoms: Symptoms) -> bool:
            """An error of a quarter of the range is an overflow, even if TFLite has it too."""
            return symptoms.largest < 2 ** (8 * symptoms.output.itemsize - 2)

        def rounding(self) -> Rounding:
            return rule


for _rule in (*RULES, *TFLITE):
    _another_rule(_rule)
