"""PyTorch's operators that combine the values along some axes."""

import math

import torch
from torch.nn import functional

from qvalidate.numerics.dtypes import F32
from qvalidate.ops.cumsum import Cumsum
from qvalidate.ops.group_norm import GroupNorm
from qvalidate.ops.normalization import BatchNorm, InstanceNorm, L2Norm, LayerNorm, RmsNorm
from qvalidate.ops.reduction import ExtremeIndex, OverAxes
from qvalidate.ops.softmax import Softmax
from qvalidate.ops.top_k import TopK
from qvalidate.targets.table import decline_unless, one_storage
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor, torch_type
from qvalidate.targets.torch.elementwise import fused, quantized


@TABLE("softmax")
def softmax(call: TorchCall, op: Softmax) -> TorchTensor:
    one_storage(call.case)
    source = call.case.tensors["input"]
    if call.quantized:
        decline_unless(op.beta > 0 and not op.log, "it has only the plain quantized softmax")
        # beta only changes what one step of the input is worth.
        x = call.tensor(call.inputs["input"], source.rescaled(scale=source.step * op.beta))
        return quantized.softmax(x, op.axis % x.dim(), *call.encoding)
    decline_unless(op.beta == 1 or source.type is F32, "beta × input would be rounded first")
    return (torch.log_softmax if op.log else torch.softmax)(call["input"] * op.beta, op.axis)


def _coefficients(call: TorchCall, *names: str) -> list[TorchTensor]:
    one_storage(call.case, *(("input", "output") if call.quantized else ()))
    return [call[name] for name in names]


@TABLE("batch_norm")
def batch_norm(call: TorchCall, op: BatchNorm) -> TorchTensor:
    gamma, beta, mean, variance = _coefficients(call, "gamma", "beta", "mean", "variance")
    shape = call.output.shape
    x = call["input"].reshape(math.prod(shape[: op.axis]), shape[op.axis], -1, 1)
    if call.quantized:
        y = quantized.batch_norm(x, gamma, beta, mean, variance, op.epsilon, *call.encoding)
    else:
        y = functional.batch_norm(x, mean, variance, gamma, beta, eps=op.epsilon)
    return fused(call, y, op.activation).reshape(shape)


@TABLE("layer_norm", "rms_norm")
def row_norm(call: TorchCall, op: LayerNorm | RmsNorm) -> TorchTensor:
    coefficients, last = _coefficients(call, *op.coefficients), tuple(range(-len(op.axes), 0))
    arguments = (
        call["input"].movedim(op.axes, last),
        coefficients[0].shape,
        *coefficients,
        op.epsilon,
    )
    if call.quantized and op.centres:
        return quantized.layer_norm(*arguments, *call.encoding).movedim(last, op.axes)
    call.decline_quantized()
    return getattr(functional, op.name)(*arguments).movedim(last, op.axes)


@TABLE("instance_norm")
def instance_norm(call: TorchCall, op: InstanceNorm) -> TorchTensor:
    x, (gamma, beta) = call.channels_first(), _coefficients(call, *op.coefficients)
    if call.quantized:
        return quantized.instance_norm(x, gamma, beta, op.epsilon, *call.encoding).movedim(1, -1)
    return functional.instance_norm(x, weight=gamma, bias=beta, eps=op.epsilon).movedim(1, -1)


@TABLE("group_norm")
def group_norm(call: TorchCall, op: GroupNorm) -> TorchTensor:
    arguments = call.channels_first(), op.groups, *_coefficients(call, *op.coefficients), op.epsilon
    if call.quantized:
        return quantized.group_norm(*arguments, *call.encoding).movedim(1, -1)
    return torch.group_norm(*arguments).movedim(1, -1)


@TABLE("l2_norm")
def l2_norm(call: TorchCall, op: L2Norm) -> TorchTensor:
    one_storage(call.case)
    decline_unless(call.output.type is F32, "it rounds the norm to the input's type")
    return functional.normalize(call["input"], dim=op.axis, eps=math.sqrt(op.epsilon))


@TABLE("reduce_sum", "reduce_mean", "reduce_prod", "reduce_min", "reduce_max")
def reduction(call: TorchCall, op: OverAxes) -> TorchTensor:
    x = call["input"]
    if op.name == "reduce_mean":
        return call.rounded(x.mean(op.axes, op.keep_dims))
    call.decline_quantized()
    if op.name == "reduce_sum":
        one_storage(call.case)
        return x.sum(op.axes, op.keep_dims, dtype=x.dtype)
    if op.name == "reduce_prod":  # it takes one axis
        one_storage(call.case)
        rows = x.movedim(op.axes, tuple(range(-len(op.axes), 0))).flatten(-len(op.axes))
        return rows.prod(-1).reshape(call.output.shape)
    return (torch.amax if op.name == "reduce_max" else torch.amin)(x, op.axes, op.keep_dims)


@TABLE("argmin", "argmax")
def extreme_index(call: TorchCall, op: ExtremeIndex) -> TorchTensor:
    if call.quantized:
        return (torch.max if op.largest else torch.min)(call["input"], op.axis, op.keep_dims)[
            1
        ].int()
    return getattr(torch, op.name)(call["input"], op.axis, op.keep_dims).int()


@TABLE("cumsum")
def cumsum(call: TorchCall, op: Cumsum) -> TorchTensor:
    one_storage(call.case)
    call.decline_quantized()
    decline_unless(not op.exclusive, "its cumsum is inclusive")
    x, flipped = call["input"], [op.axis] * op.reverse
    return x.flip(flipped).cumsum(op.axis, dtype=x.dtype).flip(flipped)


@TABLE("top_k")
def top_k(call: TorchCall, op: TopK) -> list[TorchTensor]:
    values, indices = torch.topk(call["input"], op.k, op.axis, op.largest, op.sorted)
    return [call.requantized(values), indices.to(torch_type(call.case.tensors["indices"]))]
