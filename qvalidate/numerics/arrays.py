"""Array vocabulary, and the cutting of large arrays into cache-sized blocks."""

import math
from itertools import product
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
Shape = tuple[int, ...]
Index = tuple[slice, ...]

# Long enough to hide the cost of calling NumPy, and short enough for temporaries to stay in cache.
BLOCK_ELEMENTS = 1 << 16

_HALF_INFINITY = 0x7C00
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


# References meet overflow, NaN and division by zero on purpose. Each way into them wears this.
quietly = np.errstate(all="ignore")


def blocks(shape: Shape, axes: int | None = None, elements: int = BLOCK_ELEMENTS) -> list[Index]:
    """Cut `shape` into contiguous blocks of at most about `elements`.

    Only the first `axes` axes are cut (all by default), and a block keeps the array's rank.
    """
    axes = len(shape) if axes is None else axes
    if axes == 0 or math.prod(shape) <= elements:
        return [()]
    cut = next((a for a in range(axes) if math.prod(shape[a + 1 :]) <= elements), axes - 1)
    step = max(1, elements // math.prod(shape[cut + 1 :]))
    outer = [[slice(i, i + 1) for i in range(size)] for size in shape[:cut]]
    return list(product(*outer, [slice(i, i + step) for i in range(0, shape[cut], step)]))


def corner(at: Index, rank: int) -> list[int]:
    """The index of a block's first element."""
    return [part.start for part in at] + [0] * (rank - len(at))


def bits(values: Array) -> Array:
    """The same memory as unsigned integers, which compare quickly and let a NaN equal itself."""
    return values.view(_UNSIGNED[values.itemsize])


def peak_pattern(halves: Array) -> int:
    """The bits of the largest magnitude among 16-bit floats, which compare as integers do."""
    return max(int(halves.view(np.int16).max()), int(bits(halves).max()) & 0x7FFF)


def as_singles(values: Array) -> Array:
    """In float32. Shifting the bits of finite float16 values is far faster than NumPy's cast."""
    if values.dtype != np.float16 or values.size < 4096 or peak_pattern(values) >= _HALF_INFINITY:
        return values.astype(np.float32, copy=False)
    patterns = np.left_shift(values.view(np.int16), 13, dtype=np.int32)
    patterns &= ~0x7000_0000  # copies of the sign
    singles = patterns.view(np.float32)
    singles *= 2.0**112  # the difference between the two exponents' biases
    return singles


def same_bits(a: Array, b: Array) -> bool:
    if a.size <= BLOCK_ELEMENTS:
        return a.tobytes() == b.tobytes()
    return bool((bits(a) == bits(b)).all())


def padded(values: Array, widths: list[tuple[int, int]], constant: float) -> Array:
    """`np.pad` with a constant, at a tenth of its overhead on small arrays."""
    if not any(before or after for before, after in widths):
        return values
    sides = list(zip(values.shape, widths, strict=True))
    result = np.full([size + sum(width) for size, width in sides], constant, values.dtype)
    result[tuple(slice(before, before + size) for size, (before, _) in sides)] = values
    return result


def poison(expected: Array) -> Array:
    """Values far from `expected` at every element, so that none can be right by luck."""
    if expected.dtype.kind in "iub":
        return (bits(expected) ^ (1 << (8 * expected.itemsize - 1))).view(expected.dtype)
    if expected.itemsize == 1:  # a narrow float has no NaN to spare, so it gets the other sign
        wide = expected.astype(np.float32)
        return np.where(np.abs(wide) > 0, -wide, 1).astype(expected.dtype)
    # In a wide float type, all ones but the lowest bits is a NaN that no arithmetic produces.
    rare_nan = np.iinfo(bits(expected).dtype).max - 0x15
    pattern = np.full(expected.shape, rare_nan, bits(expected).dtype)
    pattern[expected != expected] = 0x5A5A
    return pattern.view(expected.dtype)
