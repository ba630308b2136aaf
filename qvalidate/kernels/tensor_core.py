"""The sums of an fp8 tensor core, as NVIDIA's Hopper makes them."""

import numpy as np

from qvalidate.numerics.arrays import Array

_TERMS_AT_ONCE = 32
_FRACTION_BITS = 13


def _leading_bit(values: Array) -> Array:
    return (np.asarray(values, np.float32).view(np.int32) & 0x7F80_0000).view(np.float32)


def _truncated(values: Array, leading: Array) -> Array:
    last_bit = np.maximum(leading, np.float32(2.0**-100)) * np.float32(2.0**-_FRACTION_BITS)
    return np.where(np.isfinite(last_bit), np.trunc(values / last_bit) * last_bit, values)


def tensor_core_dot(rows: Array, columns: Array) -> Array:
    """[..., M, K] by [..., N, K]. Products and the running sum are aligned to the largest."""
    total = rows[..., :0] @ columns[..., :0].mT
    for first in range(0, rows.shape[-1], _TERMS_AT_ONCE):
        at = slice(first, first + _TERMS_AT_ONCE)
        left, right = rows[..., :, np.newaxis, at], columns[..., np.newaxis, :, at]
        # A product's exponent is the sum of its factors', before it is normalized.
        leading = (_leading_bit(left) * _leading_bit(right)).max(axis=-1)
        leading = np.maximum(leading, _leading_bit(total))
        products = _truncated(left * right, leading[..., np.newaxis]).sum(axis=-1)
        total = _truncated(total, leading) + products
        total = _truncated(total, _leading_bit(total))
    return total
