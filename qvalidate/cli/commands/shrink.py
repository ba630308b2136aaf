"""qvalidate shrink"""

import sys
from pathlib import Path

import click

from qvalidate.cli.options import FILE, RUNNING, SELECTING, Options, with_options
from qvalidate.explore.shrink.search import Shrunk
from qvalidate.explore.shrink.suite import check_live, names_for, shrink_failures, write_suite
from qvalidate.records.errors import InputError
from qvalidate.report import wording
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.findings import print_shrunk
from qvalidate.runner.pool import Pool
from qvalidate.suite.files import check_writable


@click.command()
@with_options(*SELECTING, *RUNNING, "seeds", "known_failures")
@click.option("--out", type=FILE, required=True, help="Write the minimal cases as a suite.")
@click.option(
    "--time",
    "seconds",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    metavar="SECONDS",
    help="The budget for shrinking, on each target. [120]",
)
def command(options: Options, out: Path, seconds: float) -> None:
    """Reduce each failing case of the suites in PATHS to a minimal one."""
    check_live(setups := options.setups())
    specs = options.specs()
    if out.resolve() in {file.resolve() for file in {spec.origin.file for spec in specs}}:
        raise InputError(f"--out would overwrite the suite {out}")
    check_writable(out)
    cases: list[Shrunk] = []
    details, status = {}, 0
    try:
        with progress(None) as advance:
            for setup in setups:
                with Pool(setup, options.jobs) as pool:
                    details[setup.target.name] = pool.details
                    seeds = options.seed_range()
                    cases += shrink_failures(
                        pool, specs, seeds, seconds, lambda note: advance(1, note)
                    )
    except KeyboardInterrupt:
        status = 130
    console, named = new_console(), names_for(cases)
    if cases:
        write_suite(out, named, details)
    origins = [f"by shrinking {c.original_size:,} elements to {c.case.size:,}" for c in cases]
    print_shrunk(console, named, origins, out, setups)
    written = f"Wrote {wording.counted(len(cases), 'minimal case')} to {out}."
    say(
        console,
        written if cases else f"No case fails on {', '.join(details)}, so nothing is written.",
    )
    sys.exit(status)
