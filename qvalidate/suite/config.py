"""A config file: suite paths, named targets and any command-line option."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from qvalidate.model.case import Tier
from qvalidate.model.params import Count, Positive, Record
from qvalidate.suite.document import read_document
from qvalidate.suite.fields import FilePath, Name, listed
from qvalidate.suite.problems import Place, Problems

Paths = Annotated[tuple[FilePath, ...], BeforeValidator(listed)]


class NamedTarget(Record):
    """Written as the target alone, or as a mapping with either `target` or `exec`."""

    target: Name | None = None
    exec: Name | None = None
    jobs: Count | None = None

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
    targets: dict[Annotated[str, Field(pattern=r"^[\w.+-]+$")], NamedTarget] = Field({})
    target: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    plugin: Paths = ()
    tier: Tier | None = None
    filter: Name | None = None
    seed: Name | None = None
    seeds: Count | None = None
    jobs: Count | None = None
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


def load_config(path: Path) -> Config:
    problems = Problems()
    document = read_document(path, problems)
    problems.raise_any()
    config = problems.parse(Config, document or {}, Place(path, 1))
    problems.raise_any()
    return config
