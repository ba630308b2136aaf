"""Writing the folder of an export."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from qvalidate import __version__
from qvalidate.data.files import archived, for_saving
from qvalidate.export import c_source
from qvalidate.judge.trial import prepare
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case, Spec
from qvalidate.records.errors import InputError
from qvalidate.suite.files import check_writable, write_atomically
from qvalidate.targets.arguments import arguments_of, packed_inputs
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.call import call
from qvalidate.targets.exchange import (
    CASES,
    MANIFEST,
    RESULTS,
    Exported,
    Manifest,
    name_of,
    read_manifest,
    stated_data,
)
from qvalidate.targets.ledger import note_export

INDEX = "cases.h"


class _Listener(Target):
    """Hears a case just as `recorded:DIR` will."""

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        self.case, self.inputs = case, inputs
        return buffers.arrays()


def _argument(name: str, value: Any) -> Array:
    array = np.asarray(value)
    if name.endswith("_scale") or (name.endswith("_offset") and array.dtype.kind == "f"):
        return array.astype(np.float32)
    fits = array.dtype.kind in "biu" and (array.astype(np.int32) == array).all()
    return array.astype(np.int32) if fits else array


def _contents(spec: Spec, seed: int, target: Collection[str]) -> tuple[Exported, dict[str, Array]]:
    """A case's entry in the manifest, and all its values in the board's layout."""
    trial, board = prepare(spec, seed, target), _Listener()
    call(board, trial)
    packed = {f"{name}_packed": values for name, values in packed_inputs(board.case).items()}
    tensors = {**board.inputs, **packed}
    for name, reference in trial.references.items():
        for kind, array in (("expected", reference.expected), ("valid", reference.valid)):
            if array is not None:
                moved = board.case.layout == "nchw" and array.ndim == 4
                tensors[f"{kind}_{name}"] = array.transpose(0, 3, 1, 2) if moved else array
    values = {name: _argument(name, value) for name, value in arguments_of(board.case).items()}
    for name, array in tensors.items():
        values[name] = for_saving(array)
    name, op, layout = name_of(board.case, board.inputs), spec.op, board.case.layout
    entry = Exported(
        name=name,
        id=spec.id,
        seed=seed,
        op=op.name,
        layout=layout,
        outputs=op.outputs,
        stated=stated_data(spec),
    )
    return entry, values


def _check_ours(folder: Path) -> None:
    """Only these two have names that a user's own file could have."""
    try:
        if (folder / MANIFEST).exists():
            read_manifest(folder)
        if (folder / INDEX).exists() and not c_source.is_generated(folder / INDEX):
            raise InputError(f"{folder / INDEX} was not written by `qvalidate export`")
    except InputError as error:
        raise InputError(f"{error}; move it, or choose another --out") from None
    for inside in (CASES, RESULTS):
        check_writable(folder / inside / INDEX)


def export(
    specs: Iterable[Spec],
    seeds: range,
    target: Collection[str],
    folder: Path,
    on_case: Callable[[], None],
) -> int:
    """Returns how many answers of earlier exports there are. Nothing is deleted.

    `target` holds the names by which the suites' rules know the board.
    """
    _check_ours(folder)
    entries = []
    for spec, seed in product(specs, seeds):
        entry, values = _contents(spec, seed, target)
        name = entry.name
        write_atomically(folder / CASES / f"{name}.npz", [archived(values)])
        write_atomically(folder / CASES / f"{name}.h", map(str.encode, c_source.case(name, values)))
        entries.append(entry)
        on_case()
    write_atomically(folder / INDEX, map(str.encode, c_source.index(entries)))
    manifest = Manifest(format=1, qvalidate=__version__, cases=entries)
    write_atomically(folder / MANIFEST, [manifest.model_dump_json(indent=1).encode()])
    return note_export(folder)
