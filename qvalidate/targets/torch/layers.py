"""PyTorch's convolutions, dense layers and pooling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from qvalidate.numerics.arrays import Array
from qvalidate.ops.convolution import Conv2d, DepthwiseConv2d
from qvalidate.ops.convolution_variants import Conv3d, TransposedConv2d
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.pooling import Pool2d
from qvalidate.ops.products import Weighted
from qvalidate.ops.window import Slide
from qvalidate.targets.table import by_input_channel, decline_fused, decline_unless, one_storage
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor
from qvalidate.targets.torch.elementwise import fused, quantized
from qvalidate.targets.torch.movement import padded


def parameters(call: TorchCall, weights: Array, axis: int = 0) -> tuple[TorchTensor, TorchTensor]:
    """(weights, bias), given the weights in PyTorch's order with the filters along `axis`."""
    tensors = call.case.tensors
    bias = call["bias"]
    if call.quantized:
        one_storage(call.case, "input", "output")
        decline_unless(tensors["weights"].dtype == np.int8, "its quantized weights are int8")
        if bias is not None:  # it takes a real bias
            bias = bias.cpu() * torch.tensor(tensors["bias"].scale, dtype=torch.float64)
            bias = bias.float()
    else:
        one_storage(call.case)
    return call.tensor(weights, tensors["weights"]._replace(shape=weights.shape, axis=axis)), bias


def _integer_layer(
    call: TorchCall, op: Weighted, name: str, x: TorchTensor, packed: Any
) -> TorchTensor:
    if op.activation and op.activation.function == "relu":
        return getattr(quantized, f"{name}_relu")(x, packed, *call.encoding)
    return fused(call, getattr(quantized, name)(x, packed, *call.encoding), op.activation)


@TABLE("conv2d", "conv3d", "depthwise_conv2d")
def convolution(call: TorchCall, op: Conv2d | Conv3d | DepthwiseConv2d) -> TorchTensor:
    slides, weights = op.slides(call.inputs["input"].shape), call.inputs["weights"]
    if isinstance(op, DepthwiseConv2d):
        weights = np.moveaxis(weights, -1, 0)[..., np.newaxis]
    held = parameters(call, np.moveaxis(weights, -1, 1))
    x, padding = call.channels_first(), [s.before for s in slides]
    if any(s.before != s.after for s in slides):
        x, padding = padded(x, [(s.before, s.after) for s in slides]), [0] * len(slides)
    geometry = op.stride, padding, op.dilation, op.group_count(call.case.tensors)
    name = f"conv{len(slides)}d"
    if call.quantized:
        packed = getattr(quantized, f"{name}_prepack")(*held, *geometry)
        return _integer_layer(call, op, name, x, packed).movedim(1, -1)
    return fused(call, getattr(functional, name)(x, *held, *geometry), op.activation).movedim(1, -1)


@TABLE("fully_connected")
def fully_connected(call: TorchCall, op: FullyConnected) -> TorchTensor:
    held, x = parameters(call, call.inputs["weights"]), call["input"]
    x = x if x.dim() > 1 else x.unsqueeze(0)
    if call.quantized:
        y = _integer_layer(call, op, "linear", x, quantized.linear_prepack(*held))
    else:
        y = fused(call, functional.linear(x, *held), op.activation)
    return y.reshape(call.output.shape)


@TABLE("transposed_conv2d")
def transposed_conv2d(call: TorchCall, op: TransposedConv2d) -> TorchTensor:
    decline_unless(
        op.groups == 1 or not call.case.tensors["weights"].type.per_channel,
        "no one axis of its grouped weights runs over the filters",
    )
    held = parameters(call, by_input_channel(call.inputs["weights"], op.groups), axis=1)
    assert op.padding != "same"
    (top, bottom, left, right), x = op.padding, call.channels_first()
    padding = min(top, bottom), min(left, right)  # the rest is cropped afterwards
    geometry = op.stride, padding, op.output_padding
    if call.quantized:
        packed = quantized.conv_transpose2d_prepack(*held, *geometry, op.dilation, op.groups)
        y = quantized.conv_transpose2d(x, packed, *call.encoding)
    else:
        y = functional.conv_transpose2d(x, *held, *geometry, op.groups, op.dilation)
    y = y[
        ...,
        top - padding[0] : (padding[0] - bottom) or None,
        left - padding[1] : (padding[1] - right) or None,
    ]
    return fused(call, y, op.activation).movedim(1, -1)


def _is_even(slides: Sequence[Slide]) -> bool:
    """Whether PyTorch's pooling can state this padding."""
    return all(s.before == s.after <= s.kernel // 2 for s in slides)


@TABLE("pool2d")
def pool2d(call: TorchCall, op: Pool2d) -> TorchTensor:
    decline_fused(call.case)
    slides, x = op.slides(call.inputs["input"].shape), call.channels_first()
    padding, ceil = [s.before for s in slides], op.ceil_mode
    if not _is_even(slides) or op.function == "l2":
        whole = all((s.cells(op.count_padding) == s.kernel).all() for s in slides)
        decline_unless(whole or op.function == "max", "it cannot leave this padding out of a mean")
        source = call.case.tensors["input"]
        lowest = (source.type.lowest - source.offset) * source.step if call.quantized else -math.inf
        x = padded(
            x, [(s.before, s.overhang) for s in slides], lowest if op.function == "max" else 0
        )
        padding, ceil = [0, 0], False
    if op.function == "max":
        y = functional.max_pool2d(x, op.kernel, op.stride, padding, ceil_mode=ceil)
        return call.requantized(y.movedim(1, -1))
    if op.function == "l2":
        decline_unless(x.dtype == torch.float32, "its lp_pool2d rounds each square")
        y = functional.lp_pool2d(x, 2, op.kernel, op.stride) / math.prod(op.kernel) ** 0.5
    else:
        y = functional.avg_pool2d(x, op.kernel, op.stride, padding, ceil, op.count_padding)
    return call.rounded(y.movedim(1, -1))
