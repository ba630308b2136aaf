"""Calling a kernel again: the trigger, the budget, and calls that kill the worker."""

import numpy as np

from qvalidate.diagnose.questions import MOST_CALLS
from tests.diagnose.planted import Planted
from tests.diagnose.trials import conv, live, planted
from tests.support import spec

FRAGILE = """
import os

def neg(case, input):
    if input.shape[-1] == 48:
        os.abort()
    print("seed", case.seed)
    output = -input
    output[..., input.shape[-1] // 16 * 16 :] = 0
    return output
"""


def test_the_trigger_names_what_the_failure_needs():
    assert planted("pad_with_zero")(conv()).trigger == (
        "padding is not [0, 0, 0, 0]",
        "the offset of input is not 0",
    )


def test_the_trigger_finds_the_width_of_a_vector():
    def run(case, inputs, _):
        x = inputs["input"]
        return np.where(np.arange(x.shape[-1]) < x.shape[-1] // 8 * 8, -x, x)

    assert live(run)(spec(op="neg", shape=[5, 37], dtype="f32")).trigger == (
        "width is no multiple of 8",
    )


def test_alike_failures_are_questioned_once():
    calls, kernels = [], Planted("bias_dropped")
    run = live(lambda case, inputs, _: calls.append(case.seed) or kernels(case, **inputs))
    first = run(conv(), 0)
    asked = len(calls)
    assert 1 < asked <= 1 + MOST_CALLS
    later = [run(conv(), seed) for seed in range(1, 9)] + [run(conv(shape=[1, 5, 9, 4]))]
    assert len(calls) == asked + len(later)
    assert {(e.causes[0].fault, e.trigger) for e in later} == {("bias_dropped", first.trigger)}


def test_a_question_that_kills_the_worker_costs_only_itself(cli):
    cli.write("k.py", FRAGILE)
    cli.write("s.yaml", "tests: [{name: t, op: neg, shape: [5, 37], dtype: f32}]")
    _, report = cli.json("run", "s.yaml", "--target", "k.py", "--seeds", 2, "--jobs", 1)
    for seed, entry in enumerate(report["cases"]):
        assert (entry["status"], entry["causes"][0]["region"]) == ("failed", "tail")
        assert "the output is 0" in entry["causes"][0]["explanation"]
        assert f"seed {seed}" in entry["log"]
        assert "seed 1000" not in entry["log"]
