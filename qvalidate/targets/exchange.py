"""The folder through which cases go to a board and its answers come back."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError
from qvalidate.records.params import Record

MANIFEST, CASES, RESULTS = "manifest.json", "cases", "results"


class Exported(Record):
    name: str
    id: str
    seed: int
    op: str
    layout: str
    outputs: tuple[str, ...]


class Manifest(Record):
    format: Literal[1]
    qvalidate: str
    cases: list[Exported]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError:
        raise InputError(f"{path} is not a manifest of `qvalidate export`, in format 1") from None


def identifier(text: str) -> str:
    """Safe in C, and as a file name."""
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def name_of(case: Case, inputs: Mapping[str, Array]) -> str:
    """It ends in a hash of the question, so that no answer can be taken for another's.

    What a suite only says about judging, such as `rounding`, may change without a new export.
    """
    question = case.id, case.op.name, case.params, dict(case.tensors), case.layout, case.in_place
    digest = blake2b(ascii(question).encode(), digest_size=8)
    for name in sorted(inputs):
        digest.update(inputs[name].tobytes())
    readable = identifier(case.id).lstrip("0123456789_")[:40].rstrip("_")
    return f"{readable or 'case'}_{digest.hexdigest()}"
