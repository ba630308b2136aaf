"""Few cases that between them hold every possible pair of an operator's traits.

Which values a trait offers depends on the traits before it, so the pairs are not known in advance.
They are noted as they are offered. Each case is built around one that is still open, and its other
values are those that close the most.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from qvalidate.records.case import Origin
from qvalidate.records.errors import CaseError, InvalidCase
from qvalidate.records.operator import Operator
from qvalidate.suite.traits.draw import Drawn, Value, draw_case
from qvalidate.suite.traits.experience import Chooser, Experience, Lessons
from qvalidate.suite.traits.scope import Reach, Scope
from qvalidate.suite.traits.trait import Trait

Pair = tuple[Value, Value]  # a value that is paired with itself stands alone

ANYTHING: Pair = (("", ""), ("", ""))

_FIRST_TRIES = 30
_PLAIN = 20
_TRUSTED = 0.3


class Covering:
    # How often a value, and a pair, is tried before it is taken to be impossible.
    patience = (5, 2)

    def __init__(
        self,
        kind: type[Operator],
        origin: Origin,
        seed: str,
        scope: Scope = Scope(),  # noqa: B008 (it is immutable)
        pinned: Mapping[str, Any] = {},
    ) -> None:
        self.kind, self.scope, self._origin, self._pinned = kind, scope, origin, pinned
        self.random, self.experience = Random(seed), Experience()
        self.offered: dict[Value, set[Value]] = defaultdict(set)  # with what each value can go
        self.open: dict[Value, set[Value]] = defaultdict(set)  # and with what it has yet to
        # Each trait's values in the order of their first offer, whether in the scope or not.
        self.words: dict[str, dict[str, None]] = defaultdict(dict)
        self.tries: Counter[Pair] = Counter()
        self.refusal: InvalidCase | None = None  # why the last invalid case was

    def propose(self) -> Drawn | None:
        """A valid case that is likely to close some pairs. None once none is left open."""
        while (builder := self.next_builder()) is not None:
            try:
                return draw_case(self.kind, builder, self.random, self._origin, self._pinned)
            except InvalidCase as invalid:
                self.refusal = invalid
        return None

    def accept(self, drawn: Drawn) -> bool:
        """Close the pairs that a case holds, and say whether any was open."""
        values = set(drawn.traits.items())
        is_new = not self.experience.has_taken or any(
            not self.open[v].isdisjoint(values) for v in values
        )
        if is_new:
            self.experience.accept(values)
            for value in values:
                self.open[value].difference_update(values)
        return is_new

    def offer(self, trait: str, values: Sequence[str], beside: Mapping[str, str]) -> None:
        held = set(beside.items())
        for word in values:
            known = self.offered[value := (trait, word)]
            for other in () if known and held <= known else {value, *held} - known:
                self.offered[value].add(other)
                self.offered[other].add(value)
                depths = {self.scope.reach(name).depth for name in (trait, other[0])}
                is_wanted = depths == {"all"} or (other == value and depths == {"once"})
                if is_wanted and self._is_worth_trying(value, other):
                    self.open[value].add(other)
                    self.open[other].add(value)

    def _is_worth_trying(self, value: Value, other: Value) -> bool:
        taken = self.experience.taken
        is_lost = any(
            self.tries[v, v] >= self.patience[0] and not taken.get(v) for v in (value, other)
        )
        return not is_lost and other not in taken.get(value, ())

    def next_builder(self) -> "Builder | None":
        if (pair := self.next_pair()) is None:
            return None
        self.tries[pair] += 1
        return self.builder_for(pair, self.tries[pair])

    def builder_for(self, pair: Pair, attempt: int) -> "Builder":
        """If the boldest case fails, plain ones follow, in which little else can be at fault."""
        return Builder(self, dict(pair), is_greedy=attempt == 1)

    def next_pair(self) -> Pair | None:
        while pair := self._most_pressing():
            first, second = pair
            if self.tries[pair] < self.patience[first != second]:
                return pair
            for other in [second] if first != second else list(self.open[first]):
                self.open[first].discard(other)
                self.open[other].discard(first)
        return (
            None if self.experience.has_taken or self.tries[ANYTHING] >= _FIRST_TRIES else ANYTHING
        )

    def _most_pressing(self) -> Pair | None:
        """Lone values come first, since the pairs of an impossible one need not be tried."""
        if alone := [(value, value) for value, others in self.open.items() if value in others]:
            return min(alone, key=lambda pair: (self.tries[pair], pair))

        def need(value: Value) -> tuple[int, Value]:
            return len(self.open[value]), value

        first = max(self.open, key=need, default=None)
        if not (first and self.open[first]):
            return None
        second = max(self.open[first], key=need)
        return min(first, second), max(first, second)


def known_values(kind: type[Operator]) -> dict[str, list[str]]:
    """The values of each trait that has several, found by making a case of each."""
    covering = Covering(kind, Origin(Path(), 1, "", ""), kind.name, Scope(others=Reach("once")))
    while drawn := covering.propose():
        covering.accept(drawn)
    return {trait: list(words) for trait, words in covering.words.items() if len(words) > 1}


class Builder(Chooser):
    """Chooses the values of one case around those that are wanted."""

    def __init__(
        self,
        covering: Covering,
        wanted: Mapping[str, str],
        is_greedy: bool = False,
        like: Mapping[str, str] = {},
    ) -> None:
        """The other traits follow the case `like`, where they can."""
        super().__init__(covering.random, Lessons(covering.experience.blame if is_greedy else {}))
        self._covering, self._wanted, self._like = covering, wanted, like
        self._is_greedy = is_greedy
        self.plainness = self.plainness if is_greedy else _PLAIN

    def __call__(self, trait: Trait, values: Sequence[str]) -> str:
        covering, name = self._covering, trait.name
        allowed = covering.scope.reach(name).among(values)
        covering.words[name].update(dict.fromkeys(values))
        if not allowed:
            raise CaseError(f"{name} can only be {', '.join(values)} here", "cover")
        if len(allowed) == 1:  # it comes with every case that gets this far
            return allowed[0]
        covering.offer(name, allowed, self.chosen)
        self.chosen[name] = value = self._best(trait, allowed, values[0])
        return value

    def _best(self, trait: Trait, values: Sequence[str], usual: str) -> str:
        covering, name = self._covering, trait.name
        if (wanted := self._wanted.get(name)) in values:
            return str(wanted)
        # A later trait must still be able to offer its wanted value.
        later = {item for item in self._wanted.items() if item[0] and item[0] not in self.chosen}
        values = [v for v in values if later <= covering.offered[name, v]] or values
        if self._like.get(name) in values:
            return self._like[name]
        if self._is_greedy:
            held = {*self.chosen.items(), *later}
            values = [v for v in values if self.trust((name, v), held) > _TRUSTED] or values
            gains = [len(covering.open[name, v] & {*held, (name, v)}) for v in values]
            most = max(gains)
            values = [v for v, gain in zip(values, gains, strict=True) if gain == most]
        return self.pick(trait, values, usual)
