"""Shrinking the failures of suites, and writing shrunk cases as a suite."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from qvalidate.explore.shrink.search import Shrunk, shrink, through
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.runner.execute import execute
from qvalidate.runner.plan import batches, runs_on
from qvalidate.runner.pool import Pool
from qvalidate.runner.run import entry_of
from qvalidate.runner.session import Setup
from qvalidate.suite.files import write_atomically
from qvalidate.suite.write import COMMENT, Fields, dump_suite


def check_live(setups: Sequence[Setup]) -> None:
    for setup in setups:
        if setup.target.kind == "recorded":
            raise InputError(f"{setup.target.name} cannot run new cases; name a live target")


def shrink_failures(
    pool: Pool,
    specs: Sequence[Spec],
    seeds: range,
    seconds: float,
    on_progress: Callable[[str], None],
) -> Iterator[Shrunk]:
    """Each failing case, at its first failing seed. Those that shrink alike are given once."""
    target, failures = pool.setup.target, {}
    chosen = [spec for spec in specs if runs_on(spec, target)]
    for done in pool.map(execute, batches(chosen, seeds, pool.size)):
        entry = entry_of(done, pool.setup)
        on_progress("running the suites")
        if entry.status.is_failure:
            failures[entry.id, entry.seed] = entry
    firsts = [
        (spec, failing[0])
        for spec in chosen
        if (failing := [failures[spec.id, seed] for seed in seeds if (spec.id, seed) in failures])
    ]
    deadline, seen = time.monotonic() + seconds, set()
    for position, (spec, entry) in enumerate(firsts):
        on_progress(f"shrinking {position + 1} of {len(firsts)}")
        # Most cases need far less than their share, so the first ones may take several.
        share = min(1, 4 / (len(firsts) - position))
        shrunk = shrink(
            through(pool), spec, entry, target.names, (deadline - time.monotonic()) * share
        )
        if (text := str(shrunk.test(""))) not in seen:
            seen.add(text)
            yield shrunk


def _comment(shrunk: Shrunk, details: str) -> str:
    entry = shrunk.entry
    lines = [f"{entry.status} on {entry.target} ({details})"]
    lines += [f"cause: {cause.fault}" for cause in entry.causes[:1]]
    return "\n".join([*lines, shrunk.problem, *shrunk.notes])


def write_suite(path: Path, named: Mapping[str, Shrunk], details: Mapping[str, str]) -> None:
    """`details` describes each target."""
    tests: list[Fields] = [
        {COMMENT: _comment(shrunk, details[shrunk.entry.target]), **shrunk.test(name)}
        for name, shrunk in named.items()
    ]
    # Minimal cases are plain on purpose, and must pass once their defect is mended.
    text = dump_suite(tests, defaults={"allow_weak": True})
    write_atomically(path, [text.encode()])


def names_for(cases: Sequence[Shrunk]) -> dict[str, Shrunk]:
    """Test names such as conv2d_pad_with_zero, numbered where they repeat."""
    named: dict[str, Shrunk] = {}
    for shrunk in cases:
        entry = shrunk.entry
        stem = name = f"{entry.op}_{entry.causes[0].fault if entry.causes else entry.status}"
        repeats = 1
        while name in named:
            repeats += 1
            name = f"{stem}_{repeats}"
        named[name] = shrunk
    return named
