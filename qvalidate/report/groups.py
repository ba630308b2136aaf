"""Grouping entries, so that many failures with one cause are reported once."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from qvalidate.records.entry import Entry, Status


def _without_numbers(text: str) -> str:
    return re.sub(r"-?\d[\d,.]*", "#", text)


def _likeness(entry: Entry) -> Hashable:
    if entry.status is Status.KNOWN:
        return entry.target, entry.suite, entry.test, _without_numbers(entry.message)
    if entry.causes:
        return entry.target, entry.status, entry.op, entry.causes[0].fault
    symptom = "values" if entry.evidence else _without_numbers(entry.message)
    return entry.target, entry.status, entry.suite, entry.test, symptom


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
