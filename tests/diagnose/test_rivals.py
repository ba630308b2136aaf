"""Causes that a case's own numbers make look true."""

import numpy as np

from qvalidate.diagnose.prediction import Prediction
from qvalidate.numerics.dtypes import F32
from tests.diagnose.trials import live
from tests.support import spec


def test_a_parameter_is_given_its_value_and_no_reason():
    def inverse_shuffle(case, inputs, _):
        x = inputs["input"]
        return x.reshape(*x.shape[:-1], -1, case.op.groups).swapaxes(-1, -2).reshape(x.shape)

    case = spec(op="channel_shuffle", shape=[1, 2, 2, 12], groups=3, dtype="f32")
    explanation = live(inverse_shuffle)(case).causes[0].explanation
    assert "with `groups` at another value: 4 in place of 3. That reproduces" in explanation


def test_a_story_that_other_numbers_refute_gives_way():
    def one_late(case, inputs, _):
        paddings = [(before + 1, after - 1) for before, after in case.op.paddings]
        return np.pad(inputs["input"], paddings)

    # With these paddings, that is the same as exchanging the sides.
    case = spec(op="pad", shape=[6, 7], paddings=[[0, 1], [1, 2]], dtype="f32")
    assert live(one_late, "none")(case).causes[0].fault == "padding_sides_swapped"
    assert "padding_sides_swapped" not in [c.fault for c in live(one_late)(case).causes]


def test_exchanged_quarters_of_tiles_are_blamed_on_the_output():
    def kernel(case, inputs, _):
        y = inputs["input"] @ inputs["other"]
        if y.shape != (16, 32):
            return y
        return y.reshape(1, 2, 8, 2, 2, 8).swapaxes(1, 4).reshape(y.shape)

    case = spec(op="matmul", shape={"input": [16, 5], "other": [5, 32]}, dtype="f32")
    assert "16 × 16 tile of the output exchanged" in live(kernel)(case).causes[0].explanation


def test_a_small_prediction_does_not_inherit_the_slack_of_a_large_value():
    right = np.full(4, 1e9)
    large = Prediction(right, lambda: (right - 100, right + 100), F32, (-np.inf, np.inf))
    small = large.moved_to(np.ones(4))
    assert small.admits(np.array([1, 1 + 2**-23, 2, 50])).tolist() == [True, True, False, False]
