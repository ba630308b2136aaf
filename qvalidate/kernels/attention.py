"""The attention kernel."""

import numpy as np

from qvalidate.kernels.pipeline import assemble, encode, float_dot, float_sum
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.ops.attention import Attention

_BLOCK_SCORES = 1 << 20


def _for_each_head(stages: Stages, stored: Array, batch: Shape) -> Array:
    if stored.ndim > 2 and 1 < stored.shape[-3] < batch[-1]:
        stored = stored.take(stages.shared_heads(batch[-1], stored.shape[-3]), axis=-3)
    return stages.broadcast(stored, (*batch, *stored.shape[-2:]))


@kernel(Attention)
def attention(stages: Stages, op: Attention) -> Array:
    output = stages.case.tensors["output"]
    queries, keys, values = (
        _for_each_head(stages, stages.load(name), output.shape[:-2])
        for name in ("input", "key", "value")
    )
    scale = stages.parameter(op, "scale") or queries.shape[-1] ** -0.5
    softcap = op.softcap and stages.parameter(op, "softcap")
    batch_axes, count, length = queries.ndim - 2, queries.shape[-2], keys.shape[-2]

    def hidden(rows: Index) -> Array:
        surplus = length - count
        first = stages.diagonal(surplus if op.align == "bottom_right" else 0, surplus)
        age = first + np.arange(count)[rows][:, np.newaxis] - np.arange(length)
        too_far = np.abs(age) >= (stages.window(op.window) if op.window else np.inf)
        return too_far | (op.causal & (age < 0))

    def block(at: Index) -> Array:
        batch, rows = at[:batch_axes], at[batch_axes:]
        scores = float_dot(stages, queries[at], keys[batch]) * np.float32(scale)
        if softcap:
            scores = softcap * stages.tanh(scores / softcap)
        if op.mask != "none":
            mask = np.broadcast_to(stages.inputs["mask"], (*output.shape[:-1], length))[at]
            scores = np.where(mask, scores, -np.inf) if op.mask == "bool" else scores + mask
        if op.causal or op.window:
            scores[..., hidden(rows)] = -np.inf
        peak = scores.max(-1, keepdims=True)
        powers = np.exp(stages.below_peak(scores, peak))
        total = float_dot(stages, powers, values[batch].mT)
        mean = total / float_sum(stages, stages.terms(powers))[..., np.newaxis]
        return encode(stages, np.where(peak == -np.inf, 0, mean), output)

    elements = max(1, _BLOCK_SCORES // length) * output.shape[-1]
    return assemble(output, batch_axes + 1, block, elements)
