"""Putting shards back together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from qvalidate.records.errors import InputError
from qvalidate.records.run import KnownTally, Run


def _check_one_run(files: Sequence[tuple[Path, Run]]) -> None:
    (first_path, first), *others = files
    for path, run in others:
        both = f"{first_path} and {path} come from different runs"
        if first.identity and run.identity and (found := first.identity.differences(run.identity)):
            raise InputError(f"{both}: they have different {', '.join(found)}")
        if not (first.shard and run.shard):
            raise InputError(f"{both}: only the shards of one run can be merged")
        if first.shard.count != run.shard.count:
            raise InputError(f"{both}: they are shards {first.shard} and {run.shard}")


def _check_all_there(files: Sequence[tuple[Path, Run]], count: int) -> None:
    seen: dict[int, Path] = {}
    for path, run in files:
        assert run.shard
        if run.shard.number in seen:
            raise InputError(f"{seen[run.shard.number]} and {path} are both shard {run.shard}")
        if len(run.ranks) != len(run.entries) or len(run.known) != len(files[0][1].known):
            raise InputError(f"{path} is damaged: it does not hold all of its shard")
        seen[run.shard.number] = path
    missing = (f"{number}/{count}" for number in range(1, count + 1) if number not in seen)
    if shown := list(islice(missing, 10)):
        more = ", ..." if count - len(seen) > len(shown) else ""
        raise InputError(f"missing shard {', '.join(shown)}{more}")


def _environment(shards: Sequence[Run]) -> dict[str, Any]:
    """The first shard's, with every kind of machine that took part if they were not alike."""
    distinct = list({repr(shard.environment): shard.environment for shard in shards}.values())
    if len(distinct) == 1:
        return distinct[0]
    return {**distinct[0], "machines": [m for e in distinct for m in e.get("machines", [e])]}


def _summed(tallies: Sequence[KnownTally]) -> KnownTally:
    passing, failing = sum(t.passing for t in tallies), sum(t.failing for t in tallies)
    return replace(tallies[0], passing=passing, failing=failing)


def merge(files: Sequence[tuple[Path, Run]]) -> Run:
    """The run that these shards make up. One whole run is itself."""
    _check_one_run(files)
    first = files[0][1]
    if not first.shard:
        return first
    _check_all_there(files, first.shard.count)
    shards = sorted((run for _, run in files), key=lambda run: run.shard.number if run.shard else 0)
    ranked = {rank: e for run in shards for rank, e in zip(run.ranks, run.entries, strict=True)}
    return Run(
        _environment(shards),
        [ranked[rank] for rank in sorted(ranked)],
        strict=any(run.strict for run in shards),
        partial=any(run.partial for run in shards),
        interrupted=any(run.interrupted for run in shards),
        identity=shards[0].identity,
        known=[_summed(tallies) for tallies in zip(*(run.known for run in shards), strict=True)],
    )
