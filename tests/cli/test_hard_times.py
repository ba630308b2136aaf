"""Closed pipes, full disks and paths that lead nowhere."""

import json
import os
import resource
import subprocess

import pytest

from tests.report.support import invoke
from tests.support import ENVIRONMENT, QVALIDATE

SUITE = "tests: [{name: t, op: pad, shape: [9, 9], dtype: qasymm8, paddings: [[1, 1], [1, 1]]}]"
RUN = ["run", "s.yaml", "--jobs", "1"]


def launch(cli, *arguments, **options):
    cli.write("s.yaml", SUITE)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run(
        [*QVALIDATE, *arguments], cwd=cli.folder, env=ENVIRONMENT, text=True, **options
    )
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(RUN, 0), ([*RUN, "--inject", "pad_with_zero"], 1), (["list", "faults"], 0)],
    ids=["passing", "failing", "list"],
)
def test_a_closed_pipe_changes_neither_the_status_nor_the_json(cli, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = launch(cli, *arguments, "--json", "r.json", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, "")
    assert json.loads((cli.folder / "r.json").read_text())["format"] == 1


def test_closed_streams(cli):
    assert launch(cli, *RUN, preexec_fn=lambda: os.closerange(0, 3)).returncode == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_output_to_a_full_disk(cli):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = launch(cli, *RUN, "--json", "r.json", stdout=full)
    assert done.returncode == 2
    assert done.stderr == "error: cannot write to standard output: No space left on device\n"
    assert (cli.folder / "r.json").exists()


@pytest.mark.parametrize("room", [0, 8000])
def test_a_disk_that_fills_keeps_the_old_report(cli, room):
    report = cli.write("r.json", "the last night's")
    arguments = [*RUN, "--seeds", "40", "--json", "r.json"]
    done = launch(
        cli, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert done.returncode == 2
    assert "File too large" in done.stderr
    assert report.read_text() == "the last night's"
    if room:
        resumed = cli(*arguments, "--resume")
        assert "Resuming" in resumed.err
        assert "40 passed" in resumed.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--seeds", 10**20], "should be less than"),
        (["--jobs", 10**6], "should be less than"),
        (["--timeout", "nan"], "should be greater than 0"),
        (["--filter", "a{99999999999999}"], "not a regular expression"),
        (["x" * 300], "File name too long"),
        (["--json", "s.yaml"], "would overwrite s.yaml"),
        (["--config", "s.yaml"], "this is a suite"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_refused_options(cli, monkeypatch, arguments, words):
    monkeypatch.chdir(cli.folder)
    suite = cli.write("s.yaml", SUITE)
    outcome = invoke(*RUN, *arguments)
    assert (outcome.code, suite.read_text()) == (2, SUITE)
    assert words in outcome.err


def test_file_names_that_are_not_utf8(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)
    name = os.fsdecode(b"caf\xe9")
    cli.write(f"{name}/{name}.yaml", SUITE)
    cli.write(f"{name}.yaml", "- {when: {op: pad}, reason: text}")
    outcome = invoke(
        "run", name, "--known-failures", f"{name}.yaml", "--json", "r.json", "--jobs", 1
    )
    assert outcome.code == 0
    assert "STALE" in invoke("report", "r.json").out
