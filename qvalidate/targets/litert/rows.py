"""LiteRT's operators that combine the values along some axes."""

from ai_edge_litert import schema_py_generated as schema

from qvalidate.ops.cumsum import Cumsum
from qvalidate.ops.normalization import L2Norm
from qvalidate.ops.reduction import ExtremeIndex, OverAxes
from qvalidate.ops.softmax import Softmax
from qvalidate.ops.top_k import TopK
from qvalidate.targets.litert.elementwise import conventional_output
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.litert.names import REDUCTIONS
from qvalidate.targets.table import decline_unless, one_storage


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


@TABLE("l2_norm")
def l2_norm(graph: Graph, op: L2Norm) -> Value:
    one_storage(graph.case)
    conventional_output(graph, op)
    decline_unless(op.epsilon == 1e-12, "its epsilon is 1e-12")
    options = schema.L2NormOptionsT()
    return graph.along_last_axis(
        graph.input(),
        op.axis,
        lambda x, to: graph.op("L2_NORMALIZATION", x, to=to, options=options),
    )


@TABLE(*REDUCTIONS)
def reduction(graph: Graph, op: OverAxes) -> Value:
    x, axes, options = graph.input(), graph.integers(op.axes), schema.ReducerOptionsT(op.keep_dims)
    if op.name in ("reduce_min", "reduce_max"):
        return graph.requantized(graph.move(REDUCTIONS[op.name], x, axes, options=options))
    one_storage(graph.case)
    return graph.op(REDUCTIONS[op.name], x, axes, options=options)


@TABLE("argmin", "argmax")
def extreme_index(graph: Graph, op: ExtremeIndex) -> Value:
    name, options = (
        ("ARG_MAX", schema.ArgMaxOptionsT) if op.largest else ("ARG_MIN", schema.ArgMinOptionsT)
    )
    axis = graph.integers([op.axis])
    found = graph.op(name, graph.input(), axis, options=options(schema.TensorType.INT32))
    return (
        graph.move("RESHAPE", found, graph.integers(graph.output.shape)) if op.keep_dims else found
    )


@TABLE("cumsum")
def cumsum(graph: Graph, op: Cumsum) -> Value:
    one_storage(graph.case)
    options = schema.CumsumOptionsT(op.exclusive, op.reverse)
    return graph.op("CUMSUM", graph.input(), graph.integers(op.axis), options=options)


@TABLE("top_k")
def top_k(graph: Graph, op: TopK) -> list[Value]:
    x, indices = graph.input(), graph.case.tensors["indices"]
    last = op.axis in (-1, len(indices.shape) - 1)
    decline_unless(op.largest and last, "it finds only the largest values of the last axis")
    outputs = x.tensor._replace(shape=indices.shape), indices
    values, found = graph.node("TOPK_V2", [x, graph.integers(op.k)], outputs)
    return [graph.requantized(values), found]
