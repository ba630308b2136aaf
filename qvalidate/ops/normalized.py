"""Normalized values, and how far an honest kernel may stray once it has their statistics."""

import math
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.ops.bounds import common_rounding, divisor_rounding, to_precision
from qvalidate.ops.overflow import finite_sizes
from qvalidate.records.activation import evaluation_error
from qvalidate.records.exact import Drift


class Normalized(NamedTuple):
    """(x − mean) × inverse × gamma + beta, for an output of the type `dtype`."""

    x: Array
    mean: Array
    inverse: Array  # of the standard deviation
    gamma: Array
    beta: Array
    dtype: DType

    @property
    def scaled(self) -> Array:
        return (self.x - self.mean) * self.inverse * self.gamma

    def folding_error(self) -> Array:
        """Of one rounding before the mean cancels, in a kernel that folds it into the shift."""
        narrow = self.dtype.is_float * self.dtype.unit_roundoff
        return narrow * np.abs(self.mean * self.inverse * self.gamma)

    def error(self) -> Array:
        x, mean, inverse, gamma, beta, dtype = self
        gain = np.abs(inverse * gamma)
        folded = self.folding_error() + 4 * F32.unit_roundoff * np.abs(mean) * gain
        underflow = F32.smallest_normal * (1 + np.abs(x) + np.abs(mean) + gain)
        underflow += dtype.is_float * dtype.smallest_subnormal * (1 + np.abs(gamma))
        return evaluation_error(np.abs(self.scaled) + np.abs(beta), dtype) + folded + underflow

    def drift(self, error: Array, common: float) -> Drift:
        """Roundings of single values have no direction. Those of a factor that they share may.

        `common` is the relative error from any such factors but the variance and its root.
        """
        radicand, dtype, sizes = self.inverse**-2, self.dtype, np.abs(self.scaled)
        common += common_rounding(dtype, radicand) / 2
        common += divisor_rounding(dtype, np.sqrt(to_precision(radicand, dtype)))
        undirected = evaluation_error(sizes + np.abs(self.beta), dtype, roundoffs=0)
        return Drift(error - undirected + common * sizes, addend=self.beta)

    def peak(self) -> Array:
        """The largest intermediate value, in whichever order the factors are applied."""
        x, mean, inverse, gamma, beta, _ = self
        # An infinite x stays infinite, unless its gain underflows to 0.
        sizes = np.where(np.abs(inverse * gamma) < F32.smallest_normal, np.abs(x), finite_sizes(x))
        factors = (sizes + np.abs(mean), np.abs(inverse), np.abs(gamma))
        return math.prod(np.maximum(factor, 1) for factor in factors) + finite_sizes(beta)
