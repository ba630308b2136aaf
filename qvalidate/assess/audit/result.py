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


@dataclass
class AuditResult:
    faults: list[Coverage] = field(default_factory=list)
    weak: list[SuiteWarning] = field(default_factory=list)
    loose: list[SuiteWarning] = field(default_factory=list)
    without_kernel: list[str] = field(default_factory=list)  # operators with nothing to inject into

    @property
    def missed(self) -> list[Coverage]:
        return [coverage for coverage in self.faults if not coverage.caught]

    def add(self, other: "AuditResult") -> None:
        for name, found in vars(other).items():
            getattr(self, name).extend(found)
