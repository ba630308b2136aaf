"""Grouping entries, so that many failures with one cause are reported once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from qvalidate.records.entry import Entry
from qvalidate.records.symptom import Symptom, without_numbers
from qvalidate.records.verdict import Status

_FEW = 16
_CANDIDATES = 100  # to lead a group


def _likeness(entry: Entry) -> Hashable:
    """A cause is reported once, another failure once for each operator, the rest for each test."""
    status, problem, cause = Symptom.of(entry)
    if entry.status.is_failure:
        claim = cause or (entry.op, problem)
        return entry.target, status, claim
    # Known failures differ by their reasons, which their messages give.
    return entry.target, status, entry.suite, entry.test, without_numbers(entry.message)


def _severity(entry: Entry) -> tuple[int, float]:
    """Gross errors are worst, since they go unnoticed in use; then crashes; then slight errors."""
    if not entry.evidence:
        return 1, 0.0
    # A few wrong elements out of a few say less than many out of many.
    share = entry.mismatches / (entry.compared + _FEW)
    return 2 * (Symptom.of(entry).problem == "wrong"), share


def _clarity(entry: Entry) -> tuple[int, bool, float]:
    kind, share = _severity(entry)
    return kind, bool(entry.evidence and entry.evidence[0].where), share


def alike(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Groups, the most severe first, each led by the entry that shows its pattern best."""
    groups: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[_likeness(entry)].append(entry)
    for group in groups.values():
        plotted = (i for i, entry in enumerate(group) if any(e.points for e in entry.evidence))
        candidates = list(islice(plotted, _CANDIDATES)) or range(min(len(group), _CANDIDATES))
        best = max(candidates, key=lambda i: _clarity(group[i]))
        group.insert(0, group.pop(best))
    return sorted(groups.values(), key=lambda group: _severity(group[0]), reverse=True)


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
        if entry.status is not Status.KNOWN:  # its error would hide how near the others are
            tally.tolerance_used = max(tally.tolerance_used, entry.tolerance_used)
    return tallies
