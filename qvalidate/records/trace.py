"""What following a whole model adds to the entries of its layers."""

from dataclasses import dataclass, field
from typing import Literal

Computer = Literal["target", "reference", "runtime", "nothing"]


@dataclass(frozen=True)
class Distance:
    """From the reference chain's values to the target chain's, on the sample where it is most."""

    relative: float = 0.0  # the norm of the difference over that of the reference's real values
    largest: float = 0.0  # in stored values
    differing: int = 0  # elements, of all samples
    elements: int = 0

    def __or__(self, other: "Distance") -> "Distance":
        return Distance(
            max(self.relative, other.relative),
            max(self.largest, other.largest),
            self.differing + other.differing,
            self.elements + other.elements,
        )


@dataclass
class TracedLayer:
    id: str  # its entry's
    layer: int  # its place in the model's file
    kind: str
    name: str
    computed_by: Computer = "target"
    drift: Distance = Distance()
    sample: str = ""  # the first on which it failed
    note: str = ""  # how its case differs from it


@dataclass
class FinalAnswer:
    """One output of the model. A row lies along its last axis, and its class is its maximum."""

    name: str
    drift: Distance = Distance()
    rows: int = 0
    rows_with_another_class: int = 0


@dataclass
class Trace:
    model: str
    runtime: str
    samples: int = 0
    layers: list[TracedLayer] = field(default_factory=list)  # one for each entry
    answers: list[FinalAnswer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
