"""What `fuzz` and `shrink` print."""

import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from qvalidate.model.entry import Status
from qvalidate.report import wording
from qvalidate.report.console import labelled, say, table
from qvalidate.report.terminal import print_failure
from qvalidate.runner.session import Setup
from qvalidate.suite.write import dump_suite
from qvalidate.tools.fuzz.campaign import Campaign
from qvalidate.tools.shrink.search import Shrunk

_MOST_LINES = 16
_REASONS_SHOWN = 3


def print_shrunk(
    console: Console, name: str, shrunk: Shrunk, out: Path | None, setup: Setup, about: str
) -> None:
    if out:
        rerun = shlex.join(["qvalidate", "run", str(out), "--filter", f"/{name}$"])
        rerun += f" {setup.options}" + " --seeds 2" * shrunk.needs_rerun
    else:
        rerun = "add --out FILE to keep the findings as a suite"
    print_failure(console, [replace(shrunk.entry, id=name, suite="", test=name, reproduce=rerun)])
    labelled(console, "Found", about)
    for position, note in enumerate(shrunk.notes):
        labelled(console, "" if position else "Note", note)
    _, *lines = dump_suite([shrunk.test(name)]).splitlines()
    console.print()
    for line in lines[:_MOST_LINES] + ["    ..."] * (len(lines) > _MOST_LINES):
        say(console, (f"  {line}", "dim"))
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
