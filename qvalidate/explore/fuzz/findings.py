"""Telling defects apart, so that one defect is one finding.

Failures are one defect if they have the same confirmed cause and triggers that agree. Without a
cause, they are one if shrinking leaves them with the same symptom and the same traits.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_origin

from qvalidate.explore.shrink.search import Shrunk
from qvalidate.numerics.dtypes import BF16, F16, F32, QASYMM8_SIGNED
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry
from qvalidate.records.symptom import Symptom
from qvalidate.records.verdict import STALE_STATE
from qvalidate.suite.write import fields_of

# A defect that has been reached from this many types is taken to be in all of them.
_ANY_TYPE = 4
_VECTOR = 8
# A cause that is in so many operators lies in code that they share. Unrelated mistakes end in the
# same damage to memory, so that takes more.
_SHARED, _SHARED_DAMAGE = 3, 8
_DAMAGE = ("output_unwritten", "write_past_end", "unstable", "value_replaced: The output is")
# Shrinking moves a case to f32 or uint8 where it can, so any other type is one that matters.
_TYPE_CLASSES = {F32: "f32", F16: "half", BF16: "half", QASYMM8_SIGNED: "int8"}


class Profile(NamedTuple):
    """What a case has that a defect might need."""

    identity: tuple[Hashable, ...]  # the types and choices, which shrinking may exchange
    traits: frozenset[str]  # which it may drop

    @classmethod
    def of(cls, spec: Spec) -> "Profile":
        parameters, stated = type(spec.op).model_fields, fields_of(spec._replace(fills={}))
        chosen = (
            k
            for k, f in parameters.items()
            if f.is_required() and get_origin(f.annotation) is Literal
        )
        # Per-channel weights are usual. Any other type beside the input's is not.
        mixes = isinstance(stated["dtype"], dict) and len(spec.inputs) > 1
        mixes &= not any(tensor.type.per_channel for tensor in spec.tensors.values())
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
        identity = spec.tensors["input"].type, mixes, *(getattr(spec.op, key) for key in chosen)
        return cls(identity, frozenset(found | {trait for trait, held in holds.items() if held}))


class Blame(NamedTuple):
    """A confirmed cause, and the options that its trigger names."""

    causes: frozenset[str]  # several where they give the same outputs
    options: frozenset[str]

    @classmethod
    def of(cls, spec: Spec, entry: Entry) -> "Blame":
        # Sizes, types and offsets in a trigger vary with what the drawn data happened to show.
        options = {*type(spec.op).model_fields, "layout", "in_place", "an"} - {"units", "filters"}
        named = frozenset(text for text in entry.trigger if text.split()[0] in options)
        return cls(frozenset(cause.key for cause in entry.causes), named)

    def agrees(self, other: "Blame") -> bool:
        """One case may need more than another to show the same defect, but nothing else."""
        is_nested = self.options <= other.options or other.options <= self.options
        return bool(self.causes & other.causes) and is_nested


@dataclass
class Finding:
    shrunk: Shrunk
    symptom: Symptom
    blame: Blame
    profile: Profile  # of the shrunk case
    identities: frozenset[tuple[Hashable, ...]]  # of the cases that have led to it
    cases: int
    operators: frozenset[str]

    def covers(self, profile: Profile) -> bool:
        alike = [known for known in self.identities if known[1:] == profile.identity[1:]]
        has_type = profile.identity in alike or len(alike) >= _ANY_TYPE
        return has_type and self.profile.traits <= profile.traits

    def absorb(self, other: "Finding") -> None:
        self.cases += other.cases
        self.operators |= other.operators
        self.identities |= other.identities
        if other.symptom.cause == self.symptom.cause and _rank(other) < _rank(self):
            self.shrunk, self.symptom, self.profile = other.shrunk, other.symptom, other.profile

    def is_same(self, other: "Finding") -> bool:
        """Of two findings in one operator."""
        if self.blame.causes or other.blame.causes:
            return self.blame.agrees(other.blame)
        return _look(self) == _look(other)


def _rank(finding: Finding) -> tuple[bool, bool, bool, int]:
    """The best case to show is one that recurs, is diagnosed, is plainly wrong, and is small."""
    shrunk, plain = finding.shrunk, finding.symptom.problem == "wrong"
    return not shrunk.recurs, not shrunk.entry.causes, not plain, shrunk.case.size


def _look(finding: Finding) -> Hashable:
    shrunk, ((dtype, mixes, *choices), traits) = finding.shrunk, finding.profile
    if not shrunk.recurs:
        return finding.symptom.status
    # A kernel that misreads one operand's type goes wrong in every way at once.
    if shrunk.finished and mixes:
        return "mixed types"
    if shrunk.entry.evidence and shrunk.entry.failure != "differs":
        return _TYPE_CLASSES.get(dtype), *choices, traits  # type: ignore[call-overload]
    return finding.symptom.problem, *choices, traits


class Findings:
    def __init__(self) -> None:
        self._found: dict[str, list[Finding]] = defaultdict(list)  # by operator

    @property
    def count(self) -> int:
        """Before the last merging."""
        return sum(map(len, self._found.values()))

    def blames(self, op: str) -> list[Blame]:
        return [finding.blame for finding in self._found[op]]

    def likely(self, profile: Profile, entry: Entry) -> Finding | None:
        """The finding that an undiagnosed failure would probably lead to."""
        symptom = Symptom.of(entry)[:2]
        fitting = [
            f
            for f in self._found[entry.op]
            if f.covers(profile)
            if f.symptom[:2] == symptom or (f.shrunk.entry.evidence and entry.evidence)
        ]
        return max(fitting, key=lambda finding: len(finding.profile.traits), default=None)

    def add_repeat(self, spec: Spec, entry: Entry) -> None:
        """A failure whose blame agrees with a finding's, and that was therefore not shrunk."""
        blame, profile = Blame.of(spec, entry), Profile.of(spec)
        finding = next(f for f in self._found[entry.op] if f.blame.agrees(blame))
        finding.cases += 1
        finding.identities |= {profile.identity}
        # What this case does without, the defect does not need.
        finding.profile = finding.profile._replace(traits=finding.profile.traits & profile.traits)

    def add(self, spec: Spec, entry: Entry, shrunk: Shrunk) -> None:
        small, symptom = Profile.of(shrunk.case.spec), Symptom.of(shrunk.entry)
        blame = Blame.of(spec, entry) if entry.causes else Blame.of(shrunk.case.spec, shrunk.entry)
        if shrunk.needs_rerun and shrunk.entry.evidence:
            symptom, blame = (
                symptom._replace(cause=STALE_STATE),
                Blame(frozenset([STALE_STATE]), frozenset()),
            )
        identities = frozenset([Profile.of(spec).identity, small.identity])
        new = Finding(shrunk, symptom, blame, small, identities, 1, frozenset([entry.op]))
        _merge(self._found[entry.op], new, Finding.is_same)

    def distinct(self) -> list[Finding]:
        """Copies, merged further where the evidence is too thin to keep them apart."""
        merged: list[Finding] = []
        for _, found in sorted(self._found.items()):
            kept: list[Finding] = []
            for finding in sorted(found, key=lambda f: (*_rank(f)[:2], len(f.profile.traits))):
                _merge(kept, replace(finding), _explains)
            merged += kept
        alike: dict[Hashable, list[Finding]] = defaultdict(list)
        for finding in merged:
            alike[finding.symptom.cause, finding.blame.options].append(finding)
        for first, *others in alike.values():
            cause = first.symptom.cause
            if cause and 1 + len(others) >= (
                _SHARED_DAMAGE if cause.startswith(_DAMAGE) else _SHARED
            ):
                for other in others:
                    first.absorb(other)
                    merged.remove(other)
        return merged


def _merge(found: list[Finding], new: Finding, joins: Callable[[Finding, Finding], bool]) -> None:
    if old := next((finding for finding in found if joins(finding, new)), None):
        old.absorb(new)
    else:
        found.append(new)


def _explains(finding: Finding, other: Finding) -> bool:
    """A diagnosis needs enough evidence, so a diagnosed defect also shows up undiagnosed."""
    if other.blame.causes or other.symptom.status != finding.symptom.status:
        return False
    if not other.shrunk.recurs:
        return True
    kinds = [(f.symptom.problem, f.profile.identity) for f in (finding, other)]
    needed = other.profile.traits - {"vectors"}
    return bool(finding.blame.causes) and kinds[0] == kinds[1] and needed <= finding.profile.traits
