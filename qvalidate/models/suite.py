"""From a model's file to the files of its suite."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.data.files import archived
from qvalidate.models.fills import suitable_fills
from qvalidate.models.layer import CONSTANT, Model, Node
from qvalidate.models.translate import Translated, translated
from qvalidate.records.errors import InputError, Unsupported
from qvalidate.suite.files import check_writable, write_atomically
from qvalidate.suite.write import COMMENT, Fields, dump_suite, fields_of
from qvalidate.targets.registry import KINDS, how_to_install

_NAME_WIDTH = 70


class LayerNote(NamedTuple):
    layer: int
    kind: str
    text: str


@dataclass
class Imported:
    name: str
    notes: list[str]  # on the whole model
    layers: int = 0  # that have a test, perhaps a shared one
    tests: list[Fields] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    skipped: list[LayerNote] = field(default_factory=list)
    changed: list[LayerNote] = field(default_factory=list)


def read_model(path: Path, lengths: Mapping[str, int]) -> Model:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    is_tflite = content[4:8] == b"TFL3"
    if not is_tflite and path.suffix.lower() != ".onnx":
        raise InputError(f"{path} is not a model: it neither starts as TFLite nor is named .onnx")
    form, extra = ("TFLite", "litert") if is_tflite else ("ONNX", "onnxruntime")
    if not KINDS[extra].is_installed:
        raise InputError(f"reading {form} needs an extra: {how_to_install(extra)}")
    if is_tflite and lengths:
        raise InputError("--dim is for ONNX models; a .tflite file states every shape")
    try:
        with np.errstate(all="ignore"):
            if is_tflite:
                from qvalidate.models import tflite_model

                return tflite_model.read(content)
            from qvalidate.models import onnx_model

            return onnx_model.read(content, path.parent, lengths)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # neither parser checks a file first, so damage can raise anything
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError(f"{path} is damaged, or is not a model in {form} ({reason})") from None


def _test(part: Translated, node: Node, imported: Imported) -> Fields:
    spec, name = part.spec, f"{part.spec.op.name}_{node.index}"
    while any(test["name"] == name for test in imported.tests):
        name += "_"
    fills = suitable_fills(spec._replace(arrays=part.constants))
    if fills is None:
        part.notes.append("with allow_weak, as no input that was tried varies its output")
    test = {"name": name, **fields_of(spec._replace(fills=fills or {}, allow_weak=fills is None))}
    if part.constants:
        test["data"] = f"{imported.name}_data/{name}.npz"
    if "quantization" in test:  # last, for its long lists of scales
        test["quantization"] = test.pop("quantization")
    origin = f"Layer {node.index}, {node.kind}: {node.name[:_NAME_WIDTH]}"
    return test | {COMMENT: "\n".join([origin, *(f"Imported {note}." for note in part.notes)])}


@np.errstate(all="ignore")
def import_model(path: Path, model: Model, on_layer: Callable[[], None]) -> Imported:
    imported = Imported(re.sub(r"[^\w-]+", "_", path.stem)[:100], list(model.notes))
    if constant := sum(node.problem == CONSTANT for node in model.nodes):
        imported.notes.append(f"nodes that only compute shapes or constants: {constant:,}")
    seen: dict[tuple[str, bytes], Fields] = {}
    for node in model.nodes:
        on_layer()
        if node.problem == CONSTANT:
            continue
        try:
            parts = translated(node, model.translations)
        except Unsupported as reason:
            imported.skipped.append(LayerNote(node.index, node.kind, str(reason)))
            continue
        imported.layers += 1
        for part in parts:
            data = archived(part.constants)
            if twin := seen.get(key := (repr(fields_of(part.spec)), data)):
                twin[COMMENT] += f"\nLayer {node.index} is the same."
            else:
                imported.tests.append(test := seen.setdefault(key, _test(part, node, imported)))
                if "data" in test:
                    imported.files[test["data"]] = data
            imported.changed += [LayerNote(node.index, node.kind, note) for note in part.notes]
    lines = [f"The layers of {path.name}, from `qvalidate import`.", *imported.notes]
    lines += [f"Skipped layer {index}, {kind}: {why}." for index, kind, why in imported.skipped]
    imported.files[f"{imported.name}.yaml"] = dump_suite(imported.tests, "\n".join(lines)).encode()
    return imported


def save(files: Mapping[str, bytes], folder: Path) -> None:
    """Writes nothing if that would change a file."""
    paths = {folder / name: content for name, content in files.items()}
    for path, content in reversed(paths.items()):
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise InputError(f"{path} exists and differs; move it, or choose another --out")
    for path in paths:
        check_writable(path)
    for path, content in paths.items():
        write_atomically(path, [content])
