"""qvalidate cover"""

import textwrap
from pathlib import Path

import click

from qvalidate.cli.options import FILE, Options, with_options
from qvalidate.explore.shrink.suite import check_live
from qvalidate.explore.survey import survey
from qvalidate.ops import OPERATORS
from qvalidate.records.errors import InputError, unknown
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.survey import Covered, absent, print_survey
from qvalidate.report.wording import counted
from qvalidate.runner.pool import Pool
from qvalidate.suite.files import check_writable, write_atomically
from qvalidate.suite.write import dump_suite


@click.command()
@with_options("target", "jobs", "timeout", "plugin", "config")
@click.option("--op", "ops", multiple=True, metavar="NAME", help="Repeatable. [all]")
@click.option("--out", type=FILE, required=True, help="Write the suite here.")
def command(options: Options, ops: tuple[str, ...], out: Path) -> None:
    """Write a suite that covers every pair of traits that a target takes."""
    if wrong := [unknown("operator", name, OPERATORS) for name in ops if name not in OPERATORS]:
        raise InputError(*wrong)
    setup, *others = options.setups()
    if others:
        raise InputError("a covering fits one target; pick one with --target")
    check_live([setup])
    check_writable(out)
    names, target = sorted(set(ops) or OPERATORS), setup.target.name
    with Pool(setup, options.jobs) as pool, progress(len(names)) as advance:
        surveys = survey(pool, names, lambda op: advance(1, op))
    covered, missing = [Covered.of(one) for one in surveys if one.taken], list(absent(surveys))
    print_survey(console := new_console(), covered, missing)
    if not covered:
        raise InputError(f"{target} declined every case, so {out} is left alone")
    heading = [f"Every pair of traits that {target} takes, as `qvalidate cover` found them."]
    heading += [textwrap.fill(f"Declined: {line}", 98, subsequent_indent="  ") for line in missing]
    write_atomically(out, [dump_suite([c.test() for c in covered], "\n".join(heading)).encode()])
    cases, failing = sum(len(c.rows) for c in covered), sum(c.failing for c in covered)
    say(
        console,
        ("DONE", "bold green"),
        f"  wrote {counted(cases, 'case')} of {counted(len(covered), 'operator')} to {out}",
        f"; {failing:,} fail on {target}, and `qvalidate run` says why" if failing else "",
    )
