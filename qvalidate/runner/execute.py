"""One case from start to end."""

import shlex
import traceback
from collections.abc import Collection, Mapping
from time import perf_counter
from typing import NamedTuple

import numpy as np

from qvalidate.data.trial import Trial, draw, solve
from qvalidate.diagnose.history import history_of
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.search import diagnose, diagnose_overrun
from qvalidate.judge.compare import Comparison, compare
from qvalidate.judge.pattern import evidence
from qvalidate.judge.reference import Reference
from qvalidate.judge.weakness import weakness
from qvalidate.kernels.faults.reading import StaleState
from qvalidate.records.case import Spec
from qvalidate.records.entry import Encoding, Entry, Seconds, Status
from qvalidate.records.errors import KernelCrash, KernelFailure
from qvalidate.runner.call import Answer, call, case_of
from qvalidate.runner.session import Session, Setup, path_argument

# Fewer than `re.escape` makes, so that a command stays readable.
_REGEX_ESCAPES = {ord(special): f"\\{special}" for special in "[]\\.^$*+?{}|()"}


class Job(NamedTuple):
    spec: Spec
    seed: int


def references_for(trial: Trial, target: Collection[str]) -> dict[str, Reference]:
    return {
        name: Reference(result, trial.tensors[name], trial.spec.rule(target, name))
        for name, result in trial.results.items()
    }


def _command(setup: Setup, spec: Spec, seed: int, seeds: int = 1) -> str:
    only_this = f"^{spec.id.translate(_REGEX_ESCAPES)}$"
    if not only_this.isprintable():  # as escapes, control characters keep the command on one line
        only_this = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in only_this)
    command = f"qvalidate run {path_argument(spec.origin.file)} --filter {shlex.quote(only_this)}"
    command += f" --seed {seed}{f' --seeds {seeds}' * (seeds > 1)} {setup.options}"
    return command if spec.tier == "precommit" else f"{command} --tier {spec.tier}"


def new_entry(setup: Setup, job: Job, status: Status, message: str = "") -> Entry:
    spec, origin = job.spec, job.spec.origin
    names = spec.id, origin.suite, origin.test, spec.op.name, setup.target.name
    return Entry(*names, job.seed, status, Seconds(), _command(setup, *job), message)


class Examination(NamedTuple):
    """An entry together with the tensors behind it, which stay in the worker."""

    entry: Entry
    trial: Trial
    references: Mapping[str, Reference]
    answer: Answer | None


def execute(session: Session, job: Job) -> Entry:
    return examine(session, job).entry


@np.errstate(all="ignore")
def examine(session: Session, job: Job, diagnosed: bool = True) -> Examination:
    """Without `diagnosed`, wrong values get no causes, which is quicker."""
    entry = new_entry(session.setup, job, Status.PASSED)
    seconds, start = entry.seconds, perf_counter()
    inputs = draw(*job)
    seconds.fill = perf_counter() - start
    trial = solve(*job, inputs)
    seconds.reference = perf_counter() - start - seconds.fill
    references = references_for(trial, session.names)
    _describe(entry, trial, references)

    if answer := _attempt(entry, session, trial, references):
        start = perf_counter() - _seconds_in(references)
        comparisons = _judge(entry, answer, references, job.spec.allow_weak)
        seconds.compare = perf_counter() - _seconds_in(references) - start
    # Bounds are worked out during the comparison, but they are part of the reference.
    seconds.reference += _seconds_in(references)
    seconds.target = session.seconds
    if answer and entry.evidence and diagnosed:
        case = case_of(trial, next(iter(references.values())).rule)
        seen = Observation(trial, case, references, answer.outputs, comparisons)
        entry.causes, entry.diagnosis = diagnose(seen, history_of(session), entry.evidence[0].where)
        if entry.causes and entry.causes[0].fault == StaleState.name:
            entry.reproduce = _command(session.setup, job.spec, max(job.seed - 1, 0), seeds=2)
    history_of(session).ran(job.spec, job.seed)
    return Examination(entry, trial, references, answer)


def _seconds_in(references: Mapping[str, Reference]) -> float:
    return sum(reference.seconds for reference in references.values())


def _describe(entry: Entry, trial: Trial, references: Mapping[str, Reference]) -> None:
    entry.quantization = tuple(
        Encoding(name, tensor.scale, tensor.offset)
        for name, tensor in trial.tensors.items()
        if tensor.scale and tensor.type.quantized
    )
    rules = {name: str(reference.rule) for name, reference in references.items()}
    distinct = set(rules.values())
    listed = "; ".join(f"{name}: {rule}" for name, rule in rules.items())
    entry.tolerance = distinct.pop() if len(distinct) == 1 else listed


def _attempt(
    entry: Entry, session: Session, trial: Trial, references: Mapping[str, Reference]
) -> Answer | None:
    """The target's answer; without one, `entry` says why."""
    try:
        return call(session, trial, references)
    except NotImplementedError as reason:
        entry.status, entry.message = Status.UNSUPPORTED, str(reason) or "not implemented"
    except KernelFailure as failure:
        entry.status, entry.message = Status.FAILED, str(failure)
        entry.causes = diagnose_overrun(entry.message)
    except KernelCrash as crash:
        entry.status, entry.message = Status.CRASHED, str(crash)
    except BaseException as error:  # a kernel may even call sys.exit
        entry.status, entry.message = Status.CRASHED, f"{type(error).__name__}: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        entry.log = "".join(traceback.format_list(frames[-1:]))
    return None


def _judge(
    entry: Entry, answer: Answer, references: Mapping[str, Reference], allow_weak: bool
) -> dict[str, Comparison]:
    comparisons = {}
    for name, reference in references.items():
        comparisons[name] = result = compare(
            answer.outputs[name], reference, name in answer.poisoned
        )
        entry.compared += result.compared
        entry.mismatches += result.mismatches
        entry.max_abs_error = max(entry.max_abs_error, result.max_abs_error)
        entry.tolerance_used = max(entry.tolerance_used, result.tolerance_used)
        if not result.passed:
            entry.evidence += (evidence(name, answer.outputs[name], reference, result),)
        elif result.worst:
            forgiven = filter(None, (entry.worst_forgiven, result.worst[0]))
            entry.worst_forgiven = max(forgiven, key=lambda element: element.error)
    if entry.evidence:
        entry.status = Status.FAILED
        entry.message = f"{entry.mismatches:,} of {entry.compared:,} elements are wrong"
    elif not allow_weak:
        reasons = [weakness(r) for r in references.values() if r.compared or not entry.compared]
        if all(reasons):
            entry.status, entry.message = Status.WEAK, str(reasons[0])
    return comparisons
