"""PyTorch's activations, arithmetic and conversions."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn import functional

from qvalidate.numerics.dtypes import F32, INTEGERS
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.elementwise import Elementwise
from qvalidate.records.activation import Activation
from qvalidate.records.errors import Unsupported
from qvalidate.targets.table import (
    clamp_of,
    decline_fused,
    decline_saturation,
    decline_unless,
    one_storage,
)
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor

quantized = torch.ops.quantized

# By (function, a, b).
_FUNCTIONS: dict[tuple[str, float, float], Callable[[TorchTensor], TorchTensor]] = {
    ("identity", 0, 0): torch.clone,
    ("abs", 0, 0): torch.abs,
    ("square", 0, 0): torch.square,
    ("sqrt", 0, 0): torch.sqrt,
    ("relu", 0, 0): torch.relu,
    ("bounded_relu", 6, 0): functional.relu6,
    ("logistic", 0, 0): torch.sigmoid,
    ("tanh", 1, 1): torch.tanh,
    ("soft_relu", 0, 0): functional.softplus,
    ("hard_swish", 0, 0): functional.hardswish,
    ("swish", 1, 0): functional.silu,
    ("gelu", 0, 0): functional.gelu,
    ("gelu_tanh", 0, 0): partial(functional.gelu, approximate="tanh"),
    ("hard_sigmoid", 1 / 6, 0.5): functional.hardsigmoid,
}


def activated(x: TorchTensor, f: Activation) -> TorchTensor:
    if function := _FUNCTIONS.get((f.function, f.a, f.b)):
        return function(x)
    if f.bounds:
        return torch.clamp(x, *f.bounds)
    if f.function in ("leaky_relu", "elu"):
        return getattr(functional, f.function)(x, f.a)
    decline_unless(x.dtype == torch.float32, f"this {f.function} would round more than once")
    if f.function == "linear":
        return x * f.a + f.b
    if f.function == "hard_sigmoid":
        return torch.clamp(x * f.a + f.b, 0, 1)
    return torch.tanh(x * f.b) * f.a if f.function == "tanh" else x * torch.sigmoid(x * f.a)


def fused(call: TorchCall, x: TorchTensor, f: Activation | None) -> TorchTensor:
    """An activation of values that already have the output's type."""
    if f and call.output.type is not F32:
        clamp_of(f)
    return activated(x, f) if f else x


@TABLE("activation")
def activation(call: TorchCall, op: ActivationLayer) -> TorchTensor:
    x = call["input"]
    if op.bounds:
        return activated(call.requantized(x), op)
    one_storage(call.case)
    if not call.quantized:
        return activated(x, op)
    match op.function:
        case "leaky_relu":
            return quantized.leaky_relu(x, op.a, False, *call.encoding)
        case "elu":
            return quantized.elu(x, *call.encoding, op.a)
        case "hard_swish":
            return quantized.hardswish(x, *call.encoding)
        case "logistic":
            return call.rounded(quantized.sigmoid(x, *call.encoding))
        case "tanh" | "gelu":
            return call.rounded(activated(x, op))
    raise Unsupported(f"it has no quantized {op.function}")


@TABLE("add", "sub", "mul", "div", "pow", "minimum", "maximum")
@TABLE("exp", "log", "rsqrt", "neg", "floor", "round", "erf", "sin", "cos")
def same_name(call: TorchCall, op: Elementwise) -> TorchTensor:
    one_storage(call.case)
    decline_saturation(call.case)
    decline_fused(call.case)
    operands = [call[name] for name in op.operands]
    if call.quantized and op.name in ("add", "mul"):
        return getattr(quantized, op.name)(*operands, *call.encoding)
    call.decline_quantized()
    if op.name == "div" and call.output.type in INTEGERS:
        return torch.div(*operands, rounding_mode="trunc")
    return getattr(torch, op.name)(*operands)


@TABLE("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
def comparison(call: TorchCall, op: Elementwise) -> TorchTensor:
    return getattr(torch, "eq" if op.name == "equal" else op.name)(call["input"], call["other"])


@TABLE("squared_difference")
def squared_difference(call: TorchCall, op: Elementwise) -> TorchTensor:
    one_storage(call.case)
    call.decline_quantized()
    x, y = torch.broadcast_tensors(call["input"], call["other"])
    return functional.mse_loss(x, y, reduction="none")


@TABLE("prelu")
def prelu(call: TorchCall, op: Elementwise) -> TorchTensor:
    one_storage(call.case)
    x, alpha = call["input"], call["alpha"]
    # Its slopes run along axis 1, so every axis that they cover becomes part of that.
    if alpha.numel() > 1:
        alpha = alpha.expand(x.shape[-alpha.dim() :])
    x, alpha = x.reshape(-1, alpha.numel()), alpha.reshape(-1)
    y = quantized.prelu(x, alpha, *call.encoding) if call.quantized else functional.prelu(x, alpha)
    return y.reshape(call.output.shape)


@TABLE("select")
def select(call: TorchCall, op: Elementwise) -> TorchTensor:
    call.decline_quantized()
    return torch.where(*(call[name] for name in op.operands))
