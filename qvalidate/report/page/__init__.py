"""The HTML report: one file that needs no other, and no network."""

import json
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from qvalidate.records.verdict import Status
from qvalidate.report import wording
from qvalidate.report.drift import HEADING, Drifts
from qvalidate.report.groups import by_test
from qvalidate.report.overview import Overview, notes
from qvalidate.report.page.plots import bars, scatters

_GROUPS_DRAWN = 300
_ROWS_LISTED = 1000


def _rows(overview: Overview) -> Iterator[Markup]:
    """The table's data. The page lays out only the rows in view, which keeps it quick."""
    changes = overview.changes.cases if overview.changes else []
    labels = {(change.entry.id, change.entry.target): change.kind.label for change in changes}
    for entry in overview.run.entries:
        judged = entry.compared and wording.share(entry.tolerance_used)
        row = [entry.status.value, entry.id, entry.target, str(entry.seed), judged or ""]
        if label := labels.get((entry.id, entry.target)):
            row.append(f"{label}. {wording.headline(entry)}")
        elif entry.status is not Status.PASSED:
            row.append(wording.headline(entry))
        if entry.status.is_failure:
            row.append(entry.reproduce)
        # Without a <, no text can end the script element that holds it.
        yield Markup(json.dumps(row, separators=(",", ":")).replace("<", "\\u003c"))


def _visible(value: Any) -> Any:
    return wording.printable(value) if type(value) is str else value


def page(overview: Overview) -> Iterator[str]:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    run = overview.run
    return templates.get_template("report.html").generate(
        overview=overview,
        run=run,
        statuses=sorted(run.summary, key=list(Status).index),
        tests=by_test(run.entries),
        rows=_rows(overview),
        drifts=run.trace and Drifts(run.trace, run.entries),
        drift_heading=HEADING,
        notes=notes,
        bars=bars,
        scatters=scatters,
        wording=wording,
        groups_drawn=_GROUPS_DRAWN,
        rows_listed=_ROWS_LISTED,
    )
