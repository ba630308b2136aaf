"""The options that commands share, and what they come to once a config is merged in."""

import os
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from qvalidate.kernels.fault import Injection
from qvalidate.records.case import Spec, Tier
from qvalidate.records.errors import InputError
from qvalidate.records.run import Shard
from qvalidate.runner.plan import select
from qvalidate.runner.pool import all_cores
from qvalidate.runner.session import DEFAULT_TIMEOUT, Setup
from qvalidate.suite.config import MOST_JOBS, MOST_SEEDS, Config, NamedTarget, load_config
from qvalidate.suite.files import check_writable, real
from qvalidate.suite.known import KnownFailure, load_known
from qvalidate.suite.load import load_suites
from qvalidate.suite.plugins import import_file
from qvalidate.targets.registry import TargetSpec

FILE = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
_INPUT_SUFFIXES = (".yaml", ".yml", ".py", ".npz", ".npy")


def _seconds(text: str) -> float:
    if not float(text) > 0:  # nor is NaN
        raise ValueError(f"{text} is not a positive number of seconds")
    return float(text)


_PARAMETERS: dict[str, Callable[[Any], Any]] = {
    "paths": click.argument("paths", nargs=-1, type=FILE),
    "target": click.option(
        "--target", multiple=True, metavar="T", help="What to validate; repeatable. [builtin]"
    ),
    "tier": click.option(
        "--tier",
        type=click.Choice(["precommit", "nightly"]),
        help="A nightly run includes the precommit tests. [precommit]",
    ),
    "filter": click.option("--filter", metavar="REGEX", help="Only cases whose id holds a match."),
    "seed": click.option("--seed", metavar="N|TEXT|random", help="Text is hashed to a number. [0]"),
    "seeds": click.option(
        "--seeds", type=click.IntRange(1, MOST_SEEDS), metavar="K", help="Use K consecutive seeds."
    ),
    "jobs": click.option(
        "--jobs",
        type=click.IntRange(1, MOST_JOBS),
        metavar="N",
        help="Worker processes. [all cores]",
    ),
    "timeout": click.option(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"For the kernel of each case. [{DEFAULT_TIMEOUT:g}]",
    ),
    "plugin": click.option(
        "--plugin", multiple=True, type=FILE, metavar="FILE.py", help="Your own operators."
    ),
    "inject": click.option(
        "--inject", metavar="FAULT[@tail]", help="Plant a fault in the built-in kernels."
    ),
    "strict": click.option("--strict/--no-strict", help="Fail on weak and unsupported cases."),
    "known_failures": click.option(
        "--known-failures", type=FILE, help="A list of the failures that are expected."
    ),
    "json_file": click.option("--json", "json_file", type=FILE, help="Write the results as JSON."),
    "junit": click.option("--junit", type=FILE, help="Write JUnit XML."),
    "html": click.option("--html", type=FILE, help="Write one self-contained web page."),
    "markdown": click.option("--markdown", type=FILE, help="Write a short summary for a job page."),
    "baseline": click.option(
        "--baseline", type=FILE, metavar="JSON", help="Fail only for what is new since that run."
    ),
    "shard": click.option("--shard", metavar="I/N", help="Run the Ith of N parts of equal cost."),
    "resume": click.option(
        "--resume", is_flag=True, help="Carry on with the run that was to write --json."
    ),
    "save_failures": click.option(
        "--save-failures", type=FILE, metavar="DIR", help="Keep each failure's tensors as a suite."
    ),
    "scheduler": click.option(
        "--scheduler", metavar="ADDRESS", help="Run the cases on this Dask cluster."
    ),
    "config": click.option("--config", type=FILE, help="Take suites, targets and options from it."),
}

SELECTING = ("paths", "tier", "filter", "plugin", "config")
RUNNING = ("target", "seed", "jobs", "timeout", "inject")
REPORTS = ("json_file", "junit", "html", "markdown")


@dataclass
class Options:
    """Fields are named like `_PARAMETERS` and like a config's."""

    paths: tuple[Path, ...] = ()
    target: tuple[str, ...] = ()
    tier: Tier = "precommit"
    filter: str | None = None
    seed: str = "0"
    seeds: int | None = None
    jobs: int = field(default_factory=all_cores)
    timeout: float = DEFAULT_TIMEOUT
    plugin: tuple[Path, ...] = ()
    inject: str | None = None
    strict: bool = False
    known_failures: Path | None = None
    json_file: Path | None = None
    junit: Path | None = None
    html: Path | None = None
    markdown: Path | None = None
    baseline: Path | None = None
    shard: str | None = None
    resume: bool = False
    save_failures: Path | None = None
    scheduler: str | None = None
    named_targets: dict[str, TargetSpec] = field(default_factory=dict)

    def specs(self) -> list[Spec]:
        if not self.paths:
            raise InputError("name a suite file or folder, or a --config that lists `suites`")
        try:
            pattern = re.compile(self.filter) if self.filter else None
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f"--filter is not a regular expression: {error}") from None
        everything = load_suites(self.paths)
        if specs := select(everything, self.tier, pattern):
            return specs
        if select(everything, "nightly", pattern):
            raise InputError("nothing selected: those cases are nightly, so add --tier nightly")
        reason = "no case id matches --filter" if everything else "the suites hold no tests"
        raise InputError(f"nothing selected: {reason}")

    def part(self) -> Shard | None:
        if self.shard is None:
            return None
        numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", self.shard)
        if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
            raise InputError(f"--shard takes I/N, with I from 1 to N (got {self.shard!r})")
        return Shard(int(numbers[1]), int(numbers[2]))

    def check_reports(self) -> None:
        paths = [path for name in REPORTS if (path := getattr(self, name))]
        for path in paths:
            # As when `--json suites/*.yaml` lacks the report's own name.
            if path.suffix.lower() in _INPUT_SUFFIXES and path.is_file():
                raise InputError(f"a report would overwrite {path}; give it a name of its own")
            check_writable(path)
            if sum(real(other) == real(path) for other in paths) > 1:
                raise InputError(f"two reports would be written to {path}")

    def known(self) -> list[KnownFailure]:
        return load_known(self.known_failures) if self.known_failures else []

    @cached_property
    def first_seed(self) -> int:
        if self.seed == "random":
            return secrets.randbits(32)
        if re.fullmatch(r"-?[0-9]{1,30}", self.seed):
            return int(self.seed)
        return int.from_bytes(blake2b(os.fsencode(self.seed), digest_size=4).digest())

    def seed_range(self, default_count: int = 1) -> range:
        return range(self.first_seed, self.first_seed + (self.seeds or default_count))

    def setups(self) -> list[Setup]:
        names = dict.fromkeys(self.target or self.named_targets or ["builtin"])
        targets = [self.named_targets.get(name) or TargetSpec.parse(name) for name in names]
        if len({target.name for target in targets}) < len(targets):
            raise InputError("two targets have the same name")
        if self.inject:
            fault = str(Injection.parse(self.inject))
            if not any(target.kind == "builtin" for target in targets):
                raise InputError("--inject works on the target `builtin`, which is not selected")
            targets = [t._replace(inject=fault) if t.kind == "builtin" else t for t in targets]
        return [Setup(target, self.timeout, self.plugin) for target in targets]


def _configured_target(name: str, stated: NamedTarget, config: Path) -> TargetSpec:
    """With its paths, which are relative to the config, made relative to the working folder."""
    try:
        target = TargetSpec.parse(stated.target or f"exec:{stated.exec}").seen_from(config.parent)
    except InputError as error:
        raise InputError(f"{config}: targets.{name}: {error}") from None
    return target._replace(name=name, jobs=stated.jobs or target.jobs)


def _merged(given: dict[str, Any], path: Path | None) -> Options:
    config = load_config(path) if path else Config.model_construct()
    settings = {name: getattr(config, name) for name in config.model_fields_set - {"targets"}}
    named = {}
    if path:
        loose = {name: NamedTarget(target=name) for name in config.target}
        wanted = config.targets if "target" in given or not loose else loose | config.targets
        named = {name: _configured_target(name, stated, path) for name, stated in wanted.items()}
    accepted = {parameter.name for parameter in click.get_current_context().command.params}
    settings = {k: v for k, v in settings.items() if k in accepted and v is not None}
    return Options(**(settings | given), named_targets=named)


def with_options(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command these shared options. It receives them as its first argument, `Options`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def invoke(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            shared = {name: values.pop(name) for name in names}
            config = shared.pop("config", None)
            typed = {k: v for k, v in shared.items() if source(k) is ParameterSource.COMMANDLINE}
            options = _merged({k: v for k, v in typed.items() if v != ()}, config)
            for plugin in options.plugin:
                import_file(plugin)
            options.check_reports()
            return command(options, **values)

        for name in reversed(names):
            _PARAMETERS[name](invoke)
        return invoke

    return decorate
