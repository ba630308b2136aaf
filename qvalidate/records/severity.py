"""How bad wrong values are, and what is far worse than another seed could make them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.records.verdict import Verdict

# One bug's count of wrong elements varies with the data, most of all while the count is small.
_TIMES_AS_MANY, _LEAST_SHARE = 8, 0.2
# Its largest error varies too: a float's over powers of ten, and an integer's within its type.
_TIMES_AS_LARGE = {"float": 1000, "integer": 50}


class Severity(NamedTuple):
    """The worst of some runs of one case."""

    wrong: int
    compared: int
    error: float  # in stored values
    is_float: bool

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Self | None:
        """None if none has wrong values."""
        if not (wrong := [verdict for verdict in verdicts if verdict.evidence]):
            return None
        most = max(wrong, key=lambda verdict: verdict.mismatches)
        error = max(verdict.max_abs_error for verdict in wrong)
        return cls(most.mismatches, most.compared, error, DTYPES[most.evidence[0].dtype].is_float)

    def is_far_worse_than(self, other: "Severity") -> bool:
        many = max(_TIMES_AS_MANY * other.wrong, _LEAST_SHARE * self.compared)
        large = _TIMES_AS_LARGE["float" if self.is_float else "integer"] * other.error
        return self.wrong >= many or self.error > large > 0

    def __str__(self) -> str:
        return f"{self.wrong:,} of {self.compared:,} wrong by up to {self.error:.3g}"
