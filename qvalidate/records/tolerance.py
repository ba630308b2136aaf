"""A tolerance rule: what the judge applies to one output, and all that it applies."""

from typing import Literal, NamedTuple

from qvalidate.numerics.requantize import Rounding
from qvalidate.records.selector import Selector

Accumulator = Literal["f32", "f16"]


class Rule(NamedTuple):
    abs: float | None = None
    rel: float | None = None
    ulp: int | None = None
    outliers: float | None = None
    outlier_max: float | None = None
    rounding: Rounding | None = None
    accumulator: Accumulator | None = None
    when: Selector = Selector()

    @property
    def is_auto(self) -> bool:
        return self.abs is None and self.rel is None and self.ulp is None

    @property
    def terms(self) -> dict[str, float | str]:
        """The keys that are set, as a suite would spell them."""
        return {k: v for k, v in self._asdict().items() if v is not None and k != "when"}

    def __str__(self) -> str:
        if self is AUTO:
            return "auto"
        terms = self.terms
        words = ["auto"] if self.is_auto else []
        if terms.get("abs") == 0 and self.rel is None and self.ulp is None:
            words = ["exact"]
            del terms["abs"]
        words += [f"{k} {v}" if isinstance(v, str) else f"{k} {v:g}" for k, v in terms.items()]
        return ", ".join(words)


AUTO = Rule()
EXACT = Rule(abs=0)
