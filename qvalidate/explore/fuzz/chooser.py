"""Random choices that lean toward those which a target has accepted before."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")

Decision = tuple[str, str]  # what was decided, and how
Preferences = Mapping[Decision, float]

# Even a choice that has always been declined is still tried this often, against one never declined.
LEAST_PREFERENCE = 0.02


class Chooser(random.Random):
    def __init__(self, seed: str, preferences: Preferences) -> None:
        super().__init__(seed)
        self._preferences = preferences
        self.trail: dict[str, str] = {}

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def decide(self, question: str, options: Sequence[T], odds: Sequence[float] = ()) -> T:
        """A choice that is learnt from. `odds` gives the first options' weights; others have 1."""
        priors = [*odds, *[1.0] * len(options)]
        weights = [
            prior * self._preferences.get((question, str(option)), 1)
            for option, prior in zip(options, priors, strict=False)
        ]
        (chosen,) = self.choices(options, weights)
        self.trail[question] = str(chosen)
        return chosen


class Experience:
    """How often each choice led to a case that told us something."""

    def __init__(self) -> None:
        self._tried: Counter[Decision] = Counter()
        self._useful: Counter[Decision] = Counter()

    def learn(self, choices: Iterable[Decision], useful: bool) -> None:
        for choice in choices:
            self._tried[choice] += 1
            self._useful[choice] += useful

    def preferences(self) -> Preferences:
        """Relative to the best answer to each question, so that an untried one counts as best."""
        rates = {c: (self._useful[c] + 1) / (tried + 1) for c, tried in self._tried.items()}
        best: dict[str, float] = {}
        for (question, _), rate in rates.items():
            best[question] = max(best.get(question, 0), rate)
        return {c: max(rate / best[c[0]], LEAST_PREFERENCE) for c, rate in rates.items()}
