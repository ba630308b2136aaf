"""From ONNX's operators to ours. Those that know about channels get them moved to the end."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from qvalidate.models.layer import Layer, ModelTensor, Node, Translation, clamp, function
from qvalidate.models.onnx_spatial import SPATIAL
from qvalidate.records.activation import Activation
from qvalidate.targets.table import Table, decline_unless

TABLE: Table[Translation] = Table(SPATIAL)

_UNARY = ("Exp", "Log", "Neg", "Floor", "Round")
_BINARY = {
    "Add": "add", "Sum": "add", "Sub": "sub", "Mul": "mul", "Div": "div", "Pow": "pow",
    "Min": "minimum", "Max": "maximum", "Equal": "equal", "Less": "less", "Greater": "greater",
    "LessOrEqual": "less_equal", "GreaterOrEqual": "greater_equal",
}  # fmt: skip
# Our function, and ONNX's default for its `alpha`.
_FUNCTIONS = {
    "Abs": ("abs", 0), "Sqrt": ("sqrt", 0), "Sigmoid": ("logistic", 0), "Tanh": ("tanh", 1),
    "Softplus": ("soft_relu", 0), "HardSwish": ("hard_swish", 0), "LeakyRelu": ("leaky_relu", 0.01),
    "Elu": ("elu", 1), "Swish": ("swish", 1), "Gelu": ("gelu", 0),
    "com.microsoft.Gelu": ("gelu", 0),
}  # fmt: skip
ACTIVATIONS = (*_FUNCTIONS, "Relu", "Clip")


def _parameter(node: Node, position: int, name: str, default: Any = None) -> Any:
    """A list of numbers, which was an attribute in older versions and is an input now."""
    return node[position].numbers if node.optional(position) else node.options.get(name, default)


def clamp_of(node: Node) -> Activation:
    if node.kind == "Relu":
        return clamp(0, math.inf)
    low, high = (
        node[position].real.item() if node.optional(position) else node.options.get(name, default)
        for position, name, default in ((1, "min", -math.inf), (2, "max", math.inf))
    )
    return clamp(low, high)


@TABLE(*ACTIVATIONS)
def activation(node: Node) -> Layer:
    if node.kind not in _FUNCTIONS:
        return node.layer("activation", **clamp_of(node).model_dump())
    decline_unless(node.options.get("approximate") != "tanh", "qvalidate has only the exact gelu")
    name, alpha = _FUNCTIONS[node.kind]
    return node.layer("activation", function=name, a=node.options.get("alpha", alpha))


@TABLE(*_UNARY)
def unary(node: Node) -> Layer:
    return node.layer(node.kind.lower())


@TABLE(*_BINARY)
def binary(node: Node) -> Layer:
    decline_unless(len(node.inputs) == 2, "it does not have two operands")
    decline_unless("axis" not in node.options, "it broadcasts in an obsolete way")
    other = node[1]
    if node.kind == "Pow" and "float" in node[0].storage:
        other = other.as_float(node[0].storage)
    op, is_plain = _BINARY[node.kind], "int" in other.storage and not other.scales
    overflow = {"overflow": "wrap"} if is_plain and op in ("add", "sub", "mul") else {}
    return node.layer(op, {"other": other}, **overflow)


@TABLE("PRelu")
def prelu(node: Node) -> Layer:
    return node.layer("prelu", {"alpha": node[1]})


@TABLE("Where")
def select(node: Node) -> Layer:
    return node.layer("select", {"condition": node[0], "input": node[1], "other": node[2]})


@TABLE("QuantizeLinear")
def quantize(node: Node) -> Layer:
    return node.layer("requantize" if node[0].scales else "quantize")


@TABLE("DequantizeLinear")
def dequantize(node: Node) -> Layer:
    return node.layer("dequantize")


@TABLE("Cast")
def cast(node: Node) -> Layer:
    return node.layer("cast", overflow="wrap")


@TABLE("Gemm")
def gemm(node: Node) -> Layer:
    options, bias = node.options, node.optional(2)
    scaled = options.get("alpha", 1) != 1 or (bias and options.get("beta", 1) != 1)
    decline_unless(not scaled, "its alpha or beta is not 1")
    source = node[0].transposed(1, 0) if options.get("transA") else node[0]
    weights = node[1] if options.get("transB") else node[1].transposed(1, 0)
    units = weights.shape[0]
    decline_unless(not bias or bias.shape in ((units,), (1, units)), "its C is not a bias")
    tensors = {"input": source, "weights": weights, "bias": bias and bias.reshaped(units)}
    return node.weighted("fully_connected", tensors, units=units)


@TABLE("MatMul")
def matmul(node: Node) -> Layer:
    left, right = node[0], node[1]
    if right.data is not None and len(right.shape) == 2:
        tensors = {"weights": right.transposed(1, 0)}
        return node.weighted("fully_connected", tensors, units=right.shape[1])
    left = left.reshaped(1, -1) if len(left.shape) == 1 else left
    right = right.reshaped(-1, 1) if len(right.shape) == 1 else right
    return node.layer("matmul", {"input": left, "other": right})


@TABLE("MatMulInteger")
def integer_matmul(node: Node) -> Layer:
    tensors, note = {}, ""
    for position, name in enumerate(("input", "other")):
        offsets = node.optional(position + 2) or ModelTensor.of(np.array(0))
        if offsets.data is None:
            offsets, note = (
                ModelTensor.of(np.array(100)),
                "with 100 for an offset that is set at run time",
            )
        tensors[name] = replace(node[position], scales=(1.0,), offsets=tuple(offsets.numbers))
    return node.layer("matmul", tensors)._replace(note=note)


@TABLE("Attention")
def attention(node: Node) -> Layer:
    extras = any(node.inputs[3:]) or node.options.keys() - {"scale", "is_causal", "opset"}
    plain = len(node[0].shape) == 4 and not extras
    decline_unless(plain, "only inputs of rank 4 with no mask, cache, window or cap are supported")
    options = {"scale": node.options.get("scale"), "causal": bool(node.options.get("is_causal"))}
    return node.layer("attention", {"key": node[1], "value": node[2]}, **options)


@TABLE("RNN", "LSTM")
def recurrent(node: Node) -> Layer:
    custom = node.optional(7) or any(map(node.options.get, ("activations", "clip", "input_forget")))
    decline_unless(not custom, "only the default cell is supported")
    decline_unless(node[1].shape[0] == 1, "it is bidirectional")
    weights, recurrent_weights = node[1].constant[0], node[2].constant[0]
    bias = np.zeros(len(weights), weights.dtype)
    if node.optional(3):
        bias = node[3].constant.reshape(2, -1).sum(axis=0)
    gates = [0, 2, 3, 1] if node.kind == "LSTM" else [0]  # from input, output, forget, cell
    tensors = {
        name: ModelTensor.of(array.reshape(len(gates), -1)[gates].reshape(array.shape))
        for name, array in (
            ("weights", weights),
            ("recurrent_weights", recurrent_weights),
            ("bias", bias),
        )
    }
    node.outputs = [node[0]]  # any of its own may be absent
    node.activation = function("tanh") if node.kind == "RNN" else None
    return node.step(
        node.kind.lower(), tensors, node[0].shape[0 if node.options.get("layout") else 1]
    )


@TABLE("Softmax", "LogSoftmax")
def softmax(node: Node) -> Layer:
    log, shape = node.kind == "LogSoftmax", node[0].shape
    if node.options["opset"] >= 13:
        return node.layer("softmax", axis=node.options.get("axis", -1), log=log)
    # Older versions work on all the axes from `axis` on, as one.
    leading = shape[: node.options.get("axis", 1)]
    ends = {"input": node[0].reshaped(*leading, -1), "output": node.output.reshaped(*leading, -1)}
    return node.layer("softmax", ends, log=log)


@TABLE("LayerNormalization", "RMSNormalization")
def row_normalization(node: Node) -> Layer:
    shape = node[0].shape
    axis = node.options.get("axis", -1) % len(shape)
    tensors = {"gamma": node[1].reshaped(*shape[axis:])}
    if centres := node.kind == "LayerNormalization":
        zeros = ModelTensor.of(
            np.zeros(shape[axis:], "float32" if node[1].scales else node[1].storage)
        )
        tensors["beta"] = (node.optional(2) or zeros).reshaped(*shape[axis:])
    options = {
        "axes": list(range(axis - len(shape), 0)),
        "epsilon": node.options.get("epsilon", 1e-5),
    }
    return node.layer("layer_norm" if centres else "rms_norm", tensors, **options)


@TABLE("LpNormalization")
def l2_norm(node: Node) -> Layer:
    decline_unless(node.options.get("p", 2) == 2, "its p is not 2")
    return node.layer("l2_norm", axis=node.options.get("axis", -1))


@TABLE("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax")
def reduction(node: Node) -> Layer:
    axes = _parameter(node, 1, "axes")
    decline_unless(axes or not node.options.get("noop_with_empty_axes"), "it computes nothing")
    axes, keep = axes or list(range(len(node[0].shape))), bool(node.options.get("keepdims", 1))
    return node.layer(f"reduce_{node.kind[6:].lower()}", axes=axes, keep_dims=keep)


@TABLE("ArgMin", "ArgMax")
def position(node: Node) -> Layer:
    decline_unless(not node.options.get("select_last_index"), "it picks the last of equal values")
    options = {
        "axis": node.options.get("axis", 0),
        "keep_dims": bool(node.options.get("keepdims", 1)),
    }
    return node.layer(
        node.kind.lower(), {"output": ModelTensor(node.output.shape, "int32")}, **options
    )


@TABLE("Pad")
def pad(node: Node) -> Layer:
    mode, rank = node.options.get("mode", "constant"), len(node[0].shape)
    decline_unless(mode in ("constant", "reflect"), f"qvalidate has no {mode} padding")
    sides, paddings = _parameter(node, 1, "pads"), [[0, 0]] * rank
    for i, axis in enumerate(axes := _parameter(node, 3, "axes", range(rank))):
        paddings[axis] = sides[i :: len(axes)]
    value = node[2].real.item() if node.optional(2) else node.options.get("value", 0)
    return node.layer("pad", paddings=paddings, mode=mode, value=value)


@TABLE("Reshape", "Flatten", "Squeeze", "Unsqueeze")
def reshape(node: Node) -> Layer:
    return node.layer("reshape", new_shape=node.output.shape or [1])


@TABLE("Concat")
def concat(node: Node) -> Layer:
    return node.concat(node.inputs, node.options["axis"])


@TABLE("Split")
def split(node: Node) -> Layer:
    return node.split(node[0], node.options.get("axis", 0))


@TABLE("Slice")
def sliced(node: Node) -> Layer:
    starts, slices = _parameter(node, 1, "starts"), [slice(None)] * len(node[0].shape)
    steps = _parameter(node, 4, "steps", [1] * len(starts))
    parts = map(slice, starts, _parameter(node, 2, "ends"), steps)
    for axis, part in zip(_parameter(node, 3, "axes", range(len(starts))), parts, strict=True):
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
