from fractions import Fraction

import numpy as np
import pytest

from qvalidate.numerics.arrays import as_singles, blocks
from qvalidate.numerics.dtypes import BF16, F16, FLOATS
from qvalidate.numerics.rounding import to_float
from tests.oracle import nearest_float


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats_are_rounded_once(dtype):
    random = np.random.default_rng(0)
    ties = 1 + np.arange(1, 64, 2) * dtype.unit_roundoff
    anywhere = random.normal(size=2000) * 2.0 ** random.integers(-150, 130, 2000)
    values = np.concatenate([ties, ties + 2.0**-40, -ties - 2.0**-40, anywhere])
    with np.errstate(over="ignore"):
        got = to_float(values, dtype).astype(np.float64).tolist()
    assert got == [nearest_float(Fraction(value), dtype) for value in values]


@pytest.mark.parametrize("dtype", [F16, BF16], ids=str)
def test_every_16_bit_float_rounds_to_itself(dtype):
    with np.errstate(invalid="ignore"):
        values = np.arange(2**16, dtype=np.uint16).view(dtype.storage).astype(np.float64)
        assert np.array_equal(to_float(values, dtype).astype(np.float64), values, equal_nan=True)


def test_blocks_cover_every_element_once():
    random = np.random.default_rng(0)
    for _ in range(200):
        shape = tuple(random.integers(1, 7, random.integers(1, 5)))
        axes = random.integers(0, len(shape) + 1)
        visits = np.zeros(shape, int)
        for at in blocks(shape, axes, elements=random.integers(1, 40)):
            assert visits[at].shape[axes:] == shape[axes:]
            visits[at] += 1
        assert (visits == 1).all()


def test_every_half_widens_as_numpy_widens_it():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    for values in (halves, halves[np.isfinite(halves)], halves[np.isfinite(halves)][::-2]):
        assert as_singles(values).tobytes() == values.astype(np.float32).tobytes()
