"""What the readers of all formats make of a model's file."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qvalidate.models.node import Arrays, Node
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.errors import InputError, unknown
from qvalidate.targets.registry import how_to_install

# An open axis other than the first, such as the length of a sequence.
DEFAULT_LENGTH = 32
# A stand-in for a larger tensor is not worth running, and may come of a damaged shape.
LARGEST_STAND_IN = 1 << 26


class Source(NamedTuple):
    """One of a model's inputs."""

    shape: tuple[int | str, ...] | None  # an open axis has a name; None leaves the rank open too
    storage: str
    batch: int = 0  # the samples that it takes at once, if its open first axis has a usual length

    @property
    def is_numeric(self) -> bool:
        """Strings and sparse tensors are not."""
        return self.storage in np.sctypeDict and np.dtype(self.storage).kind != "O"


class RunFailed(Exception):
    """A model's own runtime cannot compute a node."""


@dataclass
class Graph:
    """A model's layers in order, for inputs of one shape."""

    nodes: list[Node] = field(default_factory=list)
    folded: int = 0  # the nodes that only compute shapes or constants
    notes: list[str] = field(default_factory=list)
    state: dict[str, Array] = field(default_factory=dict)  # its variables, before the first run
    may_vary: bool = False  # other values of the inputs may give other shapes


class Model:
    """A subclass takes the path, and reads the file."""

    form: str
    runtime = ""  # that runs its files, if they hold a whole graph
    inputs: Mapping[str, Source]
    outputs: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, re.sub(r"[^\w-]+", "_", path.stem)[:100]

    def graph(self, inputs: Arrays) -> Graph:
        """Where the file leaves shapes open, its runtime is run on these inputs to learn them."""
        with _reading(self.path, self.form):
            return self._graph(inputs)

    def _graph(self, inputs: Arrays) -> Graph:
        raise NotImplementedError

    def lengths(self, stated: Mapping[str, int]) -> dict[str, int]:
        """Of every open axis."""
        usual: dict[str, int] = {}
        for source in self.inputs.values():
            for axis, name in enumerate(source.shape or ()):
                if isinstance(name, str):
                    usual.setdefault(name, DEFAULT_LENGTH if axis else source.batch or 1)
        for name in stated.keys() - usual.keys():
            hint = unknown("open axis", name, usual) if usual else "it has no open axis for --dim"
            raise InputError(f"{self.path}: {hint}")
        return usual | dict(stated)

    def stand_ins(self, lengths: Mapping[str, int]) -> Arrays:
        """Inputs of ones, which are valid as values, indices, masks and lengths alike."""

        def ones(source: Source) -> Array:
            shape = [lengths[n] if isinstance(n, str) else n for n in source.shape or ()]
            return np.broadcast_to(np.ones((), source.storage), shape)

        with _reading(self.path, self.form):
            sources = self.inputs.items()
            return {name: ones(x) for name, x in sources if x.shape is not None and x.is_numeric}


def stand_in_values(tensors: Mapping[str, ModelTensor | None]) -> dict[str, Array]:
    """What takes the place of a node's results when its runtime cannot compute it."""
    return {
        name: np.ones(tensor.shape, tensor.storage)
        for name, tensor in tensors.items()
        if tensor and tensor.storage in np.sctypeDict and is_runnable(tensor.shape)
    }


def is_runnable(shape: Shape) -> bool:
    return min(shape, default=0) >= 0 and math.prod(shape) <= LARGEST_STAND_IN


def guess_note(index: int, kind: str) -> str:
    return f"layer {index}, {kind}, has a result of unknown shape; it is taken to be its input's"


def last_uses(names_by_step: Sequence[Sequence[str]]) -> list[list[str]]:
    """For each step, the tensors that no later one names, and that can then be freed."""
    last = {name: position for position, names in enumerate(names_by_step) for name in names}
    ending: list[list[str]] = [[] for _ in names_by_step]
    for name, position in last.items():
        ending[position].append(name)
    return ending


class _Format(NamedTuple):
    name: str
    reader: str  # in the module of its name
    extra: str
    needs: tuple[str, ...]


_TFLITE = _Format("TFLite", "TfliteModel", "litert", ("ai_edge_litert",))
_ONNX = _Format("ONNX", "OnnxModel", "onnxruntime", ("onnx", "onnxruntime"))
_GGUF = _Format("GGUF", "GgufModel", "gguf", ("gguf",))
_LFS_POINTER = b"version https://git-lfs"


def read_model(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if start == _LFS_POINTER:
        raise InputError(f"{path} is not a model, but a pointer to one; `git lfs pull` fetches it")
    form = _TFLITE if start[4:8] == b"TFL3" else _GGUF if start[:4] == b"GGUF" else _ONNX
    if form is _ONNX and path.suffix.lower() != ".onnx":
        reason = "it neither starts as TFLite or GGUF does, nor is named .onnx"
        raise InputError(f"{path} is not a model: {reason}")
    if not all(map(find_spec, form.needs)):
        raise InputError(f"reading {form.name} needs an extra: {how_to_install(form.extra)}")
    reader = getattr(import_module(f"{__package__}.{form.name.lower()}"), form.reader)
    with _reading(path, form.name):
        return reader(path)


@contextmanager
def _reading(path: Path, form: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # no parser checks a file first, so damage can raise anything
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        problem = f"is truncated or damaged, or is not a model in {form}"
        raise InputError(f"{path} {problem} ({reason})") from None
