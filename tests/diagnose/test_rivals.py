"""Causes that a case's own numbers make look true."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qvalidate.diagnose.prediction import Prediction
from qvalidate.numerics.dtypes import F32
from tests.diagnose.trials import live
from tests.support import explained, spec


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


def test_a_tail_of_one_term_is_not_called_a_loop_that_stops_early():
    def whole_vectors(case, inputs, _):
        whole = inputs["input"].shape[-1] // 8 * 8
        return inputs["input"][:, :whole] @ inputs["weights"][:, :whole].T + inputs["bias"]

    case = spec(op="fully_connected", shape=[4, 17], units=8, dtype="f32")
    assert live(whole_vectors, "none")(case).causes[0].fault == "last_term_dropped"
    assert "16 of 17, the tail after whole tiles" in live(whole_vectors)(case).causes[0].explanation


def test_a_number_is_changed_again_if_its_first_change_hides_the_failure():
    def passes_of_eight(case, inputs, _):
        weights = inputs["weights"].copy()
        taps = weights.reshape(-1, weights.shape[-1])
        taps[len(taps) // 8 * 8 :] = 0
        cells = sliding_window_view(inputs["input"], weights.shape[:2], (1, 2))
        return np.einsum("nhwcij,ijc->nhwc", cells, weights) + inputs["bias"]

    # 7 × 7 leaves one tap over, and 8 × 9 none.
    case = spec(op="depthwise_conv2d", shape=[1, 9, 9, 4], kernel=7, dtype="f32")
    assert live(passes_of_eight, "none")(case).causes[0].fault == "last_term_dropped"
    assert "left out: (6, 6) of 49" in live(passes_of_eight)(case).causes[0].explanation


def test_equal_offsets_are_parted():
    def unconverted(case, inputs, _):
        other = case.tensors["output"].decode(inputs["other"])
        return case.tensors["output"].encode(case.tensors["input"].decode(inputs["input"]) + other)

    same, own = {"scale": 0.1, "offset": 100}, {"scale": 0.07, "offset": 120}
    quantization = {"input": same, "other": own, "output": same}
    case = spec(op="add", shape=[4, 9], dtype="qasymm8", quantization=quantization)
    assert "of `input` used for `other`" in live(unconverted, "none")(case).causes[0].explanation
    assert "of `output` used for `other`" in live(unconverted)(case).causes[0].explanation


def test_a_refuted_reason_leaves_the_value_that_it_came_to():
    def larger_half_first(case, inputs, _):
        totals = map(sum, case.op.paddings)
        return np.pad(inputs["input"], [((n + 1) // 2, n // 2) for n in totals])

    case = spec(op="pad", shape=[6, 7], paddings=[[0, 1], [1, 2]], dtype="f32")
    assert live(larger_half_first, "none")(case).causes[0].fault == "padding_sides_swapped"
    assert (
        "at another value: [[1, 0], [2, 1]]" in live(larger_half_first)(case).causes[0].explanation
    )


def test_a_clamped_output_is_no_evidence_of_a_misread_scale():
    def loses_small_quotients(case, inputs, _):
        x, y = (case.tensors[name].decode(inputs[name]) for name in ("input", "other"))
        output = case.tensors["output"]
        return output.encode(np.where(np.abs(x / y) < 4 * output.step, x / y * 1e9, x / y))

    entry = live(loses_small_quotients)(spec(op="div", shape=[5, 20], dtype="qasymm8_signed"))
    assert entry.status == "failed"
    assert "other_case" not in [cause.fault for cause in entry.causes]


def test_a_list_of_scattered_places_is_no_condition():
    def every_hundredth_or_so(case, inputs, _):
        return inputs["input"] * np.where(scattered, 1, -1).astype(np.float32)

    scattered = np.random.default_rng(0).random(4000) < 0.01
    entry = live(every_hundredth_or_so)(spec(op="neg", shape=[4000], dtype="f32"))
    assert entry.causes[0].explanation.startswith("In some outputs, ")


def test_a_flat_output_is_not_blamed_on_a_fault_that_happens_to_flatten_it():
    """Under so tiny a multiplier, a sum that wraps in 16 bits would come to real 0 too."""
    scales = {"input": {"scale": 0.01}, "weights": {"scale": 0.01}, "output": {"scale": 12.5, "offset": 9}}  # fmt: skip
    case = spec(op="fully_connected", shape=[8, 512], units=8, dtype="qasymm8", quantization=scales)
    entry = explained(case, inject="tiny_multiplier_flushed")
    assert [cause.fault for cause in entry.causes] == ["tiny_multiplier_flushed"]


def test_rows_that_saturate_on_a_later_seed_are_not_called_stale():
    def kernel(case, inputs, _):
        x, w, y = (case.tensors[name] for name in ("input", "weights", "output"))
        real = x.decode(inputs["input"]) @ w.decode(inputs["weights"]).T
        output = y.encode(real + inputs["bias"] * x.scale * w.scale)
        output[[1, 4, 5, 6][: 4 * bool(case.seed)]] = 255
        return output

    case = spec(op="fully_connected", shape=[8, 1024], units=16, dtype="qasymm8")
    for seed in range(1, 6):
        run = live(kernel)
        assert run(case, 0).passed
        assert "highest value" in run(case, seed).causes[0].explanation
