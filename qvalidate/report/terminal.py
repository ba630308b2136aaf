"""The mismatch report: the cause first, then the evidence, then the next command."""

import io
from functools import partial
from itertools import zip_longest

from rich.console import Console

from qvalidate.records.entry import Entry
from qvalidate.records.run import Run
from qvalidate.records.verdict import Element, Evidence, Status
from qvalidate.report import wording
from qvalidate.report.changes import Changes
from qvalidate.report.console import aligned, labelled, say, table
from qvalidate.report.groups import Tally, alike, by_test
from qvalidate.report.overview import Overview, notes

_GROUPS_IN_FULL = 10
_NOTES_SHOWN = 10
_LOG_LINES = 8
_SHADES = "·░░░▒▒▒▓▓█"
_CHANGES_SHOWN = 30
_SHORT_TABLE = 20
_TEXT_WIDTH = 100


def print_report(
    console: Console, run: Run, seconds: float | None = None, changes: Changes | None = None
) -> None:
    """Against a baseline, only what has changed."""
    overview = Overview(run, changes)
    if changes:
        _print_failures(console, overview.new_failures)
        _print_changes(console, changes)
    else:
        tallies = by_test(run.entries)
        sections = [
            partial(_print_failures, console, overview.failures),
            partial(_print_remarks, console, run.entries),
            partial(_print_tests, console, tallies),
        ]
        # A long table comes first, or it would scroll the failures off the screen.
        for section in sections if len(tallies) <= _SHORT_TABLE else reversed(sections):
            section()
    _print_verdict(console, overview, seconds)


def _print_failures(console: Console, groups: list[list[Entry]]) -> None:
    for group in groups[:_GROUPS_IN_FULL]:
        print_failure(console, group)
    if rest := groups[_GROUPS_IN_FULL:]:
        say(console, (f"{wording.counted(len(rest), 'more group')} of failures:", "bold"))
        _print_notes(console, rest, "red")


def _print_remarks(console: Console, entries: list[Entry]) -> None:
    # A gap in an operator that the target has says more than an operator that it lacks.
    ran = {(e.target, e.op) for e in entries if e.status is not Status.UNSUPPORTED}
    for status in (Status.KNOWN, Status.WEAK, Status.UNSUPPORTED):
        groups = alike(e for e in entries if e.status is status)
        groups.sort(key=lambda group: (group[0].target, group[0].op) not in ran)
        _print_notes(console, groups, "yellow")
    _print_forgiven(console, entries)


def as_text(entry: Entry) -> str:
    """One entry's part of the report, without colours."""
    console = Console(
        file=(text := io.StringIO()), width=_TEXT_WIDTH, markup=False, highlight=False
    )
    if entry.status.is_failure:
        print_failure(console, [entry])
    else:
        used = f"{entry.compared:,} elements use {wording.share(entry.tolerance_used)}"
        say(console, f"{entry.status.upper():<8}  {entry.suite}/{entry.test}  on {entry.target}")
        labelled(console, "", entry.message or f"{used} of the tolerance ({entry.tolerance})")
    return text.getvalue().rstrip()


def print_failure(console: Console, group: list[Entry]) -> None:
    entry = group[0]
    test = f"{entry.suite}/{entry.test}"
    heading = (f"{entry.status.upper():<8}", "bold red"), "  ", (test, "bold")
    say(console, *heading, f"  on {entry.target}", f", seed {entry.seed}" * bool(entry.reproduce))
    for label, text in notes(group):
        labelled(console, label, text)
    for evidence in entry.evidence[:1]:
        _print_elements(console, evidence)
    if log := entry.log.strip("\n"):
        labelled(console, "Output", "\n".join(log.splitlines()[-_LOG_LINES:]), wrap=False)
    if entry.reproduce:
        labelled(console, "Rerun", entry.reproduce, wrap=False)
    console.print()


def _print_elements(console: Console, evidence: Evidence) -> None:
    lines = aligned(wording.worst_elements(evidence), "<>>>")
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
        labelled(console, "", wording.headline(entry))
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


def _print_tests(console: Console, tallies: dict[tuple[str, str], Tally]) -> None:
    idle = {key for key, t in tallies.items() if set(+t.statuses) == {Status.UNSUPPORTED}}
    if len(idle) > _SHORT_TABLE:
        say(console, f"Left out: {len(idle):,} rows in which every case is unsupported")
        tallies = {key: tally for key, tally in tallies.items() if key not in idle}
    if not tallies:
        return
    seen = [s for s in Status if any(tally.statuses[s] for tally in tallies.values())]
    rows = [["Test", "Target", *(status.capitalize() for status in seen), "Tolerance used"]]
    for (test, target), tally in tallies.items():
        counts = (
            f"{tally.statuses[status]:,}" if tally.statuses[status] else "" for status in seen
        )
        judged = any(tally.statuses[s] for s in (Status.PASSED, Status.FAILED, Status.WEAK))
        rows.append([test, target, *counts, wording.share(tally.tolerance_used) if judged else ""])
    numbers, colours = ">" * (len(seen) + 1), [_colour(tally) for tally in tallies.values()]
    if len(aligned(rows, f"<<{numbers}")[0]) <= console.width:
        table(console, rows, f"<<{numbers}", colours)
        console.print()
        return
    # Each target's name stands above a table of its own.
    heading = ["Test", *rows[0][2:-1], "Tolerance used" if len(seen) < 3 else "Used"]
    for target in dict.fromkeys(target for _, target in tallies):
        own = [pair for pair in zip(rows[1:], colours, strict=True) if pair[0][1] == target]
        say(console, (f"On {target}", "bold"))
        body = [[row[0], *row[2:]] for row, _ in own]
        table(console, [heading, *body], f"<{numbers}", [colour for _, colour in own])
        console.print()


def _colour(tally: Tally) -> str:
    if any(status.is_failure for status in +tally.statuses):
        return "red"
    return "" if set(+tally.statuses) == {Status.PASSED} else "yellow"


def _print_changes(console: Console, changes: Changes) -> None:
    lines = changes.lines()
    for label, test, target, detail, is_news in lines[:_CHANGES_SHOWN]:
        style = "bold red" if is_news else "bold green" if label == "fixed" else "bold yellow"
        say(console, (f"{label.upper():<8}", style), f"  {test}  on {target}")
        labelled(console, "", detail)
    if hidden := lines[_CHANGES_SHOWN:]:
        say(console, f"... and {len(hidden):,} more; see --html or --json")
    if lines:
        console.print()


def _print_verdict(console: Console, overview: Overview, seconds: float | None) -> None:
    for stale in overview.stale:
        say(console, ("STALE", "bold yellow"), "     a known failure is stale")
        labelled(console, "", stale)
    for objection in overview.objections:
        say(console, (objection, "red"))
    if overview.changes:
        say(console, f"Since the baseline: {overview.changes}")
    took = "" if seconds is None else f" in {seconds:.1f} s"
    style = "bold red" if overview.exit_status else "bold green"
    say(console, (overview.verdict, style), f"  {overview.totals}{took}")
