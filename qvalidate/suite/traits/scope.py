"""A test's `cover`: which values of which traits its cases must pair."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from qvalidate.suite.fields import listed

OTHERS = "others"
_FORMS = "all, once, usual, a list of values, {once: [values]} or {not: [values]}"


class Reach(NamedTuple):
    """How far one trait is covered."""

    depth: Literal["all", "once", "usual"] = "all"  # in every pair, in some case, or not at all
    named: tuple[str, ...] = ()
    is_negated: bool = False  # the named values are those to leave out

    def among(self, values: Sequence[str]) -> Sequence[str]:
        if self.named:
            return [value for value in values if (value in self.named) != self.is_negated]
        return values[:1] if self.depth == "usual" else values


class Scope(NamedTuple):
    traits: Mapping[str, Reach] = {}
    others: Reach = Reach()

    def reach(self, trait: str) -> Reach:
        return self.traits.get(trait, self.others)


def words(values: Any) -> tuple[str, ...]:
    """One value of a trait or a list of them, as YAML gives it."""
    items: Collection[Any] = listed(values)
    if not items or any(isinstance(item, list | dict) for item in items):
        raise ValueError("expected a trait's values, which `qvalidate list traits` shows")
    return tuple(str(item).lower() for item in items)


def _reach(stated: Any) -> Reach:
    match stated:
        case "all" | "once" | "usual":
            return Reach(stated)
        case {"once": values} if len(stated) == 1:
            return Reach("once", words(values))
        case {"not": values} if len(stated) == 1:
            return Reach("all", words(values), is_negated=True)
        case dict() | None:
            raise ValueError(f"expected {_FORMS}")
    return Reach("all", words(stated))


def _by_trait(stated: Any) -> Any:
    if stated is True or stated in ("all", "once"):
        return {OTHERS: "all" if stated is True else stated}
    if not isinstance(stated, dict):
        raise ValueError(f"expected all, once, or a mapping from each trait to {_FORMS}")
    return stated


def _scope(reaches: dict[str, Reach]) -> Scope:
    if (others := reaches.pop(OTHERS, Reach())).named:
        raise ValueError(f"`{OTHERS}` is all, once or usual")
    return Scope(reaches, others)


ScopeField = Annotated[
    dict[str, Annotated[Any, AfterValidator(_reach)]],
    BeforeValidator(_by_trait),
    AfterValidator(_scope),
]
