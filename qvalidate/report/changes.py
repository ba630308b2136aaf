"""What has changed since a baseline run. Cases meet by id and target, whatever their seeds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from typing import Any, NamedTuple

from qvalidate.records.entry import Entry
from qvalidate.records.run import Run, TestOnTarget
from qvalidate.records.severity import Severity
from qvalidate.records.symptom import Symptom
from qvalidate.records.verdict import Status
from qvalidate.report import wording

# Rounding a tie the other way uses 67% of `auto`, and comes and goes with the seed.
CREEP_LEVEL = 0.7
CREEP_RISE = 0.05
_PASSING = {Status.PASSED, Status.WEAK}


class Kind(StrEnum):
    NEW = "new"
    CHANGED_CAUSE = "changed_cause"
    WORSE = "worse"
    VANISHED = "vanished"
    UNSUPPORTED = "unsupported"
    FIXED = "fixed"

    @property
    def is_news(self) -> bool:
        return self is not Kind.FIXED

    @property
    def label(self) -> str:
        labels = {"new": "new failure", "worse": "far worse", "unsupported": "now unsupported"}
        return labels.get(self, self.replace("_", " "))


class Change(NamedTuple):
    kind: Kind
    entry: Entry  # the baseline's, if the case has vanished
    before: str
    now: str


class Creep(NamedTuple):
    test: str
    target: str
    before: float  # the share of the tolerance that was used
    now: float


class Line(NamedTuple):
    """Like changes of one test, as every report lists them."""

    label: str
    test: str
    target: str
    detail: str
    is_news: bool


@dataclass
class Changes:
    cases: list[Change] = field(default_factory=list)
    creeping: list[Creep] = field(default_factory=list)
    still_failing: int = 0

    @property
    def news(self) -> list[Change]:
        return [change for change in self.cases if change.kind.is_news]

    def __str__(self) -> str:
        counts = {kind.label: len(self._of(kind)) for kind in Kind}
        counts |= {"creeping": len(self.creeping), "still failing": self.still_failing}
        parts = [
            wording.counted(count, label) if label == Kind.NEW.label else f"{count:,} {label}"
            for label, count in counts.items()
            if count
        ]
        return ", ".join(parts if self.news else ["nothing new", *parts])

    def _of(self, kind: Kind) -> list[Change]:
        return [change for change in self.cases if change.kind is kind]

    def lines(self) -> list[Line]:
        groups: dict[tuple[Kind, TestOnTarget, str, str], list[str]] = defaultdict(list)
        for kind, entry, before, now in chain.from_iterable(map(self._of, Kind)):
            groups[kind, TestOnTarget.of(entry), before, now].append(entry.id)
        lines = []
        for (kind, (test, target), before, now), ids in groups.items():
            detail = f"{wording.counted(len(ids), 'case')}: was {before}, now {now}"
            if example := wording.fields(ids[0], test):
                detail += f" ({example}{', ...' * (len(ids) > 1)})"
            lines.append(Line(kind.label, test, target, detail, kind.is_news))
        for test, target, *used in self.creeping:
            detail = "used {} of its tolerance, now {}".format(*map(wording.share, used))
            lines.append(Line("creeping", test, target, detail, False))
        return lines

    def document(self) -> dict[str, Any]:
        listed: dict[str, Any] = {kind.value: [] for kind in Kind}
        for kind, entry, before, now in self.cases:
            listed[kind].append(
                {"id": entry.id, "target": entry.target, "before": before, "now": now}
            )
        creeping = [creep._asdict() for creep in self.creeping]
        return {**listed, "creeping": creeping, "still_failing": self.still_failing}


def _by_case(entries: Iterable[Entry]) -> dict[tuple[str, str], list[Entry]]:
    cases = defaultdict(list)
    for entry in entries:
        cases[entry.id, entry.target].append(entry)
    return cases


def _worst(entries: list[Entry]) -> Entry:
    return max(entries, key=lambda e: (e.status.is_failure, e.status not in _PASSING))


def _state(entry: Entry) -> str:
    if entry.causes:
        return f"{entry.status} by {entry.causes[0].fault}"
    return (
        entry.status if entry.failure in (None, "values") else f"{entry.status} ({entry.failure})"
    )


def _ways(entry: Entry) -> set[tuple[bool, Symptom]]:
    """Wrong values and a wrong shape are different failures, even where neither has a cause."""
    return {(bool(entry.evidence), reading) for reading in Symptom.readings(entry)}


def _worsening(before: list[Entry], now: list[Entry]) -> Change | None:
    """Among failures that are old, or known."""
    was, worst = Severity.of(before), Severity.of(now)
    if not (was and worst and worst.is_far_worse_than(was)):
        return None
    return Change(Kind.WORSE, max(now, key=lambda entry: entry.mismatches), str(was), str(worst))


def _change(before: list[Entry], now: list[Entry]) -> Change | None:
    was, worst = _worst(before) if before else None, _worst(now)
    kind = None
    if worst.status.is_failure:
        seen = {way for entry in before if entry.status.is_failure for way in _ways(entry)}
        if novel := [e for e in now if e.status.is_failure and seen.isdisjoint(_ways(e))]:
            kind, worst = Kind.CHANGED_CAUSE if seen else Kind.NEW, novel[0]
    elif was and was.status is not Status.UNSUPPORTED:
        if worst.status is Status.UNSUPPORTED:
            kind = Kind.UNSUPPORTED
        elif worst.status in _PASSING and was.status not in _PASSING:
            kind = Kind.FIXED
    return Change(kind, worst, _state(was) if was else "absent", _state(worst)) if kind else None


def compare_runs(baseline: Run, run: Run) -> Changes:
    before, now, changes = _by_case(baseline.entries), _by_case(run.entries), Changes()
    used: dict[TestOnTarget, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for key, entries in now.items():
        earlier = before.pop(key, [])
        if change := _change(earlier, entries) or _worsening(earlier, entries):
            changes.cases.append(change)
        elif _worst(entries).status.is_failure:
            changes.still_failing += 1
        elif earlier and all(entry.status in _PASSING for entry in earlier + entries):
            most = used[TestOnTarget.of(entries[0])]
            for side, seeds in enumerate((earlier, entries)):
                most[side] = max(most[side], *(entry.tolerance_used for entry in seeds))
    for was in map(_worst, before.values()):
        changes.cases.append(Change(Kind.VANISHED, was, _state(was), "missing"))
    changes.creeping = [
        Creep(*test, old, new)
        for test, (old, new) in used.items()
        if new >= CREEP_LEVEL and new > old + CREEP_RISE
    ]
    return changes
