"""A traced model on the terminal: its layers' drift, the first wrong one, and the final answer."""

from collections import defaultdict
from itertools import pairwise

from rich.console import Console

from qvalidate.records.run import Run
from qvalidate.records.verdict import Status
from qvalidate.report.console import labelled, say, table
from qvalidate.report.drift import HEADING, Drifts, Row
from qvalidate.report.overview import Overview
from qvalidate.report.terminal import print_failure, print_verdict
from qvalidate.report.wording import counted, first_few, gist

_MOST_ROWS = 40
_NOTABLE_ROWS = 8
_PLOT_LINES = 8
_WIDEST_BAR = 4
_AXIS_WIDTH = 9
_BLOCKS = " ▁▂▃▄▅▆▇█"


def print_trace(console: Console, run: Run, seconds: float, verbose: bool) -> None:
    assert run.trace
    drifts = Drifts(run.trace, run.entries)
    sizes = f"{counted(len(run.entries), 'layer')}, {counted(run.trace.samples, 'sample')}"
    say(console, (run.trace.model, "bold"), f": {sizes}")
    _print_table(console, drifts.rows, verbose)
    if drifts.decades:
        _print_plot(console, drifts)
    _print_remarks(console, drifts)
    _print_wrong(console, drifts, verbose)
    for answer in drifts.answers:
        labelled(console, "Answer", answer)
    print_verdict(console, Overview(run), seconds)


def _print_table(console: Console, rows: list[Row], verbose: bool) -> None:
    """Of a long model: the first wrong layers, those where the drift grows most, and the last."""
    shown = rows
    if len(rows) > _MOST_ROWS and not verbose:
        heights = [0, *(row.height for row in rows)]
        rises = {i: after - before for i, (before, after) in enumerate(pairwise(heights))}
        steepest = sorted(filter(lambda i: rises[i] > 0, rises), key=lambda i: -rises[i])
        wrong = [i for i, row in enumerate(rows) if row.entry.status.is_failure]
        chosen = {*wrong[:_NOTABLE_ROWS], *steepest[:_NOTABLE_ROWS], len(rows) - 1}
        shown = [rows[i] for i in sorted(chosen)]
    styles = ["red" * row.entry.status.is_failure for row in shown]
    table(console, [HEADING, *(row.cells for row in shown)], "<<>>>>", styles)
    if hidden := len(rows) - len(shown):
        say(console, f"--verbose or --html shows the other {counted(hidden, 'layer')}.")
    console.print()


def _print_plot(console: Console, drifts: Drifts) -> None:
    """A bar for each layer, or for the worst of a few. A mark stands under each wrong one."""
    rows, room = drifts.rows, max(console.width - _AXIS_WIDTH - 1, 10)
    together = -(-len(rows) // room)
    bars = [rows[start : start + together] for start in range(0, len(rows), together)]
    width = min(room // len(bars), _WIDEST_BAR)
    eighths = [-int(-max(row.height for row in bar) * _PLOT_LINES * 8 // 1) for bar in bars]
    wrong = [any(row.entry.status.is_failure for row in bar) for bar in bars]
    labels = {_PLOT_LINES - 1: f"1e{drifts.decades[-1]}", 0: f"1e{drifts.decades[0]}"}
    say(console, ("Drift from the reference chain", "bold"), " (log scale)")
    for line in reversed(range(_PLOT_LINES)):
        cells = (_BLOCKS[min(max(height - 8 * line, 0), 8)] * width for height in eighths)
        styled = ((cell, "red" * is_wrong) for cell, is_wrong in zip(cells, wrong, strict=True))
        say(console, f"{labels.get(line, ''):>{_AXIS_WIDTH - 2}} │", *styled)
    marks = (("▲".center(width, "─"), "red") if is_wrong else "─" * width for is_wrong in wrong)
    say(console, "└".rjust(_AXIS_WIDTH), *marks)
    first, last = (f"layer {row.layer.layer}" for row in (rows[0], rows[-1]))
    say(console, " " * _AXIS_WIDTH, first, f" {last}".rjust(len(bars) * width - len(first)))
    console.print()


def _print_remarks(console: Console, drifts: Drifts) -> None:
    alike = defaultdict(list)
    for layer, entry, _ in drifts.rows:
        if entry.status is Status.UNSUPPORTED:
            text = entry.message + "; the reference computes it" * (
                layer.computed_by == "reference"
            )
            alike["Skipped", text].append(entry.test)
        elif entry.status is Status.WEAK:
            alike["Weak", entry.message].append(entry.test)
        elif layer.note:
            alike["Changed", f"it is judged {layer.note}"].append(entry.test)
    for (label, text), tests in sorted(alike.items()):
        labelled(console, label, f"{first_few(tests)}: {text}")
    for note in drifts.trace.notes:
        labelled(console, "Note", note)
    if alike or drifts.trace.notes:
        console.print()


def _print_wrong(console: Console, drifts: Drifts, verbose: bool) -> None:
    if not (wrong := drifts.wrong):
        return
    say(console, ("The first wrong layer is ", "bold"), drifts.first_wrong)
    for row in wrong if verbose else wrong[:1]:
        print_failure(console, [row.entry])
    alike = defaultdict(list)
    for row in () if verbose else wrong[1:]:
        alike[gist(row.entry)].append(row.entry.test)
    for cause, tests in list(alike.items())[:_NOTABLE_ROWS]:
        labelled(console, "Also", f"{first_few(tests)}: {cause}")
