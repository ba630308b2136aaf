"""Grouping entries, so that many failures with one cause are reported once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from qvalidate.records.entry import Entry
from qvalidate.records.symptom import Symptom, without_numbers
from qvalidate.records.verdict import Status


def _likeness(entry: Entry) -> Hashable:
    """A cause is reported once for each operator, and anything else once for each test."""
    status, problem, cause = Symptom.of(entry)
    if cause and status != Status.KNOWN:
        return entry.target, status, entry.op, cause
    if entry.evidence:  # known ones differ by their reasons, which their messages give
        problem = without_numbers(entry.message)
    return entry.target, status, entry.suite, entry.test, problem


def alike(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Groups in the order of the suites, each led by the entry that shows its pattern best."""
    groups: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[_likeness(entry)].append(entry)
    for group in groups.values():
        located = (i for i, e in enumerate(group[:100]) if e.evidence and e.evidence[0].where)
        group.insert(0, group.pop(next(located, 0)))
    return list(groups.values())


@dataclass
class Tally:
    statuses: Counter[Status] = field(default_factory=Counter)
    tolerance_used: float = 0.0


def by_test(entries: Iterable[Entry]) -> dict[tuple[str, str], Tally]:
    """Keyed by suite/test and target."""
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    for entry in entries:
        tally = tallies[f"{entry.suite}/{entry.test}", entry.target]
        tally.statuses[entry.status] += 1
        tally.tolerance_used = max(tally.tolerance_used, entry.tolerance_used)
    return tallies
