"""ONNX Runtime's quantizers and casts."""

from typing import Any

import ml_dtypes
import numpy as np

from qvalidate.numerics.dtypes import F32, INTEGERS, LOW_BIT, SMALL_FLOATS
from qvalidate.ops.conversion import Cast, Quantize
from qvalidate.ops.dynamic_quantize import DynamicQuantize
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.onnxruntime.graph import TABLE, Graph, onnx_type
from qvalidate.targets.table import decline_saturation, decline_unless


def _element_type(tensor: TensorInfo) -> Any:
    dtype = tensor.type
    known = dtype.bits in (4, 8, 16) and not dtype.format.levels
    decline_unless(known, f"it has no type {dtype}")
    is_narrow = dtype.bits == 4 and not dtype.is_float
    return getattr(ml_dtypes, dtype.storage_name.replace("8", "4")) if is_narrow else tensor.dtype


def _linear(graph: Graph, name: str, values: str, tensor: TensorInfo, **attributes: int) -> str:
    """QuantizeLinear or DequantizeLinear, for any type and any blocks along one axis."""
    decline_unless(not tensor.has_fractional_offsets, "its offsets are whole numbers")
    scale, attributes["axis"] = np.array(tensor.scale if tensor.quantization else 1), tensor.axis
    if tensor.blocking and scale.size > 1:
        axis = attributes["axis"] = tensor.blocking.axis
        attributes["block_size"] = size = tensor.block[axis]
        decline_unless(size == np.prod(tensor.block), "its blocks run along one axis")
    elif tensor.blocking:
        scale = scale.reshape(())
    offsets = np.broadcast_to(
        np.squeeze(tensor.offset) if not scale.ndim else tensor.offset, scale.shape
    )
    operands = graph.constant(scale, np.float32), graph.constant(offsets, _element_type(tensor))
    return graph.op(name, values, *operands, **attributes)


def _is_ordinary(tensor: TensorInfo) -> bool:
    return not (tensor.has_blocks or tensor.type in LOW_BIT)


@TABLE("quantize")
def quantize(graph: Graph, op: Quantize) -> str:
    if _is_ordinary(output := graph.output):
        return graph.result(graph.real())
    graph.widen()
    codes = _linear(graph, "QuantizeLinear", graph.real(), output, saturate=int(op.saturate))
    return codes if _element_type(output) == output.dtype else graph.cast(codes, output.dtype)


@TABLE("dequantize", "requantize")
def from_codes(graph: Graph, op: Operator) -> str:
    if _is_ordinary(source := graph.tensors["input"]):
        return graph.result(graph.real())
    graph.widen()
    codes = graph.constant(graph.inputs["input"], _element_type(source))
    return graph.result(_linear(graph, "DequantizeLinear", codes, source))


@TABLE("cast")
def cast(graph: Graph, op: Cast) -> str:
    decline_saturation(graph.case)
    for tensor in graph.tensors.values():
        decline_unless(tensor.type.bits >= 8, f"it does not cast {tensor.type}")
    x, output = graph.input(), graph.output
    if output.type in SMALL_FLOATS:
        return graph.op("Cast", x, to=onnx_type(output.dtype), saturate=int(op.saturate))
    if op.nearest and graph.tensors["input"].type.is_float and output.type in INTEGERS:
        x = graph.op("Round", x)
    return graph.cast(x, output.dtype)


@TABLE("dynamic_quantize")
def dynamic_quantize(graph: Graph, op: DynamicQuantize) -> list[str]:
    scale, offset = graph.tensors["scale"], graph.tensors.get("offset")
    is_usual = op.to == "qasymm8" and scale.size == 1 and scale.type is F32
    decline_unless(is_usual, "it chooses one f32 scale and one offset, for qasymm8")
    assert offset
    graph.widen()
    codes, *chosen = graph.node("DynamicQuantizeLinear", graph.real(), outputs=3)
    chosen[1] = graph.cast(chosen[1], offset.dtype)
    return [codes, *(graph.reshaped(value, scale.shape) for value in chosen)]
