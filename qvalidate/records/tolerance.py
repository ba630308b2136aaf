"""A tolerance rule: what the judge applies to one output, and all that it applies."""

from typing import Any, NamedTuple

from qvalidate.records.contract import UNSTATED, Contract
from qvalidate.records.selector import Selector


class Rule(NamedTuple):
    abs: float | None = None
    rel: float | None = None
    ulp: int | None = None
    outliers: float | None = None
    outlier_max: float | None = None
    contract: Contract = UNSTATED
    when: Selector = Selector()

    @property
    def is_auto(self) -> bool:
        return self.abs is None and self.rel is None and self.ulp is None

    @property
    def terms(self) -> dict[str, Any]:
        """The keys that are set, as a suite would spell them."""
        limits = {k: v for k, v in self._asdict().items() if isinstance(v, int | float)}
        return limits | self.contract.terms

    @property
    def automatic(self) -> "Rule":
        """`auto`, for the same contract."""
        return Rule(contract=self.contract)

    def for_output(self, name: str) -> "Rule":
        """This rule for that output alone, in every case and on every target."""
        return self._replace(when=Selector((("output", frozenset([name])),)))

    def __str__(self) -> str:
        if self is AUTO:
            return "auto"
        terms = self.terms
        words = ["auto"] if self.is_auto else []
        if terms.get("abs") == 0 and self.rel is None and self.ulp is None:
            words = ["exact"]
            del terms["abs"]
        words += [f"{key} {_spelled(value)}" for key, value in terms.items()]
        return ", ".join(words)


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {item}" for key, item in value.items()) + "}"
    return f"{value:g}" if isinstance(value, float) else str(value)


AUTO = Rule()
EXACT = Rule(abs=0)
