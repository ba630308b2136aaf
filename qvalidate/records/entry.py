"""A line of a run's report: the verdict on one case, on one target, with one seed."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Self

from qvalidate.records.verdict import Verdict


@dataclass(slots=True)
class Seconds:
    fill: float = 0.0
    reference: float = 0.0
    target: float = 0.0
    compare: float = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Seconds, (self.fill, self.reference, self.target, self.compare)


class Witness(NamedTuple):
    """By which a resumed run tells whether an entry still holds."""

    outputs: int  # their checksum
    loaded: dict[str, str]  # the fingerprints of files that the worker has loaded since its last


@dataclass(slots=True, kw_only=True)
class Entry(Verdict):
    id: str
    suite: str
    test: str
    op: str
    target: str
    seed: int
    seconds: Seconds
    reproduce: str
    witness: Witness | None = None  # only until its run has finished

    @classmethod
    def of(cls, verdict: Verdict, **circumstances: Any) -> Self:
        return cls(*_verdict_values(verdict), **circumstances)

    def __reduce__(self) -> tuple[Any, ...]:
        """Values alone pickle in half the time that names and values take."""
        return _unpickled, (_verdict_values(self), _own_values(self))


FIELDS: tuple[str, ...] = (*Entry.__slots__, *Verdict.__slots__)
_verdict_values, _own_values = attrgetter(*Verdict.__slots__), attrgetter(*Entry.__slots__)


def _unpickled(verdict: tuple[Any, ...], own: tuple[Any, ...]) -> Entry:
    return Entry(*verdict, **dict(zip(Entry.__slots__, own, strict=True)))
