"""The table of the fault catalogue."""

from pathlib import Path

from docs.generate.pages import filled, table
from qvalidate.report.catalogue import describe_faults


def files() -> dict[Path, str]:
    rows = [(f"`{fault.name}`", fault.summary, fault.shows_with) for fault in describe_faults()]
    heading = ["Name", "What happens", "Shows only with"]
    return filled("reference/diagnosis.md", table(heading, rows))
