"""ONNX Runtime's operators that rearrange elements."""

import math

import numpy as np

from qvalidate.ops.joining import Concat, Split
from qvalidate.ops.movement import Pad
from qvalidate.ops.rearrangement import ChannelShuffle, Gather, Reverse, Slice, Tile, Transpose
from qvalidate.ops.resize import Resize
from qvalidate.ops.space import DepthToSpace, SpaceToDepth
from qvalidate.records.operator import Operator
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import decline_unless, encoded, equivalent, square_block


@TABLE("pad")
def pad(graph: Graph, op: Pad) -> str:
    mode = equivalent(op.mode, {"constant": "constant", "reflect": "reflect"}, "padding mode")
    axes = zip(graph.tensors["input"].shape, op.paddings, strict=True)
    has_room = mode == "constant" or all(max(sides) < size for size, sides in axes)
    decline_unless(has_room, "it mirrors an axis only once")
    widths = graph.integers(np.transpose(op.paddings).ravel())
    value = graph.constant(encoded(op.value, graph.output))
    return graph.op("Pad", graph.encoded(), widths, value, mode=mode)


@TABLE("concat")
def concat(graph: Graph, op: Concat) -> str:
    if graph.is_qlinear():
        parts = [value for name in graph.inputs for value in graph.quantized(name)]
        return graph.op("ms.QLinearConcat", *graph.encoding(graph.output), *parts, axis=op.axis)
    return graph.op("Concat", *map(graph.encoded, graph.inputs), axis=op.axis)


@TABLE("split")
def split(graph: Graph, op: Split) -> list[str]:
    operands, names = (graph.input(), graph.integers(op.sizes)), op.outputs
    parts = graph.node("Split", *operands, outputs=len(names), axis=op.axis)
    source = graph.tensors["input"]
    return [graph.requantized(part, source, name) for part, name in zip(parts, names, strict=True)]


@TABLE("slice")
def strided_slice(graph: Graph, op: Slice) -> str:
    axes = range(len(graph.output.shape))
    return graph.op(
        "Slice", graph.encoded(), *map(graph.integers, (op.begin, op.end, axes, op.strides))
    )


@TABLE("reverse")
def reverse(graph: Graph, op: Reverse) -> str:
    starts, ends = [-1] * len(op.axes), [-(2**63)] * len(op.axes)
    return graph.op("Slice", graph.encoded(), *map(graph.integers, (starts, ends, op.axes, starts)))


@TABLE("transpose")
def transpose(graph: Graph, op: Transpose) -> str:
    return graph.op("Transpose", graph.encoded(), perm=op.perm)


@TABLE("reshape")
def reshape(graph: Graph, op: Operator) -> str:
    return graph.reshaped(graph.encoded())


@TABLE("tile")
def tile(graph: Graph, op: Tile) -> str:
    return graph.op("Tile", graph.encoded(), graph.integers(op.multiples))


@TABLE("gather")
def gather(graph: Graph, op: Gather) -> str:
    indices = graph.cast(graph.input("indices"), np.int64)
    return graph.op("Gather", graph.encoded(), indices, axis=op.axis)


@TABLE("channel_shuffle")
def channel_shuffle(graph: Graph, op: ChannelShuffle) -> str:
    rows = math.prod(graph.output.shape[: op.axis])
    per_group = graph.output.shape[op.axis] // op.groups
    grouped = graph.reshaped(graph.encoded(), (rows, op.groups, per_group, -1))
    return graph.reshaped(graph.op("Transpose", grouped, perm=(0, 2, 1, 3)))


@TABLE("space_to_depth")
def space_to_depth(graph: Graph, op: SpaceToDepth) -> str:
    decline_unless(op.mode == "dcr", "its space_to_depth has only the dcr order")
    graph.channels_first()
    return graph.op("SpaceToDepth", graph.encoded(), blocksize=square_block(op))


@TABLE("depth_to_space")
def depth_to_space(graph: Graph, op: DepthToSpace) -> str:
    graph.channels_first()
    return graph.op(
        "DepthToSpace", graph.encoded(), blocksize=square_block(op), mode=op.mode.upper()
    )


@TABLE("resize")
def resize(graph: Graph, op: Resize) -> str:
    graph.channels_first()

    def resized(x: str) -> str:
        return graph.op(
            "Resize",
            *(x, "", "", graph.integers([*graph.inputs["input"].shape[:2], *op.size])),
            mode=op.mode.removeprefix("bi"),
            coordinate_transformation_mode=op.coordinates,
            nearest_mode="floor" if op.coordinates == "asymmetric" else "round_prefer_ceil",
        )

    if graph.is_qlinear() and graph.tensors["input"].encodes_like(graph.output):
        return resized(graph.input())
    return graph.result(resized(graph.real()))
