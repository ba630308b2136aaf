"""Kernels that compute each output from one element of each input."""

from collections.abc import Callable

import numpy as np

from qvalidate.kernels.functions import erf
from qvalidate.kernels.pipeline import assemble, decode, encode, encode_accumulator
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import BOOL, INTEGERS, SMALL_FLOATS
from qvalidate.ops import comparison, unary
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.arithmetic import (
    Add,
    Arithmetic,
    Div,
    Maximum,
    Minimum,
    Mul,
    Pow,
    Prelu,
    SquaredDifference,
    Sub,
)
from qvalidate.ops.conversion import Cast, Requantize
from qvalidate.ops.elementwise import Elementwise
from qvalidate.records.activation import FUNCTIONS

_OPERATIONS = {Add: np.add, Sub: np.subtract, Mul: np.multiply}


def elementwise(stages: Stages, op: Elementwise, body: Callable[..., Array]) -> Array:
    """The loop around `body`, which maps decoded operands to stored results."""
    output = stages.case.tensors["output"]
    tensors = [stages.case.tensors[name] for name in op.operands]
    stored = [stages.load(name) for name in op.operands]
    if len(stored) > 1:
        stored = [stages.broadcast(values, output.shape) for values in stored]
        if tensors[-2].type.quantized and tensors[-1].type.quantized:
            tensors[-2:] = stages.operand_encodings(*tensors[-2:])
    operands = list(zip(map(stages.walk, stored), tensors, strict=True))

    def block(at: Index) -> Array:
        return body(*(decode(stages, values[at], tensor) for values, tensor in operands))

    per_channel = any(tensor.type.per_channel for tensor in (output, *tensors))
    return assemble(output, len(output.shape) - per_channel, block)


@kernel(ActivationLayer)
def activation(stages: Stages, op: ActivationLayer) -> Array:
    used = [name for name in ("a", "b") if getattr(FUNCTIONS[op.function], name) is not None]
    function = (
        op.model_copy(update={name: stages.parameter(op, name) for name in used}) if used else op
    )
    return elementwise(
        stages, op, lambda x: encode(stages, x, stages.case.tensors["output"], function)
    )


@kernel(Add, Sub, Mul)
def arithmetic(stages: Stages, op: Arithmetic) -> Array:
    output, operation = stages.case.tensors["output"], _OPERATIONS[type(op)]
    activation = stages.fused(op.activation)

    def body(x: Array, y: Array) -> Array:
        result = operation(x, y)
        if output.type in INTEGERS:
            if op.overflow == "wrap":
                result = result.astype(output.dtype).astype(np.int64)
            # Two large unsigned operands overflow even 64 bits.
            result[(result < 0) & (x > 2**31) & (y > 2**31) & (operation is np.multiply)] = 2**62
        return encode(stages, result, output, activation)

    return elementwise(stages, op, body)


def _is_whole(x: Array) -> bool:
    return x.dtype.kind == "i"


def _quotient(x: Array, y: Array) -> Array:
    return np.sign(x * y.clip(-1, 1)) * (np.abs(x) // np.abs(y)) if _is_whole(x) else x / y


def _squared_difference(x: Array, y: Array) -> Array:
    # The clip keeps the square within 64 bits, and beyond any output.
    return np.square((x - y).clip(-(2**20), 2**20) if _is_whole(x) else x - y)


def _power(x: Array, y: Array) -> Array:
    return np.float_power(x, y).clip(-(2**40), 2**40).astype(np.int64) if _is_whole(x) else x**y


_FORMULAS: dict[type[Elementwise], Callable[..., Array]] = {
    Div: _quotient,
    Minimum: np.minimum,
    Maximum: np.maximum,
    SquaredDifference: _squared_difference,
    Pow: _power,
    Prelu: lambda x, alpha: np.where(x >= 0, x, x * alpha),
    comparison.Equal: lambda x, y: x == y,
    comparison.NotEqual: lambda x, y: ~(x == y),
    comparison.Less: lambda x, y: y > x,
    comparison.LessEqual: lambda x, y: y >= x,
    comparison.Greater: lambda x, y: y < x,
    comparison.GreaterEqual: lambda x, y: y <= x,
    comparison.Select: np.where,
    unary.Exp: np.exp,
    unary.Log: np.log,
    unary.Rsqrt: lambda x: np.reciprocal(np.sqrt(x)),
    unary.Erf: erf,
    unary.Sin: np.sin,
    unary.Cos: np.cos,
    unary.Neg: np.negative,
    unary.Floor: np.floor,
}


@kernel(*_FORMULAS)
def formula(stages: Stages, op: Elementwise) -> Array:
    output, function = stages.case.tensors["output"], _FORMULAS[type(op)]
    return elementwise(stages, op, lambda *operands: encode(stages, function(*operands), output))


@kernel(unary.Round)
def round_to_even(stages: Stages, op: unary.Round) -> Array:
    return elementwise(
        stages, op, lambda x: encode(stages, stages.round(x), stages.case.tensors["output"])
    )


@kernel(Cast)
def cast(stages: Stages, op: Cast) -> Array:
    output = stages.case.tensors["output"]

    def body(x: Array) -> Array:
        if output.type in SMALL_FLOATS and op.saturate:
            x = stages.saturate(x, output)
        if output.type.is_float or output.type is BOOL:
            return encode(stages, x.astype(np.float32), output)
        if _is_whole(x) and stages.parameter(op, "overflow") == "wrap":
            return x.astype(output.dtype)
        if _is_whole(x) or stages.parameter(op, "nearest"):
            return encode(stages, x, output)
        return encode(stages, stages.to_integer(np.trunc(x)), output)

    return elementwise(stages, op, body)


@kernel(Requantize)
def requantize(stages: Stages, op: Requantize) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    stored = stages.walk(stages.load("input"))

    def block(at: Index) -> Array:
        return encode_accumulator(
            stages, stored[at].astype(np.int64) - stages.input_offset(x), x.step, output
        )

    return assemble(output, stored.ndim, block)
