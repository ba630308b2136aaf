"""Outputs that a kernel produced elsewhere: in the case's data file, or sent back by a board."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from qvalidate.data.files import as_recorded, read_archive, read_array
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.packing import unpack_bits
from qvalidate.records.case import Case, Spec
from qvalidate.records.errors import (
    CaseError,
    InputError,
    KernelCrash,
    KernelFailure,
    Refused,
    Unsupported,
)
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.exchange import RESULTS, Exported, name_of, read_manifest
from qvalidate.targets.exported import ExportedCase
from qvalidate.targets.ledger import why_old


class Recorded(Target):
    questions = "none"

    def __init__(self, folder: str = "", rejudge: bool = False) -> None:
        """`folder` is one that `qvalidate export` made."""
        self._answers = _Results(Path(folder), rejudge) if folder else _in_data_file
        self.follows_layout = bool(folder)
        self.details = f"outputs from {Path(folder, RESULTS) if folder else 'the data files'}"

    def pinned(self, spec: Spec, seed: int) -> Spec:
        return self._answers.pinned(spec, seed) if isinstance(self._answers, _Results) else spec

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        saved = self._answers(case, inputs)
        names = [name for name in case.op.outputs if name in saved]
        return {name: as_recorded(saved[name], case.tensors[name]) for name in names}


def _in_data_file(case: Case, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
    if not case.data:
        raise Unsupported("the case has no `data` file")
    saved = read_archive(case.data)
    if saved.keys().isdisjoint(case.op.outputs):
        raise Unsupported("the case's `data` file holds no output")
    return saved


class _Results:
    def __init__(self, folder: Path, rejudge: bool) -> None:
        self._folder, self._rejudge = folder / RESULTS, rejudge
        self._exported: dict[str, dict[int, Exported]] = defaultdict(dict)
        for entry in read_manifest(folder).cases:
            self._exported[entry.id][entry.seed] = entry
        if not any(self._folder.glob("*")):
            raise InputError(f"there are no answers yet in {self._folder}")

    def _held(self, id: str, seed: int) -> ExportedCase | None:
        with suppress(KeyError, CaseError):
            return ExportedCase(self._folder.parent, self._exported[id][seed])
        return None

    def pinned(self, spec: Spec, seed: int) -> Spec:
        return held.pin(spec) if (held := self._held(spec.id, seed)) else spec

    def _name(self, case: Case, inputs: Mapping[str, Array]) -> str:
        """A case that the latest export lacks may have been in an earlier one."""
        if (held := self._held(case.id, case.seed)) and held.asks(case, inputs):
            return self._exported[case.id][case.seed].name
        return name_of(case, inputs)

    def __call__(self, case: Case, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        name = self._name(case, inputs)
        try:
            answers = list(self._read(name, case))
        except (CaseError, OSError) as error:
            raise KernelFailure(str(error)) from None
        if len(dict(answers)) < len(answers):
            raise KernelFailure(f"{self._folder} has several answers to {name}; keep one")
        if answers:
            return dict(answers)
        if self._has(self._folder / f"{name}.unsupported"):
            raise Unsupported("the board declined the case")
        # A board that died halfway must not pass, so silence is no way to decline.
        exported = self._exported[case.id]
        if any(entry.name == name for entry in exported.values()):
            raise KernelCrash(
                f"no answer: {self._folder / name}.{case.op.outputs[0]}.bin is missing"
            )
        if not exported:
            raise Refused("this case was not exported; export again, or use --filter")
        cause = "the suite or its data has changed; export again"
        if case.seed not in exported:
            cause = f"they were made with --seed {min(exported)}"
        raise Refused(f"the exported inputs differ from this case's, as {cause}")

    def _has(self, answer: Path) -> bool:
        """Raises Refused for one that may be an earlier build's."""
        exists = answer.exists()
        if exists and not self._rejudge and (reason := why_old(self._folder.parent, answer)):
            raise Refused(f"the answer {reason}; run the board again, or use --rejudge")
        return exists

    def _read(self, name: str, case: Case) -> Iterator[tuple[str, Array]]:
        archive = self._folder / f"{name}.npz"
        saved = read_archive(archive) if self._has(archive) else {}
        for output in case.op.outputs:
            if output in saved:
                yield output, saved[output]
            if self._has(file := self._folder / f"{name}.{output}.npy"):
                yield output, read_array(file)
            if self._has(file := self._folder / f"{name}.{output}.bin"):
                yield output, _raw(file, case.tensors[output])


def _raw(file: Path, tensor: TensorInfo) -> Array:
    size = file.stat().st_size
    if size != tensor.nbytes and size == -(-tensor.size * tensor.type.bits // 8):
        return unpack_bits(file.read_bytes(), tensor.type, tensor.shape)
    if size != tensor.nbytes:
        raise KernelFailure(f"{file} holds {size:,} bytes, not {tensor.nbytes:,}")
    return np.fromfile(file, tensor.dtype).reshape(tensor.shape)
