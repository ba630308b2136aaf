"""Short ways to build and run cases in tests."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pytest

from qvalidate.judge.compare import compare
from qvalidate.judge.trial import prepare
from qvalidate.records.case import Origin
from qvalidate.runner.execute import Job, execute, run_job
from qvalidate.runner.session import Session, Setup
from qvalidate.suite.build import spec_of
from qvalidate.suite.load import load_suites
from qvalidate.suite.write import dump_suite, plain
from qvalidate.targets.registry import TargetSpec

ROOT = Path(__file__).parent.parent
QVALIDATE = [sys.executable, "-m", "qvalidate"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT), "COLUMNS": "80"}


def spec(**fields):
    """The one case of a test with these fields."""
    return spec_of(fields, Origin(Path("s.yaml"), 1, "s", fields.get("name", "t")))


def specs(*tests):
    """The cases of a suite named `s` that holds these tests."""
    with TemporaryDirectory() as folder:
        (file := Path(folder, "s.yaml")).write_text(dump_suite(map(plain, tests)))
        return load_suites([file])


@cache
def shipped():
    """The precommit cases of the shipped suites, which take seconds to make."""
    return [case for case in load_suites([ROOT / "suites"]) if case.tier == "precommit"]


def solved(case, seed=0):
    """(trial, references by output)"""
    trial = prepare(case, seed, ["test"])
    return trial, trial.references


def judged(got, reference, **options):
    with np.errstate(all="ignore"):
        return compare(np.asarray(got).astype(reference.tensor.dtype), reference, **options)


@cache
def session(target="builtin", inject=""):
    return Session(Setup(TargetSpec.parse(str(target))._replace(inject=inject)))


def run_case(case, seed=0, target="builtin", inject=""):
    """The entry of one case, run in this process. A failure gets no cause, which takes time."""
    return run_job(session(target, inject), Job(case, seed), diagnosed=False)[0]


def explained(case, seed=0, target="builtin", inject=""):
    """The same, with the causes of a failure."""
    return execute(session(target, inject), Job(case, seed))


def needs(available, what):
    """Skip a test for which this machine lacks something. CI must lack nothing."""
    if not available:
        (pytest.fail if os.environ.get("QVALIDATE_NO_SKIPS") else pytest.skip)(f"needs {what}")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Workspace:
    """A folder in which the real command line runs."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def __call__(self, *arguments, **environment):
        done = subprocess.run(
            [*QVALIDATE, *map(str, arguments)],
            cwd=self.folder,
            env=ENVIRONMENT | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments):
        """(outcome, the strictly parsed JSON that the command writes)"""
        outcome = self(*arguments, "--json", "out.json")
        assert (self.folder / "out.json").exists(), outcome
        text = (self.folder / "out.json").read_text()
        return outcome, json.loads(text, parse_constant=pytest.fail)
