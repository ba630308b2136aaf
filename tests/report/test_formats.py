import json
import math
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import junitparser
import numpy as np
import pytest
import yaml
from markdown_it import MarkdownIt

import qvalidate
from qvalidate.judge.histogram import histogram
from qvalidate.report.json_file import read_json, write_json
from qvalidate.report.junit import junit
from qvalidate.report.markdown import markdown
from qvalidate.report.overview import Overview
from qvalidate.report.page import page
from qvalidate.report.page.plots import scatters
from qvalidate.report.wording import printable
from tests.report.support import HOSTILE, entry, invoke, run_of
from tests.support import ENVIRONMENT, QVALIDATE, ROOT, needs, solved, spec

STATUSES = ("passed", "failed", "crashed", "timeout", "unsupported", "weak", "known")
EVERY_STATUS = [entry(f"s/t/{status}", status, message="why") for status in STATUSES]
NAMES = dict.fromkeys(("suite", "test", "target", "message", "log"), HOSTILE)
HOSTILE_RUN = run_of(entry(HOSTILE, "crashed", **NAMES, reproduce=f"{HOSTILE}\n```\n# a"))


def text_of(render, run):
    return "".join(render(Overview(run)))


def cases_in(run):
    xml = junitparser.JUnitXml.fromstring(text_of(junit, run).encode())
    stated = xml.tests, xml.failures, xml.errors, xml.skipped
    xml.update_statistics()
    assert stated == (xml.tests, xml.failures, xml.errors, xml.skipped)
    return [case for suite in xml for case in suite]


def outcomes(cases):
    return [type(case.result[0]).__name__ if case.result else "" for case in cases]


def test_junit_has_each_failures_cause_and_command():
    cases = cases_in(run_of(*EVERY_STATUS))
    assert outcomes(cases) == ["", "Failure", "Error", "Error", "Skipped", "", "Skipped"]
    (failure,) = cases[1].result
    assert "pad_with_zero" in failure.message
    assert f"Rerun: {EVERY_STATUS[1].reproduce}" in failure.text


def test_junit_is_never_greener_than_the_run():
    weak, declined = entry(status="weak"), entry(status="unsupported")
    assert outcomes(cases_in(run_of(weak))) == ["Failure"]
    assert outcomes(cases_in(run_of(entry(), declined, strict=True))) == ["", "Failure"]
    assert outcomes(cases_in(run_of(declined))) == ["Skipped", "Failure"]
    assert outcomes(cases_in(run_of(entry(), interrupted=True))) == ["", "Failure"]


def test_junit_names_differ_by_seed_but_not_by_night():
    nights = (run_of(entry(seed=seed), entry(seed=seed + 1)) for seed in (5, 900))
    first, second = ([case.name for case in cases_in(night)] for night in nights)
    assert (first, len(set(first))) == (second, 2)


def test_text_stays_text_in_junit():
    (case,) = cases_in(HOSTILE_RUN)
    assert case.result[0].message == printable(HOSTILE)


def test_text_stays_text_in_markdown():
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(text_of(markdown, HOSTILE_RUN))
    inline = [token for block in blocks for token in block.children or []]
    assert {token.type for token in inline} == {"text", "strong_open", "strong_close"}
    assert sum(token.content.count(printable(HOSTILE)) for token in inline) == 6
    (fence,) = [block.content for block in blocks if block.type == "fence"]
    assert fence == printable(HOSTILE_RUN.entries[0].reproduce) + "\n"


def test_markdown_stays_short():
    entries = (entry(f"s/{n}", "crashed", test=str(n), message="x" * 9999) for n in range(500))
    assert len(text_of(markdown, run_of(*entries))) < 5000


def tags_in(html):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    return tags


def test_the_page_is_self_contained_and_draws_each_group():
    groups = (entry(f"s/t/{n}", "failed", faults=[f"fault{n % 2}"]) for n in range(9))
    tags = tags_in(text_of(page, run_of(*groups)))
    assert [a["class"] for tag, a in tags if tag == "svg"] == ["heat", "histogram", "scatter"] * 2
    assert not [a for _, a in tags if "src" in a or not a.get("href", "#").startswith("#")]


def in_chromium(folder, html, script):
    """What `script` returns in the loaded page."""
    needs(browser := shutil.which("chromium"), "chromium")
    probe = f"<script>document.documentElement.textContent = JSON.stringify((() => {{{script}}})())</script>"
    (path := folder / "page.html").write_text(html + probe)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}/p"]
    done = subprocess.run([*command, path.as_uri()], capture_output=True, text=True, timeout=300)
    return json.loads(unescape(re.search(r"<html[^>]*>(.*)</html>", done.stdout, re.DOTALL)[1]))


def test_a_browser_filters_a_large_table_and_runs_no_users_text(tmp_path):
    passed = entry()
    entries = [replace(passed, id=f"s/t/n={number}") for number in range(20_000)]
    script = """
        const ids = () => [...document.querySelectorAll("#rows td:nth-child(2)")].map((c) => c.textContent);
        const set = (id, value, event) => { byId(id).value = value; byId(id).dispatchEvent(new Event(event)); return ids(); };
        const first = ids();
        byId("next").click();
        return [first, ids()[0], set("filter", "N=1234 built", "input"), set("status", "crashed", "change"), document.images.length];
    """
    html = text_of(page, run_of(*entries, *HOSTILE_RUN.entries))
    first, second, found, none, images = in_chromium(tmp_path, html, script)
    assert (len(first), first[0], second) == (100, HOSTILE, "s/t/n=99")
    assert found == ["s/t/n=1234", *(f"s/t/n=1234{digit}" for digit in range(10))]
    assert (none, images) == ([], 0)


@pytest.mark.parametrize(
    ("dtype", "errors", "width", "bins"),
    [
        ("s16", [-2, 1, 1], 1, {-2: 1, 0: 7, 1: 2}),
        ("f32", [10, np.nan, np.inf], 0.5, {0: 7, 20: 1}),
    ],
)
def test_the_histogram_counts_signed_errors(dtype, errors, width, bins):
    _, references = solved(spec(op="add", shape=[10], dtype=dtype, fill={"constant": 1}))
    got = references["output"].expected + np.pad(errors, (0, 7))
    found = histogram(got, references["output"])
    counts = {step: count for step, count in enumerate(found.counts, found.first) if count}
    assert (found.width, counts) == (width, bins)


def test_json_reads_back_as_it_was_written(tmp_path):
    odd = entry(status="failed", max_abs_error=math.inf, seed=10**29, message="\udcff")
    write_json(first := tmp_path / "a.json", run_of(*EVERY_STATUS, odd))
    write_json(second := tmp_path / "b.json", read_json(first))
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:-30], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: b"\xff\xfe\0", "not JSON"),
        (lambda text: "[1]", "not the JSON report"),
        (lambda text: "[" * 100_000, "not the JSON report"),
        (lambda text: '{"format": 1, "faults": []}', "not the JSON report"),
        (lambda text: '{"format": 1, "environment": {}, "cases": [1]}', "damaged"),
        (lambda text: text.replace('"status":"passed"', '"status":"x"'), "status: input should be"),
        (lambda text: '{"format": 2}', "newer format 2"),
        (
            lambda text: text.replace('"format":1', '"format":2').replace('"op"', '"o"'),
            "newer format 2",
        ),
    ],
)
def test_a_bad_report_gets_a_clear_error(here, spoil, words):
    write_json(good := here.folder / "good.json", run_of(entry()))
    here.write("bad.json", spoil(good.read_text()))
    for arguments in (["bad.json"], ["good.json", "--baseline", "bad.json"]):
        outcome = invoke("report", *arguments)
        assert (outcome.code, "bad.json" in outcome.err, words in outcome.err) == (2, True, True)


def test_the_workflow_passes_actionlint():
    needs(shutil.which("actionlint"), "actionlint")
    subprocess.run(["actionlint", ROOT / "examples/ci/github-nightly.yml"], check=True)


def test_two_nights_of_the_workflows_own_commands(here):
    invoke("init", ".")
    shutil.rmtree("suites")
    here.write(
        "suites/s.yaml",
        "tests: [{name: t, op: add, dtype: qasymm8, matrix: {shape: [[40], [50]]}}]",
    )
    jobs = yaml.safe_load((here.folder / "examples/ci/github-nightly.yml").read_text())["jobs"]
    steps = {step.get("name"): step.get("run") for job in jobs.values() for step in job["steps"]}

    def step(name, **variables):
        script = f'qvalidate() {{ {shlex.join(QVALIDATE)} "$@"; }}\n{steps[name]}'
        return subprocess.run(["bash", "-ec", script], env=ENVIRONMENT | variables).returncode

    config = here.folder / "configs/nightly.yaml"
    config.write_text(config.read_text() + "inject: output_offset_dropped\n")
    for night, code in (("1", 1), ("2", 0)):  # the second night's failures are no news
        for shard in "12":
            assert step("Run one shard", SHARD=shard, SHARDS="2", GITHUB_RUN_ID=night) == 0
        assert step("Merge and compare") == code
        assert len(list(here.folder.glob("reports/failures/*.npz"))) == 6
        (here.folder / "reports").rename("last" if night == "1" else "second")
    assert "2 still failing" in (here.folder / "second/summary.md").read_text()
    environment = json.loads((here.folder / "second/nightly.json").read_text())["environment"]
    assert {"qvalidate", "python", "numpy", "cpu", "cpu_features"} <= environment.keys()
    assert "NumPy" in environment["targets"]["model"]


def test_the_plots_show_where_an_elementwise_kernel_goes_wrong():
    x = np.linspace(-4, 4, 500, dtype=np.float32)
    verdict = qvalidate.check("neg", {"input": x}, output=-x.clip(max=2))
    against_exact, against_input = scatters(verdict.evidence[0])
    assert {round(y, 2) for _, y, wrong in against_exact.points if wrong} == {0.25}
    assert min(x for x, _, wrong in against_input.points if wrong) == pytest.approx(0.75, abs=0.03)
    assert {y for _, y, wrong in against_input.points if not wrong} == {against_input.ideal[0]}
