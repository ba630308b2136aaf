"""qvalidate fuzz"""

import math
import sys
import time
from collections import Counter
from pathlib import Path

import click

from qvalidate.cli.options import COUNT, FILE, REPORTS, RUNNING, Options, with_options
from qvalidate.cli.reports import write_reports
from qvalidate.explore.fuzz.campaign import Campaign
from qvalidate.explore.shrink.suite import check_live, names_for, write_suite
from qvalidate.ops import OPERATORS
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError, unknown
from qvalidate.records.run import Run
from qvalidate.records.verdict import Status
from qvalidate.report import wording
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.findings import print_coverage, print_shrunk
from qvalidate.runner.compact import compact
from qvalidate.runner.environment import environment
from qvalidate.runner.pool import Pool
from qvalidate.suite.config import DEFAULT_TIMEOUT
from qvalidate.suite.files import check_writable

_DEFAULT_CASES = 10_000
# Drawn cases are small, so a kernel that takes this long hangs.
_TIMEOUT = 10.0


@click.command()
@with_options(*RUNNING, "against", "rounding", "plugin", "config", "known_failures", *REPORTS)
@click.option("--op", "ops", multiple=True, metavar="NAME", help="Repeatable. [all]")
@click.option("--cases", type=COUNT, help=f"Stop after so many for each target. [{_DEFAULT_CASES}]")
@click.option(
    "--time",
    "seconds",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Stop after so long, shrinking included.",
)
@click.option("--out", type=FILE, help="Write the findings as a suite.")
@click.option("--case", metavar="JSON", help="Run only this case, as an entry's `reproduce` does.")
def command(
    options: Options,
    ops: tuple[str, ...],
    cases: int | None,
    seconds: float | None,
    out: Path | None,
    case: str | None,
) -> None:
    """Draw cases with no suite, and report each distinct defect as a minimal case."""
    if wrong := [unknown("operator", name, OPERATORS) for name in ops if name not in OPERATORS]:
        raise InputError(*wrong)
    if options.timeout == DEFAULT_TIMEOUT:
        options.timeout = _TIMEOUT
    check_live(setups := options.setups())
    if out:
        check_writable(out)
    start, names = time.monotonic(), sorted(set(ops) or OPERATORS)
    limit, budget = cases or (math.inf if seconds else _DEFAULT_CASES), seconds or math.inf
    run, statuses = Run(environment(), partial=True), Counter[Status]()
    keeps_entries = any(getattr(options, name) for name in REPORTS)
    campaigns: dict[str, Campaign] = {}
    shown = 0.0

    def count(entry: Entry) -> None:
        nonlocal shown
        statuses[entry.status] += 1
        if keeps_entries:
            run.entries.append(compact(entry))
        drawn = statuses.total()
        done = max(drawn / limit / len(setups), (time.monotonic() - start) / budget)
        found = sum(campaign.findings.count for campaign in campaigns.values())
        declined = statuses[Status.UNSUPPORTED] / drawn
        advance(done - shown, f"{drawn:,} cases, {declined:.0%} declined, {found} found")
        shown = done

    try:
        with progress(1) as advance:
            for setup in setups:
                with Pool(setup, options.jobs) as pool:
                    run.environment["targets"][setup.target.name] = pool.details
                    campaign = Campaign(pool, count, budget / len(setups))
                    campaigns[setup.target.name] = campaign
                    if case:
                        campaign.replay(case, options.first_seed)
                    else:
                        campaign.run(names, options.first_seed, limit)
    except KeyboardInterrupt:
        run.interrupted = True

    findings = [f for campaign in campaigns.values() for f in campaign.findings.distinct()]
    named, console = names_for([finding.shrunk for finding in findings]), new_console()
    if out and findings:
        write_suite(out, named, run.environment["targets"])
    write_reports(options, run)
    origins = [
        f"in {wording.counted(finding.cases, 'case')} of {', '.join(sorted(finding.operators))}"
        for finding in findings
    ]
    print_shrunk(console, named, origins, out, setups)
    print_coverage(console, campaigns)
    idle = [name for name, campaign in campaigns.items() if campaign.is_idle]
    problems = [f"{', '.join(idle)} declined every case"] if idle else []
    # An operator that was asked for by name must not pass by never running.
    for name, campaign in campaigns.items() if ops and not (idle or case) else ():
        if unrun := [
            op for op in names if set(campaign.coverage.get(op, ())) <= {Status.UNSUPPORTED}
        ]:
            problems.append(f"no case of {', '.join(unrun)} ran on {name}")
    status = (
        130
        if run.interrupted
        else 2
        if idle or (problems and not findings)
        else int(bool(findings))
    )
    verdict = "INTERRUPTED" if run.interrupted else "FAIL" if status else "PASS"
    kept = f"; {out} is {'written' if findings else 'left alone'}" if out else ""
    say(
        console,
        (verdict, "bold red" if status else "bold green"),
        f"  {wording.counted(len(findings), 'finding')}",
        f" in {wording.counted(statuses.total(), 'case')}",
        f" on {', '.join(campaigns)}, seed {options.first_seed},",
        f" in {time.monotonic() - start:.1f} s{kept}",
    )
    if status == 2:
        raise InputError(*problems)
    sys.exit(status)
