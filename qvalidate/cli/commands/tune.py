"""qvalidate tune"""

import sys
from contextlib import ExitStack
from typing import NoReturn

import click

from qvalidate.assess.tune.revise import revisions
from qvalidate.assess.tune.tuning import DEFAULT_SEEDS, Tuner, Tuning, plan
from qvalidate.cli.options import RUNNING, SELECTING, Options, with_options
from qvalidate.records.errors import InputError
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.tune import print_diff, print_tuning
from qvalidate.report.wording import counted
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Setup
from qvalidate.suite.edit import CannotEdit
from qvalidate.suite.files import check_writable, write_atomically
from qvalidate.suite.load import load_suites


@click.command()
@with_options(*SELECTING, *RUNNING, "seeds")
@click.option("--write", is_flag=True, help="Edit the suites, instead of printing the diff.")
@click.option("--force", is_flag=True, help="Propose a rule even if it would hide a fault.")
def command(options: Options, write: bool, force: bool) -> None:
    """Propose tolerances from many seeds.

    Rules are fitted on --seeds seeds (200 by default), and checked on as many again.
    """
    setups, console = options.setups(), new_console()
    tunings = _tuned(options, setups, force)
    for tuning in tunings:
        print_tuning(console, tuning, force)

    def refuse(reason: str) -> NoReturn:
        say(console, ("REFUSED", "bold red"), f"  {reason}")
        sys.exit(1)

    for setup in setups:
        if not any(tuning.cases for tuning in tunings if tuning.target == setup.target):
            raise InputError(f"{setup.target.name} supports none of the selected cases")
    if refused := [tuning for tuning in tunings if tuning.is_refused(force)]:
        hint = "" if any(tuning.problem for tuning in refused) else "; --force overrides"
        refuse(f"{len(refused):,} of {len(tunings):,}, so no file is changed{hint}")
    try:
        revised = revisions(tunings, [setup.target for setup in setups])
    except CannotEdit as reason:
        refuse(f"no file is changed: {reason}")
    for revision in revised:
        print_diff(console, revision)
        if write:
            check_writable(revision.path)
    for revision in revised if write else ():
        write_atomically(revision.path, [revision.data])
    files = counted(len(revised), "file")
    outcome = f"changed {files}" if write else f"--write would change {files}"
    say(console, ("DONE", "bold green"), f"  {outcome if revised else 'nothing to change'}")


def _tuned(options: Options, setups: list[Setup], force: bool) -> list[Tuning]:
    selected, seeds = options.specs(), options.seed_range(DEFAULT_SEEDS)
    everything = load_suites(options.paths)
    plans = [plan(selected, everything, setup.target) for setup in setups]
    tunings = [tuning for planned in plans for tuning in planned]
    with ExitStack() as stack:
        advance = stack.enter_context(progress(2 * len(seeds) * sum(len(t.specs) for t in tunings)))
        pools = [stack.enter_context(Pool(setup, options.jobs)) for setup in setups]
        for pool, planned in zip(pools, plans, strict=True):
            tuner = Tuner(pool, seeds, force, lambda: advance(1, "tuning"))
            for tuning in planned:
                tuner.tune(tuning)
    return tunings
