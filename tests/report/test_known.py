import shlex
from dataclasses import replace

import pytest

from qvalidate.suite.known import expected_by, load_known
from tests.report.support import entry, invoke, timeless
from tests.support import spec

SUITE = """
defaults: {op: conv2d, shape: [1, 9, 8, 3], filters: 4, dtype: qasymm8, kernel: 3}
tests:
  - {name: t, matrix: {padding: [0, 1]}}
  - {name: late, tier: nightly, stride: 2, padding: 1}
  - {name: early, stride: 2}
"""
RUN = ("run", "s.yaml", "--jobs", 1, "--inject", "pad_with_zero", "--known-failures", "k.yaml")
EXCUSE = "- {when: {padding: 1}, reason: border}\n"


@pytest.fixture(autouse=True)
def _suite(here):
    here.write("s.yaml", SUITE)


@pytest.mark.parametrize(
    ("fields", "known"),
    [
        ("when: {padding: [1, 1]}", True),
        ("when: {target: builtin}, cause: pad_with_zero", True),
        ("when: {op: conv2d}, cause: pad_with_zero@tail", False),
        ("when: {op: conv2d}, cause: bias_dropped", False),
        ("when: {op: conv2d}, status: crashed", False),
        ("when: {target: opencl}", False),
    ],
)
def test_only_the_expected_way_of_failing_is_known(here, fields, known):
    here.write("k.yaml", f"- {{{fields}, reason: border}}")
    outcome = invoke(*RUN)
    assert (outcome.code, "1 known" in outcome.out) == (int(not known), known)


def test_a_known_entry_gives_its_reason_and_comes_back_as_known(here):
    here.write("k.yaml", EXCUSE)
    assert "border" in invoke(*RUN, "--json", "a.json").out
    (known,) = [c for c in timeless(here.folder / "a.json")["cases"] if c["status"] == "known"]
    assert invoke(*shlex.split(known["reproduce"])[1:], "--json", "b.json").code == 0
    assert timeless(here.folder / "b.json")["cases"] == [known]


def test_a_known_output_does_not_excuse_another(here):
    case = spec(op="laplacian_pyramid", shape=[16, 16], dtype="u8", levels=1)
    known = load_known(here.write("k.yaml", "- {when: {output: lowres}, reason: r}"))
    (evidence,) = entry(status="failed").evidence

    def failing(*outputs):
        return entry(status="failed", evidence=[replace(evidence, output=o) for o in outputs])

    assert expected_by(known, case, failing("lowres"), ["builtin"]) == known[0]
    assert not expected_by(known, case, failing("lowres", "level_0"), ["builtin"])


@pytest.mark.parametrize(
    ("fields", "options", "stale", "code"),
    [
        ("when: {padding: 0}", [], True, 0),
        ("when: {padding: 0}", ["--strict"], True, 1),
        ("when: {padding: 0}, flaky: true", ["--strict"], False, 0),
        ("when: {padding: 0}", ["--strict", "--filter", "s/"], False, 0),
        ("when: {padding: 0}", ["--strict", "--shard", "1/2"], False, 0),
        ("when: {padding: 7}", ["--strict"], False, 0),
        ("when: {stride: 2}", ["--strict", "--tier", "nightly"], False, 0),
        ("when: {stride: 2, tier: nightly}", ["--strict"], False, 0),
    ],
)
def test_stale_entries(here, fields, options, stale, code):
    here.write("k.yaml", f"{EXCUSE}- {{{fields}, reason: long gone}}")
    outcome = invoke(*RUN, *options)
    assert ("k.yaml:2" in outcome.out, outcome.code) == (stale, code)


def test_merged_shards_tell_which_entries_are_stale(here):
    entries = "- {when: {test: t}, reason: partly}\n- {when: {test: early}, reason: gone}"
    here.write("k.yaml", entries)
    for shard in (1, 2, 3):
        assert invoke(*RUN, "--strict", "--shard", f"{shard}/3", "--json", shard).code == 0
    assert invoke("report", 1, 2, 3, "--json", "all.json").code == 1
    assert timeless(here.folder / "all.json")["stale"] == [{"place": "k.yaml:2", "reason": "gone"}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("when: {op: add}", "are a list"),
        ("- {when: {op: add}}", "`reason` is required"),
        (EXCUSE + "- {when: {strde: 1}, reason: r}", "k.yaml:2: when.strde: unknown key"),
        ("- {when: {op: add}, reason: r, cause: pad_zero}", "did you mean 'pad_with_zero'"),
        ("- {when: {op: add}, reason: r, status: passed}", "unknown value 'passed'"),
    ],
)
def test_a_bad_file(here, text, words):
    here.write("k.yaml", text)
    outcome = invoke(*RUN)
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err
