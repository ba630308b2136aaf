"""LiteRT's operators that combine the values along some axes."""

from ai_edge_litert import schema_py_generated as schema

from qvalidate.ops.normalization import L2Norm
from qvalidate.ops.reduction import ExtremeIndex, OverAxes
from qvalidate.ops.softmax import Softmax
from qvalidate.targets.litert.elementwise import conventional_output
from qvalidate.targets.litert.graph import TABLE, Graph, Value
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


@TABLE("reduce_sum", "reduce_mean", "reduce_prod", "reduce_min", "reduce_max")
def reduction(graph: Graph, op: OverAxes) -> Value:
    x, axes, options = graph.input(), graph.integers(op.axes), schema.ReducerOptionsT(op.keep_dims)
    if op.name in ("reduce_min", "reduce_max"):
        return graph.requantized(graph.move(op.name.upper(), x, axes, options=options))
    one_storage(graph.case)
    name = {"reduce_sum": "SUM", "reduce_mean": "MEAN", "reduce_prod": "REDUCE_PROD"}[op.name]
    return graph.op(name, x, axes, options=options)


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
