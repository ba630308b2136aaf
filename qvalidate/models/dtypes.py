"""From the types and quantization of a model's tensors to a suite's words for them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import DTYPES, SCALE_TYPES, DType, DTypes
from qvalidate.records.errors import Unsupported


@cache
def _stored_as(storage: str) -> DTypes:
    def element(dtype: DType) -> str:
        narrow = dtype.bits < 8 and not dtype.is_float
        return dtype.storage_name.replace("8", str(dtype.bits)) if narrow else dtype.storage_name

    return tuple(t for t in DTYPES.values() if storage == (t.name if t.scheme else element(t)))


def is_counted(tensor: ModelTensor) -> bool:
    """Whether it is integers whose scales factor out of a sum: one, or a symmetric channel's."""
    if not (quantization := tensor.quantization) or "int" not in tensor.storage:
        return False
    if not quantization.block:
        return True
    by_channel = any(_is_by_channel(tensor, axis) for axis in range(len(tensor.shape)))
    return by_channel and tensor.storage in ("int8", "int4") and not quantization.offset.any()


def _is_by_channel(tensor: ModelTensor, axis: int) -> bool:
    assert tensor.quantization
    channel = list(tensor.shape)
    channel[axis] = 1
    return tensor.quantization.block == tuple(channel)


def dtype_of(tensor: ModelTensor, choices: DTypes, channel_axis: int) -> DType:
    """The type that holds this tensor, and that the operator takes if any does."""
    quantization = tensor.quantization

    def fits(dtype: DType) -> bool:
        if not quantization:
            return not dtype.quantized
        if dtype.per_channel and not _is_by_channel(tensor, channel_axis):
            return False
        has_offsets = np.any(quantization.offset) and not dtype.scheme
        return dtype.takes_scales and (dtype.takes_offsets or not has_offsets)

    fitting = list(filter(fits, _stored_as(tensor.storage)))
    if not fitting or (tensor.storage == "int64" and fitting[0] not in choices):
        what = "quantized " * bool(quantization) + tensor.storage
        asymmetric = " with an offset" * bool(quantization and np.any(quantization.offset))
        raise Unsupported(f"qvalidate has no {what} tensors{asymmetric} here")
    # An 8-bit tensor whose offset happens to be 0 is still of the usual, asymmetric type.
    symmetric = bool(quantization and quantization.block) or fitting[0].bits < 8
    return min(
        fitting, key=lambda t: (t not in choices, not t.per_channel, t.symmetric != symmetric)
    )


def stated_quantization(
    tensors: Mapping[str, ModelTensor], dtypes: Mapping[str, DType]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The field `quantization`, and the arrays of any block scales and offsets."""
    stated: dict[str, Any] = {}
    arrays: dict[str, Array] = {}
    for name, tensor in tensors.items():
        if not (quantization := tensor.quantization):
            continue
        if dtypes[name].per_channel:
            stated[name] = {"scale": quantization.scale.ravel().tolist()}
        elif not quantization.block:
            stated[name] = {"scale": quantization.scale, "offset": quantization.offset}
        else:
            arrays |= {f"{name}_scale": quantization.scale, f"{name}_offset": quantization.offset}
            if not dtypes[name].scheme:
                held = (t.name for t in SCALE_TYPES if t.storage_name == tensor.scale_storage)
                stated[name] = {"block": quantization.block, "scale_dtype": next(held, None)}
    return stated, arrays
