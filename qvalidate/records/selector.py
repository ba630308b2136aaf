"""Selectors, which pick cases in `when`, `exclude` and known failures."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from typing import Any

# From a key to all the normalized values that a case answers to under it.
Facets = Callable[[str], Collection[Hashable]]


@dataclass(frozen=True, slots=True)
class Selector:
    conditions: tuple[tuple[str, frozenset[Hashable]], ...] = ()
    checks: tuple[Callable[[Any], bool], ...] = ()  # of a whole spec, which `Spec.matches` applies

    def matches(self, facets: Facets) -> bool:
        return all(not wanted.isdisjoint(facets(key)) for key, wanted in self.conditions)

    def mentions(self, key: str) -> bool:
        return any(key == name for name, _ in self.conditions)
