"""Failures kept as suites that need neither the kernel, nor the seed, nor any other file."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.data.files import archived
from qvalidate.judge.compare import form_problem
from qvalidate.judge.judgement import Judgement
from qvalidate.judge.trial import Trial, prepare
from qvalidate.numerics.arrays import Array
from qvalidate.records.entry import Entry
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.session import Session
from qvalidate.suite.files import write_atomically
from qvalidate.suite.quantization import scales_apart
from qvalidate.suite.write import Fields, dump_suite, fields_of, tolerance_of


class Packed(NamedTuple):
    """A worker hands this over, since it may have no disk in common with the run."""

    fields: Fields
    archive: bytes
    has_outputs: bool


def _pack(trial: Trial, session: Session, outputs: Mapping[str, Array]) -> Packed:
    tensors, scales = scales_apart(trial.tensors)
    fields = fields_of(trial.spec._replace(fills={}), tensors)
    fields["tolerance"] = tolerance_of(trial.spec, session.names)
    archive = archived({**trial.stored_inputs, **scales, **outputs}, compressed=True)
    return Packed(fields, archive, bool(outputs))


def execute_and_pack(session: Session, job: Job) -> tuple[Entry, Packed | None]:
    entry, found = run_job(session, job)
    return entry, pack(session, found) if entry.status.is_failure else None


def pack(session: Session, found: Judgement) -> Packed:
    outputs = found.answer.outputs if found.answer else _misshapen(session, found.trial)
    return _pack(found.trial, session, outputs)


def _misshapen(session: Session, trial: Trial) -> dict[str, Array]:
    """What the kernel returned, if its form is wrong. Sound outputs would replay as a pass."""
    names, returned = trial.spec.op.outputs, session.returned
    named = returned if isinstance(returned, Mapping) else {names[0]: returned}
    arrays = {name: array for name in names if type(array := named.get(name)) is np.ndarray}
    if trial.spec.layout != "nhwc" or any(array.dtype.hasobject for array in arrays.values()):
        return {}
    wrong = any(form_problem(arrays.get(name), trial.tensors[name]) for name in names)
    return arrays if wrong else {}


def pack_inputs(session: Session, job: Job) -> Packed:
    return _pack(prepare(session.pinned(*job), job.seed), session, {})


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
