"""Faults in quantizers."""

import numpy as np

from qvalidate.kernels.fault import Fault
from qvalidate.numerics.arrays import Array
from qvalidate.records.tensor import TensorInfo


class FloatNotSaturated(Fault):
    """A value past a small float's range becomes NaN or infinite, and not its largest value."""

    name = "float_not_saturated"
    shows_with = "values past the range of an 8-bit float"
    fix = "Clamp before converting; if overflow is intended, state `saturate: false`."

    def saturate(self, values: Array, tensor: TensorInfo) -> Array:
        return values


class SignedPeak(Fault):
    """A block's scale follows its greatest value, and ignores how far below 0 it reaches."""

    name = "signed_peak"
    shows_with = "a block whose largest magnitude is negative"
    fix = "Take the maximum of the absolute values, or both the minimum and the maximum."

    def block_range(self, least: Array, most: Array) -> tuple[Array, Array]:
        return np.zeros_like(least), np.abs(most)
