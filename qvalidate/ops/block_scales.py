"""Which scales and offsets an honest quantizer may choose for the blocks of a tensor."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.numerics.quantization import over_blocks
from qvalidate.numerics.rounding import held_in, round_half_away

# Quantizers raise a scale to some floor, so as not to divide by 0.
_HIGHEST_FLOOR = 1e-5
# ggml's K-quants search for the scale with the least error, this far from the usual one.
_SEARCHED = 0.3


class Choice(NamedTuple):
    """For each block, the usual value and the limits of the honest ones."""

    usual: Array
    low: Array
    high: Array

    def admits(self, chosen: Array) -> Array:
        return (self.low <= chosen) & (chosen <= self.high)


def _ends(dtype: DType) -> tuple[float, float]:
    """The least and the greatest real value under a scale of 1 and the type's fixed offset."""
    if levels := dtype.format.levels:
        return levels[0], levels[-1]
    offset = dtype.scheme.offset if dtype.scheme else 0
    return dtype.lowest - offset, dtype.highest - offset


class Blocks:
    """The range of each block of `x`, which is to be quantized to `dtype`."""

    def __init__(self, x: Array, block: Shape, dtype: DType, source: DType, held: DType) -> None:
        """`x` was stored as `source`, and the scales will be as `held`."""
        self._dtype, scheme = dtype, dtype.scheme
        self.least, self.most = (
            over_blocks(f, x, block).astype(float) for f in (np.minimum, np.maximum)
        )
        self._multiple_type = scheme and scheme.multiple_type
        if self._multiple_type or not (scheme and scheme.addend_type):
            self.least = np.minimum(self.least, 0)
        if not (scheme and scheme.addend_type):  # an offset is the code of 0, so 0 is in the range
            self.most = np.maximum(self.most, 0)
        # A scheme's scales may come in a wider type than the one in which it stores them.
        self._held = min(held, scheme.scale_type if scheme else F32, key=lambda t: t.precision)
        self._slack = 8 * F32.unit_roundoff + 2 * source.unit_roundoff * (source is not F32)

    @cached_property
    def finite(self) -> Array:
        """The blocks that have a scale: their values are finite, and it fits its type."""
        fits = (self.most - self.least <= F32.highest) & (
            self.scales().low < self._held.highest / 2
        )
        if self._dtype.scheme and self._dtype.scheme.addend_type:
            fits &= abs(self.least) <= self._held.highest
        return self._shared(np.minimum, fits) if self._multiple_type else fits

    def scales(self) -> Choice:
        """Their sizes. Only a symmetric integer type has a use for negative ones."""
        (lowest, highest), held = _ends(self._dtype), self._held
        if self._dtype.takes_offsets:
            usual = low = high = (self.most - self.least) / (highest - lowest)
        else:
            peak = np.maximum(-self.least, self.most)
            # The peak lands on either of the two largest sizes that the type has.
            usual, low = peak / highest, peak / -lowest
            high = usual / (1 - self._top_gap() / highest)
            if held.precision == 1:  # the standard rounds the exponent down, and others round it up
                usual = 2 ** (np.floor(np.log2(peak)) - math.floor(math.log2(highest)))
                low, high = usual, 2 * usual
        if self._multiple_type:
            low, high = low * (1 - _SEARCHED), high * (1 + _SEARCHED)
            low, high = low - (unit := self._unit(high)), high + unit
        low, high = self._widened(low, high)
        floor = max(_HIGHEST_FLOOR, held.smallest_normal)
        # Any scale suits a block of zeros.
        high = np.where(usual == 0, held.highest, np.maximum(high, floor))
        return Choice(held_in(np.maximum(usual, held.smallest_subnormal), held), low, high)

    def offsets(self, scales: Array) -> Choice:
        """Whole numbers, under these scales."""
        lowest, highest = _ends(self._dtype)
        steps = -self.least / scales
        reach = 0.5 + steps * (self._slack + self.rounding_of(scales))
        limits = round_half_away(steps + lowest), steps + lowest - reach, steps + lowest + reach
        usual, low, high = (limit.clip(lowest, highest) for limit in limits)
        empty = self.least == self.most
        return Choice(usual, np.where(empty, lowest, low), np.where(empty, highest, high))

    def addends(self) -> Choice:
        """The real values of code 0."""
        low = high = self.least
        if self._multiple_type:
            reach = _SEARCHED * (self.most - self.least)
            reach += self._unit(reach - self.least)
            low, high = low - reach, high + reach
        return Choice(held_in(self.least, self._held), *self._widened(low, high))

    def rounding_of(self, scales: Array) -> Array | float:
        """As a share. Codes may be computed before their scale is rounded to 16 bits."""
        if (held := self._held).bits != 16:
            return 0.0
        return held.unit_roundoff * np.maximum(1, held.smallest_normal / abs(scales))

    def _top_gap(self) -> float:
        dtype = self._dtype
        return dtype.is_float * 2 * dtype.unit_roundoff * 2 ** math.floor(math.log2(dtype.highest))

    def _shared(self, reduce: np.ufunc, values: Array) -> Array:
        """Over the blocks that a K-quant packs together."""
        assert self._dtype.scheme
        count = self._dtype.scheme.packed_block // self._dtype.scheme.block
        return reduce.reduce(values.reshape(-1, count), 1).repeat(count).reshape(values.shape)

    def _unit(self, sizes: Array) -> Array:
        """At most this is the f16 of which a K-quant's scales or minima are whole multiples."""
        assert self._multiple_type
        largest = self._multiple_type.highest
        return self._shared(np.maximum, sizes) / largest + largest * self._held.smallest_subnormal

    def _widened(self, low: Array, high: Array) -> tuple[Array, Array]:
        """By the arithmetic, and by rounding up or down to the type that holds them."""
        held = self._held
        if held.precision == 1:
            return low, high
        share, tiny = self._slack + 2 * held.unit_roundoff, held.smallest_subnormal
        tiny = max(tiny, F32.smallest_normal)
        return low - abs(low) * share - tiny, high + abs(high) * share + tiny
