"""Which jobs a run holds, and how they are grouped for the workers."""

import re
from collections.abc import Iterable, Iterator, Sequence

from qvalidate.model.case import Spec, Tier
from qvalidate.runner.execute import Job
from qvalidate.targets.registry import TargetSpec

# Work is counted in passes over one element. Any case costs about this much on top of its own.
CASE_OVERHEAD = 30_000
_BATCH_WORK = 64 * CASE_OVERHEAD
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


def batches(specs: Sequence[Spec], seeds: range, workers: int) -> Iterator[list[Job]]:
    """The largest cases first, so that no worker is left alone with one at the end."""
    costs = [spec.work + CASE_OVERHEAD for spec in specs]
    limit = min(_BATCH_WORK, sum(costs) * len(seeds) / (4 * workers))
    batch: list[Job] = []
    work = 0.0
    for index in sorted(range(len(specs)), key=lambda index: -costs[index]):
        for start in range(0, len(seeds), _SEEDS_TOGETHER):
            together = seeds[start : start + _SEEDS_TOGETHER]
            batch += [Job(specs[index], seed) for seed in together]
            work += costs[index] * len(together)
            if work >= limit:
                yield batch
                batch, work = [], 0
    if batch:
        yield batch
