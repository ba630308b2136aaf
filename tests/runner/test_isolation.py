import json
import signal
import subprocess
import time

import psutil
import pytest

from tests.support import ENVIRONMENT, QVALIDATE

SUITE = """
tests:
  - {name: t, op: add, dtype: u8, overflow: wrap, matrix: {shape: [[1], [2], [3], [4], [5], [6], [7], [8]]}}
"""
UNRULY = """
import ctypes, os, sys, time

def add(case, input, other):
    match len(input):
        case 2: ctypes.string_at(0)
        case 3: os._exit(0)
        case 4: print("last words"); raise ValueError("[bold]no[/]")
        case 5: time.sleep(1000)
        case 6: sys.exit(0)
        case 7: raise NotImplementedError("too wide")
    return input + other
"""
HANGING = """
import os, pathlib, subprocess

def add(case, input, other):
    if len(input) < 8:
        child = subprocess.Popen(["sleep", "1000"])
        pathlib.Path("pids.tmp").write_text(f"{os.getpid()} {child.pid}")
        os.rename("pids.tmp", "pids")
        child.wait()
    return input + other
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_mishap_costs_one_case(cli, jobs):
    cli.write("s.yaml", SUITE)
    cli.write("k.py", UNRULY)
    outcome, report = cli.json("run", "s.yaml", "--target", "k.py", "--timeout", 1, "--jobs", jobs)
    assert outcome.code == 1
    assert [case["status"] for case in report["cases"]] == [
        *("passed", "crashed", "crashed", "crashed", "timeout", "crashed", "unsupported", "passed")
    ]
    for words in ("Segmentation fault", "ValueError: [bold]no[/]", "last words", "too wide"):
        assert words in outcome.out


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_run_leaves_no_process(cli, how):
    cli.write("s.yaml", SUITE)
    cli.write("k.py", HANGING)
    command = [*QVALIDATE, "run", "s.yaml", "--target", "k.py", "--jobs", "1", "--json", "out.json"]
    process = subprocess.Popen(command, cwd=cli.folder, env=ENVIRONMENT, stdout=subprocess.PIPE)
    wait_until((cli.folder / "pids").exists)
    time.sleep(0.3)
    process.send_signal(how)
    out, _ = process.communicate(timeout=60)
    pids = [int(pid) for pid in (cli.folder / "pids").read_text().split()]
    wait_until(lambda: all(map(is_gone, pids)))
    if how != signal.SIGKILL:
        assert (process.returncode, b"INTERRUPTED  1 passed" in out) == (130, True)
        assert json.loads((cli.folder / "out.json").read_text())["interrupted"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\nimport nonesuch", "k.py:2: ModuleNotFoundError"),
        ("def add(:", "k.py:1: SyntaxError"),
        ("import os; os.abort()", "signal 6"),
        ("", "supports none"),
    ],
)
def test_a_target_that_cannot_work_is_bad_usage(cli, source, words):
    cli.write("s.yaml", SUITE)
    cli.write("k.py", source)
    outcome = cli("run", "s.yaml", "--target", "k.py")
    assert outcome.code == 2
    assert words in outcome.err + outcome.out
