"""Which jobs a run holds, and how they are grouped for the workers."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set

from qvalidate.records.case import Spec, Tier
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.records.run import Shard
from qvalidate.runner.execute import Job
from qvalidate.runner.session import Setup
from qvalidate.suite.known import KnownFailure
from qvalidate.targets.registry import TargetSpec

# Work is counted in passes over one element. Any case costs about this much on top of its own.
CASE_OVERHEAD = 30_000
_BATCH_WORK = 160 * CASE_OVERHEAD
# So many seeds of a case stay together on one live target, where stale state can show.
_SEEDS_TOGETHER = 8


def select(specs: Iterable[Spec], tier: Tier, pattern: re.Pattern[str] | None) -> list[Spec]:
    return [
        spec
        for spec in specs
        if spec.tier in ("precommit", tier) and (pattern is None or pattern.search(spec.id))
    ]


def runs_on(spec: Spec, target: TargetSpec) -> bool:
    return not any(spec.matches(selector, target.names) for selector in spec.excluded_where)


def cost(spec: Spec) -> float:
    return spec.work + CASE_OVERHEAD


def batches(
    specs: Sequence[Spec], seeds: range, workers: int, wanted: Callable[[Job], bool] = bool
) -> Iterator[list[Job]]:
    """The largest cases first, so that no worker is left alone with one at the end.

    Small ones keep to their tests, since like cases run faster together.
    """
    costs = [cost(spec) for spec in specs]
    tests = {origin: place for place, origin in enumerate(dict.fromkeys(s.origin for s in specs))}

    def turn(index: int) -> tuple[int, float]:
        is_small = costs[index] < 2 * CASE_OVERHEAD
        return tests[specs[index].origin] if is_small else -1, -costs[index]

    limit = min(_BATCH_WORK, sum(costs) * len(seeds) / (4 * workers))
    batch: list[Job] = []
    work = 0.0
    for index in sorted(range(len(specs)), key=turn):
        for start in range(0, len(seeds), _SEEDS_TOGETHER):
            jobs = (Job(specs[index], seed) for seed in seeds[start : start + _SEEDS_TOGETHER])
            batch += (together := list(filter(wanted, jobs)))
            work += costs[index] * len(together)
            if work >= limit:
                yield batch
                batch, work = [], 0
    if batch:
        yield batch


class Plan:
    """Every entry of a run: each case, on each target that it does not exclude, with each seed."""

    def __init__(
        self,
        specs: Sequence[Spec],
        seeds: range,
        setups: Sequence[Setup],
        shard: Shard | None = None,
    ) -> None:
        self.specs, self.seeds, self.setups, self.shard = specs, seeds, setups, shard
        self._cases = {spec.id: position for position, spec in enumerate(specs)}
        self._targets = {setup.target.name: position for position, setup in enumerate(setups)}
        self._target_counts = [sum(runs_on(spec, s.target) for s in setups) for spec in specs]
        self.size = sum(self._target_counts) * len(seeds)
        if not self.size:
            raise InputError("nothing selected: every case is excluded on these targets")
        self._share = self._share_of(shard) if shard else None
        if self._share is not None:
            self.size = sum(self._entries_in(*piece) for piece in self._share)

    @property
    def known(self) -> Sequence[KnownFailure]:
        """The known failures, which all its setups share."""
        return self.setups[0].known

    def _entries_in(self, case: int, start: int) -> int:
        return self._target_counts[case] * min(_SEEDS_TOGETHER, len(self.seeds) - start)

    def _share_of(self, shard: Shard) -> set[tuple[int, int]]:
        """Pieces of (case, start of its seeds): the costliest left goes to the lightest shard."""
        # In integers, so that every machine comes to the same division.
        costs = [round(cost(spec)) for spec in self.specs]
        pieces = [
            (-costs[case] * self._entries_in(case, start), case, start)
            for case in range(len(costs))
            for start in range(0, len(self.seeds), _SEEDS_TOGETHER)
        ]
        loads = [(0, number + 1) for number in range(min(shard.count, len(pieces)))]
        share = set()
        for negated_cost, case, start in sorted(pieces):
            load, number = loads[0]
            heapq.heapreplace(loads, (load - negated_cost, number))
            if number == shard.number:
                share.add((case, start))
        return share

    def spec_of(self, entry: Entry) -> Spec:
        return self.specs[self._cases[entry.id]]

    def target_of(self, entry: Entry) -> TargetSpec:
        return self.setups[self._targets[entry.target]].target

    def rank(self, entry: Entry) -> int:
        """Its place in the order of the suites, whichever shard it is in."""
        return self._rank(entry.id, entry.target, entry.seed)

    def _rank(self, id: str, target: str, seed: int) -> int:
        pair = self._cases[id] * len(self.setups) + self._targets[target]
        return pair * len(self.seeds) + seed - self.seeds.start

    def batches(self, target: TargetSpec, workers: int, done: Set[int]) -> Iterator[list[Job]]:
        """This shard's jobs on one target, less those whose ranks are `done`."""

        def wanted(job: Job) -> bool:
            start = (job.seed - self.seeds.start) // _SEEDS_TOGETHER * _SEEDS_TOGETHER
            mine = self._share is None or (self._cases[job.spec.id], start) in self._share
            return mine and not (done and self._rank(job.spec.id, target.name, job.seed) in done)

        chosen = [spec for spec in self.specs if runs_on(spec, target)]
        shards = self.shard.count if self.shard else 1
        return batches(chosen, self.seeds, workers * shards, wanted)
