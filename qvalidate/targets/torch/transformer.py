"""PyTorch's attention, and the operators around it in a transformer."""

import torch
from torch.nn import functional

from qvalidate.ops.attention import Attention
from qvalidate.targets.table import decline_unless
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor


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
