"""What `fuzz` and `shrink` print."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console

from qvalidate.explore.fuzz.campaign import Campaign
from qvalidate.explore.shrink.search import Shrunk
from qvalidate.records.verdict import Status
from qvalidate.report import wording
from qvalidate.report.console import labelled, say, table
from qvalidate.runner.session import Setup
from qvalidate.suite.write import dump_suite

_SHOWN_IN_FULL = 10
_MOST_LINES = 16
_REASONS_SHOWN = 3


def print_shrunk(
    console: Console,
    named: Mapping[str, Shrunk],
    origins: Sequence[str],
    out: Path | None,
    setups: Sequence[Setup],
) -> None:
    """`origins` says where each case came from. The first few are shown in full."""
    options = {setup.target.name: setup.options for setup in setups}
    for position, ((name, shrunk), origin) in enumerate(zip(named.items(), origins, strict=True)):
        entry = shrunk.entry
        say(
            console,
            (f"{entry.status.upper():<8}", "bold red"),
            "  ",
            (name, "bold"),
            f"  on {entry.target}",
        )
        for cause in entry.causes[:1]:
            labelled(console, "Cause", f"{cause.fault}: {cause.explanation}")
        if entry.failure == "differs":
            labelled(console, "Cause", entry.diagnosis)
        labelled(console, "Problem", shrunk.problem)
        labelled(console, "Found", origin)
        for line, note in enumerate(shrunk.notes):
            labelled(console, "" if line else "Note", note)
        if position < _SHOWN_IN_FULL or not out:
            _, _, *lines = dump_suite([shrunk.test(name)]).splitlines()
            shown = (
                lines if not out else lines[:_MOST_LINES] + ["    ..."] * (len(lines) > _MOST_LINES)
            )
            labelled(console, "Case", "\n".join(line[4:] for line in shown), wrap=False)
        if out:
            rerun = shlex.join(["qvalidate", "run", str(out), "--filter", f"/{name}$"])
            rerun += f" {options[entry.target]}" + " --seeds 2" * shrunk.needs_rerun
            labelled(console, "Rerun", rerun, wrap=False)
        console.print()


def print_coverage(console: Console, campaigns: Mapping[str, Campaign]) -> None:
    for target, campaign in campaigns.items():
        total = sum(campaign.coverage.values(), Counter[Status]())
        rows, idle = [["Operator", "Cases", "Declined", "Failing"]], []
        for op, counts in sorted(campaign.coverage.items()):
            declined = counts[Status.UNSUPPORTED] / counts.total()
            failing = sum(count for status, count in counts.items() if status.is_failure)
            if declined == 1:
                idle.append(op)
            elif declined or failing:
                rows.append([op, f"{counts.total():,}", f"{declined:.0%}", f"{failing:,}"])
        if len(rows) > 1:
            table(console, rows, "<>>>")
            console.print()
        ran = f"{len(campaign.coverage) - len(idle)} of {len(campaign.coverage)} operators ran"
        declined = total[Status.UNSUPPORTED] / max(1, total.total())
        say(console, (target, "bold"), f": {ran}, {declined:.0%} of cases declined")
        labelled(console, "Cases", wording.statuses(total) or "none")
        if idle:
            labelled(console, "Idle", ", ".join(idle))
        for position, (reason, count) in enumerate(campaign.reasons.most_common(_REASONS_SHOWN)):
            labelled(console, "" if position else "Why", f"{count:,}: {reason}")
        console.print()
