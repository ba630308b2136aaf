import json

import pytest

from qvalidate.report.json_file import write_json
from tests.report.support import entry, invoke, run_of

PASSED, KNOWN, DECLINED = entry(), entry(status="known"), entry(status="unsupported")


def failed(*faults, **fields):
    return entry(status="failed", faults=faults, **fields)


def compared(here, before, now, *options):
    other = entry("s/other", test="other")
    write_json(here.folder / "before.json", run_of(other, *before))
    write_json(here.folder / "now.json", run_of(other, *now))
    outcome = invoke(
        "report", "now.json", "--baseline", "before.json", "--json", "r.json", *options
    )
    changes = json.loads((here.folder / "r.json").read_text())["changes"]
    return outcome, [kind for kind, found in changes.items() if found]


@pytest.mark.parametrize(
    ("before", "now", "kinds", "code"),
    [
        ([PASSED], [entry(seed=9)], [], 0),
        ([], [PASSED], [], 0),
        ([PASSED], [PASSED, failed("a", seed=1)], ["new"], 1),
        ([], [failed("a")], ["new"], 1),
        ([KNOWN], [failed("a")], ["new"], 1),
        ([failed("a")], [failed("a", target="other")], ["new", "vanished"], 1),
        ([failed("a")], [failed("a", seed=9)], ["still_failing"], 0),
        ([failed("a", "b")], [failed("b")], ["still_failing"], 0),
        ([failed()], [failed()], ["still_failing"], 0),
        ([failed("a")], [failed("b")], ["changed_cause"], 1),
        ([failed("a")], [failed()], ["changed_cause"], 1),
        ([failed()], [entry(status="crashed")], ["changed_cause"], 1),
        ([failed("a")], [PASSED], ["fixed"], 0),
        ([failed("a")], [KNOWN], [], 0),
        ([PASSED], [], ["vanished"], 1),
        ([failed("a")], [DECLINED], ["unsupported"], 1),
        ([DECLINED], [DECLINED], [], 0),
        ([DECLINED], [PASSED], [], 0),
        ([entry(tolerance_used=0.4)], [entry(tolerance_used=0.9)], ["creeping"], 0),
        ([entry(tolerance_used=0.9)], [entry(tolerance_used=0.9)], [], 0),
        ([entry(tolerance_used=0.0)], [entry(tolerance_used=0.67)], [], 0),
    ],
)
def test_only_news_fails(here, before, now, kinds, code):
    outcome, found = compared(here, before, now)
    assert (found, outcome.code) == (kinds, code)


def test_every_report_says_what_changed(here):
    old = failed("old_fault", id="s/t/b")
    now = [old, failed("new_fault"), entry("s/t/c")]
    files = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    outcome, _ = compared(here, [old, PASSED, failed(id="s/t/c"), entry("s/t/d")], now, *files)
    html, markdown, junit = ((here.folder / name).read_text() for name in files[1::2])
    for text in (outcome.out, html, markdown):
        assert "1 new failure, 1 vanished, 1 fixed, 1 still failing" in text
        assert "was passed, now failed by new_fault" in text
    assert "old_fault" not in outcome.out + markdown
    assert html.index("new_fault: ") < html.index("old_fault: ")
    assert "vanished: s/t on builtin" in junit
