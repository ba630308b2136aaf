"""ONNX Runtime's operators that combine the values along some axes."""

import math

from qvalidate.ops.cumsum import Cumsum
from qvalidate.ops.group_norm import GroupNorm
from qvalidate.ops.normalization import BatchNorm, InstanceNorm, L2Norm, LayerNorm, RmsNorm
from qvalidate.ops.reduction import ExtremeIndex, OverAxes
from qvalidate.ops.softmax import Softmax
from qvalidate.ops.top_k import TopK
from qvalidate.targets.onnxruntime.elementwise import activated, scaled
from qvalidate.targets.onnxruntime.graph import TABLE, Graph


@TABLE("softmax")
def softmax(graph: Graph, op: Softmax) -> str:
    source = graph.tensors["input"]
    if graph.is_qlinear() and not op.log and op.beta > 0:
        # beta only changes what one step of the input is worth.
        encoding = graph.encoding(source.rescaled(scale=source.step * op.beta))
        operands = graph.input(), *encoding, *graph.encoding(graph.output)
        return graph.op("ms.QLinearSoftmax", *operands, axis=op.axis, opset=13)
    if op.beta != 1:
        graph.widen()
    exponents = scaled(graph, graph.real(), op.beta)
    return graph.result(graph.op("LogSoftmax" if op.log else "Softmax", exponents, axis=op.axis))


def _held(graph: Graph, *names: str) -> list[str]:
    return [graph.real(name, held=True) for name in names]


@TABLE("batch_norm")
def batch_norm(graph: Graph, op: BatchNorm) -> str:
    if len(graph.output.shape) == 1:  # it needs a batch
        graph.inputs["input"] = graph.inputs["input"].reshape(1, -1)
    else:
        graph.move_axes((op.axis,), (1,))
    if op.activation and not op.activation.bounds:
        graph.widen()
    operands = graph.real(), *_held(graph, "gamma", "beta", "mean", "variance")
    y = graph.op("BatchNormalization", *operands, epsilon=op.epsilon)
    y = graph.result(activated(graph, y, op.activation))
    return graph.reshaped(y) if len(graph.output.shape) == 1 else y


@TABLE("layer_norm", "rms_norm")
def row_norm(graph: Graph, op: LayerNorm | RmsNorm) -> str:
    graph.move_axes(op.axes, tuple(range(-len(op.axes), 0)))
    name = "LayerNormalization" if op.centres else "RMSNormalization"
    operands = graph.real(), *_held(graph, *op.coefficients)
    return graph.result(graph.op(name, *operands, axis=-len(op.axes), epsilon=op.epsilon))


@TABLE("instance_norm")
def instance_norm(graph: Graph, op: InstanceNorm) -> str:
    graph.channels_first()
    operands = graph.real(), *_held(graph, *op.coefficients)
    return graph.result(graph.op("InstanceNormalization", *operands, epsilon=op.epsilon))


@TABLE("group_norm")
def group_norm(graph: Graph, op: GroupNorm) -> str:
    graph.channels_first()
    operands = graph.real(), *_held(graph, *op.coefficients)
    options = {"num_groups": op.groups, "epsilon": op.epsilon}
    return graph.result(graph.op("GroupNormalization", *operands, **options))


@TABLE("l2_norm")
def l2_norm(graph: Graph, op: L2Norm) -> str:
    if not op.epsilon:
        return graph.result(graph.op("LpNormalization", graph.real(), axis=op.axis))
    graph.widen()
    x = graph.real()
    norm = graph.op("ReduceL2", x, graph.integers([op.axis]))
    divisor = graph.op("Max", norm, graph.number(math.sqrt(op.epsilon)))
    return graph.result(graph.op("Div", x, divisor))


@TABLE("reduce_sum", "reduce_mean", "reduce_prod", "reduce_min", "reduce_max")
def reduction(graph: Graph, op: OverAxes) -> str:
    name, axes = op.name.title().replace("_", ""), graph.integers(op.axes)
    return graph.result(graph.op(name, graph.real(), axes, keepdims=int(op.keep_dims)))


@TABLE("argmin", "argmax")
def extreme_index(graph: Graph, op: ExtremeIndex) -> str:
    name = "ArgMax" if op.largest else "ArgMin"
    x = graph.input() if graph.is_qlinear("input") else graph.real()
    return graph.result(graph.op(name, x, axis=op.axis, keepdims=int(op.keep_dims)))


@TABLE("cumsum")
def cumsum(graph: Graph, op: Cumsum) -> str:
    options = {"exclusive": int(op.exclusive), "reverse": int(op.reverse)}
    return graph.result(graph.op("CumSum", graph.real(), graph.integers(op.axis), **options))


@TABLE("top_k")
def top_k(graph: Graph, op: TopK) -> list[str]:
    options = {"axis": op.axis, "largest": int(op.largest), "sorted": int(op.sorted)}
    operands = graph.input(), graph.integers([op.k])
    values, indices = graph.node("TopK", *operands, outputs=2, **options)
    indices = graph.cast(indices, graph.tensors["indices"].dtype)
    return [graph.requantized(values, graph.tensors["input"]), indices]
