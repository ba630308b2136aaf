"""What the judge says of one answer."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from qvalidate.records.errors import FailureKind
from qvalidate.records.histogram import Histogram

Region = Literal["all", "tail"]
# How hard a cause is sought. A `known` failure is only compared with the catalogue. To
# `recognize` is to name an earlier cause wherever it fits, however little the case shows. Failing
# that, `cause` makes an inquiry. Neither seeks a trigger.
Effort = Literal["full", "known", "cause", "recognize"]
# The one cause that shows only after another run, which rerunning and shrinking must allow for.
STALE_STATE = "stale_state"
# A cause that is no fault of the catalogue is named by its family.
FAMILIES = (
    OTHER_CASE := "other_case",
    TERMS_MISCOUNTED := "terms_miscounted",
    MISPLACED := "misplaced",
    VALUE_REPLACED := "value_replaced",
    PRECISION_LOST := "precision_lost",
    UNSTABLE := "unstable",
)


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    WEAK = "weak"
    KNOWN = "known"

    @property
    def is_failure(self) -> bool:
        return self in _FAILURES


_FAILURES = frozenset((Status.FAILED, Status.CRASHED, Status.TIMEOUT))


# The parts of a failing entry have no slots, which would make them slow to pickle.
@dataclass(frozen=True)
class Element:
    """One output element, in stored values."""

    index: tuple[int, ...]
    exact: float
    expected: float
    got: float
    error: float  # as the rule measures it
    allowed: float


@dataclass(frozen=True)
class Lean:
    """A direction that errors share, although each is within its own bound."""

    kind: Literal["gain", "offset", "term", "rounding"]
    size: float  # as a share of the result or of the term; in ULPs for an offset or a rounding
    allowed: float  # the most that honest rounding explains
    rows: int  # the independent observations behind it
    description: str

    @property
    def used(self) -> float:
        return abs(self.size) / self.allowed

    def in_tail(self, channels: int) -> "Lean":
        return replace(self, description=f"in the last {channels} of each row, {self.description}")


@dataclass(frozen=True)
class Points:
    """Some elements of an output for plots, in stored values."""

    wrong: int  # how many of them are; those come first
    exact: tuple[float, ...]
    error: tuple[float, ...]  # got − exact
    input: tuple[float, ...] = ()  # only of an elementwise operator


@dataclass(frozen=True)
class Evidence:
    """How one output is wrong."""

    output: str
    shape: tuple[int, ...]
    dtype: str
    tolerance: str
    compared: int
    mismatches: int
    worst: tuple[Element, ...]
    where: tuple[str, ...]  # such as "on the border"; each holds for every wrong element
    # Rows of digits: ninths of each cell's elements that are wrong, rounded up.
    map: tuple[str, ...]
    histogram: Histogram | None = None
    lean: Lean | None = None  # if so, the mismatches are those that differ from the expected value
    points: Points | None = None


@dataclass(frozen=True)
class Cause:
    """A hypothesis that predicts the target's output."""

    fault: str  # of the catalogue, or a family of hypotheses
    region: Region = "all"
    explanation: str = ""
    fix: str = ""
    # A few words without the case's numbers, which tell apart the causes of one family.
    mechanism: str = ""

    @property
    def key(self) -> str:
        """What equal causes of different cases have in common."""
        return f"{self.fault}: {self.mechanism}" if self.mechanism else self.fault


class Encoding(NamedTuple):
    """A tensor's resolved quantization."""

    tensor: str
    scale: float | tuple[float, ...]
    offset: int


@dataclass(slots=True)
class Verdict:
    status: Status
    message: str = ""
    failure: FailureKind | None = None  # in what way it is `failed`
    compared: int = 0
    mismatches: int = 0
    max_abs_error: float = 0.0  # from the expected value, in stored values
    # The largest error as a share of what was allowed; 0 if every element equals the expected one.
    tolerance_used: float = 0.0
    tolerance: str = ""
    quantization: tuple[Encoding, ...] = ()
    causes: tuple[Cause, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    diagnosis: str = ""  # what can be said of wrong values that no fault explains
    worst_forgiven: Element | None = None  # by `outliers`
    log: str = ""  # the end of what a failing kernel printed
    trigger: tuple[str, ...] = ()  # conditions, without any one of which the failure goes away

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED
