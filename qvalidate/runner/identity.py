"""Digests that tell whether two shards, or a run and its resumption, do the same thing."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from hashlib import blake2b, file_digest
from pathlib import Path
from typing import Any

from qvalidate import __version__
from qvalidate.records.case import Spec
from qvalidate.records.run import Identity
from qvalidate.records.selector import Selector
from qvalidate.runner.plan import Plan
from qvalidate.runner.session import Setup
from qvalidate.targets.registry import TargetSpec

_SOURCES = (".py", ".cl")


def _digest(texts: Iterable[str]) -> str:
    digest = blake2b(digest_size=12)
    for text in texts:
        digest.update(text.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()


@cache
def _contents(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:  # whatever needs the file says so
        return ""


def _stable(value: Any) -> str:
    """Like repr, but with sets in order and files by their contents."""
    if isinstance(value, Path):
        return _contents(value)
    if isinstance(value, Selector):
        conditions = sorted((key, sorted(map(_stable, of))) for key, of in value.conditions)
        return repr([*conditions, *value.checks])
    return f"({','.join(map(_stable, value))})" if isinstance(value, tuple) else repr(value)


def _spec_texts(specs: Sequence[Spec]) -> Iterator[str]:
    shared: Callable[[Any], str] = cache(lambda value: _digest([_stable(value)]))
    for id, _, op, tensors, fills, _, *options, _ in specs:
        described = [
            (name, shape, kind.name, rest) for name, (shape, kind, *rest) in tensors.items()
        ]
        yield f"{id} {op.name} {vars(op)} {described} {shared((*fills.items(), *options))}"


def _files_named(target: TargetSpec) -> list[Path]:
    words = [Path(word) for word in (target.variant, *re.split(r"""[\s:;'"]+""", target.variant))]
    # A config's command starts by changing to the config's folder.
    folders = [Path(), *filter(os.path.isdir, words)]
    paths = (folder / word for folder in folders for word in words)
    return list(dict.fromkeys(filter(os.path.isfile, paths)))


def sources_of(setup: Setup) -> str:
    """The kernels' and plug-ins' source files."""
    sources = [path for path in _files_named(setup.target) if path.suffix in _SOURCES]
    return _digest(map(_contents, [*sources, *setup.plugins]))


def _target_text(setup: Setup) -> str:
    target = setup.target
    against = f" against {_target_text(Setup(setup.against))}" if setup.against else ""
    variant = "" if target.kind == "python" else target.variant
    return repr((target.name, target.kind, variant, target.inject, sources_of(setup))) + against


def identify(plan: Plan) -> Identity:
    sides = (side for setup in plan.setups for side in (setup.target, setup.against) if side)
    named = [path for side in sides for path in _files_named(side)]
    return Identity(
        version=__version__,
        suites=_digest(_spec_texts(plan.specs)),
        first_seed=plan.seeds.start,
        seeds=len(plan.seeds),
        targets=_digest(map(_target_text, plan.setups)),
        known_failures=_digest(_stable(failure[1:]) for failure in plan.known),
        programs=_digest(_contents(path) for path in named if os.access(path, os.X_OK)),
    )
