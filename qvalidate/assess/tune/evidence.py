"""What runs of a target show about its errors. Evidence of many runs adds up in constant space."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qvalidate.assess.limits import plausible_error
from qvalidate.assess.tune.bias import Bias
from qvalidate.diagnose.contracts import declarations
from qvalidate.judge.compare import compare, measure
from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array, quietly
from qvalidate.numerics.requantize import RULES
from qvalidate.records.case import Case, Spec
from qvalidate.records.contract import UNSTATED, Contract
from qvalidate.records.selector import Selector
from qvalidate.records.tolerance import Rule
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.session import Session

WIDE, HALF = (Rule(contract=Contract(accumulator=name)) for name in ("f32", "f16"))
# The first that matches is proposed, and `single` is the least likely in a real kernel.
ROUNDINGS = tuple(
    Rule(contract=Contract(name)) for name in sorted(RULES, key=lambda name: name == "single")
)

# Stands for 0 among binary exponents; it is below that of any float.
ZERO = -2000


@dataclass(slots=True)
class Score:
    """How one rule fares."""

    failures: int = 0
    used: float = 0.0  # the largest share of it
    allowed: float = 0.0  # summed over all elements
    excess: float = 0.0  # the largest error, over the most that rounding could explain

    def add(self, other: "Score") -> None:
        self.failures += other.failures
        self.allowed += other.allowed
        self.used, self.excess = max(self.used, other.used), max(self.excess, other.excess)


class Band(NamedTuple):
    """The elements whose expected values share a binary exponent."""

    size: int = 0
    gap: float = 0.0  # the largest
    relative: float = 0.0  # the largest gap as a share of its expected value


@dataclass
class Errors:
    """Of one output. A gap is a distance from the expected value."""

    runs: int = 0
    gaps: Counter[int] = field(default_factory=Counter)  # by e, where 2^(e − 1) < gap ≤ 2^e
    largest: float = 0.0
    farthest: float = 0.0  # from the unrounded value
    is_float: bool = False
    bands: dict[int, Band] = field(default_factory=dict)  # of floats
    present: Score = field(default_factory=Score)
    derived: dict[Rule, Score] = field(default_factory=dict)
    # The contracts that hold in every run that the usual bound fails; None if it fails none.
    kept: set[Rule] | None = None
    bias: Bias = field(default_factory=Bias)

    def add(self, other: "Errors") -> None:
        self.runs += other.runs
        self.gaps.update(other.gaps)
        self.largest = max(self.largest, other.largest)
        self.farthest = max(self.farthest, other.farthest)
        self.is_float |= other.is_float
        for exponent, band in other.bands.items():
            self.add_band(exponent, band)
        self.present.add(other.present)
        self.bias.add(other.bias)
        for rule, score in other.derived.items():
            self.derived.setdefault(rule, Score()).add(score)
        if other.kept is not None:
            self.kept = other.kept if self.kept is None else self.kept & other.kept

    def add_band(self, exponent: int, band: Band) -> None:
        size, gap, relative = self.bands.get(exponent, Band())
        largest = max(gap, band.gap), max(relative, band.relative)
        self.bands[exponent] = Band(size + band.size, *largest)


@dataclass
class CaseEvidence:
    outputs: dict[str, Errors] = field(default_factory=lambda: defaultdict(Errors))
    causes: Counter[str] = field(default_factory=Counter)  # of runs that fail `auto`; "" if unknown
    problem: str = ""  # a failure that is not about values
    unsupported: str = ""

    def add(self, other: "CaseEvidence") -> None:
        for name, errors in other.outputs.items():
            self.outputs[name].add(errors)
        self.causes.update(other.causes)
        self.problem = self.problem or other.problem
        self.unsupported = self.unsupported or other.unsupported

    @property
    def cause(self) -> str:
        """What explains at least half of the runs that fail `auto`; one match could be chance."""
        named = Counter({fault: count for fault, count in self.causes.items() if fault})
        usual = (f for f, count in named.most_common(1) if 2 * count >= self.causes.total())
        return next(usual, "")


def only(spec: Spec, rules: dict[str, Rule]) -> Spec:
    """The case with these rules, by output, on every target."""
    scoped = (rule.for_output(name) for name, rule in rules.items())
    return spec._replace(tolerance=(*scoped, *spec.tolerance))


def in_force(spec: Spec, rule: Rule) -> Rule:
    """What `rule` comes to on this case, whose own `rounding` or `accumulator` may fill in."""
    return spec._replace(tolerance=(rule._replace(when=Selector()),)).rule((), "")


@quietly
def observe(session: Session, job: Job) -> CaseEvidence:
    (spec, seed), names = job, session.names
    # Under the narrowest `auto`, so that a fault is diagnosed even where the suite forgives it.
    contracts = {name: _without_room(spec.rule(names, name).contract) for name in spec.op.outputs}
    strict = only(spec, {name: Rule(contract=contract) for name, contract in contracts.items()})
    strict = strict._replace(contract=_without_room(spec.contract))
    entry, judgement = run_job(session, Job(strict, seed))
    references, answer = judgement.trial.references, judgement.answer
    found = CaseEvidence()
    if entry.status is Status.UNSUPPORTED:
        return CaseEvidence(unsupported=entry.message)
    if answer is None:
        return CaseEvidence(problem=f"{entry.status} with seed {seed}: {entry.message}")
    if entry.status is Status.FAILED:
        found.causes[entry.causes[0].fault if entry.causes else ""] += 1
    for name, reference in references.items():
        got = answer.outputs[name]
        judge = _Judge(got, reference)
        errors = found.outputs[name] = judge.errors()
        errors.bias = Bias.of(got, reference)
        errors.present = judge.score(spec.rule(names, name))
        errors.derived = {r: judge.score(in_force(spec, r)) for r in (WIDE, HALF, *ROUNDINGS)}
        if errors.derived[WIDE].failures:
            scores = {r: judge.score(in_force(spec, r)) for r in _contracts(judgement.trial.case)}
            errors.kept = {rule for rule, score in scores.items() if not score.failures}
            errors.derived |= {rule: scores[rule] for rule in scores if rule in errors.kept}
        if judgement.comparisons[name].unwritten:
            found.problem = f"`{name}` is partly unwritten with seed {seed}"
        elif math.isinf(errors.largest):
            found.problem = f"`{name}` has a wrong NaN or infinity with seed {seed}"
    return found


def _without_room(contract: Contract) -> Contract:
    return contract._replace(accumulator=None, algorithm=None)


def _contracts(case: Case) -> Iterator[Rule]:
    """Those that the kernel may keep without saying so, besides the ones that every run tries."""
    for declaration in declarations(case):
        contract = declaration.over(UNSTATED)
        rule = Rule(contract=contract)
        if rule not in (HALF, *ROUNDINGS) and case.op.relevant(contract, case.tensors) == contract:
            yield rule


class _Judge:
    """One output of one run, under any rule."""

    def __init__(self, got: Array, reference: Reference) -> None:
        self._got, self._reference = got, reference
        self._scores: dict[Rule, Score] = {}

    def score(self, rule: Rule) -> Score:
        rule = rule._replace(when=Selector())
        if rule not in self._scores:
            self._scores[rule] = self._score(rule)
        return self._scores[rule]

    def _score(self, rule: Rule) -> Score:
        reference, score = self._reference.under(rule).nearest_to(self._got), Score()
        for at in reference.blocks():
            _, error, allowed = measure(self._got, reference, rule, at)
            score.allowed += float(np.nansum(np.broadcast_to(allowed, error.shape)))
            score.used = float(np.fmax.reduce(error / allowed, axis=None, initial=score.used))
            if np.any(error > allowed):
                score.failures = 1
                if rule.is_auto:
                    excess = error / plausible_error(reference, at)
                    score.excess = float(np.fmax.reduce(excess, axis=None, initial=score.excess))
        if rule.outliers:
            score.allowed = math.inf
        # Outliers are counted, and the direction of float errors is judged, over the whole output.
        if rule.outliers or (
            rule.is_auto and reference.tensor.type.is_float and not score.failures
        ):
            score.failures = not compare(self._got, reference).passed
        return score

    def errors(self) -> Errors:
        reference = self._reference
        dtype = reference.tensor.type
        errors = Errors(runs=1, is_float=dtype.is_float)
        for at in reference.blocks():
            gap, error, _ = measure(self._got, reference, reference.rule, at)
            if dtype.quantized:
                error = np.where(gap > 0, np.abs(self._got[at] - reference.bound(at).exact), 0)
            errors.largest = max(errors.largest, float(gap.max()))
            errors.farthest = max(errors.farthest, float(error.max()))
            kept = np.isfinite(gap) & (True if reference.valid is None else reference.valid[at])
            gap, expected = gap[kept], np.abs(reference.expected[at][kept].astype(np.float64))
            exponents, counts = np.unique(_exponents(gap[gap > 0]), return_counts=True)
            errors.gaps[ZERO] += len(gap) - int(counts.sum())
            errors.gaps.update(dict(zip(exponents.tolist(), counts.tolist(), strict=True)))
            for exponent, band in _bands(gap, expected) if dtype.is_float else ():
                errors.add_band(exponent, band)
        return errors


def _exponents(magnitudes: Array) -> Array:
    fractions, exponents = np.frexp(magnitudes)
    return np.where(magnitudes > 0, exponents - (fractions == 0.5), ZERO)


def _bands(gap: Array, expected: Array) -> Iterator[tuple[int, Band]]:
    exponents, members, sizes = np.unique(
        _exponents(expected), return_inverse=True, return_counts=True
    )
    largest = np.zeros((2, len(exponents)))
    np.maximum.at(largest[0], members, gap)
    np.maximum.at(largest[1], members, np.where(gap > 0, gap / expected, 0))
    return zip(exponents.tolist(), map(Band, sizes.tolist(), *largest.tolist()), strict=True)
