"""ONNX Runtime's convolutions, dense layers and pooling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from qvalidate.ops.convolution import Conv2d, DepthwiseConv2d
from qvalidate.ops.convolution_variants import Conv3d, TransposedConv2d
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.pooling import Pool2d
from qvalidate.ops.products import Weighted
from qvalidate.ops.window import Slide
from qvalidate.records.activation import Activation
from qvalidate.targets.onnxruntime.elementwise import activated
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import by_input_channel, decline_fused, decline_unless, encoded


def window(slides: Sequence[Slide]) -> dict[str, Any]:
    return {
        "kernel_shape": [s.kernel for s in slides],
        "strides": [s.stride for s in slides],
        "pads": [*(s.before for s in slides), *(s.after for s in slides)],
    }


def _has_integer_kernel(graph: Graph, op: Weighted) -> bool:
    """The other quantized layers take the quantize-dequantize form."""
    clamps = op.activation is None or op.activation.bounds is not None
    return clamps and graph.has_integer_product("weights")


def _clamped(graph: Graph, codes: str, f: Activation | None) -> str:
    if not (f and f.bounds):
        return codes
    return graph.op("Clip", codes, *(graph.constant(encoded(b, graph.output)) for b in f.bounds))


def float_layer(graph: Graph, op: Weighted, name: str, **attributes: Any) -> str:
    if op.activation and not op.activation.bounds:
        graph.widen()
    bias = [graph.real("bias", held=True)] if op.bias else []
    sums = graph.op(name, graph.real(), graph.real("weights", held=True), *bias, **attributes)
    return graph.result(activated(graph, sums, op.activation))


@TABLE("conv2d", "conv3d", "depthwise_conv2d")
def convolution(graph: Graph, op: Conv2d | Conv3d | DepthwiseConv2d) -> str:
    slides, weights = op.slides(graph.tensors["input"].shape), graph.inputs["weights"]
    graph.channels_first()
    graph.inputs["weights"] = np.moveaxis(weights, -1, 1)
    if isinstance(op, DepthwiseConv2d):
        graph.inputs["weights"] = np.moveaxis(weights, -1, 0)[:, np.newaxis]
        graph.tensors["weights"] = graph.tensors["weights"]._replace(axis=0)
    attributes = window(slides) | {
        "dilations": [s.dilation for s in slides],
        "group": op.group_count(graph.tensors),
    }
    if not _has_integer_kernel(graph, op):
        return float_layer(graph, op, "Conv", **attributes)
    operands = *graph.quantized(), *graph.quantized("weights", held=True)
    bias = [graph.weights("bias")] if op.bias else []
    codes = graph.op("QLinearConv", *operands, *graph.encoding(graph.output), *bias, **attributes)
    return _clamped(graph, codes, op.activation)


@TABLE("fully_connected")
def fully_connected(graph: Graph, op: FullyConnected) -> str:
    x = graph.inputs["input"]
    graph.inputs["input"] = x.reshape(-1, x.shape[-1])
    if _has_integer_kernel(graph, op):
        operands = *graph.quantized(), *graph.quantized("weights", held=True)
        bias = graph.weights("bias") if op.bias else ""
        codes = graph.op("ms.QGemm", *operands, bias, *graph.encoding(graph.output), transB=1)
        rows = _clamped(graph, codes, op.activation)
    else:
        rows = float_layer(graph, op, "Gemm", transB=1)
    return graph.reshaped(rows)


@TABLE("transposed_conv2d")
def transposed_conv2d(graph: Graph, op: TransposedConv2d) -> str:
    decline_unless(
        op.groups == 1 or not graph.tensors["weights"].type.per_channel,
        "no one axis of its grouped weights runs over the filters",
    )
    limits = np.maximum(op.stride, op.dilation)
    decline_unless(
        all(op.output_padding < limits), "its output padding is below stride or dilation"
    )
    graph.channels_first()
    graph.inputs["weights"] = by_input_channel(graph.inputs["weights"], op.groups)
    graph.tensors["weights"] = graph.tensors["weights"]._replace(axis=1)
    return float_layer(
        graph,
        op,
        "ConvTranspose",
        strides=op.stride,
        pads=[*op.padding[::2], *op.padding[1::2]],
        dilations=op.dilation,
        output_padding=op.output_padding,
        group=op.groups,
    )


@TABLE("pool2d")
def pool2d(graph: Graph, op: Pool2d) -> str:
    decline_fused(graph.case)
    source = graph.tensors["input"]
    slides = op.slides(source.shape)
    graph.channels_first()
    attributes = window(slides) | {"ceil_mode": int(op.ceil_mode)}
    if op.function == "max":
        if source.type.quantized and source.type.bits == 8:
            return graph.requantized(graph.op("MaxPool", graph.input(), **attributes), source)
        return graph.result(graph.op("MaxPool", graph.real(), **attributes))
    if op.function == "l2":
        whole = all((s.cells(op.count_padding) == s.kernel).all() for s in slides)
        decline_unless(whole, "its LpPool is a norm, so every window must have the same divisor")
        graph.widen()
        norms = graph.op("LpPool", graph.real(), p=2, **attributes)
        return graph.result(graph.op("Div", norms, graph.number(math.prod(op.kernel) ** 0.5)))
    attributes["count_include_pad"] = int(op.count_padding)
    if graph.is_qlinear():
        operands = *graph.quantized(), *graph.encoding(graph.output)
        return graph.op("ms.QLinearAveragePool", *operands, **attributes)
    return graph.result(graph.op("AveragePool", graph.real(), **attributes))
