"""LiteRT's convolutions, dense layers and pooling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.dtypes import S32
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.convolution import Conv2d, DepthwiseConv2d
from qvalidate.ops.convolution_variants import Conv3d, TransposedConv2d
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.pooling import Pool2d
from qvalidate.ops.window import Slide, slide
from qvalidate.records.errors import Unsupported
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.litert.elementwise import fused
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.litert.movement import padded
from qvalidate.targets.litert.names import POOLS
from qvalidate.targets.table import decline_unless, one_storage


def named_padding(slides: Sequence[Slide]) -> int | None:
    """VALID or SAME, if either puts the windows where `slides` does."""
    if all(s.before == s.overhang == 0 and _like(s, (0, 0)) for s in slides):
        return schema.Padding.VALID
    return schema.Padding.SAME if all(_like(s, None) for s in slides) else None


def _like(ours: Slide, padding: tuple[int, int] | None) -> bool:
    named = slide(ours.size, ours.kernel, ours.stride, ours.dilation, padding)
    return (named.before, named.positions) == (ours.before, ours.positions)


def _extended(graph: Graph, x: Value, slides: Sequence[Slide], real: float = 0.0) -> Value:
    return padded(graph, x, [(0, 0), *((s.before, s.overhang) for s in slides), (0, 0)], real)


def windowed(graph: Graph, slides: Sequence[Slide], outside: float = 0.0) -> tuple[Value, int]:
    """The input, after a PAD if it needs one, and the name of the padding that remains."""
    if (padding := named_padding(slides)) is not None:
        return graph.input(), padding
    return _extended(graph, graph.input(), slides, outside), schema.Padding.VALID


def check_types(graph: Graph, any_offset: bool = False) -> None:
    x, w = graph.case.tensors["input"], graph.case.tensors["weights"]
    if not x.type.quantized:
        one_storage(graph.case, "input", "bias", "output", *["weights"] * w.type.is_float)
        return
    one_storage(graph.case, "input", "output")
    wanted = "uint8" if x.type.storage_name == "uint8" else "int8"
    decline_unless(w.type.storage_name == wanted, f"its {x.type} layers take {wanted} weights")
    any_offset = wanted == "uint8" or (any_offset and x.type.bits == 8)
    decline_unless(any_offset or w.offset == 0, "its int8 weights have no offset")


def bias_of(graph: Graph, options: Any = None) -> Value:
    """Zeros if the case has no bias, because some kernels insist on one.

    Beside 16-bit inputs it has 64 bits, unless `options` can ask for a kernel that takes 32.
    """
    x, w = graph.case.tensors["input"], graph.case.tensors["weights"]
    values = graph.inputs.get("bias", np.zeros(graph.output.shape[-1]))
    if not x.type.quantized:
        return graph.constant(values.astype(x.dtype), x)
    like = TensorInfo(values.shape, S32).quantized(Quantization(tuple(np.ravel(x.step * w.step))))
    wide = x.type.bits == 16
    if wide and values.dtype == np.int32 and hasattr(options, "quantizedBiasType"):
        wide, options.quantizedBiasType = False, schema.TensorType.INT32
    return graph.constant(values.astype(np.int64 if wide else np.int32), like)


@TABLE("conv2d", "depthwise_conv2d")
def convolution(graph: Graph, op: Conv2d | DepthwiseConv2d) -> Value:
    check_types(graph)
    if isinstance(op, Conv2d):
        name, options, weights = "CONV_2D", schema.Conv2DOptionsT(), graph.weights("weights")
    else:
        name = "DEPTHWISE_CONV_2D"
        options = schema.DepthwiseConv2DOptionsT(depthMultiplier=op.multiplier)
        weights = graph.constant(graph.inputs["weights"][np.newaxis], graph.case.tensors["weights"])
    x, options.padding = windowed(graph, op.slides(graph.inputs["input"].shape))
    options.strideH, options.strideW = op.stride
    options.dilationHFactor, options.dilationWFactor = op.dilation
    return fused(graph, name, [x, weights, bias_of(graph, options)], options, op.activation)


@TABLE("fully_connected")
def fully_connected(graph: Graph, op: FullyConnected) -> Value:
    check_types(graph, any_offset=True)
    options = schema.FullyConnectedOptionsT(keepNumDims=len(graph.output.shape) != 2)
    inputs = [graph.input(), graph.weights("weights"), bias_of(graph, options) if op.bias else None]
    return fused(graph, "FULLY_CONNECTED", inputs, options, op.activation)


@TABLE("conv3d")
def conv3d(graph: Graph, op: Conv3d) -> Value:
    one_storage(graph.case)
    decline_unless(op.groups == 1, "its conv3d has no groups")
    weights = graph.constant(
        np.moveaxis(graph.inputs["weights"], 0, -1), graph.case.tensors["weights"]
    )
    options = schema.Conv3DOptionsT()
    x, options.padding = windowed(graph, op.slides(graph.inputs["input"].shape))
    options.strideD, options.strideH, options.strideW = op.stride
    options.dilationDFactor, options.dilationHFactor, options.dilationWFactor = op.dilation
    return fused(graph, "CONV_3D", [x, weights, bias_of(graph)], options, op.activation)


@TABLE("transposed_conv2d")
def transposed_conv2d(graph: Graph, op: TransposedConv2d) -> Value:
    check_types(graph)
    decline_unless(
        op.groups == 1 and op.dilation == (1, 1), "it has neither groups nor dilation here"
    )
    x, output = graph.input(), graph.output
    same = op.model_copy(update={"padding": "same"}).resolved({})
    options = schema.TransposeConvOptionsT(schema.Padding.SAME, *op.stride[::-1])
    if op != same:  # the whole result, of which a SLICE takes the padding off
        within = all(extra < step for extra, step in zip(op.output_padding, op.stride, strict=True))
        decline_unless(within, "its output_padding stays below the stride")
        options.padding = schema.Padding.VALID
        output = output._replace(shape=(output.shape[0], *op.uncropped(x.tensor.shape), op.filters))
    inputs = [graph.integers(output.shape), graph.weights("weights"), x, bias_of(graph, options)]
    y = fused(graph, "TRANSPOSE_CONV", inputs, options, op.activation, output)
    if y.tensor.shape == graph.output.shape:
        return y
    corner = graph.integers([0, op.padding[0], op.padding[2], 0])
    return graph.move("SLICE", y, corner, graph.integers(graph.output.shape))


@TABLE("matmul")
def matmul(graph: Graph, op: Matmul) -> Value:
    one_storage(graph.case, "input", "other", *["output"] * (graph.output.type is not S32))
    decline_unless(not graph.case.tensors["other"].type.per_channel, "its matmul has one scale")
    offsets = any(tensor.offset for tensor in graph.case.tensors.values())
    decline_unless(graph.output.type is not S32 or not offsets, "its raw products have no offsets")
    options = schema.BatchMatMulOptionsT(op.transpose_input, op.transpose_other)
    return graph.op("BATCH_MATMUL", graph.input(), graph.input("other"), options=options)


@TABLE("pool2d")
def pool2d(graph: Graph, op: Pool2d) -> Value:
    source = graph.case.tensors["input"]
    slides = op.slides(source.shape)
    if op.function == "max":
        x, padding = windowed(graph, slides, outside=-math.inf)
    else:
        decline_unless(source.encodes_like(graph.output), "its means keep the input's encoding")
        x, padding = _averaged(graph, op, slides)
    name = POOLS[op.function]
    options = schema.Pool2DOptionsT(padding, *op.stride[::-1], *op.kernel[::-1])
    if op.activation:
        decline_unless(source.encodes_like(graph.output), "it clamps in the input's encoding")
    pooled = source._replace(shape=graph.output.shape)
    return graph.requantized(fused(graph, name, [x], options, op.activation, pooled))


def _averaged(graph: Graph, op: Pool2d, slides: Sequence[Slide]) -> tuple[Value, int]:
    """LiteRT divides by the number of cells inside its input."""
    padding = named_padding(slides)
    divisors = [(s, s.cells(op.count_padding)) for s in slides]
    if padding is not None and all((cells == s.cells(False)).all() for s, cells in divisors):
        return graph.input(), padding
    if all((cells == s.kernel).all() for s, cells in divisors):
        return _extended(graph, graph.input(), slides), schema.Padding.VALID
    raise Unsupported("it leaves padding out of a mean only if that is `same`")
