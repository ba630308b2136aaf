"""A config file: suite paths, named targets and any command-line option."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from qvalidate.numerics.requantize import Rounding
from qvalidate.records.case import Tier
from qvalidate.records.errors import InputError
from qvalidate.records.params import Count, Number, Record
from qvalidate.suite.document import Map, read_document
from qvalidate.suite.fields import FilePath, Name, listed
from qvalidate.suite.problems import Place, Problems

MOST_SEEDS = 1_000_000
MOST_JOBS = 1024
DEFAULT_TIMEOUT = 300.0

Jobs = Annotated[Count, Field(le=MOST_JOBS)]
Seeds = Annotated[Count, Field(le=MOST_SEEDS)]
File = FilePath | None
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


class Option(NamedTuple):
    """How a field of `Config` appears on the command line."""

    help: str
    metavar: str | None = None


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Config(Record):
    """Every shared setting. Each but `suites` and `targets` is a command-line option too."""

    paths: Annotated[Paths, Field(alias="suites")] = ()
    targets: dict[Annotated[str, AfterValidator(_target_name)], NamedTarget] = Field({})
    target: Annotated[
        tuple[Name, ...],
        BeforeValidator(listed),
        Option("What to validate; repeatable. [builtin]", "T"),
    ] = ()
    against: Annotated[
        Name | None, Option("Also fail where a target differs from B in any bit.", "B")
    ] = None
    rounding: Annotated[
        Rounding | None, Option("Declare it for every case that states none, as in tflite.", "RULE")
    ] = None
    plugin: Annotated[Paths, Option("Your own operators.", "FILE.py")] = ()
    tier: Annotated[
        Tier, Option("A nightly run includes the precommit tests. [precommit]", "precommit|nightly")
    ] = "precommit"
    filter: Annotated[Name | None, Option("Only cases whose id holds a match.", "REGEX")] = None
    seed: Annotated[Name, Option("Text is hashed to a number. [0]", "N|TEXT|random")] = "0"
    seeds: Annotated[Seeds | None, Option("Use K consecutive seeds.", "K")] = None
    jobs: Annotated[Jobs, Option("Worker processes. [all cores]", "N")] = all_cores()
    timeout: Annotated[
        Number,
        Field(gt=0),
        Option(f"For the kernel of each case. [{DEFAULT_TIMEOUT:g}]", "SECONDS"),
    ] = DEFAULT_TIMEOUT
    inject: Annotated[
        Name | None, Option("Plant a fault in the built-in kernels.", "FAULT[@tail]")
    ] = None
    strict: Annotated[bool, Option("Fail on weak and unsupported cases.")] = False
    verbose: Annotated[bool, Option("Show every failure in full, and a row for each test.")] = False
    known_failures: Annotated[File, Option("A list of the failures that are expected.")] = None
    json_file: Annotated[File, Field(alias="json"), Option("Write the results as JSON.")] = None
    junit: Annotated[File, Option("Write JUnit XML.")] = None
    html: Annotated[File, Option("Write one self-contained web page.")] = None
    markdown: Annotated[File, Option("Write a short summary for a job page.")] = None
    baseline: Annotated[File, Option("Fail only for what is new since that run.", "JSON")] = None
    shard: Annotated[Name | None, Option("Run the Ith of N parts of equal cost.", "I/N")] = None
    resume: Annotated[bool, Option("Carry on with the run that was to write --json.")] = False
    rejudge: Annotated[bool, Option("Accept a board's answers that were judged before.")] = False
    save_failures: Annotated[File, Option("Keep each failure's tensors as a suite.", "DIR")] = None
    scheduler: Annotated[Name | None, Option("Run the cases on this Dask cluster.", "ADDRESS")] = (
        None
    )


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
