"""A selector's `traits`, which picks cases by what they are like."""

from dataclasses import dataclass
from typing import Any

from qvalidate.ops import OPERATORS
from qvalidate.records.case import Spec
from qvalidate.records.errors import unknown
from qvalidate.suite.traits.draw import traits_of
from qvalidate.suite.traits.scope import words


@dataclass(frozen=True)
class Having:
    wanted: tuple[tuple[str, tuple[str, ...]], ...]  # each trait, with the values that match

    def __call__(self, spec: Spec) -> bool:
        traits = traits_of(type(spec.op))
        return all(
            name in traits and traits[name].of(spec) in values for name, values in self.wanted
        )


def having(stated: Any) -> Having:
    """Raises ValueError."""
    if not isinstance(stated, dict) or not stated:
        raise ValueError("expected a mapping from each trait to a value or a list of values")
    known = dict.fromkeys(name for kind in OPERATORS.values() for name in traits_of(kind))
    for name in stated.keys() - known:
        raise ValueError(unknown("trait", name, known))
    lists = {n: v.get("any", v) if isinstance(v, dict) else v for n, v in stated.items()}
    return Having(tuple((name, words(values)) for name, values in lists.items()))
