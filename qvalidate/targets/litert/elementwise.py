"""LiteRT's activations, arithmetic and conversions."""

import math

from ai_edge_litert import schema_py_generated as schema

from qvalidate.model.activation import Activation
from qvalidate.model.operator import Operator
from qvalidate.numerics.dtypes import F32, INTEGERS
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.arithmetic import Arithmetic
from qvalidate.ops.softmax import Softmax
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.table import decline_unless, one_storage, theirs

CLAMPS = {(0, math.inf): "RELU", (0, 6): "RELU6", (-1, 1): "RELU_N1_TO_1"}
# By (function, a, b).
_FUNCTIONS = {
    ("abs", 0, 0): "ABS",
    ("square", 0, 0): "SQUARE",
    ("sqrt", 0, 0): "SQRT",
    ("elu", 1, 0): "ELU",
    ("logistic", 0, 0): "LOGISTIC",
    ("tanh", 1, 1): "TANH",
    ("hard_swish", 0, 0): "HARD_SWISH",
    ("gelu", 0, 0): "GELU",
}


def activated(graph: Graph, x: Value, f: Activation) -> Value:
    def times(value: Value, factor: float) -> Value:
        return graph.op("MUL", value, graph.scalar(factor, value.tensor))

    if f.bounds:
        return _clamped(graph, x, *f.bounds)
    if f.function == "leaky_relu":
        return graph.op("LEAKY_RELU", x, options=schema.LeakyReluOptionsT(f.a))
    if f.function == "square" and x.tensor.type.quantized:  # SQUARE is for floats
        return graph.op("MUL", x, x)
    if name := _FUNCTIONS.get((f.function, f.a, f.b)):
        return graph.op(name, x)
    if x.tensor.type is F32:
        match f.function:
            case "linear":
                return graph.op("ADD", times(x, f.a), graph.scalar(f.b, x.tensor))
            case "tanh":
                return times(graph.op("TANH", times(x, f.b)), f.a)
            case "swish":
                return graph.op("MUL", x, graph.op("LOGISTIC", times(x, f.a)))
    return theirs(f.function, {}, f"{x.tensor.type} kernel for these parameters of")


def _clamped(graph: Graph, x: Value, low: float, high: float) -> Value:
    if name := (CLAMPS | {(0, 1): "RELU_0_TO_1"}).get((low, high)):
        return graph.op(name, x)
    x = graph.requantized(x)
    if high == math.inf:
        return x if graph.nodes else graph.move("RESHAPE", x, graph.integers(x.tensor.shape))
    x = graph.op("MAXIMUM", x, graph.scalar(low, x.tensor))
    return graph.op("MINIMUM", x, graph.scalar(high, x.tensor))


def conventional_output(graph: Graph, op: Operator) -> None:
    """LiteRT's specification fixes some outputs' quantization, and not every kernel checks it."""
    output = graph.output
    if output.type.quantized and (fixed := op.conventional_quantization(output.type)):
        decline_unless(
            (output.scale, output.offset) == fixed,
            f"its output must have scale {fixed.scale} and offset {fixed.offset}",
        )


@TABLE("activation")
def activation(graph: Graph, op: ActivationLayer) -> Value:
    if op.function != "identity":
        one_storage(graph.case)
    conventional_output(graph, op)
    return activated(graph, graph.input(), op)


@TABLE("softmax")
def softmax(graph: Graph, op: Softmax) -> Value:
    one_storage(graph.case)
    conventional_output(graph, op)
    decline_unless(op.beta == 1 or not op.log, "its log-softmax has no beta")
    name, options = (
        ("LOG_SOFTMAX", None) if op.log else ("SOFTMAX", schema.SoftmaxOptionsT(op.beta))
    )
    return graph.along_last_axis(
        graph.input(), op.axis, lambda x, to: graph.op(name, x, to=to, options=options)
    )


@TABLE("add", "sub", "mul")
def arithmetic(graph: Graph, op: Arithmetic) -> Value:
    one_storage(graph.case)
    tensors, dtype = dict(graph.case.tensors), graph.output.type
    if dtype in INTEGERS:
        wraps = dtype.bits == 32
        decline_unless(wraps == (op.overflow == "wrap"), f"its {dtype} does not {op.overflow}")
        if not wraps:  # narrow integers are quantized ones of scale 1
            tensors = {name: tensor._replace(scale=1.0) for name, tensor in tensors.items()}
    # As in converted models, 16-bit scales need not be powers of two.
    options = {
        "add": schema.AddOptionsT(potScaleInt16=False),
        "sub": schema.SubOptionsT(potScaleInt16=False),
        "mul": schema.MulOptionsT(),
    }
    operands = (graph.input(name, tensors[name]) for name in op.operands)
    return graph.op(op.name.upper(), *operands, to=tensors["output"], options=options[op.name])


@TABLE("quantize", "dequantize")
def conversion(graph: Graph, op: Operator) -> Value:
    floats = [tensor.type for tensor in graph.case.tensors.values() if tensor.type.is_float]
    decline_unless(floats == [F32], f"its {op.name} takes no float but f32")
    return graph.op(op.name.upper(), graph.input())
