"""From LiteRT's operators to ours. Both hold channels last."""

import math
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.models.layer import Layer, ModelTensor, Node, Translation, clamp, function
from qvalidate.targets.table import Table, decline_unless

TABLE: Table[Translation] = Table()

_UNARY = ("EXP", "LOG", "RSQRT", "NEG", "FLOOR", "ROUND", "DEQUANTIZE")
_BINARY = (
    "ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM", "SQUARED_DIFFERENCE", "POW", "EQUAL",
    "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL",
)  # fmt: skip
_FUNCTIONS = ("ABS", "SQUARE", "SQRT", "ELU", "LOGISTIC", "TANH", "HARD_SWISH", "GELU")
_CLAMPS = {"RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1), "RELU_0_TO_1": (0, 1)}
_POOLS = {"AVERAGE_POOL_2D": "avg", "MAX_POOL_2D": "max", "L2_POOL_2D": "l2"}


def _window(node: Node, axes: str = "HW") -> dict[str, Any]:
    options = node.options
    window = {
        "stride": [options[f"stride{axis}"] for axis in axes],
        "padding": "same" if options["padding"] == schema.Padding.SAME else "valid",
    }
    if "dilationHFactor" in options:
        window["dilation"] = [options[f"dilation{axis}Factor"] for axis in axes]
    return window


@TABLE("CONV_2D", "CONV_3D")
def convolution(node: Node) -> Layer:
    op, axes = ("conv2d", "HW") if node.kind == "CONV_2D" else ("conv3d", "DHW")
    weights = node[1] if op == "conv2d" else node[1].transposed(4, 0, 1, 2, 3)
    filters, *kernel, depth = weights.shape
    tensors = {"weights": weights, "bias": node.optional(2)}
    sizes = {"kernel": kernel, "filters": filters, "groups": node[0].shape[-1] // depth}
    return node.weighted(op, tensors, **sizes, **_window(node, axes))


@TABLE("DEPTHWISE_CONV_2D")
def depthwise(node: Node) -> Layer:
    _, height, width, channels = node[1].shape
    tensors = {"weights": node[1].reshaped(height, width, -1, axis=2), "bias": node.optional(2)}
    sizes = {"kernel": [height, width], "multiplier": channels // node[0].shape[-1]}
    return node.weighted("depthwise_conv2d", tensors, **sizes, **_window(node))


@TABLE("TRANSPOSE_CONV")
def transposed_convolution(node: Node) -> Layer:
    """The output's shape is an input, and decides the padding."""
    filters, *kernel, _ = node[1].shape
    window = _window(node)
    sides, extra = [], []
    sizes = zip(node[2].shape[1:3], node.output.shape[1:3], kernel, window["stride"], strict=True)
    for size, wanted, taps, stride in sizes:
        excess = (size - 1) * stride + taps - wanted
        before = max(excess, 0) // 2 if window["padding"] == "same" else 0
        sides += [before, max(excess - before, 0)]
        extra += [max(-excess, 0)]
    window |= {"padding": sides, "output_padding": extra}
    tensors = {"input": node[2], "weights": node[1], "bias": node.optional(3)}
    return node.weighted("transposed_conv2d", tensors, kernel=kernel, filters=filters, **window)


@TABLE("FULLY_CONNECTED")
def fully_connected(node: Node) -> Layer:
    decline_unless(not node.options.get("weightsFormat"), "its weights are shuffled")
    units, depth = node[1].shape
    source = node[0].reshaped(*node.output.shape[:-1], depth)
    tensors = {"input": source, "weights": node[1], "bias": node.optional(2)}
    return node.weighted("fully_connected", tensors, units=units)


@TABLE("BATCH_MATMUL")
def matmul(node: Node) -> Layer:
    first, second = (bool(node.options.get(name)) for name in ("adjX", "adjY"))
    return node.layer("matmul", {"other": node[1]}, transpose_input=first, transpose_other=second)


def _batch(node: Node) -> int:
    return node[0].shape[1 if node.options.get("timeMajor") else 0]


@TABLE("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN")
def rnn(node: Node) -> Layer:
    tensors = {"weights": node[1], "recurrent_weights": node[2], "bias": node[3]}
    return node.step("rnn", tensors, _batch(node))


@TABLE("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(node: Node) -> Layer:
    extras = any(map(node.optional, (9, 10, 11, 16, 17, 20, 21, 22, 23)))
    usual = node.optional(1) and node.optional(15) and node.activation == function("tanh")
    decline_unless(usual and not extras, "only a cell with four plain gates and tanh is supported")
    tensors = {
        name: ModelTensor.of(
            np.concatenate([node[first + gate].as_float().constant for gate in range(4)])
        )
        for name, first in (("weights", 1), ("recurrent_weights", 5), ("bias", 12))
    }
    node.activation = None  # it is part of the cell
    layer = node.step("lstm", tensors, _batch(node))
    return layer._replace(note=layer.note + ", without its clip" * bool(node.options["cellClip"]))


@TABLE(*_POOLS)
def pool(node: Node) -> Layer:
    kernel = [node.options["filterHeight"], node.options["filterWidth"]]
    return node.layer("pool2d", function=_POOLS[node.kind], kernel=kernel, **_window(node))


@TABLE("SOFTMAX", "LOG_SOFTMAX")
def softmax(node: Node) -> Layer:
    return node.layer("softmax", beta=node.options.get("beta", 1), log=node.kind != "SOFTMAX")


@TABLE("L2_NORMALIZATION")
def l2_norm(node: Node) -> Layer:
    return node.layer("l2_norm")


@TABLE(*_FUNCTIONS, *_CLAMPS, "LEAKY_RELU")
def activation(node: Node) -> Layer:
    decline_unless(not node.options.get("approximate"), "qvalidate has only the exact gelu")
    if node.kind in _CLAMPS:
        return node.layer("activation", **clamp(*_CLAMPS[node.kind]).model_dump())
    slope = {"a": node.options["alpha"]} if node.kind == "LEAKY_RELU" else {}
    return node.layer("activation", function=node.kind.lower(), **slope)


@TABLE(*_UNARY)
def unary(node: Node) -> Layer:
    from_half = node.kind == "DEQUANTIZE" and not node[0].scales
    return node.layer("cast" if from_half else node.kind.lower())


@TABLE(*_BINARY)
def binary(node: Node) -> Layer:
    return node.layer(node.kind.lower(), {"other": node[1]})


@TABLE("PRELU")
def prelu(node: Node) -> Layer:
    return node.layer("prelu", {"alpha": node[1]})


@TABLE("SELECT", "SELECT_V2")
def select(node: Node) -> Layer:
    # The first version lines its condition up with the leading axes.
    spare = (len(node[1].shape) - len(node[0].shape)) * (node.kind == "SELECT")
    condition = node[0].reshaped(*node[0].shape, *[1] * spare)
    return node.layer("select", {"condition": condition, "input": node[1], "other": node[2]})


@TABLE("QUANTIZE")
def quantize(node: Node) -> Layer:
    return node.layer("requantize" if node[0].scales else "quantize")


@TABLE("CAST")
def cast(node: Node) -> Layer:
    ends = {"input": node[0], "output": node.output}
    plain = {name: ModelTensor(value.shape, value.storage) for name, value in ends.items()}
    return node.layer("cast", plain, overflow="wrap")


@TABLE("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MIN", "REDUCE_MAX")
def reduction(node: Node) -> Layer:
    axes = sorted({axis % len(node[0].shape) for axis in node[1].numbers})
    op = f"reduce_{node.kind.removeprefix('REDUCE_').lower()}"
    return node.layer(op, axes=axes, keep_dims=bool(node.options.get("keepDims")))


@TABLE("ARG_MIN", "ARG_MAX")
def position(node: Node) -> Layer:
    indices = ModelTensor(node.output.shape, "int32")
    return node.layer(f"arg{node.kind[4:].lower()}", {"output": indices}, axis=node[1].numbers[0])


@TABLE("PAD", "PADV2", "MIRROR_PAD")
def pad(node: Node) -> Layer:
    mode = ("reflect", "symmetric")[node.options["mode"]] if "MIRROR" in node.kind else "constant"
    value = node[2].real.item() if node.optional(2) else 0
    return node.layer("pad", paddings=node[1].constant.tolist(), mode=mode, value=value)


@TABLE("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
def reshape(node: Node) -> Layer:
    return node.layer("reshape", new_shape=node.output.shape or [1])


@TABLE("CONCATENATION")
def concat(node: Node) -> Layer:
    return node.concat(node.inputs, node.options.get("axis", 0))


@TABLE("PACK")
def pack(node: Node) -> Layer:
    shape = node[0].shape
    axis = node.options["axis"] % (len(shape) + 1)
    parts = [part and part.reshaped(*shape[:axis], 1, *shape[axis:]) for part in node.inputs]
    return node.concat(parts, axis)


@TABLE("SPLIT", "SPLIT_V", "UNPACK")
def split(node: Node) -> Layer:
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
    decline_unless(not node.options["offset"], "its ends are offsets")
    bounds = list(zip(node[1].numbers, node[2].numbers, node[3].numbers, strict=True))
    whole = [slice(None)] * (
        len(node[0].shape) - len(bounds) + node.options["newAxisMask"].bit_count()
    )
    slices = []
    for i, (begin, end, stride) in enumerate(bounds):
        masks = {name for name, mask in node.options.items() if mask >> i & 1}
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


@TABLE("GATHER", "EMBEDDING_LOOKUP")
def gather(node: Node) -> Layer:
    decline_unless(not node.options.get("batchDims"), "it has batch axes")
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
    aligned, centred = (node.options.get(name) for name in ("alignCorners", "halfPixelCenters"))
    decline_unless(not (aligned and centred), "it both aligns corners and centres pixels")
    coordinates = "align_corners" if aligned else "half_pixel" if centred else "asymmetric"
    mode = node.kind.split("_")[1].lower()
    return node.layer("resize", size=node.output.shape[1:3], mode=mode, coordinates=coordinates)
