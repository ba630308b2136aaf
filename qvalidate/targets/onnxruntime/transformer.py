"""ONNX Runtime's attention, and the operators around it in a transformer."""

import math

import numpy as np

from qvalidate.ops.attention import Attention
from qvalidate.targets.onnxruntime.graph import TABLE, Graph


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
