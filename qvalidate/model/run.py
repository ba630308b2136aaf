"""A whole run, and whether it succeeded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from qvalidate.model.entry import Entry, Status


@dataclass
class Run:
    environment: dict[str, Any]
    entries: list[Entry] = field(default_factory=list)
    strict: bool = False
    partial: bool = False  # filtered or sharded, so that a test may have cases that did not run
    interrupted: bool = False

    @property
    def summary(self) -> Counter[Status]:
        return Counter(entry.status for entry in self.entries)

    @property
    def complete(self) -> bool:
        return not (self.partial or self.interrupted)

    def weak_tests(self) -> list[tuple[str, str]]:
        """(test, target) wherever all that ran is weak."""
        statuses: dict[tuple[str, str, str], set[Status]] = defaultdict(set)
        for entry in self.entries:
            statuses[entry.suite, entry.test, entry.target].add(entry.status)
        return [
            (f"{suite}/{test}", target)
            for (suite, test, target), seen in statuses.items()
            if seen - {Status.UNSUPPORTED} == {Status.WEAK}
        ]

    def idle_targets(self) -> list[str]:
        """The targets that declined every case, and so were not validated at all."""
        busy = {entry.target for entry in self.entries if entry.status is not Status.UNSUPPORTED}
        return sorted({entry.target for entry in self.entries} - busy)

    def objections(self) -> list[str]:
        """Why the run fails although no kernel was wrong."""
        reasons = []
        if self.complete:
            reasons += [f"every case of {test} is weak on {on}" for test, on in self.weak_tests()]
        if self.strict:
            summary = self.summary
            refused = [s for s in (Status.WEAK, Status.UNSUPPORTED) if summary[s]]
            reasons += [f"--strict refuses {summary[status]:,} {status}" for status in refused]
        return reasons

    @property
    def exit_status(self) -> int:
        if self.interrupted:
            return 130
        if self.idle_targets():
            return 2
        return int(any(status.is_failure for status in self.summary) or bool(self.objections()))
