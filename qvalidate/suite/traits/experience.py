"""What a target takes, learnt from the cases that it has taken and declined."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from operator import mul
from random import Random
from typing import NamedTuple

from qvalidate.suite.traits.draw import Value
from qvalidate.suite.traits.trait import Trait

# Even a value that has always been declined is still tried this often, against one never declined.
LEAST_PREFERENCE = 0.003
_WORTH_HEEDING = 0.2
# Fast paths need many usual values at once, and their fallbacks many unusual ones.
_PLAINNESS = (0.2, 1, 1, 5)
_VERY_PLAIN = 10
# Of an untried value, where targets decline: for the first one in a case, and for each further one.
_DARING = (0.3, 0.02)


class Lessons(NamedTuple):
    """What a chooser needs of an experience. It is small enough to send to a worker."""

    # For a value, how far it is to blame beside each other value. Beside itself means alone.
    blame: Mapping[Value, Mapping[Value, float]] = {}
    taken: Collection[Value] | None = None  # None if the target has declined nothing


class Experience:
    def __init__(self) -> None:
        # The values that each value has been taken with, itself among them.
        self.taken: dict[Value, set[Value]] = defaultdict(set)
        self.blame: dict[Value, dict[Value, float]] = defaultdict(dict)
        self.has_taken = self._has_declined = False

    def accept(self, values: Collection[Value]) -> None:
        self.has_taken, values = True, set(values)  # which is hashed once, not for each value
        for value in values:
            self.taken[value].update(values)
            if blame := self.blame.get(value):
                for other in blame.keys() & values:
                    del blame[other]

    def decline(self, values: Collection[Value]) -> None:
        """The values that were never taken share the blame, or failing those, such pairs."""
        self._has_declined = True
        if not self.has_taken:  # all would be suspects, and the usual ones most often
            return
        suspects = [(value, value) for value in values if not self.taken.get(value)]
        pairs = combinations(values, 2)
        suspects = suspects or [(a, b) for a, b in pairs if b not in self.taken[a]]
        for a, b in suspects:
            self.blame[a][b] = self.blame[b][a] = self.blame[a].get(b, 0) + 1 / len(suspects)

    def lessons(self) -> Lessons:
        heavy = {
            value: shares
            for value, blame in self.blame.items()
            if (shares := {other: part for other, part in blame.items() if part > _WORTH_HEEDING})
        }
        taken = {value for value, beside in self.taken.items() if beside}
        return Lessons(heavy, taken if self._has_declined else None)


class Chooser:
    """Chooses the values of one case at random, and shuns those that are to blame for declines.

    Until a target takes something, only types and shapes vary much. After that a case seldom has
    two untried values, so that a decline shows which one is at fault.
    """

    def __init__(self, random: Random, lessons: Lessons) -> None:
        self.random, (self._blame, self._taken) = random, lessons
        self.plainness = random.choice(_PLAINNESS)
        self.chosen: dict[str, str] = {}
        self._has_dared = False

    def __call__(self, trait: Trait, values: Sequence[str]) -> str:
        self.chosen[trait.name] = value = self.pick(trait, values, values[0])
        self._has_dared |= bool(self._taken and (trait.name, value) not in self._taken)
        return value

    def pick(self, trait: Trait, values: Sequence[str], usual: str) -> str:
        if len(values) == 1:
            return values[0]
        is_searching = self._taken == set() and trait.field not in ("dtype", "shape")
        odds = [trait.odds.get(value, 1) for value in values]
        if usual in values:
            lean = trait.leaning * (_VERY_PLAIN if is_searching else self.plainness)
            index = values.index(usual)
            odds[index] += lean * (sum(odds) - odds[index])
        if self._blame or self._taken:
            trusts = (self.trust((trait.name, value), self.chosen.items()) for value in values)
            odds = list(map(mul, odds, trusts))
        return self.random.choices(values, odds)[0]

    def trust(self, value: Value, beside: Iterable[Value]) -> float:
        trust = _DARING[self._has_dared] if self._taken and value not in self._taken else 1
        if blame := self._blame.get(value):
            total = blame.get(value, 0) + sum(blame[other] for other in blame.keys() & beside)
            trust *= max(0.2**total, LEAST_PREFERENCE)
        return trust
