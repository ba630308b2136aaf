"""From a model's graph to the files of its suite."""

import filecmp
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.data.files import archived
from qvalidate.models.fills import suitable_fills
from qvalidate.models.model import Graph, Model
from qvalidate.models.node import Node
from qvalidate.models.translate import Translated, translated
from qvalidate.records.errors import InputError, Unsupported
from qvalidate.suite.files import check_writable
from qvalidate.suite.quantization import scales_apart
from qvalidate.suite.write import COMMENT, Fields, dump_suite, fields_of

_NAME_WIDTH = 70


class LayerNote(NamedTuple):
    layer: int
    kind: str
    text: str


@dataclass
class Imported:
    notes: list[str]  # on the whole model
    layers: int = 0  # that have a test, perhaps a shared one
    tests: dict[str, Fields] = field(default_factory=dict)
    skipped: list[LayerNote] = field(default_factory=list)
    changed: list[LayerNote] = field(default_factory=list)


def _filled(test: Fields, part: Translated, notes: list[str]) -> Fields:
    """With inputs that suit it."""
    fills = suitable_fills(part.spec._replace(arrays=part.arrays()))
    if fills is None:
        notes.append("with allow_weak, as no input that was tried varies its output")
    spec = part.spec._replace(fills=fills or {}, allow_weak=fills is None)
    return test | fields_of(spec, scales_apart(spec.tensors)[0])


class _Writer:
    def __init__(self, name: str, folder: Path, imported: Imported) -> None:
        self._name, self._folder, self._imported = name, folder, imported
        self._seen: dict[bytes, Fields] = {}

    def add(self, node: Node, part: Translated) -> list[str]:
        """Returns how the test differs from the layer."""
        notes = [part.layer.note] * bool(part.layer.note)
        tensors, scales = scales_apart(part.spec.tensors)
        data = archived(arrays := part.arrays() | scales)
        key = blake2b(repr(fields_of(part.spec, tensors)).encode() + data).digest()
        if twin := self._seen.get(key):
            twin[COMMENT] += f"\nLayer {node.index} is the same."
            return notes
        name = f"{part.spec.op.name}_{node.index}"
        while name in self._imported.tests:
            name += "_"
        test = self._seen[key] = self._imported.tests[name] = _filled({"name": name}, part, notes)
        if "tolerance" in part.layer.params:
            test["tolerance"] = part.layer.params["tolerance"]
        if arrays:
            test["data"] = f"{self._name}_data/{name}.npz"
            (self._folder / test["data"]).parent.mkdir(exist_ok=True)
            (self._folder / test["data"]).write_bytes(data)
        if "quantization" in test:  # last, for its long lists of scales
            test["quantization"] = test.pop("quantization")
        origin = f"Layer {node.index}, {node.kind}: {node.name[:_NAME_WIDTH]}"
        test[COMMENT] = "\n".join([origin, *(f"Imported {note}." for note in notes)])
        return notes


@np.errstate(all="ignore")
def import_model(
    model: Model, graph: Graph, folder: Path, on_layer: Callable[[], None] = lambda: None
) -> Imported:
    """Writes into an empty folder, layer by layer, so that memory holds one layer's weights."""
    imported = Imported(list(graph.notes))
    if graph.folded:
        imported.notes.append(f"nodes that only compute shapes or constants: {graph.folded:,}")
    writer = _Writer(model.name, folder, imported)
    for node in graph.nodes:
        on_layer()
        try:
            parts = translated(node)
        except Unsupported as reason:
            imported.skipped.append(LayerNote(node.index, node.kind, str(reason)))
            continue
        imported.layers += 1
        for part in parts:
            notes = writer.add(node, part)
            imported.changed += [LayerNote(node.index, node.kind, note) for note in notes]
    lines = [f"The layers of {model.path.name}, from `qvalidate import`.", *imported.notes]
    lines += [f"Skipped layer {index}, {kind}: {why}." for index, kind, why in imported.skipped]
    suite = dump_suite(imported.tests.values(), "\n".join(lines))
    (folder / f"{model.name}.yaml").write_bytes(suite.encode())
    return imported


def move_into_place(draft: Path, folder: Path) -> None:
    """Moves nothing if that would change a file. The suite comes after its data."""
    files = [*sorted(draft.glob("*/*.npz")), *draft.glob("*.yaml")]
    places = {file: folder / file.relative_to(draft) for file in files}
    for file, path in reversed(places.items()):
        if path.exists() and not filecmp.cmp(file, path, shallow=False):
            raise InputError(f"{path} exists and differs; move it, or choose another --out")
    for path in places.values():
        check_writable(path)
    for file, path in places.items():
        shutil.move(file, path)
