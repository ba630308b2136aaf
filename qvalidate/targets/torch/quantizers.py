"""PyTorch's quantizers and casts."""

import numpy as np
import torch

from qvalidate.numerics.dtypes import F32, INTEGERS, LOW_BIT, SMALL_FLOATS
from qvalidate.ops.conversion import Cast, Quantize
from qvalidate.ops.dynamic_quantize import DynamicQuantize
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.table import decline_saturation, decline_unless
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor, torch_type


def _is_8_bit_float(tensor: TensorInfo) -> bool:
    """Declines any other type that its quantized tensors cannot be."""
    dtype = tensor.type
    if dtype in SMALL_FLOATS and dtype.bits == 8:
        return True
    decline_unless(dtype not in LOW_BIT, f"it does not convert {dtype}")
    decline_unless(not tensor.has_blocks, "its quantized tensors have no blocks")
    return False


def _scales(call: TorchCall, tensor: TensorInfo) -> TorchTensor:
    return torch.from_numpy(np.array(tensor.step, np.float32)).to(call.device)


def _narrowed(call: TorchCall, x: TorchTensor, saturate: bool) -> TorchTensor:
    """Whether its cast saturates depends on the version, the type and the device."""
    dtype, limit = torch_type(call.output), call.output.type.highest
    if saturate:
        return x.clamp(-limit, limit).to(dtype)
    overflowed = torch.full([1], 2 * limit, device=call.device).to(dtype).float()
    decline_unless(not overflowed.isfinite(), f"its cast to {call.output.type} saturates")
    return x.to(dtype)


@TABLE("quantize")
def quantize(call: TorchCall, op: Quantize) -> TorchTensor:
    if _is_8_bit_float(call.output):
        return _narrowed(call, call["input"].float() / _scales(call, call.output), op.saturate)
    return call.requantized(call["input"])


@TABLE("dequantize", "requantize")
def from_codes(call: TorchCall, op: Operator) -> TorchTensor:
    if _is_8_bit_float(source := call.case.tensors["input"]):
        return call.requantized(call["input"].float() * _scales(call, source))
    return call.requantized(call["input"])


@TABLE("cast")
def cast(call: TorchCall, op: Cast) -> TorchTensor:
    decline_saturation(call.case)
    _, narrows = map(_is_8_bit_float, call.case.tensors.values())
    x = call["input"]
    if narrows:
        return _narrowed(call, x, op.saturate)
    rounds = op.nearest and x.is_floating_point() and call.output.type in INTEGERS
    return call.requantized(x.round() if rounds else x)


@TABLE("dynamic_quantize")
def dynamic_quantize(call: TorchCall, op: DynamicQuantize) -> list[TorchTensor]:
    tensors = call.case.tensors
    is_usual = op.to in ("qasymm8", "qasymm8_signed") and tensors["scale"].size == 1
    decline_unless(is_usual, "it chooses one scale and offset, for an 8-bit type")
    decline_unless(tensors["scale"].type is F32, "its scale is f32")
    codes = torch.quantize_per_tensor_dynamic(
        call["input"].float(), torch_type(TensorInfo((), op.target)), reduce_range=False
    )
    chosen = {"scale": codes.q_scale(), "offset": codes.q_zero_point()}
    return [
        codes.int_repr(),
        *(torch.full(tensors[n].shape, v, dtype=torch_type(tensors[n])) for n, v in chosen.items()),
    ]
