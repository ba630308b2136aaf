"""LiteRT's operators that only move values."""

from qvalidate.models.node import Layer, Node
from qvalidate.models.tflite.layers import TABLE
from qvalidate.targets.table import decline_unless

_MASKS = ("beginMask", "endMask", "ellipsisMask", "newAxisMask", "shrinkAxisMask")


@TABLE("PAD", "PADV2", "MIRROR_PAD")
def pad(node: Node) -> Layer:
    mode = ("reflect", "symmetric")[node.options["mode"]] if "MIRROR" in node.kind else "constant"
    value = node[2].real.item() if node.optional(2) else 0
    return node.layer("pad", paddings=node[1].constant.tolist(), mode=mode, value=value)


@TABLE("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
def reshape(node: Node) -> Layer:
    node.disregard(1, "newShape", "squeezeDims")
    return node.reshape(node[0])


@TABLE("CONCATENATION")
def concat(node: Node) -> Layer:
    return node.concat(node.operands, node.options.get("axis", 0))


@TABLE("PACK")
def pack(node: Node) -> Layer:
    shape = node[0].shape
    axis = node.options["axis"] % (len(shape) + 1)
    parts = [part.reshaped(*shape[:axis], 1, *shape[axis:]) for part in node.operands]
    node.disregard("valuesCount")
    return node.concat(parts, axis)


@TABLE("SPLIT", "SPLIT_V", "UNPACK")
def split(node: Node) -> Layer:
    node.disregard(1, "num", "numSplits")
    if node.kind == "UNPACK":
        return node.split(node[0], node.options["axis"], [1] * len(node.outputs))
    source, axis = (node[1], node[0]) if node.kind == "SPLIT" else (node[0], node[2])
    return node.split(source, axis.numbers[0])


@TABLE("SLICE")
def block(node: Node) -> Layer:
    axes = zip(node[1].numbers, node[2].numbers, strict=True)
    return node.sliced([slice(begin, None if size < 0 else begin + size) for begin, size in axes])


@TABLE("STRIDED_SLICE")
def strided_slice(node: Node) -> Layer:
    bounds = list(zip(node[1].numbers, node[2].numbers, node[3].numbers, strict=True))
    whole = [slice(None)] * (
        len(node[0].shape) - len(bounds) + node.options["newAxisMask"].bit_count()
    )
    slices = []
    for i, (begin, end, stride) in enumerate(bounds):
        masks = {name for name in _MASKS if node.options[name] >> i & 1}
        if "ellipsisMask" in masks:
            slices += [slice(None), *whole]
        elif "shrinkAxisMask" in masks:
            begin *= "beginMask" not in masks
            slices.append(slice(begin, begin + 1 or None))
        elif "newAxisMask" not in masks:
            ends = (None if "beginMask" in masks else begin, None if "endMask" in masks else end)
            slices.append(slice(*ends, stride))
    return node.sliced((slices + whole)[: len(node[0].shape)])


@TABLE("TRANSPOSE", "TILE", "REVERSE_V2")
def rearrangement(node: Node) -> Layer:
    op = node.kind.removesuffix("_V2").lower()
    parameter = {"transpose": "perm", "tile": "multiples", "reverse": "axes"}[op]
    return node.layer(op, {}, **{parameter: node[1].numbers})


@TABLE("BROADCAST_TO")
def broadcast(node: Node) -> Layer:
    return node.broadcast()


@TABLE("GATHER", "EMBEDDING_LOOKUP")
def gather(node: Node) -> Layer:
    source, indices = (node[0], node[1]) if node.kind == "GATHER" else (node[1], node[0])
    tensors = {"input": source, "indices": indices}
    return node.layer("gather", tensors, axis=node.options.get("axis", 0))


@TABLE("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def depth(node: Node) -> Layer:
    return node.layer(node.kind.lower(), block=node.options["blockSize"])


@TABLE("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
def batches(node: Node) -> Layer:
    """With one spatial axis, the image is one pixel wide."""
    ends = {"input": node[0], "output": node.output}
    images = {name: x.reshaped(*x.shape[:2], -1, x.shape[-1]) for name, x in ends.items()}
    sides = {"padding" if node.kind.startswith("SPACE") else "crops": [*node[2].numbers, 0, 0][:4]}
    return node.layer(node.kind[:-3].lower(), images, block=[*node[1].numbers, 1][:2], **sides)


@TABLE("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def resize(node: Node) -> Layer:
    node.disregard(1)
    aligned, centred = (node.options.get(name) for name in ("alignCorners", "halfPixelCenters"))
    decline_unless(not (aligned and centred), "it both aligns corners and centres pixels")
    coordinates = "align_corners" if aligned else "half_pixel" if centred else "asymmetric"
    mode = node.kind.split("_")[1].lower()
    return node.layer("resize", size=node.output.shape[1:3], mode=mode, coordinates=coordinates)
