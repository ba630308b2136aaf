"""A kernel's contract: what it is declared to do, where honest kernels differ."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from qvalidate.numerics.requantize import Rounding
from qvalidate.records.params import Natural

Accumulator = Literal["f32", "f16"]
Alignment = Literal[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]


class Contract(NamedTuple):
    """Each field is also a field of a case and of a tolerance rule. None leaves it unstated."""

    rounding: Rounding | None = None
    accumulator: Accumulator | None = None
    alignment: Alignment | None = None  # of every buffer, in bytes; 1 means the element's size
    overread: Annotated[Natural, Field(le=1 << 16)] | None = None  # bytes past an input's end

    @property
    def terms(self) -> dict[str, Any]:
        """The fields that are stated."""
        return {name: value for name, value in self._asdict().items() if value is not None}

    def over(self, base: "Contract") -> "Contract":
        """With what it leaves unstated taken from `base`."""
        return base._replace(**self.terms) if self != UNSTATED else base

    def without_defaults(self) -> "Contract":
        """The same promise, in the one form in which equal promises compare equal."""
        return Contract(**{k: v for k, v in self.terms.items() if v != getattr(DEFAULTS, k)})


UNSTATED = Contract()
DEFAULTS = Contract(accumulator="f32", alignment=16, overread=0)
