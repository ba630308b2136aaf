"""ONNX Runtime's activations, arithmetic and conversions."""

from qvalidate.numerics.dtypes import INTEGERS
from qvalidate.ops.activation import ActivationLayer
from qvalidate.ops.elementwise import Elementwise
from qvalidate.records.activation import Activation
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import decline_fused, decline_saturation, one_storage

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
        case "gelu_tanh":
            return graph.op("Gelu", x, approximate="tanh")
        case "hard_sigmoid":
            return graph.op("HardSigmoid", x, alpha=f.a, beta=f.b)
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


_SAME_NAME = (
    "add", "sub", "mul", "div", "pow", "exp", "log", "neg", "floor", "round", "erf", "sin", "cos",
    "equal", "less", "greater",
)  # fmt: skip
_OPERATORS = {name: name.title() for name in _SAME_NAME} | {
    "minimum": "Min",
    "maximum": "Max",
    "prelu": "PRelu",
    "less_equal": "LessOrEqual",
    "greater_equal": "GreaterOrEqual",
}


def _operands(graph: Graph, op: Elementwise) -> list[str]:
    if graph.output.type in INTEGERS:
        one_storage(graph.case)
        decline_saturation(graph.case)
    return [graph.real(name, held=name == "alpha") for name in op.operands]


@TABLE(*_OPERATORS)
def one_node(graph: Graph, op: Elementwise) -> str:
    decline_fused(graph.case)
    name = _OPERATORS[op.name]
    if graph.is_qlinear() and name in ("Add", "Mul"):
        operands = *graph.quantized(), *graph.quantized("other"), *graph.encoding(graph.output)
        return graph.op(f"ms.QLinear{name}", *operands)
    return graph.result(graph.op(name, *_operands(graph, op)))


@TABLE("not_equal")
def not_equal(graph: Graph, op: Elementwise) -> str:
    return graph.op("Not", graph.op("Equal", *_operands(graph, op)))


@TABLE("squared_difference")
def squared_difference(graph: Graph, op: Elementwise) -> str:
    graph.widen()
    difference = graph.op("Sub", *_operands(graph, op))
    return graph.result(graph.op("Mul", difference, difference))


@TABLE("rsqrt")
def rsqrt(graph: Graph, op: Elementwise) -> str:
    graph.widen()
    return graph.result(graph.op("Reciprocal", graph.op("Sqrt", graph.real())))


@TABLE("select")
def select(graph: Graph, op: Elementwise) -> str:
    condition = graph.input("condition")
    if graph.is_qlinear("input", "other", "output"):
        operands = *graph.quantized(), *graph.quantized("other"), *graph.encoding(graph.output)
        return graph.op("ms.QLinearWhere", condition, *operands)
    return graph.result(graph.op("Where", condition, graph.real(), graph.real("other")))
