"""One job in a worker, from its spec and seed to its entry."""

import shlex
from time import perf_counter
from typing import NamedTuple

from qvalidate.data.draw import draw
from qvalidate.judge.difference import Side, contrast
from qvalidate.judge.judgement import Answer, Judgement, add_plots, judge
from qvalidate.judge.trial import Trial, prepare, trial_of
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry, Seconds
from qvalidate.records.symptom import Symptom
from qvalidate.records.verdict import STALE_STATE, Status, Verdict
from qvalidate.runner.lockstep import Staged, Stages, finish
from qvalidate.runner.repeats import in_second_placement, rehearse
from qvalidate.runner.session import Session, Setup, path_argument
from qvalidate.targets.call import ask, examine

# Of one test's alike failures, since a report draws only one of them.
_MOST_WITH_POINTS = 100
_MOST_EARLY_WORK = 50_000  # in passes over one element
# Fewer than `re.escape` makes, so that a command stays readable.
_REGEX_ESCAPES = {ord(special): f"\\{special}" for special in "[]\\.^$*+?{}|()"}


class Job(NamedTuple):
    spec: Spec
    seed: int


def _command(setup: Setup, spec: Spec, seed: int, seeds: int = 1) -> str:
    only_this = f"^{spec.id.translate(_REGEX_ESCAPES)}$"
    if not only_this.isprintable():  # as escapes, control characters keep the command on one line
        only_this = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in only_this)
    command = f"qvalidate run {path_argument(spec.origin.file)} --filter {shlex.quote(only_this)}"
    command += f" --seed {seed}{f' --seeds {seeds}' * (seeds > 1)} {setup.options}"
    return command if spec.tier == "precommit" else f"{command} --tier {spec.tier}"


def new_entry(setup: Setup, job: Job, verdict: Verdict, seconds: Seconds) -> Entry:
    spec, seed = job
    return Entry.of(
        verdict,
        id=spec.id,
        suite=spec.origin.suite,
        test=spec.origin.test,
        op=spec.op.name,
        target=setup.target.name,
        seed=seed,
        seconds=seconds,
        reproduce=_command(setup, *job),
    )


def run_job(session: Session, job: Job, diagnosed: bool = True) -> tuple[Entry, Judgement]:
    """The entry, and the arrays behind it. Without `diagnosed` it is quicker, and has no causes."""
    return finish(_stages(session, job, diagnosed))


def _stages_of_entry(session: Session, job: Job) -> Stages[Entry]:
    return (yield from _stages(session, job, diagnosed=True))[0]


execute = Staged(_stages_of_entry)


def _stages(session: Session, job: Job, diagnosed: bool) -> Stages[tuple[Entry, Judgement]]:
    """Only what cannot kill the worker runs early, so that a death is blamed on the right job."""
    spec, seed, seconds = *job, Seconds()
    early = spec.work < _MOST_EARLY_WORK and spec.op.is_shipped()
    yield early
    start, spec = perf_counter(), session.pinned(spec, seed)
    inputs = draw(spec, seed)
    seconds.fill = perf_counter() - start
    yield early
    start = perf_counter()
    trial = trial_of(spec, seed, inputs, session.names)
    seconds.reference = perf_counter() - start
    yield (early := early and session.is_harmless and not session.counterpart)
    if repeated := session.lends_memory and session.repeats.chooses(job.spec):
        rehearse(session, prepare(job.spec, seed + 1, session.names))
        session.questioning.history.ran(job.spec, seed + 1)
    start, rounding, session.seconds = perf_counter(), _seconds_in(trial), 0.0
    answer = ask(session, trial)
    seconds.target, around = session.seconds, perf_counter() - start - session.seconds
    yield early
    start = perf_counter()
    judgement = judge(trial, answer) if isinstance(answer, Answer) else answer
    # Bounds are worked out during the comparison, but they are part of the reference.
    bounding = _seconds_in(trial) - rounding
    seconds.reference += bounding
    seconds.compare = max(perf_counter() - start + around - bounding, 0)
    yield early
    judgement = session.questioning.conclude(judgement, diagnosed)
    yield early
    if session.lends_memory and judgement.verdict.status is not Status.UNSUPPORTED:
        session.repeats.taken(job.spec)
    if repeated or session.takes_strides:
        judgement = in_second_placement(session, judgement) or judgement
    if session.setup.plots and judgement.verdict.evidence:
        session.plotted[kind := (spec.origin[:2], Symptom.of(judgement.verdict))] += 1
        add_plots(judgement, with_points=session.plotted[kind] <= _MOST_WITH_POINTS)
    if (other := session.counterpart) and judgement.answer:
        theirs = examine(other, trial.for_target(other.names))
        other.questioning.conclude(theirs, diagnosed and not judgement.verdict.status.is_failure)
        contrast(Side(session.setup.target.name, judgement), Side(other.setup.target.name, theirs))
    entry = new_entry(session.setup, job, judgement.verdict, seconds)
    if entry.causes and entry.causes[0].fault == STALE_STATE:
        entry.reproduce = _command(session.setup, job.spec, max(job.seed - 1, 0), seeds=2)
    if session.witnesser:
        entry.witness = session.witnesser.of(judgement)
    return entry, judgement


def _seconds_in(trial: Trial) -> float:
    return sum(reference.seconds for reference in trial.references.values())
