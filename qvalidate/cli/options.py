"""The options that commands share, and what they come to once a config is merged in."""

import os
import re
import secrets
from collections.abc import Callable, Collection
from functools import cached_property, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource
from pydantic import ConfigDict, Field

from qvalidate.kernels.fault import Injection
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.records.run import Shard
from qvalidate.runner.plan import select
from qvalidate.runner.session import Setup
from qvalidate.suite.config import Config, NamedTarget, Option, load_config
from qvalidate.suite.fields import FilePath, Name
from qvalidate.suite.files import check_writable, real
from qvalidate.suite.filtering import Wanted
from qvalidate.suite.known import load_known
from qvalidate.suite.load import load_suites
from qvalidate.suite.plugins import import_file
from qvalidate.suite.problems import checked
from qvalidate.targets.registry import TargetSpec

FILE = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
_INPUT_SUFFIXES = (".yaml", ".yml", ".py", ".npz", ".npy")


def _parameter(name: str) -> Callable[[Any], Any]:
    """The option for a field of `Config`, which checks numbers and choices as a config's are."""
    if name == "paths":
        return click.argument("paths", nargs=-1, type=FILE)
    if name == "config":
        return click.option("--config", type=FILE, help="Take suites, targets and options from it.")
    field = Config.model_fields[name]
    (option,) = (mark for mark in field.metadata if isinstance(mark, Option))
    flag = f"--{(field.alias or name).replace('_', '-')}"
    if field.annotation is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", name, help=option.help)

    def convert(text: str) -> Any:
        return checked(field.rebuild_annotation(), text, flag)

    # Paths and text pass as they are, since a command line need not be valid UTF-8.
    kinds = {field.annotation, *get_args(field.annotation)}
    kind = FILE if FilePath in kinds else str if kinds & {str, Name} else convert
    many = field.default == ()
    return click.option(flag, name, type=kind, multiple=many, **option._asdict())


SELECTING = ("paths", "tier", "filter", "plugin", "config")
RUNNING = ("target", "seed", "jobs", "timeout", "inject")
REPORTS = ("json_file", "junit", "html", "markdown")


class Options(Config):
    """A config with the command line laid over it, and what they come to."""

    model_config = ConfigDict(frozen=False)

    named_targets: dict[str, Any] = Field({})  # each a TargetSpec

    @property
    def pattern(self) -> re.Pattern[str] | None:
        try:
            return re.compile(self.filter) if self.filter else None
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f"--filter is not a regular expression: {error}") from None

    def specs(self) -> list[Spec]:
        if not self.paths:
            raise InputError("name a suite file or folder, or a --config that lists `suites`")
        pattern = self.pattern
        loaded = load_suites(self.paths, Wanted(self.tier, pattern), self.jobs)
        if specs := select(loaded, self.tier, pattern):
            return [spec.declaring(self.rounding) for spec in specs]
        everything = load_suites(self.paths, Wanted("nightly", pattern))
        if select(everything, "nightly", pattern):
            raise InputError("nothing selected: those cases are nightly, so add --tier nightly")
        reason = "no case id matches --filter" if pattern else "the suites hold no tests"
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
        configured = [name for name in self.named_targets if name != self.against]
        targets = list(map(self._target, dict.fromkeys(self.target or configured or ["builtin"])))
        if len({target.name for target in targets}) < len(targets):
            raise InputError("two targets have the same name")
        if self.inject:
            fault = str(Injection.parse(self.inject))
            if not any(target.kind == "builtin" for target in targets):
                raise InputError("--inject works on the target `builtin`, which is not selected")
            targets = [t._replace(inject=fault) if t.kind == "builtin" else t for t in targets]
        known = tuple(load_known(self.known_failures)) if self.known_failures else ()
        against = self._target(self.against) if self.against else None
        plots = bool(self.json_file or self.html)
        return [
            Setup(target, self.timeout, self.plugin, known, against, self.rounding, plots=plots)
            for target in targets
        ]

    def _target(self, name: str) -> TargetSpec:
        target = self.named_targets.get(name) or TargetSpec.parse(name)
        return target._replace(rejudge=self.rejudge)


def _configured_target(name: str, stated: NamedTarget, config: Path) -> TargetSpec:
    """With its paths, which are relative to the config, made relative to the working folder."""
    try:
        target = TargetSpec.parse(stated.target or f"exec:{stated.exec}").seen_from(config.parent)
    except InputError as error:
        raise InputError(f"{config}: targets.{name}: {error}") from None
    return target._replace(name=name, jobs=stated.jobs or target.jobs)


def merged(given: dict[str, Any], path: Path | None, accepted: Collection[str]) -> Options:
    """What is `given`, over the `accepted` settings of the config at `path`."""
    config = load_config(path) if path else Config.model_construct()
    settings = {name: getattr(config, name) for name in config.model_fields_set - {"targets"}}
    named = {}
    if path:
        loose = {name: NamedTarget(target=name) for name in config.target}
        wanted = config.targets if "target" in given or not loose else loose | config.targets
        named = {name: _configured_target(name, stated, path) for name, stated in wanted.items()}
    settings = {k: v for k, v in settings.items() if k in accepted}
    if "rejudge" not in accepted:  # such as `tune`, which studies answers and passes no board
        settings["rejudge"] = True
    return Options.model_construct(**(settings | given), named_targets=named)


def with_options(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command these shared options. It receives them as its first argument, `Options`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def invoke(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            shared = {name: values.pop(name) for name in names}
            config = shared.pop("config", None)
            typed = {k: v for k, v in shared.items() if source(k) is ParameterSource.COMMANDLINE}
            options = merged({k: v for k, v in typed.items() if v != ()}, config, names)
            for plugin in options.plugin:
                import_file(plugin)
            options.check_reports()
            return command(options, **values)

        for name in reversed(names):
            _parameter(name)(invoke)
        return invoke

    return decorate
