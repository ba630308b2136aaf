import json
import shlex
import subprocess
import sys

import jsonschema
import pytest
import yaml

from tests.support import ENVIRONMENT, ROOT

SUITE = """
tests:
  - name: "it's [red]a$(test)"
    op: conv2d
    shape: [1, 9, 8, 3]
    filters: 4
    dtype: qasymm8
    matrix: {kernel: [1, 3, 5], padding: [same]}
  - {name: big, tier: nightly, op: add, shape: [99], dtype: f32}
"""
WEAK = (
    "tests: [{name: t, op: add, dtype: u8, fill: {constant: 200}, matrix: {shape: [[16], [%d]]}}]"
)


def verdicts(report):
    return [{k: v for k, v in case.items() if k != "seconds"} for case in report["cases"]]


def test_init_copies_suites_that_pass_and_never_overwrites(cli):
    assert cli("init", "mine").code == 0
    outcome, report = cli.json("run", "mine/suites", "--strict")
    assert outcome.code == 0, outcome.out
    assert list(report["summary"]) == ["passed"]
    assert report["summary"]["passed"] >= 1000
    edited = cli.write("mine/suites/pad.yaml", "mine")
    assert (cli("init", "mine").code, edited.read_text()) == (0, "mine")


def test_a_failure_reads_well_and_its_command_reruns_it(cli):
    cli.write("my suite.yaml", SUITE)
    outcome, report = cli.json("run", "my suite.yaml", "--inject", "pad_with_zero", "--seed", 5)
    assert (outcome.code, report["summary"]) == (1, {"passed": 1, "failed": 2})
    assert outcome.out.count("FAILED") == 1
    for words in ("it's [red]a$(test)", "1 more like it", "all on the border", "allowed 0.75"):
        assert words in " ".join(outcome.out.split())
    assert "\x1b" not in outcome.out
    assert all(len(line) <= 80 or "Rerun" in line for line in outcome.out.splitlines())
    _, again = cli.json(*shlex.split(report["cases"][1]["reproduce"])[1:])
    assert verdicts(again) == verdicts(report)[1:2]


def test_results_do_not_depend_on_jobs(cli):
    cli.write("s.yaml", SUITE)
    options = ("run", "s.yaml", "--seed", "2027-01-01", "--seeds", 3, "--tier", "nightly")
    (_, one), (_, two) = (cli.json(*options, "--jobs", jobs) for jobs in (1, 2))
    assert len(one["cases"]) == 12
    assert verdicts(one) == verdicts(two)


@pytest.mark.parametrize(
    ("length", "options", "code"),
    [(17, [], 1), (17, ["--filter", "t"], 0), (3, [], 0), (3, ["--strict"], 1)],
)
def test_when_weak_cases_fail_a_run(cli, length, options, code):
    cli.write("s.yaml", WEAK % length)
    outcome = cli("run", "s.yaml", *options)
    assert (outcome.code, "WEAK" in outcome.out) == (code, True)


def test_config_paths_are_relative_to_it_and_the_command_line_wins(cli):
    cli.write("s.yaml", SUITE)
    cli.write("k.py", "def add(case, input, other): return input + other")
    config = "suites: [../s.yaml]\ntier: nightly\nseeds: 2\njson: ../r/a.json\n"
    cli.write("c/c.yaml", config + "targets: {model: builtin, mine: ../k.py}")
    assert cli("run", "--config", "c/c.yaml").code == 0
    report = json.loads((cli.folder / "r/a.json").read_text())
    assert report["summary"] == {"passed": 10, "unsupported": 6}
    _, report = cli.json("run", "--config", "c/c.yaml", "--seeds", 1, "--target", "mine")
    assert report["summary"] == {"passed": 1, "unsupported": 3}
    _, again = cli.json(*shlex.split(report["cases"][-1]["reproduce"])[1:])
    assert verdicts(again) == verdicts(report)[-1:]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--filter", "nothing"], "nothing selected"),
        (["--filter", "big"], "--tier nightly"),
        (["--filter", "("], "regular expression"),
        (["--target", "bultin"], "did you mean 'builtin'"),
        (["--target", "none.py"], "no such file"),
        (["--inject", "pad_zero"], "did you mean 'pad_with_zero'"),
        (["--inject", "truncation", "--target", "recorded"], "builtin"),
        (["--json", "s.yaml/x.json"], "cannot write"),
        (["--config", "s.yaml"], "this is a suite"),
    ],
)
def test_bad_usage(cli, options, words):
    cli.write("s.yaml", SUITE)
    outcome = cli("run", "s.yaml", *options)
    assert (outcome.code, outcome.out) == (2, "")
    assert words in outcome.err


def test_listings(cli):
    cli.write("s.yaml", SUITE)
    assert len(cli("list", "cases", "s.yaml").out.splitlines()) == 3
    assert "conv2d" in [op["name"] for op in cli.json("list", "ops")[1]["ops"]]
    assert "pad_with_zero" in [fault["name"] for fault in cli.json("list", "faults")[1]["faults"]]
    assert "recorded" in cli("list", "targets").out


def test_schema_accepts_the_shipped_suites_and_refuses_a_typo(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").out))
    for path in (ROOT / "suites").glob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"tests": [{"name": "t", "strde": 2}]})
    assert not validator.is_valid({"tests": [{"name": "t", "dtype": "qasym8"}]})


def test_the_command_line_overrides_a_strict_config(cli):
    cli.write(
        "s.yaml",
        "tests: [{name: t, op: neg, shape: [99], dtype: f32, matrix: {fill: [auto, {constant: 1}]}}]",
    )
    cli.write("c.yaml", "{suites: s.yaml, strict: true, jobs: 1}")
    assert cli("run", "--config", "c.yaml").code == 1
    assert cli("run", "--config", "c.yaml", "--no-strict").code == 0


def test_on_windows_the_command_asks_for_wsl():
    """Click is imported first, since it would look for the real Windows."""
    program = """
import os, select, signal, sys, click
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd"]))
del os.fork, os.setsid, os.killpg, os.pread, select.poll, signal.SIGKILL
from qvalidate.cli.main import main
main()
"""
    command = [sys.executable, "-c", program, "run", "suites"]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)
    assert (done.returncode, "needs WSL" in done.stderr) == (2, True), done.stderr
