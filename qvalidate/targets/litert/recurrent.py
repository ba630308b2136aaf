"""LiteRT's recurrent cells. They update their states in place, in variable tensors."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.dtypes import F32, QSYMM16
from qvalidate.ops.dense import Rnn
from qvalidate.ops.lstm import Lstm
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.litert.layers import check_types, fused
from qvalidate.targets.table import decline_unless, one_storage


@TABLE("rnn")
def rnn(graph: Graph, op: Rnn) -> Value:
    one_storage(graph.case)
    decline_unless(graph.output.type is F32, "its RNN is for f32")
    state = graph.input("hidden_state", variable=True)
    inputs = [graph.input(), *map(graph.weights, ("weights", "recurrent_weights", "bias")), state]
    return fused(graph, "RNN", inputs, schema.RNNOptionsT(), op.activation)


@TABLE("lstm")
def lstm(graph: Graph, op: Lstm) -> list[Value]:
    tensors, output = graph.case.tensors, graph.output
    decline_unless(output.type is F32 or output.dtype == np.int8, "its LSTM is for f32 and int8")
    check_types(graph)
    decline_unless(tensors["recurrent_weights"].offset == 0, "its int8 weights have no offset")
    decline_unless(
        tensors["cell_state"].encodes_like(tensors["cell_output"]), "its cell state has one scale"
    )

    def gates(name: str) -> list[Value]:
        return [graph.constant(part, tensors[name]) for part in np.split(graph.inputs[name], 4)]

    states = [graph.input(name, variable=True) for name in ("hidden_state", "cell_state")]
    peepholes, projection, norms = [None] * 3, [None] * 2, [None] * 4
    weights = *gates("weights"), *gates("recurrent_weights"), *peepholes
    inputs = graph.input(), *weights, *gates("bias"), *projection, *states, *norms
    hidden = graph.op(
        "LSTM", *inputs, options=schema.LSTMOptionsT(schema.ActivationFunctionType.TANH)
    )
    if output.type.quantized:  # it reads the scales of the four gates and the result from these
        gate = output._replace(type=QSYMM16).rescaled(2.0**-12, 0)
        graph.nodes[-1].intermediates = [graph.declare(t).id for t in (*[gate] * 4, output)]
    return [hidden, states[1]]
