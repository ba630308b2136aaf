"""qvalidate run"""

import sys
from dataclasses import replace
from time import perf_counter

import click

from qvalidate.cli.options import REPORTS, RUNNING, SELECTING, Options, with_options
from qvalidate.cli.reports import write_reports
from qvalidate.records.run import Run
from qvalidate.report.console import new_console, progress
from qvalidate.report.journal import check_resumable, earlier_run, journal_of, journaling
from qvalidate.report.terminal import print_report
from qvalidate.runner.compact import compact
from qvalidate.runner.environment import environment
from qvalidate.runner.identity import identify
from qvalidate.runner.plan import Plan
from qvalidate.runner.resume import still_holds
from qvalidate.runner.run import Workers, conclude, note_boards, run_plan, started
from qvalidate.suite.files import check_writable

_NIGHTLY = ("known_failures", "shard", "resume", "rejudge", "save_failures", "scheduler")
_LARGE_RUN = 10_000  # entries; fewer are not worth the time that compacting takes


@click.command()
@with_options(
    *SELECTING, *RUNNING, "against", "rounding", "seeds", "strict", "verbose", *_NIGHTLY, *REPORTS
)
def command(options: Options) -> None:
    """Run suites and print the mismatch report.

    PATHS are suite files, or folders of them.
    """
    start = perf_counter()
    setups, shard = options.setups(), options.part()
    setups = [replace(setup, resumable=bool(options.json_file)) for setup in setups]
    earlier = _resumed(options)
    plan = Plan(options.specs(), options.seed_range(), setups, shard)
    if options.save_failures:
        check_writable(options.save_failures / "failure.yaml")
    if shard and shard.count > 1 and options.seed == "random":
        click.echo("warning: shards merge only if all are given the same --seed", err=True)
    run = Run(environment(), strict=options.strict, partial=bool(options.filter), shard=shard)
    if any(getattr(options, name) for name in REPORTS):
        run.identity = identify(plan)
    if earlier:
        check_resumable(earlier, run)
        run.entries = earlier.entries
    try:
        _fill(run, plan, earlier, options)
    except KeyboardInterrupt:
        run.interrupted = True
    conclude(run, plan)
    try:
        write_reports(options, run)
        if journal := journal_of(options.json_file):
            journal.unlink(missing_ok=True)
        note_boards(setups, run)
    finally:
        print_report(new_console(), run, perf_counter() - start, verbose=options.verbose)
    sys.exit(run.exit_status)


def _resumed(options: Options) -> Run | None:
    earlier = earlier_run(options.json_file) if options.resume else None
    if earlier and earlier.identity and not earlier.interrupted:
        return None  # that run is over, and says nothing about the code of today
    if earlier and earlier.identity and options.seed == "random":
        options.seed = str(earlier.identity.first_seed)
    return earlier


def _drop_outdated(run: Run, plan: Plan, pool: Workers) -> None:
    name = pool.setup.target.name
    entries = [entry for entry in run.entries if entry.target == name]
    if entries and not still_holds(entries, plan, pool):
        click.echo(f"{name} no longer gives the same outputs, so it starts again.", err=True)
        run.entries = [entry for entry in run.entries if entry.target != name]


def _fill(run: Run, plan: Plan, earlier: Run | None, options: Options) -> None:
    """Add the entries that `run` lacks."""
    with started(plan.setups, run.environment, options.jobs, options.scheduler) as pools:
        if earlier:
            check_resumable(earlier, run)
            for pool in pools:
                _drop_outdated(run, plan, pool)
            click.echo(f"Resuming: {len(run.entries):,} of {plan.size:,} are done.", err=True)
        failures = sum(entry.status.is_failure for entry in run.entries)
        with (
            journaling(journal_of(options.json_file), run) as record,
            progress(plan.size - len(run.entries)) as advance,
        ):
            for entry in run_plan(plan, pools, run.entries, options.save_failures):
                record(entry)
                run.entries.append(compact(entry) if plan.size > _LARGE_RUN else entry)
                failures += entry.status.is_failure
                advance(1, f"{len(run.entries):,} of {plan.size:,} cases, {failures:,} failing")
