"""Arrays from users' .npz and .npy files. Nothing is ever unpickled."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from qvalidate.numerics.arrays import Array, bits, quietly
from qvalidate.numerics.dtypes import DType
from qvalidate.records.errors import CaseError, require
from qvalidate.records.tensor import TensorInfo

_E5M2 = b"'<f1'"
_UNREADABLE = (
    OSError, EOFError, ValueError, MemoryError, NotImplementedError, RuntimeError, SyntaxError,
    TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


@contextmanager
def _reading(path: Path, field: str) -> Iterator[None]:
    require(path.is_file(), f"no such file: {path}", field)
    try:
        yield
    except _UNREADABLE as error:
        reason = "it is not plain NumPy data" if "pickle" in str(error) else error
        raise CaseError(f"cannot read {path}: {reason}", field) from None


def read_archive(path: Path) -> dict[str, Array]:
    with _reading(path, "data"), zipfile.ZipFile(path) as archive:
        members = (name for name in archive.namelist() if name.endswith(".npy"))
        return {name.removesuffix(".npy"): _array_in(archive.open(name)) for name in members}


def read_array(path: Path) -> Array:
    with _reading(path, "fill"):
        return _array_in(path.open("rb"))


def _array_in(file: IO[bytes]) -> Array:
    """NumPy saves ml_dtypes' e5m2 as a type that it cannot load, so that is read as raw bytes."""
    with file:
        is_e5m2 = _E5M2 in file.read(32)
        file.seek(0)
        source = io.BytesIO(file.read().replace(_E5M2, b"'|V1'", 1)) if is_e5m2 else file
        return np.lib.format.read_array(source, allow_pickle=False)


def as_saved(array: Array, tensor: TensorInfo) -> Array:
    """Undo what saving does to a type that NumPy lacks, which it keeps only as raw bytes."""
    foreign = not tensor.type.format.is_native
    if foreign and array.dtype.kind in "Vu" and array.itemsize == tensor.dtype.itemsize:
        return array.view(tensor.dtype)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def as_recorded(array: Array, tensor: TensorInfo) -> Array:
    """A saved output. Floats may stand for a type that NumPy lacks, if it holds them exactly."""
    array = as_saved(array, tensor)
    if array.dtype.kind != "f" or tensor.type.format.is_native:
        return array
    stored = _without_loss(array, tensor)
    return array if stored is None else stored


@quietly
def _without_loss(array: Array, tensor: TensorInfo) -> Array | None:
    stored = array.astype(tensor.dtype, order="C")
    return stored if np.array_equal(stored.astype(np.float64), array, equal_nan=True) else None


def for_saving(array: Array) -> Array:
    """A type that NumPy lacks as its bit patterns, which every reader of the file can load."""
    return array if hasattr(np, array.dtype.name) or array.dtype.kind in "SU" else bits(array)


def as_input(array: Array, tensor: TensorInfo, source: str, field: str) -> Array:
    """`array` in the tensor's storage type, provided that no value changes on the way."""
    require(
        array.shape == tensor.shape,
        f"{source} has shape {list(array.shape)}, but the case needs {list(tensor.shape)}",
        field,
    )
    array = as_saved(array, tensor)
    if tensor.type.bits < 8:
        _check_codes(array, tensor.type, source, field)
    if array.dtype == tensor.dtype:
        return np.ascontiguousarray(array)
    mismatch = f"{source} holds {array.dtype} values that {tensor.type} cannot hold exactly"
    require(
        array.dtype.kind in "biuf" or array.dtype.name.startswith(("int", "uint")), mismatch, field
    )
    if (stored := _without_loss(array, tensor)) is None:
        raise CaseError(f"{mismatch}; save it as {tensor.type.storage_name}", field)
    return stored


def _check_codes(array: Array, dtype: DType, source: str, field: str) -> None:
    """A narrow type has fewer codes than the item that carries it."""
    if not dtype.is_float and array.dtype.kind in "iuf":
        codes, low, high = array, dtype.lowest, dtype.highest
    elif array.dtype == dtype.storage:
        codes, low, high = bits(array), 0, 2**dtype.bits - 1
    else:
        return
    if codes.min() < low or codes.max() > high:
        at = np.argwhere((codes < low) | (codes > high))[0].tolist()
        found = f"{source} holds the code {codes[tuple(at)]} at {at}"
        raise CaseError(f"{found}, outside the type: {dtype} has {low} to {high}", field)


def archived(arrays: Mapping[str, Array], compressed: bool = False) -> bytes:
    """The bytes of an .npz file."""
    archive = io.BytesIO()
    saved: dict[str, Any] = {name: for_saving(array) for name, array in arrays.items()}
    (np.savez_compressed if compressed else np.savez)(archive, **saved)
    return archive.getvalue()
