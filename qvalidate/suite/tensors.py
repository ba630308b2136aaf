"""From a case's shapes, types and fills to its checked tensors.

Every check raises CaseError, naming the field at fault.
"""

import math
import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from qvalidate.data.files import as_input, read_archive, read_array
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import DType
from qvalidate.records.case import Fill
from qvalidate.records.errors import CaseError, require, unknown
from qvalidate.records.operator import Operator, Shapes
from qvalidate.records.params import MAX_RANK
from qvalidate.records.tensor import TensorInfo, Tensors
from qvalidate.suite.blocks import scheme_blocking
from qvalidate.suite.fields import EVERY_TENSOR

Pairs = tuple[tuple[str, Any], ...]

# Inputs, references, results and their working copies take up to this many times a case's tensors.
MEMORY_FACTOR = 8

# Many cases share a tensor, and a large run holds all its cases in memory.
shared_tensor = lru_cache(maxsize=1 << 14)(TensorInfo)


def check_names(op: Operator, pairs: Pairs, known: Collection[str], field: str) -> None:
    for name, _ in pairs:
        if name not in known and name not in op.optional_inputs and name != EVERY_TENSOR:
            raise CaseError(f"{field}: {unknown(f'tensor of {op.name}', name, known)}", field)


def derive_shapes(op: Operator, stated: Pairs) -> Shapes:
    given = dict(stated)
    require("input" in given, "shape: a mapping by tensor must give `input`")
    if (rank := len(given["input"])) not in op.ranks:
        ranks = f"{op.ranks[0]}" + (f" to {op.ranks[-1]}" if len(op.ranks) > 1 else "")
        raise CaseError(f"{op.name} needs an input of rank {ranks}, not {rank}")
    shapes = op.shapes(given)
    check_names(op, stated, shapes, "shape")
    for name, shape in shapes.items():
        if given.get(name, shape) != shape:
            raise CaseError(f"{name} must have shape {list(shape)}, not {list(given[name])}")
        if not 0 < len(shape) <= MAX_RANK or min(shape) < 1:
            raise CaseError(f"{name} would have the impossible shape {list(shape)}")
    return shapes


def derive_tensors(op: Operator, shapes: Shapes, stated: Pairs) -> dict[str, TensorInfo]:
    given = dict(stated)
    check_names(op, stated, shapes, "dtype")
    require("input" in given, "dtype: a mapping by tensor must give `input`", "dtype")
    tensors = {}
    for name, shape in shapes.items():
        choices = op.input_types if name == "input" else op.type_choices(name, given["input"])
        if (dtype := given.get(name) or op.default_type(name, given)) not in choices:
            beside = "" if name == "input" else f" beside a {given['input']} input"
            names = ", ".join(choice.name for choice in choices)
            raise CaseError(f"{op.name}'s {name} cannot be {dtype}{beside}; use {names}", "dtype")
        blocking = dtype.scheme and scheme_blocking(
            name, shape, dtype, op.block_axes(name, len(shape))
        )
        tensors[name] = shared_tensor(shape, dtype, None, op.channel_axis(name), blocking)
    return tensors


@cache
def _memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def check_memory(op: Operator, tensors: Tensors) -> None:
    size = sum(tensor.nbytes for tensor in tensors.values()) + op.scratch(tensors)
    if size * MEMORY_FACTOR > _memory():
        raise CaseError(
            f"the case cannot fit in memory: it needs about {size * MEMORY_FACTOR / 1e9:,.0f} GB, "
            f"and this machine has {_memory() / 1e9:,.0f} GB"
        )


def check_in_place(op: Operator, tensors: Tensors) -> None:
    source, result = tensors["input"], tensors[op.outputs[0]]
    fits = (source.shape, source.nbytes) == (result.shape, result.nbytes)
    require(fits, "in_place needs an output of the input's shape and width", "in_place")


def derive_fills(op: Operator, tensors: Tensors, stated: Pairs) -> Mapping[str, Fill]:
    inputs = [name for name in tensors if name not in op.outputs]
    check_names(op, stated, inputs, "fill")
    given: dict[str, Fill | None] = dict(stated)
    fills = {}
    for name in inputs:
        fill, tensor = given.get(name, given.get(EVERY_TENSOR)), tensors[name]
        # A shared `exhaustive` is meant for the narrow operands, not for their 32-bit bias.
        spared = name not in given and name != "input" and tensor.type.bits > 16
        if fill and not (fill.kind == "exhaustive" and spared):
            if fill.file:
                _check_array(fill.file, tensor)
            _check_fill(fill, tensor.type, name)
            fills[name] = fill
    return fills


@lru_cache(maxsize=1 << 10)
def _check_fill(fill: Fill, dtype: DType, name: str) -> None:
    too_many = f"{name} is {dtype}, which has too many codes for `exhaustive`"
    require(fill.kind != "exhaustive" or dtype.bits <= 16, too_many, "fill")
    for number in fill.numbers[:1] if fill.kind == "normal" else fill.numbers:
        if dtype.is_float and not math.isfinite(number) and dtype.format.holds(number):
            continue
        limits = f"{dtype} holds {dtype.lowest:.10g} to {dtype.highest:.10g}"
        outside = f"the fill value {number:g} of {name} is outside the type: {limits}"
        require(dtype.lowest <= number <= dtype.highest, outside, "fill")
        fractional = f"the fill value {number:g} of {name} is no {dtype}; fills are stored values"
        require(dtype.is_float or fill.kind == "normal" or number % 1 == 0, fractional, "fill")


def _check_array(path: Path, tensor: TensorInfo) -> None:
    as_input(read_array(path), tensor, str(path), "fill")


def check_data(op: Operator, tensors: Tensors, path: Path) -> dict[str, Array]:
    """Returns its arrays of scales and offsets.

    Recorded outputs are not checked here: one that does not fit is its kernel's failure.
    """
    saved = read_archive(path)
    absent = [name for name in tensors if name not in saved]
    of_scales = [f"{name}_{part}" for name in tensors for part in ("scale", "offset")]
    scales = {name: saved[name] for name in of_scales if name in saved and name not in tensors}
    for name, array in saved.items():
        if name in scales:
            continue
        if name not in tensors:
            # Scales under another name would be drawn instead, and the case would fail.
            blocked = [
                key
                for key in of_scales
                if key not in saved and tensors[key.rpartition("_")[0]].type.takes_scales
            ]
            if near := get_close_matches(name.replace("zero_point", "offset"), blocked, 1, 0.9):
                raise CaseError(
                    f"{path}: unknown array {name!r}; did you mean {near[0]!r}?", "data"
                )
            misnamed = get_close_matches(name.lower(), absent) or len(absent) == len(tensors)
            require(not misnamed, f"{path}: {unknown('array', name, absent)}", "data")
        elif name not in op.outputs:
            as_input(array, tensors[name], f"{name} in {path}", "data")
    require(saved, f"{path} holds no arrays", "data")
    return scales
