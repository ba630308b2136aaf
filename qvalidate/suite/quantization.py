"""From the quantization that a case states to its tensors'. Every check raises CaseError."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, DType
from qvalidate.numerics.quantization import Quantization
from qvalidate.records.errors import CaseError, require
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo, Tensors, as_float32
from qvalidate.suite.blocks import with_blocks
from qvalidate.suite.fields import EVERY_TENSOR, Stated
from qvalidate.suite.tensors import Pairs, check_names, shared_tensor

_PARTS = ("scale", "offset")


def scales_apart(tensors: Tensors) -> tuple[Tensors, dict[str, Array]]:
    """The tensors without their block scales and offsets, and those as a data file's arrays."""
    blocked = {name: t for name, t in tensors.items() if t.has_blocks and t.quantization}
    arrays = {f"{name}_scale": t.scale.astype(np.float32) for name, t in blocked.items()}
    arrays |= {f"{name}_offset": t.offset for name, t in blocked.items() if t.type.takes_offsets}
    return {**tensors, **{name: t.quantized(None) for name, t in blocked.items()}}, arrays


def quantized(
    op: Operator, tensors: Tensors, stated: Pairs, arrays: Mapping[str, Array]
) -> dict[str, TensorInfo]:
    """`arrays` may hold NAME_scale and NAME_offset.

    Unquantized tensors ignore all this, so that one test can sweep both kinds of type.
    """
    check_names(op, stated, tensors, "quantization")
    given: dict[str, Stated | None] = dict(stated)
    result = dict(tensors)
    for name, tensor in tensors.items():
        if not tensor.type.takes_scales:
            continue
        wanted = _shared(op, name, tensors, given.get(EVERY_TENSOR)) or given.get(name) or Stated()
        saved: dict[str, Any] = {
            part: arrays[key]
            for part in _PARTS
            if (key := f"{name}_{part}") in arrays and key not in tensors
        }
        if wanted.scale is not None and not (wanted.block or tensor.blocking):
            saved = {}
        try:
            result[name] = _fitted(op, name, tensor, wanted._replace(**saved))
        except CaseError as error:
            raise CaseError(str(error), "data" if saved else "quantization") from None
    for name, tensor in tensors.items():
        if (unused := given.get(name)) and unused.scale and not tensor.type.takes_scales:
            _check_implied(name, unused, op.implied_quantization(name, result))
    return result


def _shared(op: Operator, name: str, tensors: Tensors, shared: Stated | None) -> Stated | None:
    """What a tensor takes of a quantization that is stated for all."""
    dtype = tensors[name].type
    if not shared or (name in op.outputs and op.conventional_quantization(dtype)):
        return None
    if not dtype.takes_offsets and any(t.type.takes_offsets for t in tensors.values()):
        shared = shared._replace(offset=None, addend_type=None)
    if shared.block and not op.block_axes(name, len(tensors[name].shape)):
        return (
            Stated() if any(op.block_axes(n, len(t.shape)) for n, t in tensors.items()) else shared
        )
    return shared


def _fitted(op: Operator, name: str, tensor: TensorInfo, wanted: Stated) -> TensorInfo:
    dtype, axes = tensor.type, op.block_axes(name, len(tensor.shape))
    if all(part is None for part in wanted):
        return tensor
    several = wanted.scale is not None and max(np.size(wanted.scale), np.size(wanted.offset)) > 1
    by_block = several and axes and (np.ndim(wanted.scale) > 1 or dtype.is_float)
    if wanted.block or dtype.scheme or (by_block and not dtype.per_channel):
        require(axes, f"{op.name}'s {name} cannot have blocks")
        require(not dtype.per_channel, f"{name} is {dtype}, whose blocks are its channels")
        return with_blocks(name, tensor, wanted, axes)
    require(wanted.scale is not None, f"{name} needs a `scale`, or a `block` to draw scales for")
    require(not wanted.addend_type, f"{name} needs a `block` to go with `addend_dtype`")
    scales = [as_float32(scale) for scale in np.ravel(wanted.scale).tolist()]
    normal = all(F32.smallest_normal <= scale < math.inf for scale in scales)
    require(normal, f"a scale of {name} must be positive, and within float32's range")
    offset = _one_offset(name, wanted.offset, dtype)
    if not dtype.per_channel:
        message = f"{name} is {dtype}, which takes one scale; a list needs qsymm8_per_channel"
        require(len(scales) == 1, message + ", or a `block`" * bool(axes))
        return shared_tensor(*tensor.quantized(Quantization(scales[0], offset)))
    channels = tensor.shape[tensor.axis]
    message = f"{name} has {channels} channels, but {len(scales)} scales"
    require(len(scales) in (1, channels), message)
    by_channel = Quantization(tuple(scales * (channels // len(scales))))
    return shared_tensor(*tensor.quantized(by_channel))


def _one_offset(name: str, stated: Any, dtype: DType) -> int:
    offset, *others = set(np.ravel(0 if stated is None else stated).tolist())
    require(not others, f"{name} takes one offset, unless it has a `block`")
    require(offset % 1 == 0, f"the offset of {name} must be a whole number, not {offset}")
    low, high = (dtype.lowest, dtype.highest) if dtype.takes_offsets else (0, 0)
    limits = f"holds {low} to {high}" if high else "is symmetric, so its offset is 0"
    require(low <= offset <= high, f"offset {offset:.0f} is outside the type: {dtype} {limits}")
    return int(offset)


def _check_implied(name: str, wanted: Stated, implied: Quantization | None) -> None:
    def scales(scale: Any) -> Iterable[float]:
        return np.ravel(scale).tolist()

    if implied:
        pairs = zip(scales(wanted.scale), scales(implied.scale), strict=False)
        agrees = not wanted.offset and all(math.isclose(*pair, rel_tol=1e-4) for pair in pairs)
        message = f"{name} always has offset 0 and scale input × weights; leave it out"
        require(agrees, message, "quantization")
