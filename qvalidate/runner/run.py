"""Running cases on targets."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from qvalidate.model.case import Spec
from qvalidate.model.entry import Entry
from qvalidate.model.run import Run
from qvalidate.runner.execute import Job, execute, new_entry
from qvalidate.runner.plan import batches, runs_on
from qvalidate.runner.pool import Done, Pool
from qvalidate.runner.session import Setup
from qvalidate.runner.worker import Lost


def entry_of(done: Done[Job, Entry], setup: Setup) -> Entry:
    result = done.result
    entry = new_entry(setup, done.job, *result) if isinstance(result, Lost) else result
    if entry.status.is_failure:
        entry.log = done.log + entry.log
    return entry


def run_cases(
    run: Run,
    specs: Sequence[Spec],
    seeds: range,
    setups: Sequence[Setup],
    jobs: int,
    on_entry: Callable[[Entry], None],
) -> None:
    """Fill `run` with entries, in the order of the suites. Ctrl-C keeps those that have ended."""
    try:
        with ExitStack() as stack:
            # Every target starts before any runs, so that a broken one is reported at once.
            pools = [stack.enter_context(Pool(setup, jobs)) for setup in setups]
            run.environment["targets"] = {pool.setup.target.name: pool.details for pool in pools}
            for pool in pools:
                chosen = [spec for spec in specs if runs_on(spec, pool.setup.target)]
                for done in pool.map(execute, batches(chosen, seeds, pool.size)):
                    run.entries.append(entry := entry_of(done, pool.setup))
                    on_entry(entry)
    except KeyboardInterrupt:
        run.interrupted = True
    cases = {spec.id: position for position, spec in enumerate(specs)}
    targets = {setup.target.name: position for position, setup in enumerate(setups)}
    run.entries.sort(key=lambda entry: (cases[entry.id], targets[entry.target], entry.seed))
