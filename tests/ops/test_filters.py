"""Image filters and pyramids against obvious loops."""

from fractions import Fraction
from itertools import product
from statistics import median

import numpy as np
import pytest

from qvalidate.records.errors import InputError
from tests.ops.test_windows import gaussian5x5
from tests.oracle import assert_agrees
from tests.support import run_case, spec

BORDERS = ["replicate", "constant", "undefined"]
SOBEL_3 = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
FILTERS = {
    "box": lambda cells: Fraction(sum(cells), len(cells)),
    "median": median,
    "erode": min,
    "dilate": max,
}


def filtered(op, input, combine):
    """None stands for an undefined pixel."""
    (height, width), out = input.shape, np.empty(input.shape, object)

    def pixel(y, x):
        if op.border == "replicate" or (0 <= y < height and 0 <= x < width):
            return input[min(max(y, 0), height - 1), min(max(x, 0), width - 1)]
        return op.border_value if op.border == "constant" else None

    shifts = list(product(*(range(-(size // 2), size // 2 + 1) for size in op.kernel)))
    for y, x in np.ndindex(out.shape):
        cells = [pixel(y + i, x + j) for i, j in shifts]
        out[y, x] = None if None in cells else combine(cells)
    return out


def sobel(op, input):
    taps = np.array(SOBEL_3)
    while len(taps) < op.kernel[0]:  # each larger kernel is the last one, smoothed
        for axis in (0, 1):
            taps = np.apply_along_axis(np.convolve, axis, taps, [1, 2, 1])
    return {
        "gradient_x": filtered(op, input, lambda cells: np.dot(cells, taps.ravel())),
        "gradient_y": filtered(op, input, lambda cells: np.dot(cells, taps.T.ravel())),
    }


def check(oracle, **fields):
    case = spec(**{"dtype": "u8"} | fields)
    assert_agrees(case, oracle)
    assert not run_case(case).status.is_failure


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", FILTERS)
def test_filters(name, border):
    def oracle(op, input):
        return filtered(op, input, FILTERS[name])

    for shape, kernel in [([1, 1], 3), ([6, 9], 3), ([5, 4], 1), ([8, 9], [1, 5]), ([3, 4], 17)]:
        check(oracle, op=name, shape=shape, kernel=kernel, border=border, border_value=93)


@pytest.mark.parametrize("border", BORDERS)
def test_sobel(border):
    for shape, kernel in product([[1, 2], [8, 9]], [3, 5, 7]):
        check(sobel, op="sobel", shape=shape, kernel=kernel, border=border, border_value=93)


def gaussian_pyramid(op, input):
    levels = [input]
    while len(levels) < op.levels:
        blur = gaussian5x5(op, levels[-1])
        levels.append(blur[np.ix_(*(range(1 - n % 2, n, 2) for n in blur.shape))])
    return {f"level_{i}": level for i, level in enumerate(levels)}


@pytest.mark.parametrize("border", BORDERS)
def test_gaussian_pyramid(border):
    for shape, levels in [([1, 1], 3), ([4, 9], 1), ([21, 20], 3)]:
        fields = {"shape": shape, "levels": levels, "border": border, "border_value": 93}
        check(gaussian_pyramid, op="gaussian_pyramid", **fields)


def laplacian_reconstruct(op, input, lowres, **levels):
    image = lowres
    for level in [*reversed(levels.values()), input]:
        ratios = np.float32(image.shape) / np.float32(level.shape)
        small, image = image, np.empty(level.shape, object)
        for index in np.ndindex(level.shape):
            nearest = tuple(
                int(np.float32(i + 0.5) * r) for i, r in zip(index, ratios, strict=True)
            )
            image[index] = min(max(small[nearest] + level[index], -32768), 32767)
    return image


@pytest.mark.parametrize("fill", ["auto", "boundary"])
def test_laplacian_reconstruct(fill):
    for shape, levels in [([1, 1], 2), ([4, 9], 1), ([23, 30], 4), ([7, 47], 3)]:
        fields = {"shape": shape, "levels": levels, "dtype": "s16", "fill": fill}
        check(laplacian_reconstruct, op="laplacian_reconstruct", **fields)


@pytest.mark.parametrize(
    ("op", "kernel", "message"), [("box", [3, 4], "no centre"), ("sobel", [3, 5], "3, 5 or 7")]
)
def test_impossible_kernels(op, kernel, message):
    with pytest.raises(InputError, match=message):
        spec(op=op, shape=[8, 8], dtype="u8", kernel=kernel)
