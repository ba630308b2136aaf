"""ONNX Runtime's operators that rearrange elements."""

import numpy as np

from qvalidate.ops.movement import Pad
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import stored, theirs


def _encoded(graph: Graph, name: str = "input") -> str:
    """An input in the output's encoding, after which moving it is exact."""
    return graph.requantized(graph.input(name), graph.tensors[name])


@TABLE("pad")
def pad(graph: Graph, op: Pad) -> str:
    mode = theirs(op.mode, {"constant": "constant", "reflect": "reflect"}, "padding mode")
    widths = graph.integers(np.transpose(op.paddings).ravel())
    value = graph.constant(stored(op.value, graph.output))
    return graph.op("Pad", _encoded(graph), widths, value, mode=mode)
