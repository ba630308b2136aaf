"""Checking a tensor's blocks, and the scales and offsets that are given for them."""

from typing import Any

import numpy as np

from qvalidate.data.files import as_saved
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import BF16, F8_E4M3, F32, SCALE_TYPES, DType
from qvalidate.numerics.packing import pack
from qvalidate.numerics.quantization import Blocking, BlockSize, Quantization, block_shape, grid_of
from qvalidate.numerics.rounding import held_in
from qvalidate.records.errors import CaseError, require
from qvalidate.records.tensor import TensorInfo
from qvalidate.suite.fields import Stated


def scheme_blocking(name: str, shape: Shape, dtype: DType, axes: Shape) -> Blocking | None:
    """The blocks that a type prescribes, if it does."""
    if not (scheme := dtype.scheme):
        return None
    axes = axes or (-1,)
    length, whole = shape[max(axis % len(shape) for axis in axes)], scheme.packed_block or 1
    message = f"{name} is {dtype}, which needs a multiple of {whole} along the sum, not {length}"
    require(length % whole == 0, message)
    offset = None if scheme.addend_type else scheme.offset
    block = block_shape(scheme.block, shape, axes)
    return Blocking(block, scheme.scale_type, offset, scheme.addend_type)


def with_blocks(name: str, tensor: TensorInfo, wanted: Stated, axes: Shape) -> TensorInfo:
    blocking = _blocking(name, tensor, wanted, axes)
    tensor = tensor._replace(blocking=blocking)
    if wanted.scale is None:
        require(np.size(wanted.offset) == 1, f"{name} has offsets by block, so it needs scales too")
        if wanted.offset is None or tensor.type.scheme:
            return tensor
        offset = _offsets(name, tensor, np.ravel(wanted.offset).astype(np.float64)).item()
        return tensor._replace(blocking=blocking._replace(offset=offset))
    scale = _scales(name, tensor, _by_block(f"the scales of {name}", wanted.scale, tensor))
    offset = (blocking.offset or 0) if wanted.offset is None else wanted.offset
    offset = _offsets(name, tensor, _by_block(f"the offsets of {name}", offset, tensor))
    quantization = Quantization(scale, offset, blocking.block)
    if blocking.addend_type:
        addend = _held(f"the addends of {name}", quantization.addend, tensor, blocking.addend_type)
        quantization = Quantization(
            scale, np.where(scale, -addend, 0) / np.where(scale, scale, 1), blocking.block
        )
    if tensor.type.scheme and tensor.type.scheme.multiple_type:
        _check_multiples(name, tensor, quantization)
    return tensor.quantized(quantization)


def _blocking(name: str, tensor: TensorInfo, wanted: Stated, axes: Shape) -> Blocking:
    dtype, shape = tensor.type, tensor.shape
    if isinstance(wanted.block, tuple):
        message = f"{name} has {len(shape)} axes, but its block has {len(wanted.block)} sizes"
        require(len(wanted.block) == len(shape), message)
    if own := tensor.blocking:
        block = block_shape(wanted.block, shape, axes) if wanted.block else own.block
        message = f"{name} is {dtype}, whose block is {list(own.block)}, not {list(block)}"
        require(block == own.block, message)
        message = f"{name} is {dtype}, whose scales are {own.scale_type}, not {wanted.scale_type}"
        require(wanted.scale_type in (None, own.scale_type), message)
        message = f"{name} is {dtype}, so leave out `addend_dtype`"
        require(wanted.addend_type in (None, own.addend_type), message)
        if own.offset is not None and wanted.offset is not None:
            message = f"{name} is {dtype}, whose offset is always {own.offset}"
            require(np.all(np.equal(wanted.offset, own.offset)), message)
        return own
    message = f"{name} is {dtype}, which is symmetric and so has no `addend_dtype`"
    require(dtype.takes_offsets or not wanted.addend_type, message)
    block = block_shape(wanted.block or _implied_block(name, shape, wanted.scale), shape, axes)
    held = np.asarray(wanted.scale).dtype.name
    scale_type = wanted.scale_type or next((t for t in SCALE_TYPES if t.storage_name == held), F32)
    return Blocking(block, scale_type, None if dtype.takes_offsets else 0, wanted.addend_type)


def _implied_block(name: str, shape: Shape, scale: Any) -> BlockSize:
    """Only where the scales' shape leaves no doubt, as it does if a last block may be partial."""
    grid = np.shape(scale)
    if len(grid) == 1:
        return "row"
    block = tuple(length // count for length, count in zip(shape, grid, strict=False))
    usual = all(n == 1 or size.bit_count() == 1 for n, size in zip(grid, block, strict=False))
    message = f"{name} has scales of shape {list(grid)}, so it needs a `block`"
    require(len(grid) == len(shape) and usual and grid_of(shape, block) == grid, message)
    return block


def _by_block(what: str, given: Any, tensor: TensorInfo) -> Array:
    """In float64, with an element for each block. One value stands for all."""
    assert tensor.blocking
    array, grid = np.asarray(given), grid_of(tensor.shape, tensor.block)
    if what.startswith("the scales"):
        carried = tensor.blocking.scale_type
        raw = array.dtype.name == "void16" and carried is F32
        array = as_saved(array, TensorInfo(grid, BF16 if raw else carried))
    numeric = array.dtype.kind in "iuf" or "float" in array.dtype.name
    require(numeric, f"{what} are {array.dtype}, not numbers")
    fits = [n for n in array.shape if n != 1] == [n for n in grid if n != 1]
    require(
        array.size == 1 or (fits and (array.ndim != len(grid) or array.shape == grid)),
        f"{what} have shape {list(array.shape)}, but blocks of {list(tensor.block)} "
        f"in {list(tensor.shape)} need {list(grid)}",
    )
    values = np.broadcast_to(array.reshape(grid if fits else ()), grid).astype(np.float64)
    require(np.isfinite(values).all(), f"{what} must be finite")
    return values


def _scales(name: str, tensor: TensorInfo, scales: Array) -> Array:
    assert tensor.blocking
    held_type = tensor.blocking.scale_type
    # Scales in e4m3 go with one float32 for the whole tensor, and what is given is their product.
    return _held(
        f"the scales of {name}", scales, tensor, F32 if held_type is F8_E4M3 else held_type
    )


def _held(what: str, values: Array, tensor: TensorInfo, held_type: DType) -> Array:
    """Rounded to their type, as long as that is all that it does to them."""
    if tensor.type.scheme and tensor.type.scheme.multiple_type:
        held_type = F32
    held = held_in(values, held_type)
    slack = 2**-7 if held_type.precision > 1 else 2**-20
    if (lost := np.abs(held - values) > np.abs(values) * slack).any():
        raise CaseError(f"{what} are {held_type}, which cannot hold {values[lost][0]:g}")
    return held


def _offsets(name: str, tensor: TensorInfo, offsets: Array) -> Array:
    dtype, blocking = tensor.type, tensor.blocking
    assert blocking
    if blocking.offset is not None:
        message = f"{name} is {dtype}, which is symmetric, so its offsets are {blocking.offset}"
        require((offsets == blocking.offset).all(), message)
    elif blocking.addend_type or (offsets % 1).any():
        return offsets
    elif (outside := (offsets < dtype.lowest) | (offsets > dtype.highest)).any():
        limits = f"{dtype} holds {dtype.lowest} to {dtype.highest}"
        raise CaseError(f"offset {offsets[outside][0]:g} of {name} is outside the type: {limits}")
    return offsets.astype(np.int64)


def _check_multiples(name: str, tensor: TensorInfo, quantization: Quantization) -> None:
    assert tensor.type.scheme
    try:
        pack(np.zeros(tensor.shape, tensor.dtype), tensor.type, quantization)
    except ValueError as error:
        count = tensor.type.scheme.packed_block
        message = f"{name} is {tensor.type}, but the scales of {count} of its elements are {error}"
        raise CaseError(message) from None
