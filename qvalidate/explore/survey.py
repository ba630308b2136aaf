"""Covering what a target takes, which is learnt by asking it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement
from pathlib import Path

from qvalidate.numerics.dtypes import LOW_BIT
from qvalidate.ops import OPERATORS
from qvalidate.records.case import Origin, Spec
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Session
from qvalidate.runner.worker import Lost
from qvalidate.suite.traits.covering import Builder, Covering, Pair
from qvalidate.suite.traits.draw import Drawn

# Some libraries take nothing of a type unless it is like one of these.
_CUSTOMS: tuple[dict[str, str], ...] = (
    {},
    {"first_axis": "1", "rank": "4"},
    {"scales": "one", "offsets": "equal"},
    {"scales": "fine", "offsets": "zero"},
    {"layout": "nchw", "rank": "4"},
    {"scales": "one", "offsets": "zero", "last_axis": "vectors"},
)
_PAIRED_TYPES = ("operand_type", "output_type")
_BATCH = 16


def pairs_in(traits: dict[str, str]) -> set[Pair]:
    return set(combinations_with_replacement(sorted(traits.items()), 2))


def says_absent(reason: str, op: str) -> bool:
    """Whether a target declines the whole operator, as in "it has no kernel for pad"."""
    return bool(re.search(rf"\bno (\w+ (named|for) )?{re.escape(op)}$", reason))


def probe(session: Session, spec: Spec) -> tuple[Status, str]:
    entry, _ = run_job(session, Job(spec, 0), diagnosed=False)
    return entry.status, entry.message


class Survey(Covering):
    """The covering of one operator on one target. Only a case that is taken closes its pairs."""

    patience = (8, 5)

    def __init__(self, op: str) -> None:
        super().__init__(OPERATORS[op], Origin(Path("cover"), 1, "cover", op), op)
        self.taken: list[tuple[Drawn, Status]] = []
        self.first_reason = ""
        self._declines: list[tuple[Pair, dict[str, str], str]] = []  # with what was wanted
        self._wanted: Pair | None = None
        self._is_absent = False
        self._sweep = self._sweep_of_types()

    def next_builder(self) -> Builder | None:
        if self._is_absent:
            return None
        return next(self._sweep, None) or (super().next_builder() if self.taken else None)

    def _sweep_of_types(self) -> Iterator[Builder]:
        """Every pairing of types is tried first, since no small step leads from one to the next."""
        for number, custom in enumerate(_CUSTOMS):
            is_thorough = number == 0 or (number < 3 and not self.taken)
            for dtype in self.kind.input_types:
                taken = self.experience.taken[source := ("dtype", dtype.name)]
                if not taken:
                    self._wanted = source, source
                    yield Builder(self, dict([source]), like=custom)
                # A library that has a low-bit input has it beside its own type.
                if not is_thorough or (dtype in LOW_BIT and not taken):
                    continue
                for value in sorted(self.offered[source] or self.offered):
                    if value[0] in _PAIRED_TYPES and value[1] != "usual" and value not in taken:
                        self._wanted = source, value
                        like = self._example(self._wanted, 1) or custom
                        yield Builder(self, dict(self._wanted), like=like)

    def builder_for(self, pair: Pair, attempt: int) -> Builder:
        """A case that the target has taken, changed in just these values, tells the most."""
        self._wanted = pair
        if attempt == 1 and pair[0] != pair[1]:
            return Builder(self, dict(pair), is_greedy=True)
        return Builder(self, dict(pair), like=self._example(pair, attempt**2))

    def _example(self, pair: Pair, among: int) -> dict[str, str]:
        """A case that was taken, and is as near to these values as any. The first are plainest."""
        cases = [drawn.traits for drawn, _ in self.taken]
        near = [[t for t in cases if value in t.items()] for value in self.random.sample(pair, 2)]
        near.append([t for t in cases if ("dtype", t["dtype"]) in self.offered[pair[1]]])
        return self.random.choice(next(filter(None, (*near, cases)), [{}])[:among])

    def learn(self, drawn: Drawn, status: Status, message: str) -> None:
        assert self._wanted
        if status is Status.UNSUPPORTED:
            self.experience.decline(drawn.traits.items())
            self.first_reason = self.first_reason or message
            self._declines.append((self._wanted, drawn.traits, message))
            self._is_absent = says_absent(message, self.kind.name) and not self.taken
        # A weak case proves little, so its pairs get a second chance.
        elif (status is not Status.WEAK or self.tries[self._wanted] != 1) and self.accept(drawn):
            self.taken.append((drawn, status))

    def declined(self) -> dict[Pair, str]:
        """The values, and pairs of other values, that were never taken, with the reasons.

        One that was only ever tried beside another such value is not known to be at fault.
        """
        taken = self.experience.taken
        found: dict[Pair, str] = {}
        for (a, b), traits, reason in self._declines:
            untaken = [value for value in traits.items() if not taken[value]]
            if len(untaken) == 1 or (untaken and untaken[0][0] == "dtype"):
                found.setdefault((untaken[0], untaken[0]), reason)
            elif not untaken and b not in taken[a] and traits.items() >= {a, b}:
                found.setdefault((a, b), reason)
        return dict(sorted(found.items()))

    def fewest(self, covered: set[Pair]) -> Iterator[tuple[Drawn, Status, set[Pair]]]:
        """Few of the taken cases that hold every pair not yet `covered`, and what each one adds."""
        left = [(*case, pairs_in(case[0].traits) - covered) for case in self.taken]
        holders = defaultdict(list)
        for *_, pairs in left:
            for pair in pairs:
                holders[pair].append(pairs)
        while left:
            drawn, status, pairs = max(left, key=_worth)
            if added := set(pairs):
                yield drawn, status, added
            for pair in added:
                for others in holders[pair]:
                    others.discard(pair)
            left = [case for case in left if case[2]]


def _worth(case: tuple[Drawn, Status, set[Pair]]) -> tuple[bool, bool, int]:
    """A failure that has been found must not be lost, and a weak case is the last resort."""
    _, status, pairs = case
    return status.is_failure, status is not Status.WEAK, len(pairs)


def survey(pool: Pool, ops: Sequence[str], on_done: Callable[[str], None]) -> list[Survey]:
    """Each operator waits for its last answer, so the result does not depend on the workers."""
    surveys = [Survey(op) for op in ops]
    active = {one.kind.name: one for one in surveys}
    while active:
        proposed = {op: drawn for op, one in active.items() if (drawn := one.propose())}
        for op in [op for op in active if op not in proposed]:
            del active[op]
            on_done(op)
        for spec, status, message in ask(pool, [drawn.spec for drawn in proposed.values()]):
            active[spec.op.name].learn(proposed[spec.op.name], status, message)
    return surveys


def ask(pool: Pool, specs: Sequence[Spec]) -> Iterator[tuple[Spec, Status, str]]:
    """What becomes of each case, in any order."""
    batches = [specs[start : start + _BATCH] for start in range(0, len(specs), _BATCH)]
    for spec, result, _ in pool.map(probe, batches):
        yield spec, *((result.status, result.message) if isinstance(result, Lost) else result)
