"""Kernels that compute each output from one element of each input."""

from collections.abc import Callable

import numpy as np

from qvalidate.kernels.pipeline import assemble, decode, encode
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.model.activation import FUNCTIONS
from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import INTEGERS
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.arithmetic import Add, Arithmetic, Mul, Sub
from qvalidate.ops.conversion import Dequantize, Quantize
from qvalidate.ops.elementwise import Elementwise

_OPERATIONS = {Add: np.add, Sub: np.subtract, Mul: np.multiply}


def elementwise(k: Stages, op: Elementwise, body: Callable[..., Array]) -> Array:
    """The loop around `body`, which maps decoded operands to stored results."""
    output = k.case.tensors["output"]
    tensors = [k.case.tensors[name] for name in op.operands]
    stored = [k.load(name) for name in op.operands]
    if len(stored) > 1:
        stored = [k.broadcast(values, output.shape) for values in stored]
        if tensors[-2].type.quantized and tensors[-1].type.quantized:
            tensors[-2:] = k.operand_encodings(*tensors[-2:])
    operands = list(zip(map(k.walk, stored), tensors, strict=True))

    def block(at: Index) -> Array:
        return body(*(decode(k, values[at], tensor) for values, tensor in operands))

    per_channel = any(tensor.type.per_channel for tensor in (output, *tensors))
    return assemble(output, len(output.shape) - per_channel, block)


@kernel(ActivationLayer)
def activation(k: Stages, op: ActivationLayer) -> Array:
    used = [name for name in ("a", "b") if getattr(FUNCTIONS[op.function], name) is not None]
    function = op.model_copy(update={name: k.parameter(op, name) for name in used}) if used else op
    return elementwise(k, op, lambda x: encode(k, x, k.case.tensors["output"], function))


@kernel(Quantize, Dequantize)
def conversion(k: Stages, op: Elementwise) -> Array:
    return elementwise(k, op, lambda x: encode(k, x, k.case.tensors["output"]))


@kernel(Add, Sub, Mul)
def arithmetic(k: Stages, op: Arithmetic) -> Array:
    output, operation = k.case.tensors["output"], _OPERATIONS[type(op)]

    def body(x: Array, y: Array) -> Array:
        result = operation(x, y)
        if output.type in INTEGERS:
            if op.overflow == "wrap":
                return result.astype(output.dtype)
            # Two large unsigned operands overflow even 64 bits.
            result[(result < 0) & (x > 2**31) & (y > 2**31) & (operation is np.multiply)] = 2**62
        return encode(k, result, output)

    return elementwise(k, op, body)
