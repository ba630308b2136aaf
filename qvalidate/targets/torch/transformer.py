"""PyTorch's attention, and the operators around it in a transformer."""

import torch
from torch.nn import functional

from qvalidate.ops.attention import Attention
from qvalidate.ops.gated import GatedActivation
from qvalidate.ops.grouped_matmul import GroupedMatmul
from qvalidate.ops.rotary import RotaryEmbedding
from qvalidate.targets.table import decline_unless, one_storage
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor
from qvalidate.targets.torch.elementwise import activated


@TABLE("attention")
def attention(call: TorchCall, op: Attention) -> TorchTensor:
    decline_unless(not op.softcap, "its attention has no softcap")
    batch, mask, causal = call.output.shape[:-2], call["mask"], op.causal
    q, k, v = call["input"].expand(*batch, -1, -1), call["key"], call["value"]
    grouped = any(x.ndim > 2 and 1 < x.shape[-3] < batch[-1] for x in (k, v))
    k, v = (x.expand(*batch[:-1], *(1, *x.shape)[-3:]) if grouped else x for x in (k, v))
    k, v = (x if grouped else x.expand(*batch, -1, -1) for x in (k, v))
    # Its flag stands for one band only, and not beside a mask.
    if op.window or (causal and (mask is not None or op.align != "top_left")):
        band, causal = torch.from_numpy(op.band(call.case.tensors)).to(call.device), False
        hidden = -torch.inf if op.mask == "additive" else False
        mask = band if mask is None else torch.where(band, mask, hidden)
    if mask is not None:
        mask = torch.atleast_2d(mask)
    return functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal, scale=op.scale, enable_gqa=grouped
    )


@TABLE("rotary_embedding")
def rotary_embedding(call: TorchCall, op: RotaryEmbedding) -> TorchTensor:
    """It has no kernel of its own, so this is the chain of operators that models use."""
    x, positions = call["input"], call["positions"]
    if not op.tables:
        rows = positions if op.positions else torch.arange(x.shape[-2], device=call.device)
        exponents = torch.arange(op.pairs, device=call.device) / op.pairs
        angles = rows[..., None].float() * (1 / op.base**exponents)
        cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    elif op.positions:
        cos, sin = (call[name][positions.clamp(0, len(call[name]) - 1)] for name in ("cos", "sin"))
    else:
        cos, sin = call["cos"], call["sin"]
    turned, rest = x[..., : op.rotary_dim], x[..., op.rotary_dim :]
    sizes, axis = ((2, -1), -2) if op.pairing == "halves" else ((-1, 2), -1)
    a, b = turned.unflatten(-1, sizes).unbind(axis)
    turned = torch.stack([a * cos - b * sin, a * sin + b * cos], axis).flatten(-2)
    return torch.cat([turned.to(x.dtype), rest], -1)


@TABLE("gated_activation")
def gated_activation(call: TorchCall, op: GatedActivation) -> TorchTensor:
    one_storage(call.case)
    call.decline_quantized()
    x = call["input"]
    if (op.function, op.gate) == ("logistic", "second_half"):
        return functional.glu(x)
    if op.gate == "whole":
        return activated(x, op) * call["other"]
    gate, other = (x[..., columns] for columns in op.columns(x.shape[-1]))
    return activated(gate, op) * other


@TABLE("grouped_matmul")
def grouped_matmul(call: TorchCall, op: GroupedMatmul) -> TorchTensor:
    decline_unless(not op.is_mixed(call.case.tensors), "its grouped product takes plain floats")
    decline_unless(op.routing == "offsets", "its grouped product takes offsets")
    one_storage(call.case, "input", "weights", "output")
    return functional.grouped_mm(call["input"], call["weights"].mT, offs=call["offsets"])
