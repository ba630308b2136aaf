"""What a diagnosis says, case by case."""

import shlex

import numpy as np
import pytest

from qvalidate.judge.trial import prepare
from qvalidate.kernels import FAULTS
from qvalidate.numerics.requantize import RULES, TFLITE
from qvalidate.targets.call import examine
from tests.diagnose.planted import Planted
from tests.diagnose.trials import (
    PAD,
    S8,
    U8,
    WINDOWS,
    Function,
    add,
    conv,
    dense,
    live,
    planted,
    pool,
    unary,
)
from tests.support import explained, spec

# Enough failures for a worker to take its shortcuts.
SEARCHED = 4


def altered(change):
    """A sound kernel whose output then goes through `change`."""
    return live(lambda case, inputs, _: change(Planted()(case, **inputs)), "none")


def names(entry):
    return [cause.fault for cause in entry.causes]


def test_a_cause_has_this_cases_figures_and_a_fix():
    entry = planted("pad_with_zero")(conv(quantization={"input": {"scale": 0.1, "offset": 93}}))
    (cause,) = entry.causes
    assert "stored as 93" in cause.explanation
    assert "reproduces all 798 outputs" in cause.explanation
    assert (cause.region, cause.fix, entry.diagnosis) == ("all", FAULTS[cause.fault][0].fix, "")
    assert entry.evidence[0].where == ("on the border",)


@pytest.mark.parametrize(
    "tolerance", ["exact", {"abs": 3}, {"abs": 1, "outliers": 0.01}, {"rounding": "single"}]
)
def test_the_cause_does_not_depend_on_the_tolerance(tolerance):
    assert names(planted("pad_with_zero", rounding="fixed")(conv(tolerance=tolerance))) == [
        "pad_with_zero"
    ]


@pytest.mark.parametrize(
    ("shape", "layout", "tail", "place"),
    [
        *(([3, 127], "nhwc", np.s_[:, 127 - 127 % v :], f"columns {127 - 127 % v} to 126") for v in (4, 16, 64)),
        ([5, 11], "nhwc", np.s_[4, 4:], "flattened elements 48 to 54"),
        ([1, 2, 21, 3], "nchw", np.s_[:, :, 16:], "columns 16 to 20"),
    ],
)  # fmt: skip
def test_tails(shape, layout, tail, place):
    def run(case, inputs, _):
        result = Planted()(case, **inputs)
        if result.shape == tuple(shape):
            result[tail] = Planted("output_offset_dropped")(case, **inputs)[tail]
        return result

    (cause,) = live(run)(spec(op="add", shape=shape, layout=layout, dtype=U8)).causes
    assert (cause.fault, cause.region) == ("output_offset_dropped", "tail")
    assert place in cause.explanation


DYADIC = {
    "quantization": {"input": {"scale": 1}, "weights": {"scale": 1}, "output": {"scale": 8}},
    "fill": {"uniform": [-9, 9]},
}


@pytest.mark.parametrize("used", ["double", "double_up", "single", "float_even"])
def test_another_rounding_rule_is_named(used):
    entry = explained(dense(S8, rounding="float_away", **DYADIC), inject=used)
    assert used in names(entry)
    assert set(names(entry)) <= {*RULES, *TFLITE}
    assert "bit for bit" in entry.causes[0].explanation


def test_the_rule_of_an_independent_kernel_is_named_first():
    assert names(planted(rounding="even")(dense(S8, rounding="double", **DYADIC))) == ["float_even"]


def test_honest_rounding_under_an_exact_tolerance_is_no_fault():
    entry = planted(rounding="fixed")(spec(op="add", shape=[9, 99], dtype=U8, tolerance="exact"))
    assert entry.status == "failed"
    assert not entry.causes
    assert "within the bound of a correct kernel" in entry.diagnosis


def test_errors_without_a_cause_are_described():
    def run(case, inputs, _):
        result = Planted()(case, **inputs)
        result[:, 5] += np.random.default_rng(case.seed).uniform(1, 2, 4)
        return result

    entry = live(run, "none")(add("f32"))
    assert not entry.causes
    assert "all in column 5, and all too high" in entry.diagnosis


def test_scattered_errors_are_given_no_place():
    def scatter(y):
        y.flat[random.choice(y.size, random.integers(1, 6))] ^= 64
        return y

    random, sound = np.random.default_rng(0), Planted()
    scattering = Function(lambda case, inputs, _: scatter(sound(case, **inputs)))
    case = spec(op="add", shape=[3, 6, 6, 19], dtype=U8)
    assert (
        sum(
            bool(examine(scattering, prepare(case, seed)).verdict.evidence[0].where)
            for seed in range(60)
        )
        <= 2
    )


@pytest.mark.parametrize("dtype", [S8, "f32"])
def test_a_maximum_that_pads_with_zero(dtype):
    def run(case, inputs, _):
        padded = np.pad(inputs["input"], [(0, 0), (1, 1), (1, 1), (0, 0)])
        return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2)).max((4, 5))

    case = pool(dtype, "max", padding=1, fill={"uniform": [-100, 10]})
    assert names(live(run)(case)) == ["pad_with_zero"]


@pytest.mark.parametrize(
    ("fault", "rounded"),
    [("truncation", np.floor), ("half_added_twice", lambda v: np.floor(v + 1))],
)
def test_wrong_rounding_of_a_clamped_real_value(fault, rounded):
    def run(case, inputs, _):
        real = ((inputs["input"] - 128.0) * case.tensors["input"].scale).clip(0, 6)
        return rounded(real / case.tensors["output"].scale).astype(np.uint8)

    scales = {"input": {"scale": 0.0931, "offset": 128}, "output": {"scale": 0.0429}}
    assert names(live(run)(unary("bounded_relu", quantization=scales))) == [fault]


def test_misplaced_windows_of_a_mean_that_counts_its_padding():
    fault = "strides_swapped"
    assert names(planted(fault)(pool("f32", count_padding=True, **WINDOWS))) == [fault]


def test_zeros_that_a_fault_explains_are_not_called_unwritten():
    trailing = spec(op="pad", shape=[8, 16], paddings=[[0, 0], [0, 3]], dtype=U8)
    assert names(planted("pad_with_zero")(trailing)) == ["pad_with_zero"]


def test_a_dropped_offset_of_128_is_not_mistaken_for_poison():
    case = spec(op="softmax", shape=[4, 21], dtype=S8)
    assert names(explained(case, inject="output_offset_dropped"))[0] == "output_offset_dropped"


def test_an_output_left_in_place_is_unwritten():
    entry = explained(unary("tanh", "f32", in_place=True), inject="output_unwritten")
    assert names(entry) == ["output_unwritten"]


def test_causes_do_not_depend_on_what_ran_before():
    jobs = [(case, seed) for case in (conv(), dense(S8)) for seed in range(SEARCHED + 4)]
    run = planted("bias_dropped", rounding="fixed")
    together = [run(*job).causes for job in jobs]
    assert together == [planted("bias_dropped", rounding="fixed")(*job).causes for job in jobs]
    assert all(together)


def test_a_new_fault_is_found_after_many_of_another():
    kernels = Planted("pad_with_zero")
    run = live(lambda case, inputs, _: kernels(case, **inputs))
    assert all(names(run(conv(), seed)) == ["pad_with_zero"] for seed in range(SEARCHED))
    kernels.fault = "last_term_dropped"
    assert names(run(conv(), SEARCHED)) == ["last_term_dropped"]


def test_a_fault_is_found_after_many_unexplained_failures_of_another_look():
    def run(case, inputs, _):
        result = Planted("bias_dropped" if case.seed == SEARCHED else "")(case, **inputs)
        result.flat[case.seed] ^= 64 * (case.seed < SEARCHED)
        return result

    target = live(run, "none")
    assert not any(target(dense(), seed).causes for seed in range(SEARCHED))
    assert names(target(dense(), SEARCHED))[0] == "bias_dropped"


def test_a_flat_output_is_not_blamed_on_an_earlier_run():
    case = dense(S8, shape=[1, 300], units=10, activation={"function": "bounded_relu", "a": 6})
    run = live(lambda case, *_: np.full((1, 10), case.tensors["output"].offset, np.int8))
    assert not [seed for seed in range(4) if "stale_state" in names(run(case, seed))]


@pytest.mark.parametrize(("terms", "noise"), [(256, 0.002), (1024, 0.006)])
def test_relative_noise_is_not_taken_for_half_sums(terms, noise):
    random, case = np.random.default_rng(0), dense("f16", shape=[4, terms], units=8)
    run = altered(lambda y: (y * random.normal(1, noise, y.shape)).astype(y.dtype))
    entries = [run(case, seed) for seed in range(2)]
    assert all(entry.status == "failed" and not entry.causes for entry in entries)


def test_a_replay_that_raises_is_passed_over(monkeypatch):
    monkeypatch.setattr(FAULTS["padding_sides_swapped"][0], "leading_padding", lambda *_: [])
    assert names(planted("pad_with_zero")(PAD)) == ["pad_with_zero"]


@pytest.mark.parametrize("fault", ["pad_with_zero", "truncation", "last_term_dropped"])
def test_a_case_large_enough_to_be_probed(fault):
    case = conv(shape=[2, 40, 40, 8], filters=24)
    assert names(planted(fault)(case)) == [fault]


def _recorded(tmp_path, arrays, **fields):
    np.savez(tmp_path / "case.npz", **arrays)
    return explained(spec(data=str(tmp_path / "case.npz"), **fields), target="recorded")


def test_one_recorded_output_that_wrapped(tmp_path):
    arrays = {
        "input": np.uint8([[90]]),
        "weights": np.uint8([[70]]),
        "bias": np.int32([0]),
        "output": np.uint8([[156]]),
    }
    entry = _recorded(
        tmp_path,
        arrays,
        op="fully_connected",
        shape=[1, 1],
        units=1,
        dtype=U8,
        quantization={"scale": 1},
    )
    assert names(entry) == ["narrow_before_clamp"]


def test_a_recorded_mean_that_overflowed_in_half(tmp_path):
    arrays = {
        "input": np.ones((1, 300, 300, 1), "f2"),
        "output": np.full((1, 1, 1, 1), np.nan, "f2"),
    }
    entry = _recorded(
        tmp_path,
        arrays,
        op="pool2d",
        function="avg",
        shape=[1, 300, 300, 1],
        kernel=300,
        dtype="f16",
    )
    assert names(entry) == ["f16_accumulation"]


def test_the_rerun_command_reproduces_stale_state(cli):
    cli.write(
        "s.yaml", "tests: [{name: t, op: fully_connected, shape: [3, 9], units: 7, dtype: qasymm8}]"
    )
    _, run = cli.json("run", "s.yaml", "--inject", "stale_state", "--seeds", 4, "--jobs", 1)
    last = run["cases"][-1]
    _, again = cli.json(*shlex.split(last["reproduce"])[1:])
    for entry in (last, again["cases"][-1]):
        assert (entry["seed"], entry["causes"][0]["fault"]) == (3, "stale_state")
