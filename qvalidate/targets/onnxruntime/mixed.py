"""ONNX Runtime's low-bit and mixed products. The case's contract chooses among them."""

import math

import numpy as np

from qvalidate.numerics.dtypes import F16, F32, FLOATS, QASYMM8, QSYMM8, S32
from qvalidate.numerics.packing import pack_bits
from qvalidate.ops.convolution import Convolution2d, Grouped
from qvalidate.ops.mixed import Product
from qvalidate.records.contract import Contract
from qvalidate.targets.linear import Linear, by_run, holds, is_plain_integer, run_length, unsigned
from qvalidate.targets.onnxruntime.elementwise import activated
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import decline_unless

_BLOCKS = (16, 32, 64, 128, 256)


def product(graph: Graph, op: Product) -> str | list[str]:
    x, weights = graph.tensors["input"], graph.tensors[op.second]
    bytewise = is_plain_integer(weights, 8) and not weights.has_blocks
    if isinstance(op, Grouped | Convolution2d) and bytewise and x.type in FLOATS:
        return TABLE[op.name](graph, op)  # the weights go through a DequantizeLinear
    layer, dynamic = Linear.of(graph.case, graph.inputs), graph.case.contract.dynamic
    graph.inputs["input"] = layer.rows
    narrow = x.type is F16 and graph.output.type is F16 and holds(F16, np.asarray(weights.step))
    graph.working = F16 if narrow and not (layer.bias or layer.activation) else F32
    if x.type not in FLOATS:
        decline_unless(bytewise and op.is_counted(graph.tensors), f"it has no {layer.types}")
        sums = _of_integers(graph, layer)
    elif bytewise and dynamic and (dynamic.type, dynamic.size) == (QASYMM8, "tensor"):
        graph.widen()
        sums = graph.op("ms.DynamicQuantizeMatMul", graph.real(), *_columns(graph, layer))
    elif weights.type.format.levels:
        sums = _normal_float(graph, layer)
    else:
        sums = _n_bits(graph, layer, graph.case.contract)
    if graph.output.type is S32:
        return graph.reshaped(graph.op("Add", sums, graph.weights("bias")) if layer.bias else sums)
    if layer.bias:
        sums = graph.op("Add", sums, graph.real("bias", held=True))
    return graph.reshaped(graph.result(activated(graph, sums, layer.activation)))


def _columns(graph: Graph, layer: Linear) -> tuple[str, str, str]:
    """(values as [K, N], scale, offset)"""
    return graph.constant(layer.weights.stored.T), *graph.encoding(layer.weights.tensor)


def _of_integers(graph: Graph, layer: Linear) -> str:
    decline_unless(layer.x.tensor.type.bits == 8, f"it has no {layer.types}")
    (x, x_scale, x_offset), (w, w_scale, w_offset) = graph.quantized(), _columns(graph, layer)
    if graph.output.type is S32:
        return graph.op("MatMulInteger", x, w, x_offset, w_offset)
    return graph.op("ms.MatMulIntegerToFloat", x, w, x_scale, w_scale, x_offset, w_offset)


def _accuracy_level(contract: Contract) -> int:
    if not (dynamic := contract.dynamic):
        return {"tf32": 1, "f16": 2, "bf16": 3}.get(contract.operands or "", 0)
    usual = (dynamic.type, dynamic.scale_type) == (QSYMM8, F32) and dynamic.size in _BLOCKS
    return 4 if usual else 0


def _n_bits(graph: Graph, layer: Linear, contract: Contract) -> str:
    tensor, level = layer.weights.tensor, _accuracy_level(contract)
    decline_unless(is_plain_integer(tensor, 2, 4, 8), f"it has no {layer.types}")
    block = math.gcd(run_length(tensor) or tensor.block[-1] * _BLOCKS[-1], _BLOCKS[-1])
    block = tensor.block[-1] if tensor.blocking and tensor.block[-1] in _BLOCKS else block
    if level == 4 and contract.dynamic and isinstance(contract.dynamic.size, int):
        block = contract.dynamic.size
    decline_unless(block in _BLOCKS, "its blocks are multiples of 16")
    bits, (scales, offsets) = tensor.type.bits, by_run(tensor, block)
    offsets = offsets - int(tensor.type.lowest)
    codes = np.pad(unsigned(layer.weights), [(0, 0), (0, -layer.terms % block)])
    packed = np.frombuffer(pack_bits(codes, bits), np.uint8).reshape(*scales.shape, -1)
    operands = [graph.real(), graph.constant(packed), graph.constant(scales, graph.working.storage)]
    if tensor.has_fractional_offsets:
        decline_unless(graph.working is F32 or holds(F16, offsets), "its zero points are f16 here")
        operands.append(graph.constant(offsets, graph.working.storage))
    elif (offsets != 1 << bits - 1).any():
        whole_bytes = np.pad(offsets, [(0, 0), (0, -offsets.shape[1] % (8 // bits))])
        zero_points = np.frombuffer(pack_bits(whole_bytes.astype(np.uint8), bits), np.uint8)
        operands.append(graph.constant(zero_points.reshape(layer.units, -1)))
    sizes = {"K": layer.terms, "N": layer.units, "bits": bits, "block_size": block}
    return graph.op("ms.MatMulNBits", *operands, **sizes, accuracy_level=level)


def _normal_float(graph: Graph, layer: Linear) -> str:
    """bitsandbytes' layout: blocks run on from row to row, and the high nibble comes first."""
    block = layer.weights.tensor.block[-1]
    decline_unless(layer.terms % block == 0, "its blocks do not end with a row")
    swapped = layer.weights.stored.reshape(-1, 2)[:, ::-1]
    codes = graph.constant(np.frombuffer(pack_bits(swapped, 4), np.uint8))
    graph.widen()
    scales = graph.constant(by_run(layer.weights.tensor, block)[0].ravel(), np.float32)
    sizes = {"K": layer.terms, "N": layer.units, "block_size": block}
    return graph.op("ms.MatMulBnb4", graph.real(), codes, scales, **sizes, quant_type=1)
