"""Failures kept as suites that need neither the kernel, nor the seed, nor any other file."""

import io
import re
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qvalidate.data.trial import Trial, prepare
from qvalidate.judge.compare import form_problem
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BF16
from qvalidate.records.entry import Entry
from qvalidate.runner.execute import Job, examine
from qvalidate.runner.session import Session
from qvalidate.suite.files import write_atomically
from qvalidate.suite.write import Fields, dump_suite, fields_of


class Packed(NamedTuple):
    """A worker hands this over, since it may have no disk in common with the run."""

    fields: Fields
    archive: bytes
    has_outputs: bool


def _tolerance(trial: Trial, session: Session) -> Any:
    """The rules in force on this target, restated to hold on any."""
    rules = {name: trial.spec.rule(session.names, name).terms for name in trial.results}
    first, *others = rules.values()
    if all(other == first for other in others):
        return first or "auto"
    return [{"when": {"output": name}, **terms} for name, terms in rules.items()]


def _pack(trial: Trial, session: Session, outputs: Mapping[str, Array]) -> Packed:
    fields = fields_of(trial.spec._replace(fills={}), trial.tensors)
    fields["tolerance"] = _tolerance(trial, session)
    arrays: dict[str, Any] = {name: operand.stored for name, operand in trial.inputs.items()}
    for name, values in (arrays | dict(outputs)).items():
        is_bf16 = trial.tensors[name].type is BF16 and values.dtype == BF16.storage
        arrays[name] = values.view(np.uint16) if is_bf16 else values
    np.savez_compressed(archive := io.BytesIO(), **arrays)
    return Packed(fields, archive.getvalue(), bool(outputs))


def execute_and_pack(session: Session, job: Job) -> tuple[Entry, Packed | None]:
    found = examine(session, job)
    if not found.entry.status.is_failure:
        return found.entry, None
    outputs = found.answer.outputs if found.answer else _misshapen(session, found.trial)
    return found.entry, _pack(found.trial, session, outputs)


def _misshapen(session: Session, trial: Trial) -> dict[str, Array]:
    """What the kernel returned, if its form is wrong. Sound outputs would replay as a pass."""
    names, returned = trial.spec.op.outputs, session.returned
    named = returned if isinstance(returned, Mapping) else {names[0]: returned}
    arrays = {name: array for name in names if type(array := named.get(name)) is np.ndarray}
    if trial.spec.layout != "nhwc" or any(array.dtype.hasobject for array in arrays.values()):
        return {}
    wrong = any(form_problem(arrays.get(name), trial.tensors[name]) for name in names)
    return arrays if wrong else {}


@np.errstate(all="ignore")
def pack_inputs(session: Session, job: Job) -> Packed:
    return _pack(prepare(*job), session, {})


def save(folder: Path, entry: Entry, packed: Packed) -> None:
    """A suite for each failure, so that shards and resumed runs can share a folder."""
    key = ascii((entry.id, entry.target, entry.seed)).encode()
    words = "-".join(re.findall(r"[A-Za-z0-9_]+", f"{entry.suite} {entry.test}"))[:60]
    name = f"{words or 'case'}-{blake2b(key, digest_size=6).hexdigest()}"
    replay = "Replay it with --target recorded, or try a fix with your own target."
    if not packed.has_outputs:
        replay = "No output shows this failure, so only the inputs are kept: run it on the target."
    heading = f"{entry.id}\n{entry.status} on {entry.target}, seed {entry.seed}: {entry.message}"
    test = {"name": entry.test, **packed.fields, "data": f"{name}.npz"}
    suite = dump_suite([test], f"{heading}\n{replay}")
    write_atomically(folder / f"{name}.npz", [packed.archive])
    write_atomically(folder / f"{name}.yaml", [suite.encode()])
