import shlex

import pytest
import yaml

from qvalidate.explore.fuzz.draw import random_case
from qvalidate.ops import OPERATORS
from qvalidate.suite.traits.experience import Lessons
from tests.support import run_case

TWO_DEFECTS = """
import numpy as np

def pad(case, input):
    x, y = case.tensors["input"], case.tensors["output"]
    if (x.dtype, x.scale, x.offset) != (y.dtype, y.scale, y.offset) or case.params["value"]:
        raise NotImplementedError("only copies")
    paddings, mode = case.params["paddings"], case.params["mode"]
    if mode == "constant":
        if input.size > 40:
            raise MemoryError(f"no room for {input.size}")
        return np.pad(input, paddings, constant_values=x.offset)
    return np.pad(input, paddings, "reflect")
"""


@pytest.mark.parametrize("name", OPERATORS)
def test_drawn_cases_are_small_and_raise_no_alarm(name):
    for number in range(3):
        fields, spec, traits = random_case(OPERATORS[name], "t", f"test/{number}", Lessons())
        assert "rounding" not in fields
        assert spec.work <= 200_000 or traits["long_axis"] != "none"
        assert run_case(spec, number).status in ("passed", "weak"), fields


def test_each_defect_is_one_finding_that_replays(cli):
    cli.write("k.py", TWO_DEFECTS)
    options = "fuzz", "--target", "k.py", "--op", "pad", "--cases", 120, "--out", "found.yaml"
    outcome, report = cli.json(*options, "--jobs", 1)
    assert (outcome.code, len(report["cases"])) == (1, 120)
    text = (cli.folder / "found.yaml").read_text()
    assert sorted(test.get("mode", "") for test in yaml.safe_load(text)["tests"]) == [
        "",
        "symmetric",
    ]
    assert cli.json("run", "found.yaml", "--target", "k.py")[1]["summary"] == {
        "failed": 1,
        "crashed": 1,
    }
    assert cli("run", "found.yaml").code == 0

    _, again = cli.json(*options, "--jobs", 2)
    assert [c["reproduce"] for c in again["cases"]] == [c["reproduce"] for c in report["cases"]]
    assert (cli.folder / "found.yaml").read_text() == text

    failed = next(case for case in report["cases"] if case["status"] == "failed")
    (replayed,) = cli.json(*shlex.split(failed["reproduce"])[1:])[1]["cases"]
    assert {**replayed, "seconds": 0} == {**failed, "seconds": 0}

    cli.write(
        "known.yaml",
        "[{when: {mode: symmetric}, reason: a}, {when: {op: pad}, status: crashed, reason: b}]",
    )
    assert cli(*options, "--known-failures", "known.yaml").code == 0
    assert (cli.folder / "found.yaml").read_text() == text


def test_leans_toward_what_the_target_accepts(cli):
    cli.write(
        "k.py",
        "def neg(case, input):\n    if input.dtype != 'float16': raise NotImplementedError\n    return (-input).astype(case.tensors['output'].dtype)",
    )
    outcome, report = cli.json(
        "fuzz", "--target", "k.py", "--op", "neg", "--op", "add", "--cases", 600
    )
    declined = [case["status"] == "unsupported" for case in report["cases"]]
    assert sum(declined[-200:]) < 100 < 3 * sum(declined[:50])
    assert "1 of 2 operators ran" in outcome.out


@pytest.mark.parametrize("fault", ["output_offset_dropped", "truncation@tail"])
def test_a_fault_in_shared_code_is_one_finding(cli, fault):
    ops = [word for op in ("add", "mul", "reduce_mean", "requantize") for word in ("--op", op)]
    outcome = cli("fuzz", *ops, "--cases", 80, "--inject", fault, "--jobs", 1)
    assert (outcome.code, "FAIL  1 finding " in outcome.out) == (1, True), outcome.out
    assert "of add, mul, reduce_mean, requantize" in outcome.out


def test_stale_state_shows_on_a_second_run(cli):
    options = "--inject", "stale_state"
    outcome = cli("fuzz", "--op", "fully_connected", "--cases", 60, "--out", "f.yaml", *options)
    assert (outcome.code, "--seeds 2" in outcome.out) == (1, True)
    assert cli("run", "f.yaml", "--seeds", 2, *options).code == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--op", "conv2"], "did you mean"),
        (["--target", "recorded"], "live target"),
        (["--case", "{"], "not JSON"),
    ],
)
def test_bad_usage(cli, options, words):
    outcome = cli("fuzz", *options)
    assert (outcome.code, words in outcome.err) == (2, True)


def test_no_case_is_begun_after_the_time_is_up(cli):
    cli.write("k.py", "import time\ndef neg(case, input):\n    time.sleep(0.4)\n    raise NotImplementedError")  # fmt: skip
    _, report = cli.json("fuzz", "--target", "k.py", "--op", "neg", "--time", 1, "--jobs", 1)
    assert len(report["cases"]) <= 3
