import json
from collections import Counter

import pytest

from qvalidate.records.run import Shard
from qvalidate.runner.plan import Plan, cost
from qvalidate.runner.session import Setup
from qvalidate.suite.load import load_suites
from qvalidate.targets.registry import TargetSpec
from tests.report.support import invoke, timeless
from tests.support import ROOT

SUITE = """
tests:
  - name: conv
    op: conv2d
    shape: [1, 9, 8, 3]
    filters: 4
    dtype: qasymm8
    matrix: {kernel: [1, 3, 5], padding: [same]}
    tolerance: [{when: {target: {any: [a, b, c, d]}}, abs: 1}]
  - {name: add, op: add, dtype: f32, matrix: {shape: [[5], [99]]}, exclude: [{target: builtin, shape: [5]}]}
"""
RUN = ("run", "s.yaml", "--jobs", 1)


@pytest.fixture(autouse=True)
def _suite(here):
    here.write("s.yaml", SUITE)
    here.write("k.py", "def add(case, input, other): return input + other")


def shards(count, *options, run=invoke):
    names = [f"{number}.json" for number in range(1, count + 1)]
    outcomes = [
        run(*RUN, *options, "--shard", f"{number}/{count}", "--json", name)
        for number, name in enumerate(names, 1)
    ]
    return names, [outcome.code for outcome in outcomes]


def test_merged_shards_equal_the_whole_run(here):
    options = ("--target", "builtin", "--target", "k.py", "--inject", "pad_with_zero", "--seeds", 9)
    whole = invoke(*RUN, *options, "--json", "whole.json")
    # Each in a process of its own, where sets have another order.
    names, _ = shards(3, *options, run=here)
    merged = invoke("report", *reversed(names), "--json", "merged.json")
    assert timeless(here.folder / "merged.json") == timeless(here.folder / "whole.json")
    assert (merged.code, merged.out) == (1, whole.out.rpartition(" in ")[0])


def test_shards_cover_the_run_once_and_cost_the_same():
    specs, setup = (
        load_suites([ROOT / "suites/convolution.yaml"]),
        Setup(TargetSpec.parse("builtin")),
    )
    seen, costs = Counter(), []
    for number in range(1, 5):
        plan = Plan(specs, range(3), [setup], Shard(number, 4))
        jobs = [job for batch in plan.batches(setup.target, 2, set()) for job in batch]
        assert len(jobs) == plan.size
        seen.update((job.spec.id, job.seed) for job in jobs)
        costs.append(sum(cost(job.spec) for job in jobs))
    assert (len(seen), set(seen.values())) == (3 * len(specs), {1})
    dearest = 3 * max(map(cost, specs))
    assert max(costs) <= max(dearest, 1.01 * min(costs))


def test_only_the_merged_run_judges_weak_tests_and_idle_targets(here):
    names, codes = shards(7, "--target", "k.py")  # some shards hold nothing that it supports
    assert (codes, invoke("report", *names).code) == ([0] * 7, 0)
    here.write(
        "s.yaml", "tests: [{name: t, op: add, dtype: u8, fill: {constant: 200}, shape: [16]}]"
    )
    names, codes = shards(2)
    merged = invoke("report", *names)
    assert (codes, merged.code, "every case of s/t is weak" in merged.out) == ([0, 0], 1, True)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (["--seed", 1], "different seeds (0 and 1)"),
        (["--seeds", 2], "numbers of seeds"),
        (["--filter", "conv"], "different suites"),
        (["--inject", "truncation"], "different targets"),
        (["--shard", "2/3"], "shards 1/2 and 2/3"),
        (["--shard", "1/2"], "both shard 1/2"),
    ],
)
def test_shards_of_different_runs_are_refused(second, words):
    invoke(*RUN, "--shard", "1/2", "--json", "1.json")
    invoke(*RUN, "--shard", "2/2", "--json", "2.json", *second)
    outcome = invoke("report", "1.json", "2.json")
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err


def test_a_missing_shard_or_entry_is_refused(here):
    names, _ = shards(3)
    assert invoke("report", *names[::2])[::2] == (2, "error: missing shard 2/3\n")
    report = json.loads((here.folder / names[0]).read_text())
    here.write(names[0], json.dumps({**report, "cases": []}))
    assert "does not hold all" in invoke("report", *names).err


def test_shards_from_other_folders_merge_unless_a_suite_differs(here):
    invoke(*RUN, "--target", "k=k.py", "--shard", "1/2", "--json", "1.json")
    here.write("other/k.py", (here.folder / "k.py").read_text())
    for suite, code in (("# a comment" + SUITE, 0), (SUITE.replace("abs: 1", "abs: 2"), 2)):
        here.write("other/s.yaml", suite)
        invoke(
            "run", "other/s.yaml", "--target", "k=other/k.py", "--shard", "2/2", "--json", "2.json"
        )
        assert invoke("report", "1.json", "2.json").code == code


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b", ""])
def test_a_bad_shard(shard):
    outcome = invoke(*RUN, "--shard", shard)
    assert (outcome.code, "I from 1 to N" in outcome.err) == (2, True)


def test_list_shows_what_a_shard_runs(tmp_path):
    chosen = ROOT / "suites/pad.yaml", "--shard", "2/7"
    invoke("run", *chosen, "--jobs", 1, "--json", tmp_path / "r.json")
    ran = [case["id"] for case in timeless(tmp_path / "r.json")["cases"]]
    assert invoke("list", "cases", *chosen).out.split() == ran
