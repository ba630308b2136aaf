"""The tensors of a .tflite file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.dtypes import ALL_TYPES
from qvalidate.numerics.packing import unpack_bits


def names_in(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if name.isupper()}


def listed(vector: Any) -> list[Any]:
    return [] if vector is None else np.asarray(vector).tolist()


def text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


_STORAGES = {code: name.lower() for code, name in names_in(schema.TensorType).items()}
# For each storage that can be read, a type of ours with that format.
_FORMATS = {t.storage_name: t for t in ALL_TYPES.values() if t.bits >= 8 and t.is_stored} | {
    "int4": ALL_TYPES["qsymm4"],
    "uint4": ALL_TYPES["qasymm4"],
    "int2": ALL_TYPES["qsymm2"],
}


def read_tensors(stated: Sequence[Any], buffers: Sequence[Any]) -> list[ModelTensor]:
    """Each has a name of its own, though the file may repeat or omit names."""
    plain, taken = [], {""}
    for index, tensor in enumerate(stated):
        name = text(tensor.name)
        taken.add(name := f"{name}#{index}" if name in taken else name)
        plain.append(_plain(tensor, name, buffers[tensor.buffer].data if tensor.buffer else None))
    return [
        _quantized(x, tensor.quantization, plain) for x, tensor in zip(plain, stated, strict=True)
    ]


def _plain(tensor: Any, name: str, raw: Any) -> ModelTensor:
    shape, storage = tuple(listed(tensor.shape)), _STORAGES.get(tensor.type, "unknown")
    if tensor.sparsity or tensor.externalBuffer:
        return ModelTensor(shape, "sparse or external", name)
    if raw is None or not len(raw) or storage not in _FORMATS:
        return ModelTensor(shape, storage, name)
    return ModelTensor(shape, storage, name, unpack_bits(raw, _FORMATS[storage], shape))


def _quantized(tensor: ModelTensor, stated: Any, others: Sequence[ModelTensor]) -> ModelTensor:
    if not stated or tensor.storage in ("float32", "float16", "bfloat16"):
        return tensor
    try:
        if isinstance(blocks := stated.details, schema.BlockwiseQuantizationT):
            if blocks.blockShape is not None:
                return replace(tensor, storage="unusually blocked")
            offsets = others[blocks.zeroPoints].data if blocks.zeroPoints > 0 else 0
            return tensor.quantized(others[blocks.scales].data, offsets, -1, blocks.blockSize)
        if stated.details:
            return replace(tensor, storage="unusually quantized")
        if not listed(stated.scale):
            return tensor
        # Some converters give a depthwise bias the axis of its weights.
        axis = stated.quantizedDimension if len(tensor.shape) > 1 else 0
        return tensor.quantized(stated.scale, listed(stated.zeroPoint) or 0, axis)
    except (ValueError, IndexError):
        return replace(tensor, storage="wrongly quantized")
