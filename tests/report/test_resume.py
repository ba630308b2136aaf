import subprocess

import pytest

from tests.report.support import invoke, timeless, wait_for
from tests.support import ENVIRONMENT, QVALIDATE

SUITE = (
    f"tests: [{{name: t, op: add, dtype: f32, matrix: {{shape: {[[n] for n in range(1, 21)]}}}}}]"
)
KERNELS = """
import os, time
def add(case, input, other):
    if len(input) == 8 and os.path.exists("hang"):
        time.sleep(200)
    with open("calls", "a") as calls:
        print(len(input), file=calls)
    return input + other + (len(input) == 15)
"""
RUN = ("run", "s.yaml", "--target", "k.py", "--jobs", "1", "--json", "out.json")


def calls(here):
    return sorted(map(int, (here.folder / "calls").read_text().split()))


def stop_midway(here, *options, how="kill"):
    """Twelve of the twenty cases end."""
    here.write("s.yaml", SUITE)
    here.write("k.py", KERNELS)
    hang, journal = here.write("hang", ""), here.folder / "out.json.journal"
    with subprocess.Popen([*QVALIDATE, *RUN, *options], env=ENVIRONMENT) as process:
        try:
            wait_for(lambda: journal.exists() and journal.read_text().count("\n") == 13)
        finally:
            getattr(process, how)()
    hang.unlink()
    return journal


def test_a_killed_run_resumes_without_repeating_a_case(here):
    journal = stop_midway(here, "--seed", "random")
    assert not (here.folder / "out.json").exists()
    journal.write_bytes(journal.read_bytes()[:-40])  # the twelfth entry is torn
    outcome = invoke(*RUN, "--seed", "random", "--resume")
    assert (outcome.code, "11 of 20" in outcome.err, journal.exists()) == (1, True, False)
    assert calls(here) == sorted([*range(1, 21), 9])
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
    assert calls(here) == list(range(1, 21))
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
