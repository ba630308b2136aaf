"""The terminal report's account of the cases that did not fail."""

from rich.console import Console

from qvalidate.records.entry import Entry
from qvalidate.records.verdict import Element, Status
from qvalidate.report import wording
from qvalidate.report.console import aligned, labelled, say, table
from qvalidate.report.declines import declines
from qvalidate.report.groups import Tally, alike, by_test

_GROUPS_SHOWN = 3
_REASONS_SHOWN = 6
_ROWS_SHOWN = 12


def print_remarks(console: Console, entries: list[Entry], verbose: bool) -> None:
    """Unless `verbose`, long lists are cut short and a long table is left out."""
    for status in (Status.KNOWN, Status.WEAK):
        groups = alike(entry for entry in entries if entry.status is status)
        _print_groups(console, groups, len(groups) if verbose else _GROUPS_SHOWN)
    for declined in declines(entries):
        count = wording.counted(declined.cases, "case")
        say(console, ("DECLINED", "bold yellow"), f"  {count} on {declined.target}")
        for label, text in declined.lines(len(declined.reasons) if verbose else _REASONS_SHOWN):
            labelled(console, label, text)
        console.print()
    _print_forgiven(console, entries)
    tallies = by_test(entries)
    if tallies and (verbose or len(tallies) <= _ROWS_SHOWN):
        _print_tests(console, tallies)


def _print_groups(console: Console, groups: list[list[Entry]], most: int) -> None:
    for entry, *others in groups[:most]:
        status = (f"{entry.status.upper():<8}", "bold yellow")
        count = wording.counted(1 + len(others), "case")
        say(console, status, f"  {entry.suite}/{entry.test}  on {entry.target}, {count}")
        labelled(console, "", wording.headline(entry))
    if hidden := [entry for group in groups[most:] for entry in group]:
        tests = list(dict.fromkeys(f"{entry.suite}/{entry.test}" for entry in hidden))
        labelled(console, "Also", f"{len(hidden):,} more, in {wording.first_few(tests)}")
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
