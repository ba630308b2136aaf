"""qvalidate run"""

import sys
from time import perf_counter

import click

from qvalidate.cli.options import RUNNING, SELECTING, Options, with_options
from qvalidate.model.entry import Entry
from qvalidate.model.errors import InputError
from qvalidate.model.run import Run
from qvalidate.report.console import new_console, progress
from qvalidate.report.json_file import write_json
from qvalidate.report.terminal import print_report
from qvalidate.runner.environment import environment
from qvalidate.runner.plan import runs_on
from qvalidate.runner.run import run_cases
from qvalidate.suite.known import mark_known


@click.command()
@with_options(*SELECTING, *RUNNING, "seeds", "strict", "known_failures", "json_file")
def command(options: Options) -> None:
    """Run suites and print the mismatch report.

    PATHS are suite files, or folders of them.
    """
    start = perf_counter()
    setups, specs, seeds = options.setups(), options.specs(), options.seed_range()
    total = len(seeds) * sum(runs_on(spec, setup.target) for setup in setups for spec in specs)
    if not total:
        raise InputError("nothing selected: every case is excluded on these targets")
    run = Run(environment(), strict=options.strict, partial=bool(options.filter))
    failures, known, by_id = 0, options.known(), {spec.id: spec for spec in specs}
    names = {setup.target.name: setup.target.names for setup in setups}

    def count(entry: Entry) -> None:
        nonlocal failures
        mark_known(known, by_id[entry.id], entry, names[entry.target])
        failures += entry.status.is_failure
        advance(1, f"{len(run.entries):,} of {total:,} cases, {failures:,} failing")

    with progress(total) as advance:
        run_cases(run, specs, seeds, setups, options.jobs, count)
    try:
        if options.json_file:
            write_json(options.json_file, run)
    finally:
        print_report(new_console(), run, perf_counter() - start)
    sys.exit(run.exit_status)
