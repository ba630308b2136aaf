"""ONNX Runtime's attention, and the operators around it in a transformer."""

import math

import numpy as np

from qvalidate.ops.attention import Attention
from qvalidate.ops.gated import GatedActivation
from qvalidate.ops.rotary import RotaryEmbedding
from qvalidate.targets.onnxruntime.elementwise import activated
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import decline_unless


@TABLE("attention")
def attention(graph: Graph, op: Attention) -> str:
    *outer, heads = graph.output.shape[:-2] or (1,)
    shared = math.lcm(*((1, *graph.tensors[name].shape)[-3] for name in ("key", "value")))

    def by_head(name: str, count: int) -> str:
        values = np.array(graph.inputs[name], ndmin=3)
        values, matrix = values.repeat(count // values.shape[-3], -3), values.shape[-2:]
        spread = np.broadcast_to(values, (*outer, count, *matrix))
        graph.inputs[name] = spread.reshape(-1, count, *matrix)
        return graph.real(name)

    operands = [by_head("input", heads), by_head("key", shared), by_head("value", shared)]
    # Its flag stands for one band only.
    causal = op.causal and not op.window and op.align == "top_left"
    band = op.band(graph.case.tensors)
    if op.mask != "none":
        hidden = np.array(-np.inf if op.mask == "additive" else 0, graph.tensors["mask"].dtype)
        graph.inputs["mask"] = np.where(band | causal, graph.inputs["mask"], hidden)
        operands.append(by_head("mask", heads))
    elif not (causal or band.all()):
        operands.append(graph.constant(band))
    options = {"scale": op.scale, "is_causal": int(causal), "softcap": op.softcap or 0.0}
    return graph.result(graph.reshaped(graph.op("Attention", *operands, **options)))


@TABLE("rotary_embedding")
def rotary_embedding(graph: Graph, op: RotaryEmbedding) -> str:
    """Every leading axis becomes part of the batch, with one head."""
    decline_unless(op.tables, "its rotary embedding reads cos and sin from tables")
    *rows, depth = graph.output.shape
    inputs, length = graph.inputs, rows[-1]
    inputs["input"] = inputs["input"].reshape(-1, 1, length, depth)
    if op.positions:
        positions = np.broadcast_to(inputs["positions"], rows).reshape(-1, length)
        inputs["positions"] = positions.clip(0, len(inputs["cos"]) - 1).astype(np.int64)
    for name in () if op.positions else ("cos", "sin"):
        table = np.broadcast_to(inputs[name], (*rows, op.pairs))
        inputs[name] = table.reshape(-1, length, op.pairs)
    operands = [graph.real(name) for name in ("input", "cos", "sin")]
    operands += [graph.input("positions")] if op.positions else []
    options = {"interleaved": int(op.pairing != "halves"), "rotary_embedding_dim": op.rotary_dim}
    return graph.result(graph.reshaped(graph.op("RotaryEmbedding", *operands, **options)))


@TABLE("gated_activation")
def gated_activation(graph: Graph, op: GatedActivation) -> str:
    graph.widen()
    x = graph.real()

    def part(columns: slice) -> str:
        limits = columns.start, columns.stop, -1, columns.step or 1
        return graph.op("Slice", x, *(graph.integers([limit]) for limit in limits))

    if op.gate == "whole":
        gate, other = x, graph.real("other")
    else:
        gate, other = map(part, op.columns(graph.tensors["input"].shape[-1]))
    return graph.result(graph.op("Mul", activated(graph, gate, op), other))
