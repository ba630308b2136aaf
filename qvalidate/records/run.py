"""A whole run, and whether it succeeded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qvalidate.records.entry import Entry
from qvalidate.records.trace import Trace
from qvalidate.records.verdict import Status


@dataclass(frozen=True)
class Shard:
    number: int  # from 1
    count: int

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


@dataclass(frozen=True)
class Identity:
    """What a run was asked to do. Its digests are the same on any machine and in any folder."""

    version: str
    suites: str
    first_seed: int
    seeds: int
    targets: str
    known_failures: str
    programs: str  # the executables that targets name, which each machine may build for itself

    def differences(self, other: "Identity") -> list[str]:
        names = {
            "version": "versions of qvalidate",
            "suites": "suites (or --tier, --filter or --plugin)",
            "first_seed": f"seeds ({self.first_seed} and {other.first_seed})",
            "seeds": f"numbers of seeds ({self.seeds} and {other.seeds})",
            "targets": "targets",
            "known_failures": "known failures",
        }
        return [name for key, name in names.items() if getattr(self, key) != getattr(other, key)]


@dataclass
class KnownTally:
    """How the cases that one known-failures entry matches have fared."""

    place: str
    reason: str
    flaky: bool
    passing: int = 0
    failing: int = 0


class TestOnTarget(NamedTuple):
    test: str  # suite/test
    target: str

    @classmethod
    def of(cls, entry: Entry) -> "TestOnTarget":
        return cls(f"{entry.suite}/{entry.test}", entry.target)


@dataclass
class Run:
    environment: dict[str, Any]
    entries: list[Entry] = field(default_factory=list)
    strict: bool = False
    partial: bool = False  # filtered, so that a test may have cases that did not run
    interrupted: bool = False
    identity: Identity | None = None
    shard: Shard | None = None
    ranks: list[int] = field(default_factory=list)  # each entry's place among all the shards'
    known: list[KnownTally] = field(default_factory=list)
    trace: Trace | None = None  # if the entries are the layers of a model

    @property
    def summary(self) -> Counter[Status]:
        return Counter(entry.status for entry in self.entries)

    @property
    def complete(self) -> bool:
        return not (self.partial or self.shard or self.interrupted)

    def weak_tests(self) -> list[TestOnTarget]:
        """Those of which all that ran is weak. Only a complete run can tell."""
        if not self.complete:
            return []
        statuses: dict[tuple[str, str, str], set[Status]] = defaultdict(set)
        for entry in self.entries:
            statuses[entry.suite, entry.test, entry.target].add(entry.status)
        return [
            TestOnTarget(f"{suite}/{test}", target)
            for (suite, test, target), seen in statuses.items()
            if seen - {Status.UNSUPPORTED} == {Status.WEAK}
        ]

    def stale(self) -> list[KnownTally]:
        """The known failures that no longer happen. Only a complete run can tell."""
        return [k for k in self.known if self.complete and k.passing and not (k.failing or k.flaky)]

    def idle_targets(self) -> list[str]:
        """The targets that declined every case, and so were not validated at all."""
        if self.shard or self.interrupted:  # they may support the cases that did not run here
            return []
        busy = {entry.target for entry in self.entries if entry.status is not Status.UNSUPPORTED}
        return sorted({entry.target for entry in self.entries} - busy)

    def objections(self) -> list[str]:
        """Why the run fails although no kernel was wrong."""
        reasons = [f"every case of {test} is weak on {on}" for test, on in self.weak_tests()]
        if self.strict:
            summary = self.summary
            refused = [s for s in (Status.WEAK, Status.UNSUPPORTED) if summary[s]]
            reasons += [f"--strict refuses {summary[status]:,} {status}" for status in refused]
            reasons += [f"--strict refuses the stale entry at {k.place}" for k in self.stale()]
        return reasons + [f"{t} supports none of the selected cases" for t in self.idle_targets()]

    @property
    def exit_status(self) -> int:
        if self.interrupted:
            return 130
        if self.idle_targets():
            return 2
        return int(any(status.is_failure for status in self.summary) or bool(self.objections()))
