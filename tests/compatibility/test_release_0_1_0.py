"""What users stored or built with 0.1.0. That release wrote the files; never regenerate them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import needs


@pytest.fixture
def stored(cli):
    shutil.copytree(Path(__file__).with_name("written_by_0_1_0"), cli.folder, dirs_exist_ok=True)
    return cli


def statuses(report):
    return {case["test"]: case["status"] for case in report["cases"]}


def is_within(old, new):
    """Whether `new` says all that `old` does."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize("files", [["report.json"], ["shard_1.json", "shard_2.json"]])
def test_a_report_and_its_shards_open_whole(stored, files):
    outcome, report = stored.json("report", *files, "--html", "r.html", "--junit", "r.xml")
    assert outcome.code == 1
    assert "pad_with_zero" in outcome.out
    written = [case for f in files for case in json.loads((stored.folder / f).read_text())["cases"]]
    by_id = {case["id"]: case for case in report["cases"]}
    assert len(written) == len(by_id) == 4
    assert all(is_within(case, by_id[case["id"]]) for case in written)


def test_a_report_serves_as_a_baseline(stored):
    stored("run", "suite.yaml", "--inject", "pad_with_zero", "--json", "now.json")
    outcome = stored("report", "now.json", "--baseline", "report.json")
    assert (outcome.code, "nothing new, 2 still failing" in outcome.out) == (0, True)


def test_saved_failures_replay(stored):
    _, report = stored.json("run", "failures", "--target", "recorded")
    assert [case["causes"][0]["fault"] for case in report["cases"]] == ["pad_with_zero"] * 2
    assert stored("run", "failures").code == 0


def judged_export(stored):
    return stored.json("run", "suite.yaml", "--target", "recorded:export")[1]


def test_an_export_is_judged_on_the_inputs_that_it_holds(stored):
    (answer,) = stored.folder.glob("export/results/sample_dense*")
    answer.write_bytes(answer.read_bytes()[::-1])
    expected = {"pad": "passed", "dense": "failed", "conv": "passed", "add": "passed"}
    assert statuses(judged_export(stored)) == expected


@pytest.mark.parametrize(
    ("test", "before", "after"),
    [
        ("add", "constant: 0.25", "constant: 0.5"),
        ("dense", "units: 7", "units: 7, activation: relu"),
        ("dense", "units: 7", "units: 7, bias: false"),
        ("dense", "units: 7", "units: 7, quantization: {input: {scale: 0.5}}"),
        ("pad", "[[1, 0], [0, 2]]", "[[0, 1], [0, 2]]"),
        ("pad", "shape: [3, 7]", "shape: [3, 8]"),
        ("conv", "layout: nchw", "layout: nhwc"),
    ],
)
def test_an_export_is_refused_after_an_edit_of_its_case(stored, test, before, after):
    stored.write("suite.yaml", (stored.folder / "suite.yaml").read_text().replace(before, after))
    cases = judged_export(stored)["cases"]
    assert [case["test"] for case in cases if case["message"].startswith("refused")] == [test]


def test_a_program_on_the_old_header_still_serves(stored):
    needs(shutil.which("cc"), "a C compiler")
    subprocess.run(["cc", "-std=c99", "-o", "kernels", "kernels.c"], cwd=stored.folder, check=True)
    outcome, report = stored.json("run", "suite.yaml", "--target", "exec:./kernels")
    assert outcome.code == 0
    assert statuses(report) == {"dense": "passed"} | dict.fromkeys(
        ("pad", "conv", "add"), "unsupported"
    )
