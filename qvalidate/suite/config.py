"""A config file: suite paths, named targets and any command-line option."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from qvalidate.records.case import Tier
from qvalidate.records.errors import InputError
from qvalidate.records.params import Count, Positive, Record
from qvalidate.suite.document import Map, read_document
from qvalidate.suite.fields import FilePath, Name, listed
from qvalidate.suite.problems import Place, Problems

MOST_SEEDS = 1_000_000
MOST_JOBS = 1024

Jobs = Annotated[Count, Field(le=MOST_JOBS)]
Paths = Annotated[tuple[FilePath, ...], BeforeValidator(listed)]


def _target_name(name: str) -> str:
    if not re.fullmatch(r"[\w.+-]+", name):
        raise ValueError(f"a name holds only letters, digits and _ . + - (got {name!r})")
    return name


class NamedTarget(Record):
    """Written as the target alone, or as a mapping with either `target` or `exec`."""

    target: Name | None = None
    exec: Name | None = None
    jobs: Jobs | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_source(cls, value: Any) -> Any:
        if isinstance(value, dict) and "target" in value and "exec" in value:
            raise ValueError("give either `target` or `exec`, not both")
        if isinstance(value, dict) and not (value.get("target") or value.get("exec")):
            raise ValueError("give `target` or `exec`")
        return {"target": value} if isinstance(value, str) else value


class Config(Record):
    """Each field but `targets` is named like the parameter of the option that replaces it."""

    paths: Annotated[Paths, Field(alias="suites")] = ()
    targets: dict[Annotated[str, AfterValidator(_target_name)], NamedTarget] = Field({})
    target: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    plugin: Paths = ()
    tier: Tier | None = None
    filter: Name | None = None
    seed: Name | None = None
    seeds: Annotated[Count, Field(le=MOST_SEEDS)] | None = None
    jobs: Jobs | None = None
    timeout: Positive | None = None
    inject: Name | None = None
    strict: bool = False
    known_failures: FilePath | None = None
    json_file: Annotated[FilePath | None, Field(alias="json")] = None
    junit: FilePath | None = None
    html: FilePath | None = None
    markdown: FilePath | None = None
    baseline: FilePath | None = None
    shard: Name | None = None
    resume: bool = False
    save_failures: FilePath | None = None
    scheduler: Name | None = None


def is_config(document: Any) -> bool:
    keys = {field.alias or name for name, field in Config.model_fields.items()}
    return isinstance(document, Map) and bool(document) and keys.issuperset(document)


def _as_meant(config: Map) -> Map:
    """A key with nothing under it is absent, and a plural may list what its option repeats."""
    meant = Map()
    for key, value in config.items():
        repeats = key == "plugins" or (key == "targets" and not isinstance(value, Map))
        name = key[:-1] if repeats and key[:-1] not in config else key
        if value is not None:
            meant[name], meant.places[name] = value, config.places[key]
    return meant


def load_config(path: Path) -> Config:
    problems = Problems()
    document = read_document(path, problems)
    problems.raise_any()
    if isinstance(document, Map):
        if "tests" in document:
            raise InputError(f"{document.places['tests']}: this is a suite; leave out --config")
        document = _as_meant(document)
    config = problems.parse(Config, document or {}, Place(path, 1))
    problems.raise_any()
    return config
