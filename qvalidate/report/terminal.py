"""The mismatch report: the cause first, then the evidence, then the next command."""

import io
from itertools import zip_longest

from rich.console import Console

from qvalidate.records.entry import Entry
from qvalidate.records.run import Run
from qvalidate.records.verdict import Evidence
from qvalidate.report import wording
from qvalidate.report.changes import Changes
from qvalidate.report.console import aligned, labelled, say
from qvalidate.report.overview import Overview, notes
from qvalidate.report.remarks import print_remarks

_CAUSES_LISTED = 40
_GROUPS_IN_FULL = 3
_LOG_LINES = 8
_SHADES = "·░░░▒▒▒▓▓█"
_CHANGES_SHOWN = 30
_TEXT_WIDTH = 100


def print_report(
    console: Console,
    run: Run,
    seconds: float | None = None,
    changes: Changes | None = None,
    verbose: bool = False,
) -> None:
    """Against a baseline, only what has changed."""
    overview = Overview(run, changes)
    _print_failures(console, overview.new_failures if changes else overview.failures, verbose)
    if changes:
        _print_changes(console, changes)
    else:
        print_remarks(console, run.entries, verbose)
    print_verdict(console, overview, seconds)


def _print_failures(console: Console, groups: list[list[Entry]], verbose: bool) -> None:
    """A line for each cause, and then the worst in full."""
    if len(groups) > 1:
        _print_causes(console, groups, len(groups) if verbose else _CAUSES_LISTED)
    shown = groups if verbose else groups[:_GROUPS_IN_FULL]
    for group in shown:
        print_failure(console, group)
    if folded := len(groups) - len(shown):
        say(console, f"--verbose or --html shows the other {folded:,} in full.")
        console.print()


def _print_causes(console: Console, groups: list[list[Entry]], most: int) -> None:
    say(console, (f"{len(groups):,} kinds of failure, the worst first", "bold"))
    several_targets = len({group[0].target for group in groups}) > 1
    rows = [
        [f"{len(group):,}", *[group[0].target] * several_targets, wording.operators(group)]
        for group in groups[:most]
    ]
    for start, group in zip(aligned(rows, "><<"[: len(rows[0])]), groups, strict=False):
        room = max(_TEXT_WIDTH // 2, console.width - len(start) - 4)
        say(console, "  ", (start, "red"), "  ", wording.cut(wording.gist(group[0]), room))
    if rest := [entry for group in groups[most:] for entry in group]:
        labelled(console, "Also", f"{len(rest):,} more, of {wording.operators(rest)}")
    console.print()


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


def print_verdict(console: Console, overview: Overview, seconds: float | None) -> None:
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
