"""Which entries of an unfinished run still hold for the code that is there now."""

from collections.abc import Mapping, Sequence
from functools import partial

from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.plan import Plan, cost
from qvalidate.runner.run import Workers
from qvalidate.runner.session import Session
from qvalidate.runner.witness import fingerprint


def _changed(loaded: Mapping[str, str], session: Session, job: Job) -> list[str]:
    """A file that is gone says nothing: it may have been compiled for that run alone."""
    return [path for path, before in loaded.items() if fingerprint(path) not in ("", before)]


def _checksum(session: Session, job: Job) -> int | None:
    entry, judgement = run_job(session, job, diagnosed=False)
    return entry.witness.outputs if entry.witness and judgement.answer else None


def still_holds(entries: Sequence[Entry], plan: Plan, pool: Workers) -> bool:
    """For the entries of one target. Raises InputError if a file that it loaded has changed.

    Code may also be out of sight, as on a board, so one case of each test and type runs again.
    """
    loaded = {path: was for e in entries if e.witness for path, was in e.witness.loaded.items()}
    any_job = Job(plan.spec_of(entries[0]), entries[0].seed)
    # The worker looks, because on a cluster the files are on its machine.
    (looked,) = pool.map(partial(_changed, loaded), [[any_job]])
    if isinstance(changed := looked.result, list) and changed:
        more = f" and {len(changed) - 1} more" * (len(changed) > 1)
        raise InputError(
            f"cannot resume: {changed[0]}{more}, which {pool.setup.target.name} had loaded, has"
            " changed; run without --resume to start again"
        )
    sample = {}
    for entry in sorted(entries, key=lambda entry: -cost(plan.spec_of(entry))):
        if entry.compared and not entry.mismatches:
            spec = plan.spec_of(entry)
            sample[spec.origin, entry.op, spec.tensors["input"].type] = entry  # the cheapest stays
    before = {(e.id, e.seed): e.witness and e.witness.outputs for e in sample.values()}
    again = pool.map(_checksum, ([Job(plan.spec_of(e), e.seed)] for e in sample.values()))
    differing = [job for job, now, _ in again if now != before[job.spec.id, job.seed]]
    return not differing
