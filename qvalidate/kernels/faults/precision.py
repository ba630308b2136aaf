"""Faults in the precision of float arithmetic."""

from typing import Any

import numpy as np

from qvalidate.kernels.fault import Fault, Symptoms
from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import BF16, F32
from qvalidate.records.case import Case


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


class F16AccumulationVaried(F16Accumulation, listed=False):
    @classmethod
    def admits(cls, symptoms: Symptoms) -> bool:
        # These forms are slow to replay, and gross errors would not tell them from the first.
        return bool(symptoms.largest < np.abs(symptoms.output).max() / 16)


class F16AccumulationBiasLast(F16AccumulationVaried):
    def half_dot(self, rows: Array, columns: Array, start: Array | float) -> Array:
        return super().half_dot(rows, columns, 0.0) + start


class F16AccumulationFused(F16AccumulationVaried):
    def half_addend(self, product: Array) -> Array:
        return product


class F16AccumulationFusedBiasLast(F16AccumulationBiasLast, F16AccumulationFused):
    pass


class Bf16Accumulation(F16Accumulation):
    """The running sum is rounded to bf16, although f32 is declared."""

    fix = "This is no bug if it is intended: then declare `accumulator: bf16`. Or sum in float32."

    def accumulator(self) -> np.dtype[Any]:
        return BF16.storage


class F16Mean(F16Accumulation):
    """A sum, and any count that divides it, are held in half although f32 is declared."""

    def half_sum(self, terms: Array) -> Array:
        return terms.sum(axis=-1, dtype=np.float32).astype(np.float16).astype(np.float32)

    def divisor(self, counted: Array, inside: Array, area: int) -> Array:
        return counted.astype(np.float16).astype(np.float32)


def _unless_intended(operands: str) -> str:
    return (
        f"This is no bug if it is intended: then declare `operands: {operands}`. Otherwise turn "
        "off TF32 or fast-math products (in PyTorch: torch.backends.cudnn.allow_tf32)."
    )


class ReducedPrecisionOperands(Fault):
    """float32 operands are cut to the 10 mantissa bits of TF32 or the 7 of bf16."""

    name = "reduced_precision_operands"
    shows_with = "f32 products"
    fix = _unless_intended("tf32")
    _dropped_bits = 13

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors["input"].type is F32 and not case.contract.operands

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
    """float32 operands are rounded to the 7 mantissa bits of bf16."""

    fix = _unless_intended("bf16")
    _dropped_bits = 16


class Bf16Truncated(Tf32Truncated):
    """float32 operands are cut to the 7 mantissa bits of bf16."""

    _dropped_bits = 16
