"""LiteRT's operators that rearrange elements."""

import math
from collections.abc import Sequence

from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.arrays import Shape
from qvalidate.ops.joining import Concat, Split
from qvalidate.ops.movement import Pad
from qvalidate.ops.rearrangement import ChannelShuffle, Gather, Reverse, Slice, Tile, Transpose
from qvalidate.ops.resize import Resize
from qvalidate.ops.space import BatchToSpace, DepthToSpace, SpaceToBatch, SpaceToDepth
from qvalidate.records.operator import Operator
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.table import decline_unless, square_block

Widths = Sequence[tuple[int, int]]


def _source(graph: Graph) -> Value:
    """The input in the output's encoding, after which moving it is exact."""
    return graph.requantized(graph.input())


def padded(graph: Graph, x: Value, widths: Widths, real: float = 0.0) -> Value:
    shape: Shape = tuple(n + sum(sides) for n, sides in zip(x.tensor.shape, widths, strict=True))
    if real == 0:
        return graph.move("PAD", x, graph.integers(widths), shape=shape)
    return graph.move("PADV2", x, graph.integers(widths), graph.scalar(real, x.tensor), shape=shape)


@TABLE("pad")
def pad(graph: Graph, op: Pad) -> Value:
    x = _source(graph)
    if op.mode == "constant":
        return padded(graph, x, op.paddings, op.value)
    axes = zip(x.tensor.shape, op.paddings, strict=True)
    decline_unless(
        all(max(sides) <= size - (op.mode == "reflect") for size, sides in axes),
        "it mirrors an axis only once",
    )
    options = schema.MirrorPadOptionsT(getattr(schema.MirrorPadMode, op.mode.upper()))
    return graph.move("MIRROR_PAD", x, graph.integers(op.paddings), options=options)


@TABLE("concat")
def concat(graph: Graph, op: Concat) -> Value:
    parts = [graph.input(name) for name in graph.inputs]
    if any(x.tensor.type.storage_name != "uint8" for x in parts) or graph.output.dtype != "uint8":
        parts = [graph.requantized(x) for x in parts]  # only its uint8 kernel does that itself
    return graph.op("CONCATENATION", *parts, options=schema.ConcatenationOptionsT(op.axis))


@TABLE("split")
def split(graph: Graph, op: Split) -> list[Value]:
    x, axis, outputs = (
        graph.input(),
        graph.integers(op.axis),
        [graph.case.tensors[n] for n in op.outputs],
    )
    shapes = [x.tensor._replace(shape=output.shape) for output in outputs]
    if len(set(shapes)) == 1:
        parts = graph.node("SPLIT", [axis, x], shapes, schema.SplitOptionsT(op.count))
    else:
        inputs = [x, graph.integers(op.sizes), axis]
        parts = graph.node("SPLIT_V", inputs, shapes, schema.SplitVOptionsT(op.count))
    return list(map(graph.requantized, parts, outputs))


@TABLE("slice")
def strided_slice(graph: Graph, op: Slice) -> Value:
    bounds = map(graph.integers, (op.begin, op.end, op.strides))
    return graph.move(
        "STRIDED_SLICE", _source(graph), *bounds, options=schema.StridedSliceOptionsT()
    )


@TABLE("transpose")
def transpose(graph: Graph, op: Transpose) -> Value:
    return graph.move("TRANSPOSE", _source(graph), graph.integers(op.perm))


@TABLE("reshape")
def reshape(graph: Graph, op: Operator) -> Value:
    return graph.reshaped(_source(graph), graph.output.shape)


@TABLE("tile")
def tile(graph: Graph, op: Tile) -> Value:
    return graph.move("TILE", _source(graph), graph.integers(op.multiples))


@TABLE("reverse")
def reverse(graph: Graph, op: Reverse) -> Value:
    x = _source(graph)
    for axis in op.axes:  # it takes several at once only if they are neighbours
        x = graph.move("REVERSE_V2", x, graph.integers([axis]))
    return x


@TABLE("gather")
def gather(graph: Graph, op: Gather) -> Value:
    x, indices = _source(graph), graph.inputs["indices"]
    inside = indices.min() >= 0 and indices.max() < x.tensor.shape[op.axis]
    decline_unless(inside, "its indices count from the start, and must be in range")
    return graph.move("GATHER", x, graph.input("indices"), options=schema.GatherOptionsT(op.axis))


def _shuffled(graph: Graph, x: Value, groups: int, axis: int = -1) -> Value:
    shape = x.tensor.shape
    axis %= len(shape)
    grouped = math.prod(shape[:axis]), groups, shape[axis] // groups, math.prod(shape[axis:][1:])
    return graph.reshaped(graph.transposed(graph.reshaped(x, grouped), (0, 2, 1, 3)), shape)


@TABLE("channel_shuffle")
def channel_shuffle(graph: Graph, op: ChannelShuffle) -> Value:
    return _shuffled(graph, _source(graph), op.groups, op.axis)


@TABLE("space_to_depth")
def space_to_depth(graph: Graph, op: SpaceToDepth) -> Value:
    options = schema.SpaceToDepthOptionsT(square_block(op))
    y = graph.move("SPACE_TO_DEPTH", _source(graph), options=options)
    return y if op.mode == "dcr" else _shuffled(graph, y, op.area)


@TABLE("depth_to_space")
def depth_to_space(graph: Graph, op: DepthToSpace) -> Value:
    x = _source(graph)
    x = x if op.mode == "dcr" else _shuffled(graph, x, graph.output.shape[-1])
    return graph.move("DEPTH_TO_SPACE", x, options=schema.DepthToSpaceOptionsT(square_block(op)))


@TABLE("space_to_batch", "batch_to_space")
def batch_blocks(graph: Graph, op: SpaceToBatch | BatchToSpace) -> Value:
    sides = op.crops if isinstance(op, BatchToSpace) else op.padding
    parameters = map(graph.integers, (op.block, [sides[:2], sides[2:]]))
    return graph.move(f"{op.name.upper()}_ND", _source(graph), *parameters)


@TABLE("resize")
def resize(graph: Graph, op: Resize) -> Value:
    flags = op.coordinates == "align_corners", op.coordinates == "half_pixel"
    size = graph.integers(op.size)
    if op.mode == "nearest":
        options = schema.ResizeNearestNeighborOptionsT(*flags)
        return graph.move("RESIZE_NEAREST_NEIGHBOR", _source(graph), size, options=options)
    x = graph.input()
    decline_unless(x.tensor.encodes_like(graph.output), "its blends keep the input's encoding")
    return graph.move("RESIZE_BILINEAR", x, size, options=schema.ResizeBilinearOptionsT(*flags))
