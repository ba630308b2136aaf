"""Writing the report files that the options ask for."""

from collections.abc import Iterable
from pathlib import Path

from qvalidate.cli.options import Options
from qvalidate.records.run import Run
from qvalidate.report.changes import Changes
from qvalidate.report.json_file import write_json
from qvalidate.report.overview import Overview
from qvalidate.suite.files import write_atomically


def _write(path: Path, texts: Iterable[str]) -> None:
    write_atomically(path, (text.encode() for text in texts))


def write_reports(options: Options, run: Run, changes: Changes | None = None) -> None:
    """The JSON comes first, since `qvalidate report` can make the others from it."""
    overview = Overview(run, changes)
    if options.json_file:
        write_json(options.json_file, run, **({"changes": changes.document()} if changes else {}))
    # Each is imported only when it is asked for, so that a plain run starts quickly.
    if options.junit:
        from qvalidate.report.junit import junit

        _write(options.junit, junit(overview))
    if options.markdown:
        from qvalidate.report.markdown import markdown

        _write(options.markdown, markdown(overview))
    if options.html:
        from qvalidate.report.page import page

        _write(options.html, page(overview))
