"""Kernels that quantize floats, and that turn codes back into floats."""

import math
from collections.abc import Mapping

import numpy as np

from qvalidate.kernels.elementwise import elementwise
from qvalidate.kernels.mixed import load_scaled
from qvalidate.kernels.pipeline import assemble, encode
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import F32, LOW_BIT
from qvalidate.numerics.quantization import Quantization, over_blocks
from qvalidate.ops.conversion import Dequantize, Quantize
from qvalidate.ops.dynamic_quantize import DynamicQuantize
from qvalidate.records.tensor import TensorInfo


def to_codes(stages: Stages, x: Array, tensor: TensorInfo, saturate: bool = True) -> Array:
    """From float32 to a low-bit type, or to one with blocks."""
    dtype, scale = tensor.type, np.float32(tensor.step)
    steps = x * np.where(scale == 0, 0, 1 / scale)
    if dtype.format.levels:
        distances = np.abs(steps.clip(-2, 2)[..., np.newaxis] - dtype.format.levels)
        return distances.argmin(-1).astype(tensor.dtype)
    if dtype.is_float:
        clamps = saturate or not dtype.format.holds(math.nan)
        return stages.round_float(stages.saturate(steps, tensor) if clamps else steps, tensor)
    whole = stages.to_integer(stages.round(steps + np.float32(tensor.zero_point)))
    return stages.narrow(whole, (-math.inf, math.inf), tensor)


@kernel(Quantize)
def quantize(stages: Stages, op: Quantize) -> Array:
    output, stored = stages.case.tensors["output"], stages.walk(stages.load("input"))

    def block(at: Index) -> Array:
        x = stored[at].astype(np.float32)
        if output.has_blocks or output.type in LOW_BIT:
            return to_codes(stages, x, output.part(at), op.saturate)
        return encode(stages, x, output)

    return assemble(output, stored.ndim - output.type.per_channel, block)


@kernel(Dequantize)
def dequantize(stages: Stages, op: Dequantize) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    if x.has_blocks or x.type in LOW_BIT:
        return encode(stages, load_scaled(stages, "input").real, output)
    return elementwise(stages, op, lambda real: encode(stages, real, output))


@kernel(DynamicQuantize)
def dynamic_quantize(stages: Stages, op: DynamicQuantize) -> Mapping[str, Array]:
    tensors, dtype, scheme = stages.case.tensors, op.target, op.target.scheme
    x = stages.walk(stages.load("input")).astype(np.float32)
    block, held = op.block_of(x.shape), scheme.scale_type if scheme else tensors["scale"].type
    least, most = stages.block_range(*(over_blocks(f, x, block) for f in (np.minimum, np.maximum)))
    offset: Array | int = scheme.offset if scheme else 0
    top = 1 if dtype.format.levels else dtype.highest - offset
    if "offset" in tensors:
        least, most = np.minimum(least, 0), np.maximum(most, 0)
    elif scheme and scheme.multiple_type:
        least = np.minimum(least, 0)
    peak = np.maximum(-least, most)
    if dtype.takes_offsets:
        scale = (most - least) / np.float32(dtype.highest - dtype.lowest)
    elif held.precision == 1:
        scale = np.ldexp(np.float32(1), np.frexp(peak)[1] - math.frexp(top)[1])
    elif scheme and scheme.signed_scales:  # the peak gets the lowest code, which has no opposite
        scale = np.where(most > -least, most, least) / -(top + 1)
    else:
        scale = peak / top
    floor = max(held.smallest_subnormal, F32.smallest_normal)
    scale = np.where(abs(scale) < floor, floor, scale)
    outputs = {"scale": scale.clip(held.lowest, held.highest).astype(held.storage)}
    scale = outputs["scale"].astype(np.float64)
    if "offset" in tensors:
        offset = outputs["offset"] = np.rint(dtype.lowest - least / scale).clip(max=dtype.highest)
    elif "addend" in tensors:
        outputs["addend"] = least.astype(held.storage)
        offset = -outputs["addend"].astype(np.float64) / scale
    encoding = TensorInfo(x.shape, dtype, Quantization(scale, offset, block))
    outputs["output"] = to_codes(stages, x, encoding)
    return {name: outputs[name].astype(tensors[name].dtype) for name in op.outputs}
