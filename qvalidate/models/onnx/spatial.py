"""ONNX's operators on [N, C, ...], with their channels moved to the end."""

from typing import Any

import numpy as np

from qvalidate.models.node import Layer, Node
from qvalidate.models.onnx.layers import TABLE, parameter
from qvalidate.models.tensor import ModelTensor
from qvalidate.ops.window import slide
from qvalidate.targets.table import decline_unless

_RULES = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
_POOLS = {"MaxPool": "max", "AveragePool": "avg"}


def _channels_last(value: ModelTensor) -> ModelTensor:
    """A signal becomes an image of one row."""
    if len(value.shape) == 3:
        value = value.reshaped(*value.shape[:2], 1, -1)
    return value.transposed(0, *range(2, len(value.shape)), 1)


def _ends(node: Node) -> dict[str, ModelTensor | None]:
    return {"input": _channels_last(node[0]), "output": _channels_last(node.output)}


def _per_axis(node: Node, name: str, default: int) -> list[int]:
    rank = len(node[0].shape) - 2
    return [default] * (rank == 1) + list(node.options.get(name, [default] * rank))


def _stated_sides(node: Node) -> list[tuple[int, int]]:
    rank = len(node[0].shape) - 2
    pads = node.options.get("pads", [0] * 2 * rank)
    return [(0, 0)] * (rank == 1) + list(zip(pads[:rank], pads[rank:], strict=True))


def _window(node: Node, kernel: list[int]) -> dict[str, Any]:
    stride, dilation = _per_axis(node, "strides", 1), _per_axis(node, "dilations", 1)
    sides, rule = _stated_sides(node), node.options.get("auto_pad", "NOTSET")
    decline_unless(rule in _RULES, f"qvalidate has no {rule} padding")
    node.disregard("kernel_shape")
    if rule.startswith("SAME"):
        axes = zip(_channels_last(node[0]).shape[1:-1], kernel, stride, dilation, strict=True)
        slides = [slide(*axis, None) for axis in axes]
        sides = [
            (s.before, s.after) if rule == "SAME_UPPER" else (s.after, s.before) for s in slides
        ]
    padding = [side for pair in sides for side in pair]
    return {"kernel": kernel, "stride": stride, "padding": padding, "dilation": dilation}


@TABLE("Conv")
def convolution(node: Node) -> Layer:
    weights, groups = _channels_last(node[1]), node.options.get("group", 1)
    filters, *kernel, depth = weights.shape
    tensors, window = _ends(node) | {"bias": node.optional(2)}, _window(node, kernel)
    if len(kernel) == 2 and groups > 1 and depth == 1:
        tensors["weights"] = weights.reshaped(filters, *kernel).transposed(1, 2, 0)
        return node.weighted("depthwise_conv2d", tensors, multiplier=filters // groups, **window)
    decline_unless(len(kernel) <= 3, "it has over three spatial axes")
    tensors["weights"] = weights
    return node.weighted(f"conv{len(kernel)}d", tensors, filters=filters, groups=groups, **window)


@TABLE("ConvTranspose")
def transposed_convolution(node: Node) -> Layer:
    rule, groups = node.options.get("auto_pad", ""), node.options.get("group", 1)
    decline_unless(rule != "SAME_LOWER", "qvalidate has no SAME_LOWER padding here")
    channels, _, *rest = node[1].shape
    kernel = [1] * (len(rest) == 1) + rest
    # From [groups × channels, filters, ...] to [groups × filters, ..., channels].
    grouped = node[1].reshaped(groups, channels // groups, -1, *kernel)
    decline_unless(len(kernel) == 2, "it has over two spatial axes")
    weights = grouped.transposed(0, 2, 3, 4, 1).reshaped(-1, *kernel, channels // groups)
    window = _window(node, kernel) | {"output_padding": _per_axis(node, "output_padding", 0)}
    if rule == "SAME_UPPER":
        window["padding"] = "same"
    tensors = _ends(node) | {"weights": weights, "bias": node.optional(2)}
    return node.weighted(
        "transposed_conv2d", tensors, filters=weights.shape[0], groups=groups, **window
    )


@TABLE(*_POOLS, *(f"Global{kind}" for kind in _POOLS))
def pool(node: Node) -> Layer:
    decline_unless(len(node[0].shape) <= 4, "it has over two spatial axes")
    whole = list(_channels_last(node[0]).shape[1:3])
    window = _window(node, whole if "Global" in node.kind else _per_axis(node, "kernel_shape", 1))
    decline_unless(window.pop("dilation") == [1, 1], "it is dilated")
    window["count_padding"] = bool(node.options.get("count_include_pad"))
    window["ceil_mode"] = bool(node.options.get("ceil_mode"))
    node.disregard("storage_order")  # of the indices, which are left to the runtime
    function = _POOLS[node.kind.removeprefix("Global")]
    return node.layer("pool2d", _ends(node), function=function, **window)


@TABLE("BatchNormalization", "InstanceNormalization")
def normalization(node: Node) -> Layer:
    decline_unless(not any(node.outputs[1:]), "it is in training mode")
    node.disregard("momentum", "is_test")
    statistics = zip(("gamma", "beta", "mean", "variance"), node.operands[1:], strict=False)
    op = f"{node.kind.removesuffix('Normalization').lower()}_norm"
    return node.layer(op, _ends(node) | dict(statistics), epsilon=node.options["epsilon"])


@TABLE("GroupNormalization")
def group_normalization(node: Node) -> Layer:
    groups, channels = node.options["num_groups"], node[0].shape[1]
    tensors = _ends(node) | {"gamma": node[1], "beta": node[2]}
    if node.version < 21:  # it had one gamma and one beta for each group
        for position, name in ((1, "gamma"), (2, "beta")):
            tensors[name] = ModelTensor.of(node[position].constant.repeat(channels // groups))
    return node.layer("group_norm", tensors, groups=groups, epsilon=node.options["epsilon"])


@TABLE("SpaceToDepth", "DepthToSpace")
def depth(node: Node) -> Layer:
    op = "space_to_depth" if node.kind == "SpaceToDepth" else "depth_to_space"
    mode = node.options.get("mode", "DCR").lower()
    return node.layer(op, _ends(node), block=node.options["blocksize"], mode=mode)


@TABLE("Resize", "Upsample")
def resize(node: Node) -> Layer:
    options, old, new = node.options, node[0].shape, node.output.shape
    decline_unless(len(old) == 4 or (len(old) == 3 and old[1] == new[1]), "it resizes no image")
    # Converters from TensorFlow may leave the channels last.
    ends = _ends(node) if old[1] == new[1] else {"input": node[0], "output": node.output}
    spatial = slice(2, 4) if old[1] == new[1] else slice(1, 3)
    ratios = np.divide(new, old)
    mode, modern = options["mode"], node.version > 10
    # The output's shape shows the sizes. The rest matter only to modes that are declined below.
    node.disregard(3, "cubic_coeff_a", "exclude_outside", "extrapolation_value", "nearest_mode")
    node.disregard(*[1] * modern)
    axes = options.get("axes", slice(None))
    if scales := parameter(node, 1 + modern, "scales"):
        # It maps positions by the stated scale, and ours by the ratio of the sizes.
        exact = np.allclose(scales, ratios[axes], rtol=2**-22, atol=0)
        decline_unless(exact, "its scales do not give whole sizes")
    stated = options.get("coordinate_transformation_mode", "half_pixel") if modern else "asymmetric"
    coordinates = (
        "half_pixel" if stated == "pytorch_half_pixel" and min(new[spatial]) > 1 else stated
    )
    decline_unless(mode in ("nearest", "linear"), f"qvalidate has no {mode} resizing")
    if mode == "nearest":
        # Before it had this option, it rounded down when enlarging and up when shrinking.
        rounding = options["nearest_mode"] if modern else "floor" if min(ratios) >= 1 else "ceil"
        # Enlarging by a whole factor puts no pixel's centre halfway between two.
        if coordinates == "half_pixel" and not (ratios % 1).any():
            rounding = rounding.replace("prefer_floor", "prefer_ceil")
        ours = "floor" if coordinates == "asymmetric" else "round_prefer_ceil"
        decline_unless(rounding == ours, f"qvalidate has no {rounding} for {coordinates}")
    mode = "nearest" if mode == "nearest" else "bilinear"
    return node.layer(
        "resize", ends, size=(1, *new[spatial])[-2:], mode=mode, coordinates=coordinates
    )
