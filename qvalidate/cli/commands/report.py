"""qvalidate report"""

import sys
from pathlib import Path

import click

from qvalidate.cli.options import FILE, REPORTS, Options, with_options
from qvalidate.cli.reports import write_reports
from qvalidate.report.changes import compare_runs
from qvalidate.report.console import new_console
from qvalidate.report.json_file import read_json
from qvalidate.report.merge import merge
from qvalidate.report.overview import Overview
from qvalidate.report.terminal import print_report


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="JSON...")
@with_options("baseline", "strict", "verbose", *REPORTS, "config")
def command(options: Options, files: tuple[Path, ...]) -> None:
    """Merge saved shards, render them, and compare them with a baseline.

    JSON is one saved run, or all the shards of one. Exits as that run would have; with --baseline,
    1 means a new failure, a changed cause, or a case that is now missing or unsupported.
    """
    run = merge([(path, read_json(path)) for path in files])
    run.strict |= options.strict
    changes = compare_runs(read_json(options.baseline), run) if options.baseline else None
    try:
        write_reports(options, run, changes)
    finally:
        print_report(new_console(), run, changes=changes, verbose=options.verbose)
    sys.exit(Overview(run, changes).exit_status)
