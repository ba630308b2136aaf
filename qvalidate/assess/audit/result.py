"""What an audit finds."""

from dataclasses import dataclass, field
from typing import Literal

from qvalidate.records.verdict import Region


@dataclass(slots=True)
class Coverage:
    """What one operator's tests make of one fault."""

    op: str
    fault: str
    target: str
    caught: bool
    caught_by: str = ""  # a case's id
    region: Region = "all"  # `tail` if the fault escapes only when it is confined to the tail
    reason: Literal["data", "tolerance"] | None = None
    advice: str = ""  # why it is missed, and the edit
    edit: str = ""
    verified: bool = False  # the edit was tried, and caught the fault
    forgiving_rule: str = ""
    tests: tuple[str, ...] = ()  # those that could have caught it


@dataclass(frozen=True, slots=True)
class SuiteWarning:
    test: str
    target: str
    message: str


@dataclass(frozen=True, slots=True)
class AskedTarget:
    target: str
    cases: int
    taken: int
    idle: tuple[str, ...]  # the operators of which it takes no case of the suites


@dataclass(frozen=True, slots=True)
class UncoveredPairs:
    """Pairs of traits that a target takes and no case has, with one test that has them all."""

    op: str
    target: str
    pairs: tuple[dict[str, str], ...]
    test: str


@dataclass
class AuditResult:
    faults: list[Coverage] = field(default_factory=list)
    weak: list[SuiteWarning] = field(default_factory=list)
    loose: list[SuiteWarning] = field(default_factory=list)
    without_kernel: list[str] = field(default_factory=list)  # operators with nothing to inject into
    asked: list[AskedTarget] = field(default_factory=list)
    not_asked: list[str] = field(default_factory=list)  # a sentence for each such target
    uncovered: list[UncoveredPairs] = field(default_factory=list)

    @property
    def missed(self) -> list[Coverage]:
        return [coverage for coverage in self.faults if not coverage.caught]

    @property
    def untested(self) -> list[str]:
        """The operators that a target has, though it takes none of the suites' cases of them."""
        has = {(gap.target, gap.op) for gap in self.uncovered}
        return [op for asked in self.asked for op in asked.idle if (asked.target, op) in has]

    @property
    def passes(self) -> bool:
        return not (self.missed or self.untested)

    def add(self, other: "AuditResult") -> None:
        for name, found in vars(other).items():
            getattr(self, name).extend(found)
