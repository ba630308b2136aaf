"""Entries and runs for the tests of reports, and a quick way to call the command line."""

import json
import time
from dataclasses import replace
from functools import cache

from click.testing import CliRunner

from qvalidate.cli.main import cli
from qvalidate.records.run import Run
from qvalidate.records.verdict import Cause, Status
from tests.support import Outcome, explained, spec

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">]]>&amp; [red]*a*_b_ |`$(c)`\x1b\0"


@cache
def _real(inject):
    fields = {"shape": [1, 9, 8, 3], "filters": 4, "kernel": 3, "padding": 1, "dtype": "qasymm8"}
    return explained(spec(op="conv2d", **fields), inject=inject)


def entry(id="s/t/a", status="passed", faults=None, **fields):
    """A real entry, with these fields changed."""
    if faults is not None:
        fields["causes"] = tuple(map(Cause, faults))
    real = _real("pad_with_zero" if status == "failed" else "")
    return replace(real, id=id, status=Status(status), **fields)


def run_of(*entries, **fields):
    return Run({"targets": {"builtin": ""}}, list(entries), **fields)


def invoke(*arguments):
    """The command line, in this process."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    return Outcome(result.exit_code, " ".join(result.stdout.split()), result.stderr)


def timeless(path):
    """A JSON report without what differs between two runs of the same cases."""
    report = json.loads(path.read_text())
    for case in report["cases"]:
        del case["seconds"]
    return report


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
