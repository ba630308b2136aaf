"""From LiteRT's operators to ours: those that compute. Both hold channels last."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ai_edge_litert import schema_py_generated as schema

from qvalidate.models.node import Layer, Node, Translation, clamp
from qvalidate.models.tensor import ModelTensor
from qvalidate.targets.litert import names
from qvalidate.targets.table import Table

Ours = TypeVar("Ours")

TABLE: Table[Translation] = Table()


def _inverted(table: Mapping[Ours, str]) -> dict[str, Ours]:
    return {theirs: ours for ours, theirs in table.items()}


CLAMPS = {name: clamp(*bounds) for bounds, name in names.CLAMPS.items() if bounds}
_FUNCTIONS, _POOLS = _inverted(names.FUNCTIONS), _inverted(names.POOLS)
_REDUCTIONS = _inverted(names.REDUCTIONS)
_ARITHMETIC = ("ADD", "SUB", "MUL")


def _window(node: Node, axes: str = "HW") -> dict[str, Any]:
    options = node.options
    window = {
        "stride": [options[f"stride{axis}"] for axis in axes],
        "padding": {schema.Padding.SAME: "same", schema.Padding.VALID: "valid"}[options["padding"]],
    }
    if options.get("dilationHFactor") is not None:
        window["dilation"] = [options[f"dilation{axis}Factor"] for axis in axes]
    return window


def _dynamic_range(
    source: ModelTensor, weights: ModelTensor, asymmetric: bool, is_pointwise: bool = False
) -> dict[str, Any]:
    """The contract of a layer with a float input and integer weights, if it is one.

    LiteRT quantizes each row of the input. Its own kernels do so symmetrically unless told
    otherwise, and XNNPACK never does. A convolution's row is a whole image, but XNNPACK runs a
    pointwise one as a dense layer, whose rows are the pixels.
    """
    if not (source.is_float and weights.quantization):
        return {}
    signed, symmetric = ({"dtype": dtype, "block": "row"} for dtype in ("qasymm8_signed", "qsymm8"))
    by_pixel = {"block": source.shape[-1]} if is_pointwise else {}
    xnnpack = {"when": {"target": "litert:xnnpack"}, "dynamic": signed | by_pixel}
    rules = [xnnpack | ({"operands": "bf16"} if weights.scale_storage == "float16" else {})]
    if weights.storage == "int4" and weights.scale_storage != "float16":
        rules.append({"when": {"target": "litert:optimized"}, "dynamic": symmetric})
    return {"dynamic": signed if asymmetric else symmetric, "tolerance": rules}


def _weighted(node: Node, op: str, tensors: dict[str, Any], **params: Any) -> Layer:
    node.disregard("quantizedBiasType")
    source, weights = tensors.get("input") or node[0], tensors["weights"]
    # Convolutions have no such option, and follow the kind of their weights.
    by_channel = bool(weights.quantization and weights.quantization.block)
    asymmetric = node.options.get("asymmetricQuantizeInputs", by_channel)
    is_pointwise = (
        op == "conv2d" and max(*params["kernel"], *params["stride"], params["groups"]) == 1
    )
    contract = _dynamic_range(source, weights, asymmetric, is_pointwise)
    return node.weighted(op, tensors, **params, **contract)


@TABLE("CONV_2D", "CONV_3D")
def convolution(node: Node) -> Layer:
    op, axes = ("conv2d", "HW") if node.kind == "CONV_2D" else ("conv3d", "DHW")
    weights = node[1] if op == "conv2d" else node[1].transposed(4, 0, 1, 2, 3)
    filters, *kernel, depth = weights.shape
    tensors = {"weights": weights, "bias": node.optional(2)}
    sizes = {"kernel": kernel, "filters": filters, "groups": node[0].shape[-1] // depth}
    return _weighted(node, op, tensors, **sizes, **_window(node, axes))


@TABLE("DEPTHWISE_CONV_2D")
def depthwise(node: Node) -> Layer:
    _, height, width, channels = node[1].shape
    tensors = {"weights": node[1].reshaped(height, width, -1), "bias": node.optional(2)}
    node.disregard("depthMultiplier")
    sizes = {"kernel": [height, width], "multiplier": channels // node[0].shape[-1]}
    return _weighted(node, "depthwise_conv2d", tensors, **sizes, **_window(node))


@TABLE("TRANSPOSE_CONV")
def transposed_convolution(node: Node) -> Layer:
    """The output's shape is an input, and decides the padding."""
    filters, *kernel, _ = node[1].shape
    window = _window(node)
    node.disregard(0)
    sides, extra = [], []
    sizes = zip(node[2].shape[1:3], node.output.shape[1:3], kernel, window["stride"], strict=True)
    for size, wanted, taps, stride in sizes:
        excess = (size - 1) * stride + taps - wanted
        before = max(excess, 0) // 2 if window["padding"] == "same" else 0
        sides += [before, max(excess - before, 0)]
        extra += [max(-excess, 0)]
    window |= {"padding": sides, "output_padding": extra}
    tensors = {"input": node[2], "weights": node[1], "bias": node.optional(3)}
    return _weighted(node, "transposed_conv2d", tensors, kernel=kernel, filters=filters, **window)


@TABLE("FULLY_CONNECTED")
def fully_connected(node: Node) -> Layer:
    node.disregard("keepNumDims")
    units, depth = node[1].shape
    source = node[0].reshaped(*node.output.shape[:-1], depth)
    tensors = {"input": source, "weights": node[1], "bias": node.optional(2)}
    return _weighted(node, "fully_connected", tensors, units=units)


@TABLE("BATCH_MATMUL")
def matmul(node: Node) -> Layer:
    first, second = (bool(node.options.get(name)) for name in ("adjX", "adjY"))
    contract = _dynamic_range(node[0], node[1], node.options.get("asymmetricQuantizeInputs"))
    tensors = {"other": node[1]}
    return node.layer("matmul", tensors, transpose_input=first, transpose_other=second, **contract)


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


@TABLE(*CLAMPS)
def clamped(node: Node) -> Layer:
    return node.layer("activation", **CLAMPS[node.kind].model_dump())


@TABLE(*_FUNCTIONS)
def activation(node: Node) -> Layer:
    function, a, b = _FUNCTIONS[node.kind]
    function = "gelu_tanh" if node.options.get("approximate") else function
    return node.layer("activation", function=function, a=a, b=b)


@TABLE("LEAKY_RELU")
def leaky_relu(node: Node) -> Layer:
    return node.layer("activation", function="leaky_relu", a=node.options["alpha"])


@TABLE(*map(str.upper, names.UNARY), "NEG", "DEQUANTIZE")
def unary(node: Node) -> Layer:
    from_half = node.kind == "DEQUANTIZE" and not node[0].quantization
    return node.layer("cast" if from_half else node.kind.lower())


@TABLE(*map(str.upper, names.BINARY + names.COMPARISONS), *_ARITHMETIC, "MINIMUM", "MAXIMUM")
def binary(node: Node) -> Layer:
    node.disregard("potScaleInt16")  # it allows a shortcut to the same real result
    is_plain = not (node[0].is_float or node[0].quantization)
    wraps = node.kind in _ARITHMETIC and is_plain and node[0].storage.endswith("32")
    return node.layer(
        node.kind.lower(), {"other": node[1]}, **{"overflow": "wrap"} if wraps else {}
    )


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
    return node.layer("requantize" if node[0].quantization else "quantize")


@TABLE("CAST")
def cast(node: Node) -> Layer:
    node.disregard("inDataType", "outDataType")
    ends = {"input": node[0].plain(), "output": node.output.plain()}
    return node.layer("cast", ends, overflow="wrap")


@TABLE(*_REDUCTIONS)
def reduction(node: Node) -> Layer:
    axes = sorted({axis % len(node[0].shape) for axis in node[1].numbers})
    keep = bool(node.options.get("keepDims"))
    return node.layer(_REDUCTIONS[node.kind], axes=axes, keep_dims=keep)


@TABLE("ARG_MIN", "ARG_MAX")
def position(node: Node) -> Layer:
    node.disregard("outputType")
    indices = {"output": node.output.plain("int32")}
    return node.layer(f"arg{node.kind[4:].lower()}", indices, axis=node[1].numbers[0])


@TABLE("CUMSUM")
def cumsum(node: Node) -> Layer:
    flags = {name: bool(node.options.get(name)) for name in ("exclusive", "reverse")}
    return node.layer("cumsum", {}, axis=node[1].constant.item(), **flags)


@TABLE("TOPK_V2")
def top_k(node: Node) -> Layer:
    return node.top_k(axis=-1)
