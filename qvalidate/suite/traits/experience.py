"""What a target takes, learnt from the cases that it has taken and declined."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from random import Random

from qvalidate.suite.traits.draw import Value
from qvalidate.suite.traits.trait import Trait

# For a value, how far it is to blame beside each other value. Beside itself means alone.
Blame = Mapping[Value, Mapping[Value, float]]

# Even a value that has always been declined is still tried this often, against one never declined.
LEAST_PREFERENCE = 0.003
_WORTH_HEEDING = 0.2
# Fast paths need many usual values at once, and their fallbacks many unusual ones.
_PLAINNESS = (0.2, 1, 1, 5)


class Experience:
    def __init__(self) -> None:
        # The values that each value has been taken with, itself among them.
        self.taken: dict[Value, set[Value]] = defaultdict(set)
        self.blame: dict[Value, dict[Value, float]] = defaultdict(dict)

    def accept(self, values: Collection[Value]) -> None:
        for value in values:
            self.taken[value].update(values)
            if blame := self.blame.get(value):
                for other in blame.keys() & values:
                    del blame[other]

    def decline(self, values: Collection[Value]) -> None:
        """The values that were never taken share the blame, or failing those, such pairs."""
        suspects = [(value, value) for value in values if not self.taken.get(value)]
        suspects = suspects or [
            (a, b) for a, b in combinations(values, 2) if b not in self.taken[a]
        ]
        for a, b in suspects:
            self.blame[a][b] = self.blame[b][a] = self.blame[a].get(b, 0) + 1 / len(suspects)

    def summary(self) -> Blame:
        """The blame that matters, which is small enough to send to a worker."""
        return {
            value: heavy
            for value, blame in self.blame.items()
            if (heavy := {other: share for other, share in blame.items() if share > _WORTH_HEEDING})
        }


class Chooser:
    """Chooses the values of one case at random, and shuns those that are to blame for declines."""

    def __init__(self, random: Random, blame: Blame) -> None:
        self.random, self._blame = random, blame
        self.plainness = random.choice(_PLAINNESS)
        self.chosen: dict[str, str] = {}

    def __call__(self, trait: Trait, values: Sequence[str]) -> str:
        value = values[0] if len(values) == 1 else self.pick(trait, values, values[0])
        self.chosen[trait.name] = value
        return value

    def pick(self, trait: Trait, values: Sequence[str], usual: str) -> str:
        others = sum(trait.odds.get(value, 1) for value in values if value != usual)
        lean = 1 + trait.leaning * self.plainness * others
        odds = [
            (lean if value == usual else trait.odds.get(value, 1))
            * self.trust((trait.name, value), self.chosen.items())
            for value in values
        ]
        return self.random.choices(values, odds)[0] if len(values) > 1 else values[0]

    def trust(self, value: Value, beside: Iterable[Value]) -> float:
        if not (blame := self._blame.get(value)):
            return 1
        total = blame.get(value, 0) + sum(blame[other] for other in blame.keys() & beside)
        return max(0.25**total, LEAST_PREFERENCE)
