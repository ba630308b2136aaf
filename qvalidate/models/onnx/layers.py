"""From ONNX's operators to ours: those on elements and on rows, and conversions."""

import math
from typing import Any

import numpy as np

from qvalidate.models.node import Layer, Node, Translation, clamp
from qvalidate.models.tensor import ModelTensor
from qvalidate.records.activation import Activation
from qvalidate.records.errors import Unsupported
from qvalidate.targets.table import Table, decline_unless, equivalent

TABLE: Table[Translation] = Table()

_UNARY = ("Exp", "Log", "Neg", "Floor", "Round", "Erf", "Sin", "Cos")
_BINARY = {
    "Add": "add", "Sum": "add", "Sub": "sub", "Mul": "mul", "Div": "div", "Pow": "pow",
    "Min": "minimum", "Max": "maximum", "Equal": "equal", "Less": "less", "Greater": "greater",
    "LessOrEqual": "less_equal", "GreaterOrEqual": "greater_equal",
}  # fmt: skip
# Our function, and the attributes that are its `a` and `b`.
_FUNCTIONS = {
    "Abs": ("abs",), "Sqrt": ("sqrt",), "Sigmoid": ("logistic",), "Tanh": ("tanh",),
    "Softplus": ("soft_relu",), "HardSwish": ("hard_swish",), "LeakyRelu": ("leaky_relu", "alpha"),
    "Elu": ("elu", "alpha"), "Swish": ("swish", "alpha"), "com.microsoft.Gelu": ("gelu",),
    "HardSigmoid": ("hard_sigmoid", "alpha", "beta"),
}  # fmt: skip
ACTIVATIONS = (*_FUNCTIONS, "Gelu", "com.microsoft.QuickGelu", "Relu", "Clip")


def parameter(node: Node, position: int, name: str, default: Any = None) -> Any:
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


def gelu_of(node: Node) -> str:
    return equivalent(node.options["approximate"], {"none": "gelu", "tanh": "gelu_tanh"}, "form")


@TABLE("Relu", "Clip")
def clamped(node: Node) -> Layer:
    return node.layer("activation", **clamp_of(node).model_dump())


@TABLE(*_FUNCTIONS)
def activation(node: Node) -> Layer:
    function, *attributes = _FUNCTIONS[node.kind]
    constants = {ours: node.options[name] for ours, name in zip("ab", attributes, strict=False)}
    return node.layer("activation", function=function, **constants)


@TABLE("Gelu")
def gelu(node: Node) -> Layer:
    return node.layer("activation", function=gelu_of(node))


@TABLE("com.microsoft.QuickGelu")
def quick_gelu(node: Node) -> Layer:
    return node.layer("activation", function="swish", a=node.options.get("alpha", 1.702))


@TABLE("Identity", "Dropout")
def nothing(node: Node) -> Layer:
    raise Unsupported("it computes nothing")


@TABLE(*_UNARY)
def unary(node: Node) -> Layer:
    return node.layer(node.kind.lower())


@TABLE(*_BINARY)
def binary(node: Node) -> Layer:
    decline_unless(len(node.inputs) == 2, "it does not have two operands")
    other = node[1]
    if node.kind == "Pow" and node[0].is_float:
        other = other.as_float(node[0].storage)
    op, is_plain = _BINARY[node.kind], "int" in other.storage and not other.quantization
    overflow = {"overflow": "wrap"} if is_plain and op in ("add", "sub", "mul") else {}
    return node.layer(op, {"other": other}, **overflow)


@TABLE("Reciprocal")
def reciprocal(node: Node) -> Layer:
    one = ModelTensor.of(np.ones(1, node[0].storage))
    return node.layer("div", {"input": one, "other": node[0]})


@TABLE("PRelu")
def prelu(node: Node) -> Layer:
    return node.layer("prelu", {"alpha": node[1]})


@TABLE("Where")
def select(node: Node) -> Layer:
    return node.layer("select", {"condition": node[0], "input": node[1], "other": node[2]})


def _by_last_axis(node: Node, codes: ModelTensor) -> dict[str, ModelTensor]:
    """Input and output, with the axis along which the scales of the codes run moved to the end."""
    axis, order = node.options["axis"], list(range(len(codes.shape)))
    if codes.quantization and codes.quantization.block:
        order.append(order.pop(axis))
    return {"input": node[0].transposed(*order), "output": node.output.transposed(*order)}


@TABLE("QuantizeLinear")
def quantize(node: Node) -> Layer:
    saturate = bool(node.options["saturate"])
    if node[0].quantization:
        return node.layer("requantize", _by_last_axis(node, node.output))
    return node.layer("quantize", _by_last_axis(node, node.output), saturate=saturate)


@TABLE("DequantizeLinear")
def dequantize(node: Node) -> Layer:
    return node.layer("dequantize", _by_last_axis(node, node[0]))


@TABLE("DynamicQuantizeLinear")
def dynamic_quantize(node: Node) -> Layer:
    outputs = dict(zip(("output", "scale", "offset"), node.outputs, strict=True))
    return node.layer("dynamic_quantize", outputs, to="qasymm8", block="tensor")


@TABLE("Cast", "CastLike")
def cast(node: Node) -> Layer:
    node.disregard(1, "to")
    saturate = bool(node.options.get("saturate", 1))
    # Before this version, an infinity became NaN in the types that have none, even so.
    is_odd = saturate and node.version < 24 and node.output.storage.endswith("fnuz")
    decline_unless(not is_odd, "it saturates all but infinities")
    return node.layer("cast", overflow="wrap", saturate=saturate)


@TABLE("Softmax", "LogSoftmax")
def softmax(node: Node) -> Layer:
    log, axis = node.kind == "LogSoftmax", node.options["axis"]
    if node.version >= 13:
        return node.layer("softmax", axis=axis, log=log)
    # Older versions work on all the axes from `axis` on, as one.
    leading = node[0].shape[:axis]
    ends = {"input": node[0].reshaped(*leading, -1), "output": node.output.reshaped(*leading, -1)}
    return node.layer("softmax", ends, log=log)


@TABLE("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")
def row_normalization(node: Node) -> Layer:
    shape = node[0].shape
    axis = node.options.get("axis", -1) % len(shape)
    tensors = {"gamma": node[1].reshaped(*shape[axis:])}
    decline_unless(node.options.get("stash_type", 1) == 1, "it does not sum in float32")
    if centres := node.kind == "LayerNormalization":
        zeros = ModelTensor.of(
            np.zeros(shape[axis:], "float32" if node[1].quantization else node[1].storage)
        )
        tensors["beta"] = (node.optional(2) or zeros).reshaped(*shape[axis:])
    options = {
        "axes": list(range(axis - len(shape), 0)),
        "epsilon": node.options.get("epsilon", 1e-5),
    }
    return node.layer("layer_norm" if centres else "rms_norm", tensors, **options)


@TABLE("LpNormalization")
def l2_norm(node: Node) -> Layer:
    return node.layer("l2_norm", axis=node.options.get("axis", -1))


@TABLE("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax")
def reduction(node: Node) -> Layer:
    axes = parameter(node, 1, "axes")
    decline_unless(not node.options.get("noop_with_empty_axes") or axes, "it computes nothing")
    axes, keep = axes or list(range(len(node[0].shape))), bool(node.options.get("keepdims", 1))
    return node.layer(f"reduce_{node.kind[6:].lower()}", axes=axes, keep_dims=keep)


@TABLE("ArgMin", "ArgMax")
def position(node: Node) -> Layer:
    options = {
        "axis": node.options.get("axis", 0),
        "keep_dims": bool(node.options.get("keepdims", 1)),
    }
    return node.layer(node.kind.lower(), {"output": node.output.plain("int32")}, **options)


@TABLE("CumSum")
def cumsum(node: Node) -> Layer:
    flags = {name: bool(node.options[name]) for name in ("exclusive", "reverse")}
    return node.layer("cumsum", {}, axis=node[1].constant.item(), **flags)


@TABLE("TopK")
def top_k(node: Node) -> Layer:
    node.disregard("k")
    order = {name: bool(node.options.get(name, 1)) for name in ("largest", "sorted")}
    return node.top_k(node.options["axis"], **order)
