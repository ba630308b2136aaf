"""Many cases of one test that fail alike, each in a shape of its own."""

import numpy as np

from qvalidate.diagnose.explanation import Fitted
from tests.diagnose.trials import live
from tests.support import spec


def dense(depth):
    return spec(op="fully_connected", shape=[3, depth], units=9, bias=False, dtype="f32")


def product(kept):
    def run(_, inputs, __):
        x, w = inputs["input"], inputs["weights"]
        return x[:, kept(x.shape[1])] @ w[:, kept(x.shape[1])].T

    return live(run)


def test_a_settled_cause_is_not_fitted_again_and_keeps_to_each_cases_numbers(monkeypatch):
    run = product(lambda depth: slice(depth - 4))
    for depth in range(21, 43, 2):
        run(dense(depth))
    monkeypatch.delattr(Fitted, "adapted")
    for depth in range(43, 63, 2):
        explanation = run(dense(depth)).causes[0].explanation
        assert f"{depth - 4} to {depth - 1} of {depth}, the last 4. That reproduces" in explanation


def test_a_second_bug_that_shows_late_gets_its_own_cause():
    run = product(lambda depth: slice(depth - 1) if depth < 200 else slice(1, depth))
    faults = [run(dense(depth)).causes[0].fault for depth in (*range(20, 40), *range(300, 304))]
    assert faults == ["last_term_dropped"] * 20 + ["terms_miscounted"] * 4


def test_a_tail_is_placed_in_each_shape():
    def run(_, inputs, __):
        x = inputs["input"]
        return np.where(np.arange(x.shape[-1]) < x.shape[-1] // 16 * 16, -x, x)

    run = live(run)
    for width in (width for width in range(34, 80) if width % 16 > 1):
        cause = run(spec(op="neg", shape=[5, width], dtype="f32")).causes[0]
        place = f"In columns {width // 16 * 16} to {width - 1} of {width} (a tail)"
        assert (cause.region, cause.explanation[: len(place)]) == ("tail", place)


def test_figures_of_an_earlier_case_are_said_to_be_so():
    def softmax(width, beta):
        fill = {"uniform": [-2, 2]}
        return spec(op="softmax", shape=[4, width], beta=beta, fill=fill, dtype="f32")

    def with_beta_2(_, inputs, __):
        powers = np.exp(2.0 * inputs["input"].astype(float))
        return (powers / powers.sum(-1, keepdims=True)).astype("f4")

    run = live(with_beta_2)
    for width in range(20, 32):
        run(softmax(width, 0.3))
    assert "2 in place of 0.3. That was found on" in run(softmax(40, 0.7)).causes[0].explanation
