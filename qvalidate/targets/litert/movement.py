"""LiteRT's operators that rearrange elements."""

from collections.abc import Sequence

from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.arrays import Shape
from qvalidate.ops.movement import Pad
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.table import decline_unless

Widths = Sequence[tuple[int, int]]


def padded(graph: Graph, x: Value, widths: Widths, real: float = 0.0) -> Value:
    shape: Shape = tuple(n + sum(sides) for n, sides in zip(x.tensor.shape, widths, strict=True))
    if real == 0:
        return graph.move("PAD", x, graph.integers(widths), shape=shape)
    return graph.move("PADV2", x, graph.integers(widths), graph.scalar(real, x.tensor), shape=shape)


@TABLE("pad")
def pad(graph: Graph, op: Pad) -> Value:
    x = graph.requantized(graph.input())
    if op.mode == "constant":
        return padded(graph, x, op.paddings, op.value)
    axes = zip(x.tensor.shape, op.paddings, strict=True)
    decline_unless(
        all(max(sides) <= size - (op.mode == "reflect") for size, sides in axes),
        "it mirrors an axis only once",
    )
    options = schema.MirrorPadOptionsT(getattr(schema.MirrorPadMode, op.mode.upper()))
    return graph.move("MIRROR_PAD", x, graph.integers(op.paddings), options=options)
