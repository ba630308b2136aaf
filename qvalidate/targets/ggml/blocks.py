"""Tensors as ggml's blocks, and back."""

import numpy as np

from qvalidate.numerics.arrays import Array, Shape, bits
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.packing import Plane, pack, unpack
from qvalidate.records.tensor import Operand
from qvalidate.targets.ggml.library import TYPE_IDS
from qvalidate.targets.linear import holds
from qvalidate.targets.table import decline_unless

# How many blocks of 4-bit floats lie together, after their scales.
_BLOCKS_TOGETHER = {"mxfp4": 1, "nvfp4": 4}


def decline_unless_packed(dtype: DType, shape: Shape) -> None:
    decline_unless(dtype.name in TYPE_IDS, f"it has no {dtype}")
    if dtype.scheme:
        length = dtype.scheme.block * _BLOCKS_TOGETHER.get(dtype.name, 1)
        decline_unless(shape[-1] % length == 0, f"its rows are a multiple of {length}")


def packed(weights: Operand) -> bytes:
    tensor, stored = weights
    decline_unless_packed(tensor.type, tensor.shape)
    if not (tensor.blocking and (together := _BLOCKS_TOGETHER.get(tensor.type.name))):
        return pack(stored, tensor.type, tensor.quantization)
    block, scale_type = tensor.block[-1], tensor.blocking.scale_type
    usual = holds(scale_type, tensor.scale) and tensor.scale.min() >= 0
    decline_unless(usual, f"its scales are plain {scale_type}")
    scales = bits(tensor.scale.astype(scale_type.storage)).reshape(-1, together)
    codes = Plane(4, apart=block // 2).pack(bits(stored).reshape(-1, block * together))
    return np.hstack([scales, codes]).tobytes()


def unpacked(data: Array, dtype: DType, shape: Shape) -> dict[str, Array]:
    """From a row of bytes for each row of `shape`, to the outputs of `dynamic_quantize`."""
    assert dtype.scheme
    block = dtype.scheme.block
    if together := _BLOCKS_TOGETHER.get(dtype.name):
        scales, nibbles = np.split(data.reshape(-1, together * (1 + block // 2)), [together], 1)
        codes = Plane(4, apart=block // 2).unpack(nibbles).view(dtype.storage)
        return {"output": codes, "scale": scales.copy().view(dtype.scheme.scale_type.storage)}
    codes, quantization = unpack(data.tobytes(), dtype, shape)
    assert quantization
    scales = quantization.scale
    if dtype.scheme.addend_type:  # `unpack` spells a scale of 0 as a block of codes that are 0
        scales = scales * codes.reshape(*scales.shape, block).any(-1)
    return {"output": codes, "scale": scales, "addend": quantization.addend}
