"""Kernels for the operators around attention: rotary embedding, experts, gates, top-k, cumsum."""

from collections.abc import Mapping
from functools import partial
from operator import itemgetter

import numpy as np

from qvalidate.kernels.functions import activate
from qvalidate.kernels.mixed import is_scaled, load_scaled, scaled_dot
from qvalidate.kernels.pipeline import assemble, decode, encode, float_dot
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index
from qvalidate.ops.cumsum import Cumsum
from qvalidate.ops.gated import GatedActivation
from qvalidate.ops.grouped_matmul import GroupedMatmul
from qvalidate.ops.rotary import RotaryEmbedding
from qvalidate.ops.top_k import TopK


def _rotations(stages: Stages, op: RotaryEmbedding) -> tuple[Array, Array]:
    counted = np.arange(stages.case.tensors["input"].shape[-2])
    positions = stages.positions(stages.inputs["positions"], counted) if op.positions else counted
    if op.tables:
        cos, sin = (stages.inputs[name].astype(np.float32) for name in ("cos", "sin"))
        if op.positions:
            cos, sin = (table.take(positions, 0, mode="clip") for table in (cos, sin))
        return cos, sin
    exponents = np.arange(op.pairs, dtype=np.float32) / op.pairs
    frequencies = 1 / np.float32(stages.parameter(op, "base")) ** exponents
    angles = positions[..., np.newaxis].astype(np.float32) * frequencies
    return np.cos(angles), np.sin(angles)


@kernel(RotaryEmbedding)
def rotary_embedding(stages: Stages, op: RotaryEmbedding) -> Array:
    """Each value becomes itself × cos ± its partner × sin."""
    output, stored = stages.case.tensors["output"], stages.walk(stages.load("input"))
    cos, sin = _rotations(stages, op)
    cos, sin = (
        np.broadcast_to(table, (*output.shape[:-1], op.pairs)) for table in (cos, stages.sines(sin))
    )
    lanes = np.arange(2 * op.pairs)
    if stages.pairing(op.pairing) == "halves":
        pair, partner = lanes % op.pairs, (lanes + op.pairs) % len(lanes)
    else:
        pair, partner = lanes // 2, lanes ^ 1
    signs = np.sign(lanes - partner).astype(np.float32)

    def block(at: Index) -> Array:
        x = stored[at].astype(np.float32)
        crossed = signs * x[..., partner] * sin[at][..., pair]
        x[..., lanes] = x[..., lanes] * cos[at][..., pair] + crossed
        return encode(stages, x, output)

    return assemble(output, stored.ndim - 1, block)


@kernel(GatedActivation)
def gated_activation(stages: Stages, op: GatedActivation) -> Array:
    tensors, stored = stages.case.tensors, stages.walk(stages.load("input"))

    def block(at: Index) -> Array:
        x = decode(stages, stored[at], tensors["input"])
        if op.gate == "whole":
            gate, other = x, decode(stages, stages.load("other")[at], tensors["other"])
        elif op.gate == "even":
            gate, other = x[..., 0::2], x[..., 1::2]
        else:
            gate, other = np.split(x, 2, -1)[:: 1 if op.gate == "first_half" else -1]
        gate, other = (other, gate) if stages.gate_index() else (gate, other)
        return encode(stages, activate(stages, gate, op) * other, tensors["output"])

    return assemble(tensors["output"], stored.ndim - 1, block)


@kernel(GroupedMatmul)
def grouped_matmul(stages: Stages, op: GroupedMatmul) -> Array:
    """Gathers each expert's rows, multiplies them, and scatters the results."""
    source, output = stages.case.tensors["input"], stages.case.tensors["output"]
    rows = output.shape[:-1]
    if op.routing == "offsets":
        routes = (np.arange(rows[0])[:, np.newaxis] >= stages.inputs["offsets"]).sum(1)
    else:
        routes = np.broadcast_to(stages.inputs["indices"], rows).ravel()
    routes, sums = stages.experts(routes), np.zeros((len(routes), op.units), np.float32)
    scaled = is_scaled(stages.case) and [load_scaled(stages, n) for n in ("input", "weights")]

    def gathered(values: Array, own: Array) -> Array:
        return np.broadcast_to(values, (*rows, source.shape[-1]))[own.reshape(rows)]

    for expert in range(op.experts):
        if not (own := routes == expert).any():
            continue
        if scaled:
            x, w = scaled[0].each(partial(gathered, own=own)), scaled[1].each(itemgetter(expert))
            sums[own] = scaled_dot(stages, x, w)
        else:
            weights = stages.load_weights("weights")[expert]
            sums[own] = float_dot(stages, gathered(stages.load("input"), own), weights)
    return encode(stages, sums.reshape(output.shape), output)


@kernel(TopK)
def top_k(stages: Stages, op: TopK) -> Mapping[str, Array]:
    """Of equal values it prefers the last, where the reference prefers the first."""
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    rows = stages.load("input").swapaxes(op.axis, -1)
    keys = stages.walk(rows).astype(np.float64) * (1 if op.largest else -1)
    indices = keys.argsort(-1, kind="stable")[..., ::-1][..., : op.k]
    values = np.take_along_axis(rows, indices, -1).swapaxes(op.axis, -1)
    if not x.encodes_like(output):
        values = encode(stages, decode(stages, values, x), output)
    indices = indices.swapaxes(op.axis, -1).astype(stages.case.tensors["indices"].dtype)
    return {"output": values, "indices": indices}


@kernel(Cumsum)
def cumsum(stages: Stages, op: Cumsum) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    stored, step = stages.walk(stages.load("input")), -1 if op.reverse else 1

    def block(at: Index) -> Array:
        rows = decode(stages, stored[at], x).swapaxes(op.axis, -1)[..., ::step]
        sums = rows.cumsum(-1, stages.accumulator() if x.type.is_float else rows.dtype)
        if op.exclusive:
            sums = np.roll(sums, 1, -1)
            sums[..., 0] = 0
        return encode(stages, sums.astype(rows.dtype)[..., ::step].swapaxes(op.axis, -1), output)

    return assemble(output, op.axis % stored.ndim, block)
