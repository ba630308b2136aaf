"""Resizing, filters on 8-bit planes, and pyramids."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sound_common import F32, convert, decode, encode, saturate, tiles
from sound_elementwise import working_type

STRIP = 32
GAUSSIAN = (1, 4, 6, 4, 1)


def positions(n, m, coordinates):
    """Where each of m output pixels lies among n input pixels."""
    i = np.arange(m, dtype=np.float64)
    if coordinates == "half_pixel":
        return (i + 0.5) * n / m - 0.5
    if coordinates == "align_corners":
        return i * (n - 1) / max(m - 1, 1)
    return i * n / m


def resize(x, mode, coordinates, out):
    image = convert(x, out) if mode == "nearest" else decode(x, working_type(x))
    for axis in (1, 2):
        n = x.shape[axis]
        p = np.clip(positions(n, out.shape[axis], coordinates), 0, n - 1)
        if mode == "nearest":
            nudge = 0.0 if coordinates == "asymmetric" else 0.5
            image = np.take(image, np.floor(p + nudge).astype(np.int64), axis)
            continue
        low = np.floor(p).astype(np.int64)
        high = np.minimum(low + 1, n - 1)
        weight = (p - low).astype(image.dtype).reshape(-1, *[1] * (3 - axis))
        image = np.take(image, low, axis) * (1 - weight) + np.take(image, high, axis) * weight
    return image if mode == "nearest" else encode(image, out)


def extend(plane, kernel, border):
    mode, value = border
    widths = [(k // 2, k // 2) for k in kernel]
    if mode == "constant":
        return np.pad(plane, widths, constant_values=value)
    return np.pad(plane, widths, mode=mode)


def separable(plane, vertical, horizontal, border):
    """Correlates with the outer product of two integer filters."""
    height, width = plane.shape
    source = extend(plane, (len(vertical), len(horizontal)), border).astype(np.int32)
    across = sum(tap * source[:, i : i + width] for i, tap in enumerate(horizontal))
    return sum(tap * across[i : i + height] for i, tap in enumerate(vertical))


def box(plane, kernel, border):
    area = kernel[0] * kernel[1]
    total = separable(plane, [1] * kernel[0], [1] * kernel[1], border)
    return ((total + area // 2) // area).astype(np.uint8)


def rank_filter(name, plane, kernel, border):
    """Median, erosion or dilation, a strip of rows at a time."""
    extended = extend(plane, kernel, border)
    result = np.zeros_like(plane)
    for rows in tiles(len(plane), STRIP):
        strip = extended[rows.start : rows.stop + kernel[0] - 1]
        cells = sliding_window_view(strip, kernel).reshape(*result[rows].shape, -1)
        if name == "median":
            middle = cells.shape[-1] // 2
            result[rows] = np.partition(cells, middle, axis=-1)[..., middle]
        else:
            result[rows] = cells.min(axis=-1) if name == "erode" else cells.max(axis=-1)
    return result


def sobel(plane, size, border):
    smooth = {3: (1, 2, 1), 5: (1, 4, 6, 4, 1), 7: (1, 6, 15, 20, 15, 6, 1)}[size]
    slope = {3: (-1, 0, 1), 5: (-1, -2, 0, 2, 1), 7: (-1, -4, -5, 0, 5, 4, 1)}[size]
    return separable(plane, smooth, slope, border), separable(plane, slope, smooth, border)


def blur(plane, border):
    return (separable(plane, GAUSSIAN, GAUSSIAN, border) >> 8).astype(np.uint8)


def halve(plane):
    """Every other pixel, ending on the last."""
    height, width = plane.shape
    return plane[(height + 1) % 2 :: 2, (width + 1) % 2 :: 2]


def gaussian_pyramid(plane, levels, border):
    pyramid = [plane]
    for _ in range(levels - 1):
        pyramid.append(halve(blur(pyramid[-1], border)))
    return pyramid


def laplacian_pyramid(plane, levels, border):
    details = []
    for _ in range(levels):
        blurred = blur(plane, border)
        details.append(plane.astype(np.int16) - blurred)
        plane = halve(blurred)
    return details, blurred.astype(np.int16)


def enlarge(plane, shape):
    for axis, big in enumerate(shape):
        ratio = F32(plane.shape[axis]) / F32(big)
        index = ((np.arange(big, dtype=F32) + F32(0.5)) * ratio).astype(np.int64)
        plane = np.take(plane, index, axis, mode="clip")
    return plane


def laplacian_reconstruct(levels, lowres):
    image = lowres
    for level in reversed(levels):
        image = saturate(enlarge(image, level.shape).astype(np.int32) + level, np.int16)
    return saturate(image, np.uint8)
