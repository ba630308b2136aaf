"""PyTorch's int4, int8 and fp8 products."""

import math

import numpy as np
import torch

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32, FLOATS, QASYMM8, S32, SMALL_FLOATS, DType
from qvalidate.numerics.packing import pack_bits
from qvalidate.ops.mixed import Product
from qvalidate.records.errors import Unsupported
from qvalidate.records.tensor import Operand, TensorInfo
from qvalidate.targets.foreign import to_torch
from qvalidate.targets.linear import Linear, by_run, holds, is_plain_integer, run_length, unsigned
from qvalidate.targets.table import decline_unless
from qvalidate.targets.torch.call import TorchCall, TorchTensor
from qvalidate.targets.torch.elementwise import fused, quantized

aten = torch.ops.aten
_GROUPS = (32, 64, 128, 256)


def product(call: TorchCall, op: Product) -> TorchTensor:
    layer, output = Linear.of(call.case, call.inputs), call.output.type
    x, weights, dynamic = layer.x.tensor, layer.weights.tensor, call.case.contract.dynamic
    decline_unless(output.is_float or output is S32, "its mixed products are not requantized")
    if x.type in SMALL_FLOATS and weights.type in SMALL_FLOATS:
        plain = not (layer.bias or layer.activation or call.output.quantization)
        decline_unless(plain or output in FLOATS, "its fp8 outputs are the sums alone")
        sums = _scaled(call, layer)
    elif output is S32:
        sums = _of_integers(call, layer)
    elif x.type is not output or not is_plain_integer(weights, 4, 8):
        raise Unsupported(f"it has no {layer.types} with an output of {output}")
    elif weights.type.bits == 4:
        quantizes = dynamic and dynamic.type.takes_offsets and dynamic.size == "row"
        sums = (_dynamic_int4 if quantizes and call.device == "cpu" else _int4)(call, layer)
    elif dynamic and (dynamic.type, dynamic.size) == (QASYMM8, "tensor"):
        sums = _dynamic_int8(call, layer)
    else:
        sums = _int8(call, layer)
    if layer.bias:
        decline_unless(layer.bias.tensor.type is output, "its bias has the output's type")
        sums = sums + call["bias"]
    return fused(call, sums, layer.activation).reshape(call.output.shape)


def _tensor(call: TorchCall, values: Array) -> TorchTensor:
    decline_unless(hasattr(torch, values.dtype.name), f"it has no {values.dtype.name}")
    # A copy is aligned as PyTorch's own tensors are, on which its kernels rely.
    return to_torch(np.array(values, order="C"), call.device).clone()


def _in_type(call: TorchCall, values: Array, dtype: DType, what: str) -> TorchTensor:
    """Rounding them is up to the case's contract."""
    may_round = call.case.contract.operands == dtype.name and what == "scales"
    decline_unless(may_round or holds(dtype, values), f"its {what} are {dtype}, like the input")
    return _tensor(call, values.astype(np.float32).astype(dtype.storage))


def _by_row(operand: Operand) -> Array:
    tensor = operand.tensor
    decline_unless(not np.any(tensor.offset), "its kernel takes no offset")
    decline_unless(not run_length(tensor), "its kernel has one scale for each row")
    return by_run(tensor, tensor.shape[-1])[0][:, 0]


def _int8(call: TorchCall, layer: Linear) -> TorchTensor:
    decline_unless(layer.weights.stored.dtype == np.int8, "its 8-bit weights are signed")
    scales = _in_type(call, _by_row(layer.weights), layer.x.tensor.type, "scales")
    weights = _tensor(call, layer.weights.stored)
    return aten._weight_int8pack_mm(_tensor(call, layer.rows), weights, scales)


def _dynamic_int8(call: TorchCall, layer: Linear) -> TorchTensor:
    tensor = layer.weights.tensor
    usual = layer.x.tensor.type is F32 and tensor.dtype == np.int8 and not tensor.has_blocks
    decline_unless(usual, "its dynamic layers take f32 by int8 without blocks")
    packed = quantized.linear_prepack(call.tensor(layer.weights.stored, tensor), None)
    return quantized.linear_dynamic(_tensor(call, layer.rows), packed, False)


def _of_integers(call: TorchCall, layer: Linear) -> TorchTensor:
    plain = all(x.stored.dtype == np.int8 and not x.tensor.offset for x in layer[:2])
    decline_unless(plain, "its raw products are of int8 with no offsets")
    tiled = len(layer.rows) > 16 and layer.terms % 8 == layer.units % 8 == 0
    decline_unless(tiled or call.device == "cpu", "it needs 17 rows, and multiples of 8 otherwise")
    return torch._int_mm(_tensor(call, layer.rows), _tensor(call, layer.weights.stored).T)


def _group(tensor: TensorInfo) -> int:
    group = math.gcd(run_length(tensor), tensor.shape[-1], _GROUPS[-1])
    decline_unless(group in _GROUPS, "its rows and groups are multiples of 32")
    return group


def _int4(call: TorchCall, layer: Linear) -> TorchTensor:
    """real = (code − 8) × scale + addend"""
    tensor, dtype, codes = layer.weights.tensor, layer.x.tensor.type, unsigned(layer.weights)
    scales, offsets = by_run(tensor, group := _group(tensor))
    addends = scales * (8 + tensor.type.lowest - offsets)
    pairs = _in_type(call, scales.T, dtype, "scales"), _in_type(call, addends.T, dtype, "addends")
    x, pairs = _tensor(call, layer.rows), torch.stack(pairs, dim=-1)
    if call.device == "cpu":
        packed = aten._convert_weight_to_int4pack_for_cpu(_tensor(call, codes.astype(np.int32)), 2)
        return aten._weight_int4pack_mm_for_cpu(x, packed, group, pairs)
    decline_unless(layer.units % 8 == 0, "its units are a multiple of 8")
    high_first = _tensor(call, codes[:, ::2] << 4 | codes[:, 1::2])
    packed = aten._convert_weight_to_int4pack(high_first, math.gcd(layer.terms // 16, 8))
    return aten._weight_int4pack_mm(x, packed, group, pairs)


def _dynamic_int4(call: TorchCall, layer: Linear) -> TorchTensor:
    tensor = layer.weights.tensor
    decline_unless(layer.x.tensor.type is F32, "its dynamic int4 layers take f32")
    decline_unless(layer.terms % 2 == 0, "its rows are whole bytes")
    group = _group(tensor) if run_length(tensor) else layer.terms
    scales, offsets = by_run(tensor, group)
    decline_unless((offsets == 8 + tensor.type.lowest).all(), "its dynamic int4 is symmetric")
    codes = np.frombuffer(pack_bits(unsigned(layer.weights), 4), np.uint8).reshape(layer.units, -1)
    sizes, scales = (group, layer.terms, layer.units), _tensor(call, scales.astype(np.float32))
    packed = aten._dyn_quant_pack_4bit_weight(_tensor(call, codes), scales, None, *sizes)
    return aten._dyn_quant_matmul_4bit(_tensor(call, layer.rows), packed, *sizes)


def _scaled(call: TorchCall, layer: Linear) -> TorchTensor:
    x, weights = layer.x.tensor, layer.weights.tensor
    if all(np.size(tensor.step) == 1 for tensor in (x, weights)):
        scales = [np.reshape(tensor.step, ()) for tensor in (x, weights)]
    elif run_length(x) or run_length(weights):
        in_tiles = (x.block, weights.block) == ((1, 128), (128, 128)) and call.device != "cpu"
        decline_unless(in_tiles, "its blocks are 1 by 128 and 128 by 128, on a GPU")
        scales = [x.scale.T, weights.scale]
    else:
        scales = [_by_row(layer.x)[:, np.newaxis], _by_row(layer.weights)[np.newaxis]]
    x_scale, weight_scale = (_tensor(call, np.asarray(scale, np.float32)) for scale in scales)
    if run_length(weights):  # like the weights, these are wanted in column-major order
        x_scale, weight_scale = x_scale.T, weight_scale.T
    return torch._scaled_mm(
        _tensor(call, layer.rows),
        _tensor(call, layer.weights.stored).T,
        x_scale,
        weight_scale,
        out_dtype=getattr(torch, call.output.type.storage_name),
        use_fast_accum=call.case.accumulator == "f22_fast",
    )
