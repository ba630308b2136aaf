"""Tuning one test on one target and type: fit, check on other seeds, and look for what it hides."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from qvalidate.assess.tune import hiding
from qvalidate.assess.tune.choose import Choice, choose, is_bug
from qvalidate.assess.tune.evidence import CaseEvidence, observe, only
from qvalidate.kernels.fault import FAULTS
from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import InputError
from qvalidate.records.selector import Selector
from qvalidate.records.tolerance import Rule
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.plan import batches, runs_on
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Session
from qvalidate.runner.worker import Lost
from qvalidate.targets.registry import TargetSpec

DEFAULT_SEEDS = 200
CONFIDENCE = 0.95
_MOST_CHECKS = 4


@dataclass
class Tuning:
    """The cases that one rule would cover, and what was found for them."""

    specs: list[Spec]
    target: TargetSpec
    choices: dict[str, Choice] = field(default_factory=dict)  # by output
    cases: int = 0  # that the target supports
    fitted_on: range = range(0)
    checked_on: range = range(0)  # seeds that had no part in the fit, and all passed
    hidden: hiding.Hidden = field(default_factory=hiding.Hidden)
    objections: list[str] = field(default_factory=list)  # --force overrides these
    problem: str = ""  # no tolerance can cure this
    unsupported: str = ""

    @property
    def origin(self) -> Origin:
        return self.specs[0].origin

    @property
    def dtype(self) -> str:
        return self.specs[0].tensors["input"].type.name

    @property
    def rules(self) -> dict[str, Rule]:
        """The new ones, by output."""
        return {name: choice.rule for name, choice in self.choices.items() if choice.rule}

    @property
    def flake_bound(self) -> float:
        """Were a case to fail more often than this, a clean check would have been unlikely."""
        return -math.expm1(math.log(1 - CONFIDENCE) / len(self.checked_on))

    def present(self, output: str) -> set[Rule]:
        having = (spec for spec in self.specs if output in spec.op.outputs)
        return {s.rule(self.target.names, output)._replace(when=Selector()) for s in having}

    def is_refused(self, force: bool) -> bool:
        return bool(self.problem or (self.objections and not force))


def plan(selected: Sequence[Spec], everything: Sequence[Spec], target: TargetSpec) -> list[Tuning]:
    """A rule covers all of a test's cases of its type, so those that were not selected run too."""

    def scope(spec: Spec) -> object:
        return spec.origin, spec.tensors["input"].type

    groups: dict[object, list[Spec]] = {scope(s): [] for s in selected if runs_on(s, target)}
    for spec in everything:
        if scope(spec) in groups and runs_on(spec, target):
            groups[scope(spec)].append(spec)
    return [Tuning(specs, target) for specs in groups.values()]


class Tuner:
    def __init__(self, pool: Pool, seeds: range, force: bool, on_run: Callable[[], None]) -> None:
        self._pool, self._seeds, self._force, self._on_run = pool, seeds, force, on_run

    def tune(self, tuning: Tuning) -> None:
        evidence, seeds = {spec.id: CaseEvidence() for spec in tuning.specs}, self._seeds
        for _ in range(_MOST_CHECKS):
            # Seeds that refute a proposal join the fit, and further ones check the next.
            self._gather(tuning.specs, seeds, evidence)
            tuning.fitted_on = range(self._seeds.start, seeds.stop)
            _decide(tuning, evidence)
            if not tuning.choices or tuning.is_refused(self._force):
                return
            seeds = range(seeds.stop, seeds.stop + len(self._seeds))
            if self._passes([only(spec, tuning.rules) for spec in tuning.specs], seeds):
                tuning.checked_on = seeds
                break
        else:
            tuning.problem = f"{_MOST_CHECKS} proposals in a row failed on fresh seeds."
            return
        if tuning.rules:
            tuning.hidden = self._hidden(tuning, evidence)
        if gross := tuning.hidden.gross:
            tuning.objections.append(f"The proposal would forgive {', '.join(gross)}.")

    def _gather(self, specs: list[Spec], seeds: range, evidence: dict[str, CaseEvidence]) -> None:
        for job, found, _ in self._pool.map(observe, batches(specs, seeds, self._pool.size)):
            if isinstance(found, Lost):
                found = CaseEvidence(
                    problem=f"{found.status} with seed {job.seed}: {found.message}"
                )
            evidence[job.spec.id].add(found)
            self._on_run()
            if found.problem:  # nothing can be proposed, and a hang would recur on every seed
                return

    def _passes(self, specs: list[Spec], seeds: range) -> bool:
        for done in self._pool.map(_fails, batches(specs, seeds, self._pool.size)):
            self._on_run()
            if done.result is not False:
                return False
        return True

    def _hidden(self, tuning: Tuning, evidence: dict[str, CaseEvidence]) -> hiding.Hidden:
        ran = sorted((s for s in tuning.specs if evidence[s.id].outputs), key=lambda s: s.work)
        seeds = range(self._seeds.start, self._seeds.start + hiding.SEEDS)
        jobs = ([[hiding.Attempt(s, only(s, tuning.rules), seed) for s in ran]] for seed in seeds)
        results = []
        for done in self._pool.map(hiding.caught, jobs):
            if isinstance(done.result, Lost):
                raise InputError(f"cannot replay faults on {ran[0].id}: {done.result.message}")
            results.append(done.result)
        return hiding.hidden(results)


def _fails(session: Session, job: Job) -> bool:
    return run_job(session, job, diagnosed=False)[0].status.is_failure


def _decide(tuning: Tuning, evidence: dict[str, CaseEvidence]) -> None:
    cases = [(spec, evidence[spec.id]) for spec in tuning.specs]
    tuning.choices, tuning.objections = {}, list(_diagnosed(cases))
    tuning.unsupported = next((e.unsupported for _, e in cases if e.unsupported), "")
    tuning.problem = next((f"{s.id}: {e.problem}." for s, e in cases if e.problem), "")
    tuning.cases = sum(bool(found.outputs or found.problem) for _, found in cases)
    if tuning.problem:
        return
    # The case with the most outputs has them in their natural order.
    by_outputs = sorted(cases, key=lambda case: -len(case[1].outputs))
    for output in dict.fromkeys(name for _, found in by_outputs for name in found.outputs):
        having = [(spec, found) for spec, found in cases if output in found.outputs]
        tuning.choices[output] = choose(output, having, tuning.present(output))
    tuning.objections += dict.fromkeys(c.objection for c in tuning.choices.values() if c.objection)


def _diagnosed(cases: list[tuple[Spec, CaseEvidence]]) -> Iterator[str]:
    first = {found.cause: spec for spec, found in reversed(cases) if is_bug(found.cause)}
    for fault, spec in first.items():
        fix = FAULTS[fault][0].fix if fault in FAULTS else "`qvalidate run` explains it."
        yield f"The errors of {spec.id} are the fault {fault}. {fix}"
