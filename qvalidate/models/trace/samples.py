"""A model's inputs, from the files that a user names."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.data.files import read_archive, read_array
from qvalidate.models.model import Model, Source
from qvalidate.models.node import Arrays
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.errors import CaseError, InputError, unknown

Places = Mapping[str, Path]  # by input; the empty name stands for an archive that holds several

_USUALLY_CLIPPED = 0.05  # more suggests other units, such as pixels up to 255 in place of 1


class Sample(NamedTuple):
    name: str
    inputs: Arrays


class Samples:
    """All are checked at once, and read again one file at a time, so that none stays in memory."""

    def __init__(self, model: Model, stated: Sequence[str]) -> None:
        if not model.inputs:
            raise InputError(f"{model.path} has no inputs")
        for name, source in model.inputs.items():
            if not source.is_numeric:
                raise InputError(f"{model.path}: its input {name} is not an array of numbers")
        self.notes: dict[str, str] = {}  # by input
        self._model, self._sets = model, _file_sets(_places(model, stated))
        self.count = sum(1 for _ in self)

    def __iter__(self) -> Iterator[Sample]:
        for places in self._sets:
            label, parts = next(iter(places.values())).name, {}
            for name, (where, array) in self._read(places).items():
                what = f"{where}, for the input {name},"
                source = self._model.inputs[name]
                parts[name] = _split(self._typed(array, name, what), source, what)
            counts = {name: len(part) for name, part in parts.items()}
            if len(set(counts.values())) > 1:
                listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
                raise InputError(f"the inputs hold different numbers of samples: {listed}")
            _check_shared_axes(self._model, {name: part.shape[1:] for name, part in parts.items()})
            for row in range(count := max(counts.values())):
                inputs = {name: np.asarray(part[row], order="C") for name, part in parts.items()}
                yield Sample(label + f"[{row}]" * (count > 1), inputs)

    def _read(self, places: Places) -> dict[str, tuple[Path, Array]]:
        inputs, found = self._model.inputs, dict[str, tuple[Path, Array]]()
        unused = ""
        for name, path in places.items():
            try:
                arrays = read_archive(path) if _is_archive(path) else {name: read_array(path)}
            except CaseError as error:
                raise InputError(str(error)) from None
            if name and len(arrays) == 1:
                arrays = {name: next(iter(arrays.values()))}
            found |= {key: (path, x) for key, x in arrays.items() if key == name or not name}
            if others := [key for key in arrays if key and key not in inputs]:
                unused += f"; {path} holds {', '.join(others)}"
        if missing := ", ".join(name for name in inputs if name not in found):
            raise InputError(
                f"give each input as --input NAME=FILE.npy; missing: {missing}{unused}"
            )
        return {name: found[name] for name in inputs}

    def _typed(self, array: Array, name: str, what: str) -> Array:
        """Floats may be rounded or quantized, and plain integers may change their width."""
        wanted = np.dtype(self._model.inputs[name].storage)
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        if array.dtype == wanted:
            return array
        is_float = array.dtype.kind == "f"
        if is_float and "float" in wanted.name:
            with np.errstate(over="ignore"):
                rounded = array.astype(wanted)
            if (np.isfinite(rounded) != np.isfinite(array)).any():
                raise InputError(f"{what} holds values that are too large for {wanted}")
            return rounded
        if quantized := self._quantized.get(name):
            if is_float:
                codes, clipped = _quantize(array, quantized, what)
                if clipped > _USUALLY_CLIPPED:
                    self.notes.setdefault(name, _clipping_note(quantized, clipped, what))
                return codes
        elif {array.dtype.kind, wanted.kind} <= set("biu") and (
            array.astype(wanted) == array
        ).all():
            return array.astype(wanted)
        also = ", or floats to be quantized" * bool(quantized)
        raise InputError(f"{what} holds {array.dtype}, but the model takes {wanted}{also}")

    @cached_property
    def _quantized(self) -> dict[str, ModelTensor]:
        """The inputs that are codes, as the layers that read them know them."""
        model = self._model
        nodes = model.graph(model.stand_ins(model.lengths({}))).nodes
        tensors = (x for node in reversed(nodes) for x in node.inputs if x and x.quantization)
        return {x.name: x for x in tensors if x.name in model.inputs}


def _quantize(real: Array, tensor: ModelTensor, what: str) -> tuple[Array, float]:
    """The codes, and the share of them that had to be clipped."""
    assert tensor.quantization
    if tensor.quantization.block or "int" not in tensor.storage:
        raise InputError(f"{what} must hold the model's own {tensor.storage} codes")
    if np.isnan(real).any():
        raise InputError(f"{what} holds NaN, which cannot be quantized")
    steps, limits = real.astype(np.float64) / tensor.quantization.scale, np.iinfo(tensor.storage)
    codes = np.rint(steps) + tensor.quantization.offset
    held = codes.clip(limits.min, limits.max)
    return held.astype(tensor.storage), np.count_nonzero(held != codes) / max(codes.size, 1)


def _clipping_note(tensor: ModelTensor, share: float, what: str) -> str:
    limits = np.iinfo(tensor.storage)
    low, high = tensor.decode(np.array([limits.min, limits.max]))
    return f"{what} has {share:.0%} of its values clipped to the range {low:.3g} to {high:.3g}"


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _places(model: Model, stated: Sequence[str]) -> Places:
    """Files without names go to the model's inputs in order, unless one holds them all."""
    places: dict[str, Path] = {}
    unnamed = list(model.inputs) if len(stated) == len(model.inputs) else [""] * len(stated)
    for text, usual in zip(stated, unnamed, strict=True):
        name, is_named, file = text.partition("=")
        if not is_named or Path(text).exists():
            name, file = usual, text
        elif name not in model.inputs:
            raise InputError(f"--input: {unknown('input', name, model.inputs)}")
        if name in places:
            names = ", ".join(model.inputs)
            raise InputError(
                f"give each input once, as --input NAME=FILE.npy; the model has {names}"
            )
        places[name] = Path(file)
    return places


def _file_sets(places: Places) -> list[Places]:
    """One set for each file of the folders, which must hold files of the same names."""
    listings = {
        name: sorted(
            file.name
            for file in path.iterdir()
            if file.suffix.lower() in (".npy", ".npz") and not file.name.startswith(".")
        )
        for name, path in places.items()
        if path.is_dir()
    }
    if not listings:
        return [places]
    (first, files), *others = listings.items()
    if not files:
        raise InputError(f"{places[first]} holds no .npy or .npz file")
    for name, other in others:
        for file in sorted({*files} ^ {*other}):
            raise InputError(f"{file} is in only one of {places[first]} and {places[name]}")
    return [{n: p / file if n in listings else p for n, p in places.items()} for file in files]


def _split(array: Array, source: Source, what: str) -> Array:
    """As [samples, *the input's shape]. A first axis of length 1 may be absent, or hold a batch."""
    wanted = array.shape if source.shape is None else source.shape
    first = source.batch or (wanted[0] if wanted and isinstance(wanted[0], int) else None)

    def fits(shape: Shape) -> bool:
        pairs = zip(shape, wanted, strict=False)
        return len(shape) == len(wanted) and all(a == b or isinstance(b, str) for a, b in pairs)

    layouts = [(1, *array.shape), (1, 1, *array.shape), array.shape]
    if first and array.ndim and len(array) % first == 0:
        layouts.insert(0, (len(array) // first, first, *array.shape[1:]))
    for layout in layouts:
        if layout and layout[0] and fits(layout[1:]):
            return array.reshape(layout)
    takes = f"[{', '.join(map(str, wanted))}], or a batch of those"
    raise InputError(f"{what} has shape {list(array.shape)}, but the model takes {takes}")


def _check_shared_axes(model: Model, shapes: Mapping[str, Shape]) -> None:
    seen: dict[str, tuple[str, int]] = {}
    for name, shape in shapes.items():
        if all(0 in other for other in shapes.values()):
            raise InputError(f"the input {name} is empty")
        for axis, length in zip(model.inputs[name].shape or (), shape, strict=False):
            if isinstance(axis, str) and seen.setdefault(axis, (name, length))[1] != length:
                other, theirs = seen[axis]
                raise InputError(
                    f"the axis {axis} is {theirs} long in {other}, but {length} in {name}"
                )
