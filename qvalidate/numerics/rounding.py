"""Rounding float64 values to a data type, and distances within a float type."""

from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import BF16, DType

# A true tie can reach us a few float64 roundings short of itself. Scaling by this puts it back.
TIE_GUARD = 1 + 2.0**-49

# Adding this rounds a float64 to an integer, and leaves that integer in its lowest bits.
_NO_FRACTION = 1.5 * 2.0**52
_EXPONENT_BITS = {8: np.uint64(0x7FF0_0000_0000_0000), 4: np.uint32(0x7F80_0000)}  # by item size


def round_half_away(values: Array | float) -> Array:
    """The nearest integer, ties away from zero."""
    return np.trunc(values * TIE_GUARD + np.copysign(0.5, values))


def to_codes(values: Array, multiplier: Array | float, offset: Any, dtype: DType) -> Array:
    """clamp(round_half_away(values × multiplier) + offset), in four passes."""
    scaled = np.multiply(values, multiplier * TIE_GUARD, dtype=np.float64)
    if dtype.bits == 64:  # too wide for the trick below
        return np.rint(scaled + offset).clip(dtype.lowest, np.nextafter(2.0**63, 0)).astype("i8")
    scaled.clip(float(dtype.lowest) - offset, float(dtype.highest) - offset, out=scaled)
    # The guard has moved every tie away from zero, so rounding to nearest is enough.
    scaled += _NO_FRACTION + offset
    return scaled.view(np.int64).astype(f"i{dtype.storage.itemsize}").view(dtype.storage)


def to_float(values: Array, dtype: DType) -> Array:
    """One rounding to a float type, ties to even."""
    if dtype is BF16:
        # Rounding through float32 is right unless that lands on a tie.
        single = np.asarray(values, np.float32)
        rounded = single.astype(dtype.storage)
        if single is not values and (ties := bits(single).astype(np.uint16) == 0x8000).any():
            rounded[ties] = _rounded_once(np.asarray(values)[ties], dtype)
        return rounded
    is_native = dtype.format.is_native and dtype.is_stored
    return values.astype(dtype.storage) if is_native else _rounded_once(values, dtype)


def _rounded_once(values: Array, dtype: DType) -> Array:
    """ml_dtypes may go through float32, which would round twice."""
    wide = values.astype(np.float64)
    step = spacing(wide, dtype)
    rounded = np.where(np.isfinite(wide), np.rint(wide / step) * step, wide)
    return rounded.astype(np.float32).astype(dtype.storage)


def to_level(values: Array, dtype: DType) -> Array:
    """The code of the nearest of a format's levels."""
    levels = np.array(dtype.format.levels)
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values).astype(dtype.storage)


def held_in(values: Array, dtype: DType) -> Array:
    """The nearest finite values of a float type, in float64."""
    return to_float(np.clip(values, dtype.lowest, dtype.highest), dtype).astype(np.float64)


def spacing(values: Array, dtype: DType) -> Array:
    """The gap between neighbours of `dtype` at each float64 or float32 value."""
    power_of_two = (bits(values) & _EXPONENT_BITS[values.itemsize]).view(values.dtype)
    return np.maximum(power_of_two, dtype.smallest_normal) * (2 * dtype.unit_roundoff)


def ordinal(stored: Array, dtype: DType) -> Array:
    """Each value's rank among its type's values, so that neighbours differ by 1."""
    if not dtype.is_float:
        return stored.astype(np.int64)
    pattern = bits(stored).astype(np.int64)
    sign = 1 << (dtype.bits - 1)
    return np.where(pattern >= sign, sign - pattern, pattern)
