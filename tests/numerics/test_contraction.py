"""Sums of products with fixed weights."""

import numpy as np
import pytest

from qvalidate.numerics.contraction import Contraction


@pytest.mark.parametrize("squared", [False, True])
def test_a_broadcast_weight_gives_the_sums_of_its_copies(squared):
    random = np.random.default_rng(0)
    weights = np.broadcast_to(np.float32(-3), (2, 300, 512))
    scales, rows = random.normal(size=(2, 300, 16)), random.normal(size=(2, 3, 512))
    terms = rows[:, :, np.newaxis] * -3 * scales.repeat(32, -1)[:, np.newaxis]
    sums = Contraction(weights, None, scales).of_rows(rows, squared)
    np.testing.assert_allclose(sums, (terms**2 if squared else terms).sum(-1), atol=1e-9)
