"""ONNX's operators that only move values."""

from qvalidate.models.node import Layer, Node
from qvalidate.models.onnx.layers import TABLE, parameter
from qvalidate.targets.table import decline_unless


@TABLE("Pad")
def pad(node: Node) -> Layer:
    mode, rank = node.options.get("mode", "constant"), len(node[0].shape)
    decline_unless(mode in ("constant", "reflect"), f"qvalidate has no {mode} padding")
    sides, paddings = parameter(node, 1, "pads"), [[0, 0]] * rank
    for i, axis in enumerate(axes := parameter(node, 3, "axes", range(rank))):
        paddings[axis] = sides[i :: len(axes)]
    value = node[2].real.item() if node.optional(2) else node.options.get("value", 0)
    return node.layer("pad", paddings=paddings, mode=mode, value=value)


@TABLE("Reshape", "Flatten", "Squeeze", "Unsqueeze")
def reshape(node: Node) -> Layer:
    node.disregard(1, "shape", "allowzero", "axis", "axes")
    return node.reshape(node[0])


@TABLE("Concat")
def concat(node: Node) -> Layer:
    return node.concat(node.operands, node.options["axis"])


@TABLE("Split")
def split(node: Node) -> Layer:
    node.disregard(1, "split", "num_outputs")
    return node.split(node[0], node.options.get("axis", 0))


@TABLE("Slice")
def sliced(node: Node) -> Layer:
    starts, slices = parameter(node, 1, "starts"), [slice(None)] * len(node[0].shape)
    steps = parameter(node, 4, "steps", [1] * len(starts))
    parts = map(slice, starts, parameter(node, 2, "ends"), steps)
    for axis, part in zip(parameter(node, 3, "axes", range(len(starts))), parts, strict=True):
        slices[axis] = part
    return node.sliced(slices)


@TABLE("Transpose")
def transpose(node: Node) -> Layer:
    return node.layer(
        "transpose", perm=node.options.get("perm", [*range(len(node[0].shape))][::-1])
    )


@TABLE("Tile")
def tile(node: Node) -> Layer:
    return node.layer("tile", multiples=node[1].numbers)


@TABLE("Gather")
def gather(node: Node) -> Layer:
    return node.layer("gather", {"indices": node[1]}, axis=node.options.get("axis", 0))


@TABLE("Expand")
def expand(node: Node) -> Layer:
    return node.broadcast()
