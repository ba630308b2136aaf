import subprocess

import pytest

from tests.report.support import invoke, timeless, wait_for
from tests.support import ENVIRONMENT, QVALIDATE

SUITE = (
    f"tests: [{{name: t, op: add, dtype: f32, matrix: {{shape: {[[n] for n in range(1, 21)]}}}}}]"
)
KERNELS = """
import os, time
import helper
def add(case, input, other):
    if len(input) == 8 and os.path.exists("hang"):
        time.sleep(200)
    with open("calls", "a") as calls:
        print(len(input), file=calls)
    return helper.add(input, other) + (len(input) == 15) + os.path.exists("off")
"""
RUN = ("run", "s.yaml", "--target", "k.py", "--jobs", "1", "--json", "out.json")


def calls(here):
    """Which cases ran since the last look."""
    lengths = set(map(int, (here.folder / "calls").read_text().split()))
    here.write("calls", "")
    return lengths


def stop_midway(here, *options, how="kill"):
    """Twelve of the twenty cases end."""
    here.write("s.yaml", SUITE)
    here.write("k.py", KERNELS)
    here.write("helper.py", "def add(a, b): return a + b")
    hang, journal = here.write("hang", ""), here.folder / "out.json.journal"
    with subprocess.Popen([*QVALIDATE, *RUN, *options], env=ENVIRONMENT) as process:
        try:
            wait_for(lambda: journal.exists() and journal.read_text().count("\n") == 13)
        finally:
            getattr(process, how)()
    hang.unlink()
    calls(here)
    return journal


def test_a_killed_run_repeats_only_a_sample(here):
    journal = stop_midway(here, "--seed", "random")
    assert not (here.folder / "out.json").exists()
    journal.write_bytes(journal.read_bytes()[:-40])  # the twelfth entry is torn
    outcome = invoke(*RUN, "--seed", "random", "--resume")
    assert (outcome.code, "11 of 20" in outcome.err, journal.exists()) == (1, True, False)
    assert calls(here) == {*range(1, 10), 10}
    resumed = timeless(here.folder / "out.json")
    invoke(*RUN, "--seed", resumed["cases"][0]["seed"])
    assert timeless(here.folder / "out.json") == resumed
    # That run is over, so the next random one is new.
    invoke(*RUN, "--seed", "random", "--resume")
    assert timeless(here.folder / "out.json")["identity"] != resumed["identity"]


def test_an_interrupted_run_resumes_from_its_report(here):
    stop_midway(here, "--resume", how="terminate")
    assert invoke("report", "out.json").code == 130
    assert invoke(*RUN, "--resume").code == 1
    assert calls(here) == {*range(1, 9), 9}
    assert timeless(here.folder / "out.json")["summary"] == {"passed": 19, "failed": 1}


def test_no_pass_of_changed_code_is_kept(here):
    stop_midway(here)
    here.write("helper.py", "def add(a, b): return a + b + (len(a) == 20)")
    outcome = invoke(*RUN, "--resume")
    assert (outcome.code, "helper.py, which k.py had loaded" in outcome.err) == (2, True)

    here.write("helper.py", "def add(a, b): return a + b")
    here.write("off", "")  # a change that no loaded file shows
    assert "starts again" in invoke(*RUN, "--resume").err
    assert timeless(here.folder / "out.json")["summary"] == {"failed": 20}

    (here.folder / "off").unlink()
    invoke(*RUN, "--resume")  # a finished run is not replayed
    assert timeless(here.folder / "out.json")["summary"] == {"passed": 19, "failed": 1}


def test_resuming_another_run_is_refused_and_loses_nothing(here):
    journal = stop_midway(here)
    kept = journal.read_bytes()

    def refusal(*options):
        outcome = invoke(*RUN, "--resume", *options)
        assert (outcome.code, journal.read_bytes()) == (2, kept)
        return outcome.err

    assert "different seeds" in refusal("--seed", 1)
    assert "different targets" in refusal("--target", "builtin")
    assert "different shards" in refusal("--shard", "1/2")
    here.write("k.py", KERNELS.replace("15", "16"))
    assert "different targets" in refusal()
    here.write("s.yaml", SUITE.replace("f32", "f16"))
    assert "different suites" in refusal()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--resume"], "--resume needs --json"),
        (["--junit", "s.yaml/r.xml"], "cannot write"),
        (["--html", "."], "cannot write"),
        (["--markdown", "s.yaml/r.md"], "cannot write"),
        (["--save-failures", "s.yaml"], "cannot write"),
        (["--json", "r", "--html", "./r"], "two reports"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused_before_the_run(here, options, words):
    here.write("s.yaml", SUITE)
    here.write("k.py", KERNELS)
    outcome = invoke(*RUN[:-2], *options)
    assert (outcome.code, words in outcome.err) == (2, True)
    assert not (here.folder / "calls").exists()
