"""What a kernel's input becomes when the kernel quantizes it by its own range."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.numerics.quantization import over_blocks, over_elements
from qvalidate.numerics.rounding import held_in, to_float

# Honest formulas in float32, such as x × (127 / amax) and x / (amax / 127), differ by up to this
# share. That is about 1e-4 of an 8-bit step, so they disagree only that close to a tie.
_FORMULAS_DIFFER = 2.0**-20
_SCALES_DIFFER = 2.0**-22


class Interval(NamedTuple):
    """Real values that are known to lie within `doubt` of `middle`."""

    middle: Array
    doubt: Array


def requantized(x: Array, dtype: DType, block: Shape, scale_type: DType) -> Iterator[Interval]:
    """The real values of x's codes, for each way in which kernels use a scale that they round."""
    low = np.minimum(over_blocks(np.minimum, x, block), 0)
    high = np.maximum(over_blocks(np.maximum, x, block), 0)
    peak = np.maximum(high, -low)
    ideal = (high - low) / (2**dtype.bits - 1) if dtype.takes_offsets else peak / dtype.highest

    def through(*scales: tuple[Array, Array]) -> Interval:
        """For any of these pairs of the scale that makes the codes and the one that is stored."""
        ends = []
        for dividing, stored in scales:
            dividing = np.where(dividing == 0, np.inf, dividing)
            first = over_elements(low / dividing, x.shape, block)
            steps = x / over_elements(dividing, x.shape, block)
            stored = over_elements(stored, x.shape, block)
            ends += [_codes(steps, first, dtype, side) * stored for side in (-1, 1)]
        least, most = np.minimum.reduce(ends), np.maximum.reduce(ends)
        return Interval((least + most) / 2, (most - least) / 2)

    nudges = (1 - _SCALES_DIFFER, 1 + _SCALES_DIFFER)
    if scale_type is F32:
        yield through((ideal, ideal))
    elif scale_type.precision > 1:
        rounded = [to_float(ideal * nudge, scale_type).astype(np.float64) for nudge in nudges]
        yield through(*((ideal, scale) for scale in rounded))
        yield through(*((scale, scale) for scale in rounded))
    else:
        # The microscaling specification lets a block's peak saturate. Others round the scale up.
        specified = 2 ** (np.floor(np.log2(peak)) - np.floor(np.log2(dtype.highest)))
        yield through((specified, specified))
        raised = [2 ** np.ceil(np.log2(ideal * nudge)) for nudge in nudges]
        yield through(*((scale, scale) for scale in raised))


def _codes(steps: Array, first: Array, dtype: DType, side: int) -> Array:
    """Code − zero point, with near ties going to one side. The range starts at `first` steps."""
    if dtype.is_float:
        return held_in(steps + side * _FORMULAS_DIFFER * np.abs(steps), dtype)
    nudge = side * _FORMULAS_DIFFER * 2 ** (dtype.bits - 1)
    lowest = np.rint(first + nudge) if dtype.takes_offsets else dtype.lowest
    return np.rint(steps + nudge).clip(lowest, lowest + 2**dtype.bits - 1)
