"""LiteRT's activations, arithmetic and conversions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.dtypes import F32, INTEGERS, LOW_BIT, QSYMM16
from qvalidate.numerics.requantize import TFLITE
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.arithmetic import Arithmetic
from qvalidate.ops.conversion import Cast
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.tflite.output import steps_of, stored
from qvalidate.records.activation import Activation
from qvalidate.records.errors import Unsupported
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.litert import names
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.table import clamp_of, decline_saturation, decline_unless, one_storage


def _limit(graph: Graph, real: float, tensor: TensorInfo) -> Value:
    """Of a clamp that LiteRT lacks, quantized as it does those that it has if that is declared."""
    if graph.case.rounding not in TFLITE:
        return graph.scalar(real, tensor)
    return graph.constant(stored(steps_of(np.array([real]), tensor), tensor), tensor)


def activated(graph: Graph, x: Value, f: Activation) -> Value:
    to = graph.output._replace(shape=x.tensor.shape)
    op = partial(graph.op, to=to)

    def times(value: Value, factor: float) -> Value:
        return op("MUL", value, graph.scalar(factor, to))

    if name := names.CLAMPS.get(f.bounds) or names.FUNCTIONS.get((f.function, f.a, f.b)):
        # SQUARE is for floats.
        return op("MUL", x, x) if name == "SQUARE" and to.type.quantized else op(name, x)
    if f.function == "identity":
        return op("RESHAPE", graph.requantized(x), graph.integers(to.shape))
    if f.bounds:
        low, high = (_limit(graph, bound, to) for bound in f.bounds)
        return op("MINIMUM", op("MAXIMUM", graph.requantized(x), low), high)
    if f.function == "leaky_relu":
        return op("LEAKY_RELU", x, options=schema.LeakyReluOptionsT(f.a))
    if f.function == "gelu_tanh":
        return op("GELU", x, options=schema.GeluOptionsT(approximate=True))
    if to.type is F32:
        match f.function:
            case "hard_sigmoid":
                return op("RELU_0_TO_1", op("ADD", times(x, f.a), graph.scalar(f.b, to)))
            case "linear":
                return op("ADD", times(x, f.a), graph.scalar(f.b, to))
            case "tanh":
                return times(op("TANH", times(x, f.b)), f.a)
            case "swish":
                return op("MUL", x, op("LOGISTIC", times(x, f.a)))
    raise Unsupported(f"it has no such {f.function} for {to.type}")


def fused(
    graph: Graph,
    name: str,
    inputs: Sequence[Value | None],
    options: Any,
    f: Activation | None,
    to: TensorInfo | None = None,
) -> Value:
    """A node and its activation, which follows it if it cannot be fused."""
    if f and f.bounds in names.FUSED_CLAMPS:
        options.fusedActivationFunction = getattr(
            schema.ActivationFunctionType, names.CLAMPS[f.bounds]
        )
        f = None
    elif f and graph.output.type is not F32:
        clamp_of(f)
    result = graph.op(name, *inputs, to=to, options=options)
    return activated(graph, result, f) if f else result


def conventional_output(graph: Graph, op: Operator) -> None:
    """LiteRT's specification fixes some outputs' quantization, and not every kernel checks it."""
    output = graph.output
    if output.type.quantized and (fixed := op.conventional_quantization(output.type)):
        decline_unless(
            output.quantization == fixed,
            f"its output must have scale {fixed.scale} and offset {fixed.offset}",
        )


@TABLE("activation")
def activation(graph: Graph, op: ActivationLayer) -> Value:
    if op.function != "identity":
        one_storage(graph.case)
    conventional_output(graph, op)
    return activated(graph, graph.input(), op)


@TABLE("add", "sub", "mul")
def arithmetic(graph: Graph, op: Arithmetic) -> Value:
    one_storage(graph.case)
    tensors, dtype = dict(graph.case.tensors), graph.output.type
    if dtype in INTEGERS:
        wraps = dtype.bits == 32
        decline_unless(wraps == (op.overflow == "wrap"), f"its {dtype} does not {op.overflow}")
        decline_unless(
            not op.activation or op.activation.bounds in names.FUSED_CLAMPS, "it has no such clamp"
        )
        if not wraps:  # narrow integers are quantized ones of scale 1
            tensors = {name: tensor.rescaled(scale=1.0) for name, tensor in tensors.items()}
    # As in converted models, 16-bit scales need not be powers of two.
    options = {
        "add": schema.AddOptionsT(potScaleInt16=False),
        "sub": schema.SubOptionsT(potScaleInt16=False),
        "mul": schema.MulOptionsT(),
    }
    operands = [graph.input(name, tensors[name]) for name in op.operands]
    return fused(
        graph, op.name.upper(), operands, options[op.name], op.activation, tensors["output"]
    )


def _decline_low_bit(graph: Graph) -> None:
    for tensor in graph.case.tensors.values():
        decline_unless(tensor.type not in LOW_BIT, f"it does not convert {tensor.type}")
        decline_unless(not tensor.has_blocks, "it does not convert blocks")


@TABLE("quantize", "dequantize")
def conversion(graph: Graph, op: Operator) -> Value:
    _decline_low_bit(graph)
    floats = [tensor.type for tensor in graph.case.tensors.values() if tensor.type.is_float]
    decline_unless(floats == [F32], f"its {op.name} takes no float but f32")
    return graph.op(op.name.upper(), graph.input())


@TABLE("requantize")
def requantize(graph: Graph, op: Operator) -> Value:
    return graph.op("QUANTIZE", graph.input())


@TABLE("cast")
def cast(graph: Graph, op: Cast) -> Value:
    _decline_low_bit(graph)
    decline_saturation(graph.case)
    x = graph.input()
    if op.nearest and x.tensor.type.is_float and graph.output.type in INTEGERS:
        x = graph.move("ROUND", x)
    return graph.op("CAST", x)


@TABLE("neg")
def neg(graph: Graph, op: Operator) -> Value:
    one_storage(graph.case)
    decline_unless(not graph.output.type.quantized, "its neg takes integers as plain ones")
    return graph.op("NEG", graph.input())


@TABLE(*names.UNARY, *names.BINARY, "prelu")
def same_name(graph: Graph, op: Elementwise) -> Value:
    dtype = graph.output.type
    if op.name == "prelu" and dtype is QSYMM16:
        one_storage(graph.case, "input", "output")
        decline_unless(graph.inputs["alpha"].dtype == "int8", "its 16-bit prelu has int8 slopes")
    else:
        one_storage(graph.case)
    decline_unless(dtype not in INTEGERS or dtype.bits == 32, f"it takes {dtype} as quantized")
    if op.name == "div" and not dtype.is_float:
        zero = graph.case.tensors["other"].offset
        decline_unless((graph.inputs["other"] != zero).all(), "it divides no integer by 0")
    options = schema.DivOptionsT() if op.name == "div" else None
    operands = (
        graph.weights(name) if name == "alpha" else graph.input(name) for name in op.operands
    )
    return graph.op(op.name.upper(), *operands, options=options)


@TABLE("minimum", "maximum", "select")
def choice(graph: Graph, op: Elementwise) -> Value:
    """These copy stored values, so the operands are requantized first."""
    operands = [graph.requantized(graph.input(name)) for name in ("input", "other")]
    if op.name == "select":
        return graph.op("SELECT_V2", graph.input("condition"), *operands)
    return graph.op(op.name.upper(), *operands)


@TABLE(*names.COMPARISONS)
def comparison(graph: Graph, op: Elementwise) -> Value:
    tensors = {name: graph.case.tensors[name] for name in op.operands}
    if tensors["input"].type in INTEGERS and tensors["input"].type.bits < 32:
        # It takes narrow integers as quantized, and any common scale keeps their order.
        tensors = {name: tensor.rescaled(scale=0.5) for name, tensor in tensors.items()}
    return graph.op(op.name.upper(), *(graph.input(*item) for item in tensors.items()))
