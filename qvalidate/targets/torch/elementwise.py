"""PyTorch's activations, arithmetic and conversions."""

import torch
from torch.nn import functional

from qvalidate.model.activation import Activation
from qvalidate.model.errors import Unsupported
from qvalidate.model.operator import Operator
from qvalidate.numerics.dtypes import F32, INTEGERS
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.arithmetic import Arithmetic
from qvalidate.ops.softmax import Softmax
from qvalidate.targets.table import clamp_of, decline_unless, one_storage
from qvalidate.targets.torch.call import TABLE, Call, TorchTensor

quantized = torch.ops.quantized

# By (function, a, b).
_FUNCTIONS = {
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
    return torch.tanh(x * f.b) * f.a if f.function == "tanh" else x * torch.sigmoid(x * f.a)


def fused(call: Call, x: TorchTensor, f: Activation | None) -> TorchTensor:
    """An activation of values that already have the output's type."""
    if f and call.output.type is not F32:
        clamp_of(f)
    return activated(x, f) if f else x


@TABLE("activation")
def activation(call: Call, op: ActivationLayer) -> TorchTensor:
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


@TABLE("softmax")
def softmax(call: Call, op: Softmax) -> TorchTensor:
    one_storage(call.case)
    source = call.case.tensors["input"]
    if call.quantized:
        decline_unless(op.beta > 0 and not op.log, "it has only the plain quantized softmax")
        # beta only changes what one step of the input is worth.
        x = call.tensor(call.inputs["input"], source._replace(scale=source.step * op.beta))
        return quantized.softmax(x, op.axis % x.dim(), *call.encoding)
    decline_unless(op.beta == 1 or source.type is F32, "beta × input would be rounded first")
    return (torch.log_softmax if op.log else torch.softmax)(call["input"] * op.beta, op.axis)


@TABLE("add", "sub", "mul")
def arithmetic(call: Call, op: Arithmetic) -> TorchTensor:
    one_storage(call.case)
    x, y = call["input"], call["other"]
    if call.quantized:
        decline_unless(op.name != "sub", "it has no quantized sub")
        return getattr(quantized, op.name)(x, y, *call.encoding)
    wraps = call.output.type not in INTEGERS or op.overflow == "wrap"
    decline_unless(wraps, "its integers do not saturate")
    return getattr(torch, op.name)(x, y)


@TABLE("quantize", "dequantize")
def conversion(call: Call, op: Operator) -> TorchTensor:
    return call.requantized(call["input"])
