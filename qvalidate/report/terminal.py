"""The mismatch report: the cause first, then the evidence, then the next command."""

from collections import Counter
from itertools import zip_longest

from rich.console import Console

from qvalidate.model.entry import Element, Entry, Evidence, Status
from qvalidate.model.run import Run
from qvalidate.report import wording
from qvalidate.report.console import aligned, labelled, say, table
from qvalidate.report.groups import Tally, alike, by_test

_GROUPS_IN_FULL = 10
_NOTES_SHOWN = 10
_LOG_LINES = 8
_SHADES = "·░░░▒▒▒▓▓█"
_AXES = {4: "[n, h, w, c]", 2: "[row, col]"}


def print_report(console: Console, run: Run, seconds: float | None = None) -> None:
    groups = alike(entry for entry in run.entries if entry.status.is_failure)
    for group in groups[:_GROUPS_IN_FULL]:
        print_failure(console, group)
    if rest := groups[_GROUPS_IN_FULL:]:
        say(console, (f"{wording.counted(len(rest), 'more group')} of failures:", "bold"))
        _print_notes(console, rest, "red")
    for status in (Status.WEAK, Status.UNSUPPORTED):
        _print_notes(console, alike(e for e in run.entries if e.status is status), "yellow")
    _print_forgiven(console, run.entries)
    _print_tests(console, run.entries)
    print_verdict(console, run, seconds)


def print_failure(console: Console, group: list[Entry]) -> None:
    entry = group[0]
    test = f"{entry.suite}/{entry.test}"
    heading = (f"{entry.status.upper():<8}", "bold red"), "  ", (test, "bold")
    say(console, *heading, f"  on {entry.target}, seed {entry.seed}")
    if fields := entry.id.removeprefix(test).removeprefix("/"):
        labelled(console, "Case", fields.replace(",", " "))
    if len(group) > 1:
        tests = len({(other.suite, other.test) for other in group})
        spread = f", in {tests} tests" if tests > 1 else ""
        labelled(console, "Also", f"{len(group) - 1:,} more like it{spread}")
    for cause in entry.causes[:1]:
        confined = " (in the tail only)" if cause.region == "tail" else ""
        labelled(console, "Cause", f"{cause.fault}{confined}: {cause.explanation}")
        labelled(console, "Fix", cause.fix)
    if others := [cause.fault for cause in entry.causes[1:]]:
        labelled(console, "Or", f"{', '.join(others)}: the same outputs on this data")
    if entry.diagnosis:
        labelled(console, "Cause", entry.diagnosis)
    if not entry.evidence:
        labelled(console, "Problem", entry.message)
    for evidence in entry.evidence:
        named = "" if evidence.output == "output" else f"{evidence.output}: "
        labelled(console, "Wrong", f"{named}{wording.extent(evidence)}")
        labelled(console, "", wording.severity(evidence))
        if evidence is entry.evidence[0]:
            _print_elements(console, evidence)
    if log := entry.log.strip("\n"):
        labelled(console, "Output", "\n".join(log.splitlines()[-_LOG_LINES:]), wrap=False)
    labelled(console, "Rerun", entry.reproduce, wrap=False)
    console.print()


def _print_elements(console: Console, evidence: Evidence) -> None:
    def row(element: Element) -> list[str]:
        exact = wording.stored_value(element.exact, evidence.dtype, unrounded=True)
        rounded = (wording.stored_value(v, evidence.dtype) for v in (element.expected, element.got))
        return [str(list(element.index)), exact, *rounded]

    heading = [_AXES.get(len(evidence.shape), "index"), "exact", "expected", "got"]
    lines = aligned([heading, *map(row, evidence.worst)], "<>>>")
    picture = ["".join(_SHADES[int(digit)] for digit in cells) for cells in evidence.map]
    width = len(lines[0])
    if 4 + width + 4 + len(picture[0]) <= console.width:
        pairs = zip_longest(lines, picture, fillvalue="")
        lines = [f"{line:<{width}}    {cells}" for line, cells in pairs]
    else:
        lines += ["", *picture]
    console.print()
    for line in lines:
        say(console, "    ", line)
    console.print()


def _print_notes(console: Console, groups: list[list[Entry]], colour: str) -> None:
    """A line or two for each group."""
    for entry, *others in groups[:_NOTES_SHOWN]:
        heading = (f"{entry.status.upper():<8}", f"bold {colour}"), f"  {entry.suite}/{entry.test}"
        say(console, *heading, f"  on {entry.target}, {wording.counted(1 + len(others), 'case')}")
        labelled(console, "", entry.causes[0].fault if entry.causes else entry.message)
    if hidden := groups[_NOTES_SHOWN:]:
        say(console, f"... and {wording.counted(sum(map(len, hidden)), 'case')} more; see --json")
    if groups:
        console.print()


def _print_forgiven(console: Console, entries: list[Entry]) -> None:
    worst: dict[tuple[str, str, str], tuple[Entry, Element]] = {}
    for entry in entries:
        if (element := entry.worst_forgiven) and not entry.status.is_failure:
            key = entry.suite, entry.test, entry.target
            if key not in worst or element.error > worst[key][1].error:
                worst[key] = entry, element
    for entry, element in worst.values():
        heading = ("OUTLIERS", "bold yellow"), f"  {entry.suite}/{entry.test}"
        say(console, *heading, f"  on {entry.target}, seed {entry.seed}")
        values = f"expected {element.expected:g}, got {element.got:g} at {list(element.index)}"
        labelled(console, "", f"{entry.mismatches:,} forgiven; the worst: {values}")
    if worst:
        console.print()


def _print_tests(console: Console, entries: list[Entry]) -> None:
    if not (tallies := by_test(entries)):
        return
    seen = [s for s in Status if any(tally.statuses[s] for tally in tallies.values())]
    rows = [["Test", "Target", *(status.capitalize() for status in seen), "Tolerance used"]]
    for (test, target), tally in tallies.items():
        counts = (
            f"{tally.statuses[status]:,}" if tally.statuses[status] else "" for status in seen
        )
        judged = any(tally.statuses[s] for s in (Status.PASSED, Status.FAILED, Status.WEAK))
        rows.append([test, target, *counts, wording.share(tally.tolerance_used) if judged else ""])
    if len(aligned(rows, "<" * len(rows[0]))[0]) > console.width:
        rows[0][-1] = "Used"
    table(console, rows, "<<" + ">" * (len(seen) + 1), [_colour(t) for t in tallies.values()])
    console.print()


def _colour(tally: Tally) -> str:
    if any(status.is_failure for status in +tally.statuses):
        return "red"
    return "" if set(+tally.statuses) == {Status.PASSED} else "yellow"


def print_verdict(console: Console, run: Run, seconds: float | None = None) -> None:
    for objection in run.objections():
        say(console, (objection, "red"))
    for target in run.idle_targets():
        say(console, (f"{target} supports none of the selected cases", "red"))
    counts: dict[str, Counter[Status]] = {name: Counter() for name in run.environment["targets"]}
    for entry in run.entries:
        counts[entry.target][entry.status] += 1
    verdict = "INTERRUPTED" if run.interrupted else "FAIL" if run.exit_status else "PASS"
    totals = "; ".join(f"{wording.statuses(c) or 'nothing'} on {t}" for t, c in counts.items())
    took = "" if seconds is None else f" in {seconds:.1f} s"
    say(console, (verdict, "bold red" if run.exit_status else "bold green"), f"  {totals}{took}")
