"""6,000 small cases as a parametrized pytest file: the usual alternative to a harness.

Each draws data, computes a float64 reference and runs an integer or float32 NumPy kernel.
`small_suite` gives the same cases to qvalidate.
"""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

TYPES = {"qasymm8": np.uint8, "qasymm8_signed": np.int8}
WIDTHS = range(16, 766)
GRID = [(a, b) for a in range(4, 34) for b in range(4, 29)]
IMAGES = [(h, w, c) for h in range(4, 19) for w in range(4, 14) for c in range(1, 6)]
SCALE, OFFSET = 0.05, 20
each_type = pytest.mark.parametrize("dtype", TYPES.values())


def small_suite():
    tests = [
        ({"op": "activation", "function": "relu"}, [[n] for n in WIDTHS]),
        ({"op": "add"}, GRID),
        ({"op": "fully_connected", "units": 8}, GRID),
        ({"op": "conv2d", "kernel": 3, "filters": 4}, [[1, *image] for image in IMAGES]),
    ]
    return [
        {"name": fields["op"], **fields, "matrix": {"shape": shapes, "dtype": list(TYPES)}}
        for fields, shapes in tests
    ]


def draw(dtype, *shapes):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    return [random.integers(limits.min, limits.max + 1, shape).astype(dtype) for shape in shapes]


def real(x, precision=np.float64):
    return (x.astype(precision) - OFFSET) * precision(SCALE)


def check(kernel, reference, scale, dtype):
    limits = np.iinfo(dtype)
    got, expected = (
        (np.rint(y / scale) + OFFSET).clip(limits.min, limits.max).astype(dtype)
        for y in (kernel, reference)
    )
    assert_allclose(got.astype(int), expected.astype(int), atol=1)


def check_product(rows, weights, dtype):
    acc = (rows.astype(np.int32) - OFFSET) @ (weights.astype(np.int32) - OFFSET).T
    check(acc * np.float32(SCALE**2), real(rows) @ real(weights).T, 4, dtype)


@each_type
@pytest.mark.parametrize("width", WIDTHS)
def test_relu(width, dtype):
    (x,) = draw(dtype, width)
    check(np.maximum(real(x, np.float32), 0), np.maximum(real(x), 0), 0.04, dtype)


@each_type
@pytest.mark.parametrize("shape", GRID)
def test_add(shape, dtype):
    x, y = draw(dtype, shape, shape)
    check(real(x, np.float32) + real(y, np.float32), real(x) + real(y), 0.09, dtype)


@each_type
@pytest.mark.parametrize("shape", GRID)
def test_fully_connected(shape, dtype):
    check_product(*draw(dtype, shape, (8, shape[1])), dtype)


@each_type
@pytest.mark.parametrize("shape", IMAGES)
def test_conv2d(shape, dtype):
    x, weights = draw(dtype, shape, (4, 9 * shape[2]))
    check_product(sliding_window_view(x, (3, 3), (0, 1)).reshape(-1, 9 * shape[2]), weights, dtype)
