"""Injecting every applicable fault into each operator's tests."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from qvalidate.assess.audit.advice import Adviser, name_of_test
from qvalidate.assess.audit.remarks import looseness
from qvalidate.assess.audit.result import AuditResult, Coverage, SuiteWarning
from qvalidate.assess.experiment import STALE, Experiment
from qvalidate.judge.judgement import why_weak
from qvalidate.kernels.fault import FAULTS, Injection
from qvalidate.kernels.registry import KERNELS
from qvalidate.numerics.arrays import quietly
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.runner.plan import runs_on
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import Lost
from qvalidate.targets.registry import TargetSpec


class Subject(NamedTuple):
    """The cases of one operator, as they run on one target."""

    specs: Sequence[Spec]
    target: TargetSpec  # here it only picks rules and exclusions
    seeds: range
    possible: Sequence[Spec] | None = (
        None  # a covering of all that the target takes, if it was asked
    )


def subjects(
    specs: Sequence[Spec],
    target: TargetSpec,
    seeds: range,
    possible: Mapping[str, Sequence[Spec]] = {},
) -> list[Subject]:
    groups: dict[str, list[Spec]] = defaultdict(list)
    for spec in specs:
        if runs_on(spec, target):
            groups[spec.op.name].append(spec)
    return [Subject(cases, target, seeds, possible.get(op)) for op, cases in groups.items()]


def audit_all(
    work: Sequence[Subject], builtin: Setup, jobs: int, on_done: Callable[[str], None]
) -> AuditResult:
    results = {}
    with Pool(builtin, jobs) as pool:
        for done in pool.map(_audit_in_worker, ([subject] for subject in work)):
            op = done.job.specs[0].op.name
            if isinstance(done.result, Lost):
                raise InputError(f"cannot audit {op}: {done.result.message}\n{done.log}".strip())
            results[id(done.job)] = done.result
            on_done(op)
    findings = AuditResult()
    for subject in work:
        findings.add(results[id(subject)])
    return findings


def _audit_in_worker(_: Session, subject: Subject) -> AuditResult:
    return audit(subject)


@quietly
def audit(subject: Subject) -> AuditResult:
    tally = _Tally(subject)
    # The smallest first, as a fault is injected only until a case catches it.
    for spec in sorted(subject.specs, key=lambda spec: spec.work):
        for seed in subject.seeds:
            tally.add(Experiment(spec, seed, subject.target.names))
    return tally.findings()


class _Tally:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._op = subject, subject.specs[0].op.name
        self._has_kernel = type(subject.specs[0].op) in KERNELS
        self._caught: dict[Injection, str] = {}
        self._escaped: dict[Injection, dict[str, Spec]] = defaultdict(dict)
        self._forgiven: dict[Injection, Experiment] = {}  # where `auto` would have caught it
        self._weak: dict[str, str | None] = {}  # None once a case of the test is not weak
        self._loose: dict[str, str] = {}

    def add(self, experiment: Experiment) -> None:
        spec, test = experiment.spec, name_of_test(experiment.spec)
        if self._weak.get(test, True):
            self._weak[test] = why_weak(experiment.trial)
        if test not in self._loose and (message := looseness(experiment)):
            self._loose[test] = message
        for injection in experiment.injections if self._has_kernel else ():
            if injection in self._caught:
                continue
            if experiment.catches(injection):
                self._caught[injection] = spec.id
                continue
            self._escaped[injection][spec.id] = spec
            worth_asking = spec.tolerance and injection not in self._forgiven
            if worth_asking and experiment.catches(injection, experiment.under_auto):
                self._forgiven[injection] = experiment

    def findings(self) -> AuditResult:
        target = self._subject.target
        adviser = Adviser(self._subject.seeds[0], target.names)
        tried = {injection.fault for injection in (*self._caught, *self._escaped)}
        return AuditResult(
            [c for fault in FAULTS if fault in tried and (c := self._coverage(fault, adviser))],
            [SuiteWarning(test, target.name, why) for test, why in self._weak.items() if why],
            [SuiteWarning(test, target.name, why) for test, why in self._loose.items()],
            [] if self._has_kernel else [self._op],
        )

    def _coverage(self, fault: str, adviser: Adviser) -> Coverage | None:
        """None if the target takes no case that could show the fault."""
        names = self._op, fault, self._subject.target.name
        forms = Injection(fault), Injection(fault, "tail")
        missed = [form for form in forms if form in self._escaped and form not in self._caught]
        if not missed:
            advice = "It shows only in a run with --seeds 2 or more." if fault == STALE else ""
            by = next(self._caught[form] for form in forms if form in self._caught)
            return Coverage(*names, caught=True, caught_by=by, advice=advice)
        specs = list(self._escaped[missed[0]].values())
        coverage = Coverage(*names, caught=False, region=missed[0].region)
        coverage.tests = tuple(dict.fromkeys(map(name_of_test, specs)))
        needs = FAULTS[fault][0].shows_with
        if experiment := self._forgiven.get(missed[0]):
            rules = dict.fromkeys(f"`{r.rule}`" for r in experiment.references.values())
            coverage.reason, coverage.forgiving_rule = "tolerance", " or ".join(rules)
            why = f"The tolerance {coverage.forgiving_rule} forgives it."
            edit: str | None = adviser.tighten(experiment)
        else:
            coverage.reason = "data"
            why = f"The data never exposes it: that takes {needs}."
            if self._subject.possible is None:
                edit = adviser.expose(missed, specs)
            elif not (edit := adviser.pick(missed, self._subject.possible)):
                return None
        coverage.edit, coverage.verified = edit or f"Add a test with {needs}.", bool(edit)
        coverage.advice = f"{why} {coverage.edit}"
        return coverage
