"""Suites collected by pytest."""

import subprocess
import sys

import pytest
from junitparser import JUnitXml

from tests.support import ENVIRONMENT

KERNELS = """
import os

def add(case, input, other):
    return input + other

def sub(case, input, other):
    return other - input

def mul(case, input, other):
    os.abort()
"""
SUITE = """
defaults: {shape: [4, 33], dtype: f32}
tests:
  - {name: dies, op: mul}
  - {name: right, op: add, matrix: {dtype: [f32, f16]}}
  - {name: wrong, op: sub}
  - {name: lacking, op: div}
  - {name: long, op: add, tier: nightly}
"""


@pytest.fixture
def run(cli):
    cli.write("mine.py", KERNELS)
    cli.write("suites/s.yaml", SUITE)
    cli.write("suites/other.yaml", "services: {}")

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", *arguments]
        done = subprocess.run(
            command, cwd=cli.folder, env=ENVIRONMENT, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.mark.parametrize("more", [[], ["-n", "2", "--qvalidate-seed", "random"]])
def test_an_item_for_each_case(run, cli, more):
    code, text = run("--qvalidate-target", "mine.py", "suites", "--junitxml", "r.xml", *more)
    assert (code, "2 failed, 2 passed, 1 skipped" in text) == (1, True), text
    cases = {case.name: case for suite in JUnitXml.fromfile(cli.folder / "r.xml") for case in suite}
    assert "signal 6" in cases["s/dies"].result[0].text
    assert all(words in cases["s/wrong"].result[0].text for words in ("of 132", "Rerun"))
    assert cases["s/right/dtype=f16"].is_passed


def test_selecting_and_stopping(run):
    code, text = run(
        "--qvalidate-target", "mine.py", "-k", "right or long", "--qvalidate-tier", "nightly"
    )
    assert (code, "3 passed, 3 deselected" in text) == (0, True), text
    assert "1 failed in" in run("--qvalidate-target", "mine.py", "-x")[1]


def test_targets_from_the_ini_file_and_known_failures(run, cli):
    cli.write("pytest.ini", "[pytest]\nqvalidate_targets =\n  mine.py\n  builtin\n")
    cli.write("known.yaml", "[{when: {op: sub}, reason: swapped}]")
    code, text = run("-k", "wrong", "--qvalidate-known-failures", "known.yaml")
    assert (code, "1 passed, 8 deselected, 1 xfailed" in text) == (0, True), text


def test_a_run_of_skips_is_no_pass(run):
    code, text = run("--qvalidate-target", "mine.py", "-k", "lacking")
    assert (code, "mine.py supports none" in text) == (1, True)


def test_bad_input(run, cli):
    assert "did you mean 'builtin'" in run("--qvalidate-target", "bultin")[1]
    cli.write("suites/s.yaml", SUITE.replace("op: sub", "op: subb"))
    code, text = run("--qvalidate-target", "builtin")
    assert (code, "s.yaml:6: op: unknown operator 'subb'" in text) == (2, True), text


def test_unused_it_collects_and_imports_nothing(run, cli):
    loaded = "{m for m in sys.modules if m.startswith('qvalidate')}"
    cli.write(
        "test_it.py",
        f"import sys\ndef test(): assert {loaded} == {{'qvalidate', 'qvalidate.pytest_plugin'}}",
    )
    code, text = run()
    assert (code, "1 passed in" in text) == (0, True), text
