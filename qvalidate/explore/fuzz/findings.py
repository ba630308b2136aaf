"""Telling defects apart, so that one defect is one finding.

Shrinking leaves a case with only the traits that its failure needs. Failures with one diagnosed
cause, or with the same symptom and the same needed traits, are taken for one defect.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_origin

from qvalidate.explore.shrink.search import Shrunk
from qvalidate.kernels.faults.reading import StaleState
from qvalidate.kernels.faults.writing import OutputUnwritten, WritePastEnd
from qvalidate.numerics.dtypes import BF16, F16, F32, QASYMM8_SIGNED
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry
from qvalidate.records.symptom import Symptom
from qvalidate.runner.execute import Job
from qvalidate.suite.write import fields_of

# A defect that has been reached from this many types is taken to be in all of them.
_ANY_TYPE = 4
_VECTOR = 8
# Shrinking moves a case to f32 or uint8 where it can, so any other type is one that matters.
_TYPE_CLASSES = {F32: "f32", F16: "half", BF16: "half", QASYMM8_SIGNED: "int8"}


def _identity(spec: Spec) -> tuple[Hashable, ...]:
    """The types and the required choices, which shrinking may exchange but cannot drop."""
    fields = type(spec.op).model_fields.items()
    chosen = [k for k, f in fields if f.is_required() and get_origin(f.annotation) is Literal]
    return (
        spec.tensors["input"].type,
        _mixes_types(spec),
        *(getattr(spec.op, key) for key in chosen),
    )


def _mixes_types(spec: Spec) -> bool:
    """Whether it states an unusual type beside `input`'s. Per-channel weights are usual."""
    per_channel = any(tensor.type.per_channel for tensor in spec.tensors.values())
    stated = fields_of(spec._replace(fills={}))["dtype"]
    return isinstance(stated, dict) and len(spec.inputs) > 1 and not per_channel


def _is_shared(cause: str, operators: int) -> bool:
    """Whether a cause that is in so many operators lies in code that they share."""
    # These two are seen rather than replayed, and unrelated mistakes end in them.
    return operators >= (8 if cause in (OutputUnwritten.name, WritePastEnd.name) else 3)


def traits(spec: Spec) -> frozenset[str]:
    parameters = type(spec.op).model_fields
    stated = fields_of(spec._replace(fills={}))
    found = {
        f"{key}={value}" if isinstance(value, str) else key
        for key, value in stated.items()
        if key in ("layout", "in_place")
        or (key in parameters and not parameters[key].is_required() and value is not False)
    }
    found |= {key for key, value in vars(spec.op).items() if value is True}
    shape = spec.tensors[spec.op.outputs[0]].shape
    holds = {
        "other shapes": isinstance(stated["shape"], dict),
        "batches": len(shape) > 2 and spec.tensors["input"].shape[0] > 1,
        "vectors": math.prod(shape) >= _VECTOR,
    }
    return frozenset(found | {trait for trait, held in holds.items() if held})


@dataclass
class Finding:
    first: Job  # as it was drawn
    shrunk: Shrunk
    symptom: Symptom
    traits: frozenset[str]
    identities: frozenset[tuple[Hashable, ...]]  # of the cases that shrank to it
    cases: int
    operators: frozenset[str]

    def covers(self, identity: tuple[Hashable, ...]) -> bool:
        alike = [known for known in self.identities if known[1:] == identity[1:]]
        return identity in alike or len(alike) >= _ANY_TYPE

    def count(self, op: str) -> None:
        self.cases += 1
        self.operators |= {op}

    def absorb(self, other: "Finding") -> None:
        self.cases += other.cases
        self.operators |= other.operators
        self.identities |= other.identities
        if other.symptom.cause == self.symptom.cause and _rank(other) < _rank(self):
            self.shrunk, self.symptom, self.traits = other.shrunk, other.symptom, other.traits


def _rank(finding: Finding) -> tuple[bool, bool, bool, int]:
    """The best case to show is one that recurs, is diagnosed, is plainly wrong, and is small."""
    shrunk, plain = finding.shrunk, finding.symptom.problem == "wrong"
    return not shrunk.recurs, not shrunk.entry.causes, not plain, shrunk.case.size


class Findings:
    def __init__(self) -> None:
        self._found: dict[str, dict[Hashable, Finding]] = defaultdict(dict)  # by operator

    @property
    def count(self) -> int:
        """Before the last merging."""
        return sum(map(len, self._found.values()))

    @property
    def causes(self) -> list[str]:
        return sorted({finding.symptom.cause for finding in self._all()} - {""})

    def _all(self) -> list[Finding]:
        return [finding for found in self._found.values() for finding in found.values()]

    def with_wrong_values(self) -> list[Finding]:
        return [finding for finding in self._all() if finding.shrunk.entry.evidence]

    def with_cause(self, op: str, causes: Sequence[str]) -> Finding | None:
        """One that needs no further case from `op`: its own, or one in shared code."""
        for cause in causes:
            holders = [name for name, found in self._found.items() if cause in found]
            if op in holders or _is_shared(cause, len(holders)):
                return self.nearest_with(cause, op)
        return None

    def nearest_with(self, cause: str, op: str) -> Finding:
        own = self._found[op].get(cause)
        return own or next(f for f in self._all() if f.symptom.cause == cause)

    def merge(self, finding: Finding, into: Finding) -> None:
        into.absorb(finding)
        op = finding.first.spec.op.name
        self._found[op] = {key: f for key, f in self._found[op].items() if f is not finding}

    def likely(self, spec: Spec, entry: Entry) -> Finding | None:
        """The finding that this failure would probably shrink to, if it has no diagnosis."""
        symptom, own = Symptom.of(entry), self._found[entry.op].values()
        if symptom.cause:
            return None
        present, identity = traits(spec), (*_identity(spec), symptom.status)
        fitting = [
            f
            for f in own
            if f.covers(identity) and f.traits <= present
            if f.symptom == symptom or (f.shrunk.entry.evidence and entry.evidence)
        ]
        return max(fitting, key=lambda finding: len(finding.traits), default=None)

    def add(self, job: Job, shrunk: Shrunk) -> None:
        spec, small, symptom = job.spec, shrunk.case.spec, Symptom.of(shrunk.entry)
        if shrunk.needs_rerun and shrunk.entry.evidence:
            symptom = symptom._replace(cause=StaleState.name)
        identities = frozenset((*_identity(s), symptom.status) for s in (spec, small))
        new = Finding(job, shrunk, symptom, traits(small), identities, 1, frozenset([spec.op.name]))
        _, *choices = _identity(small)
        problem = "values" if shrunk.entry.evidence else symptom.problem
        kind = _TYPE_CLASSES.get(small.tensors["input"].type) if shrunk.entry.evidence else None
        key: Hashable = problem, kind, *choices, new.traits
        # A kernel that misreads one operand's type goes wrong in every way at once.
        if shrunk.finished and _mixes_types(small):
            key = "mixed types"
        if symptom.cause or not shrunk.recurs:
            key = symptom.cause or symptom.status
        if (old := self._found[spec.op.name].setdefault(key, new)) is not new:
            old.absorb(new)

    def distinct(self) -> list[Finding]:
        """Copies, merged further where the evidence is too thin to keep them apart."""
        merged: list[Finding] = []
        by_cause: dict[str, list[Finding]] = defaultdict(list)
        for _, found in sorted(self._found.items()):
            kept: list[Finding] = []
            for finding in sorted(
                found.values(),
                key=lambda f: (not f.shrunk.recurs, not f.symptom.cause, len(f.traits)),
            ):
                if wider := next((k for k in kept if _explains(k, finding)), None):
                    wider.absorb(finding)
                else:
                    kept.append(replace(finding))
            merged += kept
        for finding in merged:
            by_cause[finding.symptom.cause].append(finding)
        for cause, (first, *others) in by_cause.items():
            if cause and _is_shared(cause, 1 + len(others)):
                for other in others:
                    first.absorb(other)
                    merged.remove(other)
        return merged


def _explains(finding: Finding, other: Finding) -> bool:
    """A diagnosis needs enough evidence, so a diagnosed defect also shows up undiagnosed."""
    if other.symptom.cause or other.symptom.status != finding.symptom.status:
        return False
    if not other.shrunk.recurs:
        return True
    kinds = [(f.symptom.problem, _identity(f.shrunk.case.spec)) for f in (finding, other)]
    needed = other.traits - {"vectors"}
    return bool(finding.symptom.cause) and kinds[0] == kinds[1] and needed <= finding.traits
