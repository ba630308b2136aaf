"""LiteRT's layers with narrow weights, and its dynamic-range layers."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.dtypes import F16, F32
from qvalidate.ops.convolution import Conv2d, DepthwiseConv2d
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.mixed import Product
from qvalidate.records.tensor import Operand, TensorInfo
from qvalidate.targets.linear import Linear, by_run, holds, is_plain_integer, run_length
from qvalidate.targets.litert.elementwise import fused
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.table import decline_unless


def product(graph: Graph, op: Product) -> Value | list[Value]:
    tensors = graph.case.tensors
    x, weights = tensors["input"], tensors[op.second]
    usual = is_plain_integer(weights, 2, 4, 8) and weights.dtype == np.int8
    decline_unless(usual and not np.any(weights.offset), "its mixed layers take symmetric integers")
    counts = op.sums_integers(tensors) and x.type.bits >= 8 and graph.output.type.quantized
    floats = all(t.type is F32 for t in tensors.values() if t is not weights)
    decline_unless(counts or floats, "its layers are quantized throughout, or f32 but for weights")
    if isinstance(op, Conv2d | DepthwiseConv2d) or (counts and isinstance(op, FullyConnected)):
        decline_unless(not weights.has_blocks, "only its dense f32 layers have blocks")
        decline_unless(
            weights.type.bits > 2 or isinstance(op, FullyConnected), "int2 is for dense layers"
        )
        return TABLE[op.name](graph, op)
    decline_unless(floats, f"its {op.name} has no narrow weights")
    layer, dynamic = Linear.of(graph.case, graph.inputs), graph.case.contract.dynamic
    graph.inputs = {**graph.inputs, "input": layer.rows}
    rows = graph.input(tensor=x._replace(shape=layer.rows.shape))
    inputs = [rows, _weights(graph, layer.weights), layer.bias and graph.weights("bias")]
    options = schema.FullyConnectedOptionsT()
    options.asymmetricQuantizeInputs = not dynamic or dynamic.type.takes_offsets
    flat = graph.output._replace(shape=(len(layer.rows), layer.units))
    sums = fused(graph, "FULLY_CONNECTED", inputs, options, layer.activation, flat)
    return (
        sums
        if sums.tensor.shape == graph.output.shape
        else graph.reshaped(sums, graph.output.shape)
    )


def _weights(graph: Graph, weights: Operand) -> Value:
    tensor, codes = weights
    if not tensor.has_blocks:
        return graph.constant(codes, tensor)
    bare = TensorInfo(tensor.shape, tensor.type, axis=0)
    if not (block := run_length(tensor)):
        scales = by_run(tensor, tensor.shape[-1])[0].ravel()
        return graph.constant(
            codes,
            bare,
            schema.QuantizationParametersT(
                scale=scales.astype(np.float32), zeroPoint=np.zeros(len(scales), np.int64)
            ),
        )
    scales = by_run(tensor, block)[0]
    decline_unless(
        tensor.type.bits == 4 and holds(F16, scales), "its blocks are int4, with f16 scales"
    )
    decline_unless(tensor.shape[-1] % block == 0, "it has no partial blocks")
    held = graph.constant(scales.astype(np.float16), TensorInfo(scales.shape, F16))
    details = schema.BlockwiseQuantizationT(scales=held.id, zeroPoints=-1, blockSize=block)
    kind = schema.QuantizationDetails.BlockwiseQuantization
    return graph.constant(
        codes, bare, schema.QuantizationParametersT(detailsType=kind, details=details)
    )
