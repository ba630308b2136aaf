"""ONNX Runtime's activations, arithmetic and conversions."""

from qvalidate.model.activation import Activation
from qvalidate.model.operator import Operator
from qvalidate.numerics.dtypes import INTEGERS
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.arithmetic import Arithmetic
from qvalidate.ops.softmax import Softmax
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import decline_unless, one_storage

_FUNCTIONS = {
    "identity": "Identity",
    "abs": "Abs",
    "sqrt": "Sqrt",
    "relu": "Relu",
    "logistic": "Sigmoid",
    "soft_relu": "Softplus",
    "hard_swish": "HardSwish",
    "gelu": "Gelu",
}


def scaled(graph: Graph, x: str, factor: float) -> str:
    return x if factor == 1 else graph.op("Mul", x, graph.number(factor))


def activated(graph: Graph, x: str, f: Activation | None) -> str:
    if f is None:
        return x
    if f.function in _FUNCTIONS:
        return graph.op(_FUNCTIONS[f.function], x)
    if f.bounds:
        return graph.op("Clip", x, *map(graph.number, f.bounds))
    match f.function:
        case "square":
            return graph.op("Mul", x, x)
        case "linear":
            return graph.op("Add", scaled(graph, x, f.a), graph.number(f.b))
        case "tanh":
            return scaled(graph, graph.op("Tanh", scaled(graph, x, f.b)), f.a)
        case "swish":
            return graph.op("Mul", x, graph.op("Sigmoid", scaled(graph, x, f.a)))
    return graph.op({"leaky_relu": "LeakyRelu", "elu": "Elu"}[f.function], x, alpha=f.a)


@TABLE("activation")
def activation(graph: Graph, op: ActivationLayer) -> str:
    if graph.is_qlinear() and op.function in ("leaky_relu", "logistic"):
        operands = *graph.quantized(), *graph.encoding(graph.output)
        if op.function == "logistic":
            return graph.op("ms.QLinearSigmoid", *operands)
        return graph.op("ms.QLinearLeakyRelu", *operands, alpha=op.a)
    if op.function in ("linear", "swish") or (op.function == "tanh" and (op.a, op.b) != (1, 1)):
        graph.widen()
    return graph.result(activated(graph, graph.real(), op))


@TABLE("softmax")
def softmax(graph: Graph, op: Softmax) -> str:
    source = graph.tensors["input"]
    if graph.is_qlinear() and not op.log and op.beta > 0:
        # beta only changes what one step of the input is worth.
        encoding = graph.encoding(source._replace(scale=source.step * op.beta))
        operands = graph.input(), *encoding, *graph.encoding(graph.output)
        return graph.op("ms.QLinearSoftmax", *operands, axis=op.axis, opset=13)
    if op.beta != 1:
        graph.widen()
    exponents = scaled(graph, graph.real(), op.beta)
    return graph.result(graph.op("LogSoftmax" if op.log else "Softmax", exponents, axis=op.axis))


@TABLE("add", "sub", "mul")
def arithmetic(graph: Graph, op: Arithmetic) -> str:
    name = op.name.title()
    if graph.is_qlinear() and name != "Sub":
        operands = *graph.quantized(), *graph.quantized("other"), *graph.encoding(graph.output)
        return graph.op(f"ms.QLinear{name}", *operands)
    if graph.output.type in INTEGERS:
        one_storage(graph.case)
        decline_unless(op.overflow == "wrap", "its integers do not saturate")
    return graph.result(graph.op(name, *map(graph.real, op.operands)))


@TABLE("quantize", "dequantize")
def conversion(graph: Graph, op: Operator) -> str:
    return graph.result(graph.real())
