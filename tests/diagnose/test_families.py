"""Causes of bugs that are in no catalogue, from kernels that are only functions of arrays."""

import numpy as np
import pytest

from benchmarks.diagnosis import DAMAGE, DAMAGED, damaged
from qvalidate import check
from tests.diagnose.trials import S8, live
from tests.support import spec

RANDOM = np.random.default_rng(0)


def normal(*shape, dtype="f4"):
    return RANDOM.normal(size=shape).astype(dtype)


X, W, ROWS = normal(16, 70), normal(20, 70), normal(6, 37)
DENSE = {"input": X, "weights": W}


def but(values, at, others):
    values = values.copy()
    values[at] = others
    return values


def layer_norm(input, gamma, beta):
    centred = input - input.mean(-1, keepdims=True)
    return centred / np.sqrt(input.var(-1, keepdims=True, ddof=1) + np.float32(1e-5)) * gamma + beta


BUGS = [
    ("fully_connected", DENSE, lambda input, weights: input[:, :64] @ weights[:, :64].T,
     "terms_miscounted", "left out: 64 to 69 of 70"),
    ("fully_connected", DENSE, lambda input, weights: input @ but(weights, np.s_[:, 21:24], 0).T,
     "terms_miscounted", "left out: 21 to 23 of 70"),
    ("fully_connected", DENSE, lambda input, weights: input @ weights.reshape(weights.shape[::-1]),
     "other_case", "the memory of weights taken to have its axes in the order [1, 0]"),
    ("fully_connected", DENSE, lambda input, weights: input[[0] * len(input)] @ weights.T,
     "misplaced", "output[0, :] in place of output[i, :]"),
    ("sub", {"input": ROWS, "other": ROWS[::-1]}, lambda input, other: other - input,
     "other_case", "`input` and `other` exchanged"),
    ("neg", {"input": ROWS}, lambda input: but(-input, np.s_[:2], 0),
     "value_replaced", "In rows 0 to 1 of 6, the output is 0"),
    ("neg", {"input": ROWS}, lambda input: np.minimum(-input, np.float32(1.25)),
     "value_replaced", "upper limit: 1.25"),
    ("exp", {"input": ROWS}, lambda input: np.exp(input).astype("f2").astype("f4"),
     "precision_lost", "rounded to f16"),
    ("layer_norm", {"input": ROWS, "gamma": ROWS[0], "beta": ROWS[1]}, layer_norm,
     "value_replaced", "divides by one less than the count"),
]  # fmt: skip


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize(("op", "inputs", "kernel", "family", "claim"), BUGS)
def test_a_bug_is_explained(op, inputs, kernel, family, claim, is_live):
    given = {"kernel": kernel} if is_live else {"output": kernel(**inputs)}
    cause = check(op, inputs, **given).causes[0]
    assert (cause.fault, claim in cause.explanation) == (family, True), cause
    assert ("holds on other data" in cause.explanation) == is_live


def test_two_faults_at_once():
    def kernel(input, weights):
        return np.minimum(input[:, :64] @ weights[:, :64].T, np.float32(12))

    (cause,) = check("fully_connected", DENSE, kernel=kernel).causes
    assert "left out: 64 to 69" in cause.explanation
    assert "second fault" in cause.explanation
    assert "upper limit: 12" in cause.explanation


def quantized_neg(offset_of):
    def run(case, inputs, _):
        x, y = case.tensors["input"], case.tensors["output"]
        return y.encode((offset_of(x.offset) - inputs["input"].astype(float)) * x.scale)

    return live(run)


def test_a_cause_is_in_each_seeds_own_numbers():
    run, case = quantized_neg(lambda offset: -offset), spec(op="neg", shape=[4, 37], dtype=S8)
    for seed in range(4):
        entry = run(case, seed)
        offset = entry.quantization[0].offset
        assert f"`input` negated: {-offset} in place of {offset}." in entry.causes[0].explanation
        assert entry.causes == quantized_neg(lambda offset: -offset)(case, seed).causes


def test_one_output_is_explained_by_a_larger_case():
    case = spec(
        op="sub", shape=[1], dtype="s8", fill={"input": {"constant": 5}, "other": {"constant": 3}}
    )
    entry = live(
        lambda _, inputs, __: (
            (inputs["other"].astype(int) - inputs["input"]).clip(-128, 127).astype("i1")
        )
    )(case)
    assert "`input` and `other` exchanged" in entry.causes[0].explanation


def test_a_maximum_that_starts_at_zero_is_not_blamed_on_lanes():
    run = live(lambda _, inputs, __: inputs["input"].max(-1, initial=0))
    case = spec(op="reduce_max", shape=[40, 21], dtype="f32")
    assert {run(case, seed).causes[0].explanation.partition(":")[0] for seed in range(3)} == {
        "The search for the extreme starts from another lower limit"
    }


def test_a_dropped_block_of_keys_gets_no_advice_to_loosen_the_bound():
    def kernel(input, key, value):
        q, k, v = (x.astype("f4") for x in (input, key[:128], value[:128]))
        weights = np.exp(q @ k.T / 4)
        return (weights @ v / weights.sum(-1, keepdims=True)).astype(input.dtype)

    shapes = {"input": (8, 16), "key": (140, 16), "value": (140, 16)}
    inputs = {name: normal(*shape, dtype="f2") for name, shape in shapes.items()}
    for given in ({"kernel": kernel}, {"output": kernel(**inputs)}):
        causes = check("attention", inputs, **given).causes
        assert "128 to 139 of 140" in causes[0].explanation
        assert not any("declare" in cause.fix for cause in causes)


def test_probes_show_what_an_output_depends_on():
    def in_strips(case, inputs, _):
        def blurred(strip):
            cells = np.lib.stride_tricks.sliding_window_view(np.pad(strip, 1, "edge"), (3, 3))
            return np.rint(cells.mean((2, 3))).astype("u1")

        return np.vstack(
            [blurred(s) for s in np.split(inputs["input"], range(8, len(inputs["input"]), 8))]
        )

    entry = live(in_strips)(spec(op="box", shape=[12, 9], dtype="u8"))
    assert "depends on input[8 to 9, " in entry.causes[0].explanation
    assert "should on input[7 to 9, " in entry.causes[0].explanation
    assert "height is above 8" in entry.trigger


def test_a_kernel_that_changes_from_call_to_call_is_unstable():
    verdict = check("neg", {"input": ROWS}, kernel=lambda input: normal(*input.shape) - input)
    assert [cause.fault for cause in verdict.causes] == ["unstable"]


def test_a_large_case_is_explained_on_a_part():
    x = normal(1024, 513)
    (cause,) = check("neg", {"input": x}, output=x).causes
    assert "a copy of `input`" in cause.explanation
    assert "in the part [0:" in cause.explanation


def test_a_large_pad_is_explained_on_a_few_channels():
    paddings = [[0, 0], [3, 3], [3, 3], [0, 0]]
    case = spec(op="pad", shape=[1, 180, 180, 32], paddings=paddings, dtype="qasymm8")
    entry = live(lambda _, inputs, __: np.pad(inputs["input"], paddings))(case)
    assert entry.causes[0].fault == "pad_with_zero"


@pytest.mark.parametrize("questions", ["any", "none"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_random_damage_gets_no_cause(damage, questions):
    turn = list(DAMAGE).index(damage) // 5
    entries = list(damaged(damage, questions, DAMAGED[turn : turn + 1], [0]))
    assert [entry.causes for entry in entries if entry.causes] == []
    assert all(entry.diagnosis.startswith("No ") for entry in entries)
