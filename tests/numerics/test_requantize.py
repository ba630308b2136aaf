import math
import random
from fractions import Fraction

import numpy as np
import pytest

from qvalidate.numerics.requantize import RULES, requantize
from tests.oracle import away


def f32(value):
    return float(np.float32(value))


def oracle(acc, s_in, s_w, s_out, rule):
    m = f32(f32(s_in * s_w) / s_out) if rule in ("double_f32", "float_even") else s_in * s_w / s_out
    if rule == "float_even":
        return round(f32(f32(acc) * m))
    if rule == "float_away":
        return away(Fraction(acc * m))
    fraction, e = math.frexp(m)
    mantissa = away(Fraction(fraction) * 2**31)
    if rule == "single":
        return (acc * mantissa + 2 ** (30 - e)) >> (31 - e)
    high = Fraction(((acc << max(e, 0)) * mantissa + 2**30) >> 31, 2 ** max(-e, 0))
    return math.floor(high + Fraction(1, 2)) if rule == "double_up" else away(high)


@pytest.mark.parametrize("rule", RULES)
def test_rule_agrees_with_python_integers(rule):
    draw = random.Random(rule)
    for trial in range(600):
        dyadic = trial % 2  # full of ties
        s_in, s_w, s_out = (
            2.0 ** draw.randint(-9, 0) if dyadic else f32(10 ** draw.uniform(-4, 0)) for _ in "123"
        )
        reach = int(min(2**40, 70_000 * s_out / (s_in * s_w))) + 2
        accs = [0, 1, -1, *(draw.randint(-reach, reach) for _ in range(30))]
        got = requantize(np.array(accs), s_in * s_w, s_out, rule).tolist()
        assert got == [oracle(acc, s_in, s_w, s_out, rule) for acc in accs]


@pytest.mark.parametrize("rule", RULES)
def test_extreme_multipliers_saturate_or_vanish(rule):
    accs = np.array([-(2**31), -1, 0, 1, 2**31])
    huge = requantize(accs, 1e10, 1e-10, rule)
    assert (np.sign(huge) == np.sign(accs)).all()
    assert (np.abs(huge[accs != 0]) >= 2**31).all()
    assert not requantize(accs, 1e-20, 1e10, rule).any()
