import numpy as np
from scipy.special import ndtr

from qvalidate.numerics.normal import normal_cdf


def test_agrees_with_scipy_far_into_the_tail():
    x = np.random.default_rng(0).uniform(-16, 20, 100_000)
    assert np.abs(normal_cdf(x) / ndtr(x) - 1).max() < 1e-12
    assert normal_cdf(np.array([-np.inf, -1e30, 1e30, np.inf])).tolist() == [0, 0, 1, 1]
