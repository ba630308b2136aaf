"""The folder through which cases go to a board and its answers come back."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case, Spec
from qvalidate.records.errors import InputError
from qvalidate.records.params import Record, without_defaults

MANIFEST, CASES, RESULTS, JUDGED = "manifest.json", "cases", "results", "judged"


class Exported(Record):
    name: str
    id: str
    seed: int
    op: str
    layout: str
    outputs: tuple[str, ...]
    stated: str | None = None  # from `stated_data`; an export of 0.1.0 has none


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


def stated_data(spec: Spec) -> str:
    """A digest of what a suite says about a case's values, beyond leaving them automatic."""
    fills = {name: (fill.kind, fill.numbers) for name, fill in spec.fills.items()}
    pinned = {name: t.quantization for name, t in spec.tensors.items() if t.quantization}
    return blake2b(ascii((fills, pinned, bool(spec.data))).encode(), digest_size=8).hexdigest()


def name_of(case: Case, inputs: Mapping[str, Array]) -> str:
    """It ends in a hash of the question, so that no answer can be taken for another's.

    What a suite only says about judging, such as `rounding`, may change without a new export.
    """
    parameters = case.op.name, without_defaults(case.op)
    question = case.id, parameters, dict(case.tensors), case.layout, case.in_place
    digest = blake2b(ascii(question).encode(), digest_size=8)
    for name in sorted(inputs):
        digest.update(inputs[name].tobytes())
    readable = identifier(case.id).lstrip("0123456789_")[:40].rstrip("_")
    return f"{readable or 'case'}_{digest.hexdigest()}"
