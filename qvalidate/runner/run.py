"""Running cases on targets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Protocol

from qvalidate.records.entry import Entry, Seconds
from qvalidate.records.errors import InputError
from qvalidate.records.run import Run
from qvalidate.records.verdict import Verdict
from qvalidate.runner.execute import Job, execute, new_entry
from qvalidate.runner.plan import Plan
from qvalidate.runner.pool import Done, Pool
from qvalidate.runner.saved import execute_and_pack, pack_inputs, save
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import Lost
from qvalidate.suite.known import mark_known, tally_known
from qvalidate.targets.ledger import note_judged


class Workers(Protocol):
    """One started target: a `Pool`, or its like on a cluster."""

    setup: Setup
    size: int

    def map(
        self, work: Callable[[Session, Job], Any], batches: Iterable[Sequence[Job]]
    ) -> Iterator[Done[Job, Any]]: ...


@contextmanager
def started(
    setups: Sequence[Setup], environment: dict[str, Any], jobs: int, scheduler: str | None = None
) -> Iterator[Sequence[Workers]]:
    """Start every target before any runs, so that a broken one is reported at once."""
    with ExitStack() as stack:
        pools: list[Any]
        if scheduler is None:
            pools = [stack.enter_context(Pool(setup, jobs)) for setup in setups]
        else:
            from qvalidate.runner.cluster import Cluster, ClusterPool

            cluster = stack.enter_context(Cluster(scheduler))
            environment["machines"] = cluster.machines()
            pools = [ClusterPool(cluster, setup) for setup in setups]
        environment["targets"] = {pool.setup.target.name: pool.details for pool in pools}
        yield pools


def entry_of(done: Done[Job, Entry], setup: Setup) -> Entry:
    """A job's entry as reports show it: with its log, and `known` if it is."""
    job, entry, log = done
    if isinstance(entry, Lost):
        entry = new_entry(setup, job, Verdict(*entry), Seconds())
    entry.id = job.spec.id  # the same text, held once
    if entry.status.is_failure:
        entry.log = log + entry.log
        mark_known(setup.known, job.spec, entry, setup.target.names)
    return entry


def run_plan(
    plan: Plan,
    pools: Sequence[Workers],
    finished: Iterable[Entry] = (),
    failures_folder: Path | None = None,
) -> Iterator[Entry]:
    """Each entry of the plan that is not `finished`, as it ends."""
    ranks = set(map(plan.rank, finished))
    work = execute_and_pack if failures_folder else execute
    for pool in pools:
        target, lost = pool.setup.target, {}
        for done in pool.map(work, plan.batches(target, pool.size, ranks)):
            packed = None
            if failures_folder and not isinstance(done.result, Lost):
                packed, done = done.result[1], done._replace(result=done.result[0])
            entry = entry_of(done, pool.setup)
            if failures_folder and entry.status.is_failure:
                if packed:
                    save(failures_folder, entry, packed)
                else:
                    lost[entry.id, entry.seed] = entry
            yield entry
        # A worker that died took its tensors with it, so another one draws the inputs again.
        again = ([Job(plan.spec_of(entry), entry.seed)] for entry in lost.values())
        for job, packed, _ in pool.map(pack_inputs, again):
            if failures_folder and not isinstance(packed, Lost):
                save(failures_folder, lost[job.spec.id, job.seed], packed)


def note_boards(setups: Iterable[Setup], run: Run) -> None:
    """A finished run uses up the answers of boards."""
    for setup in () if run.interrupted else setups:
        for side in (setup.target, setup.against):
            if side and side.answers_folder:
                judged = {(e.id, e.seed) for e in run.entries if e.target == setup.target.name}
                # With --rejudge, a folder that cannot be written can still be judged.
                with suppress(InputError) if side.rejudge else nullcontext():
                    note_judged(side.answers_folder, judged)


def conclude(run: Run, plan: Plan) -> None:
    """Put the entries in the order of the suites, and see how each known failure fared."""
    run.entries.sort(key=plan.rank)
    for entry in () if run.interrupted else run.entries:
        entry.witness = None
    if run.shard:
        run.ranks = list(map(plan.rank, run.entries))
    outcomes = ((plan.spec_of(e), plan.target_of(e).names, e.status) for e in run.entries)
    run.known = tally_known(plan.known, outcomes)
