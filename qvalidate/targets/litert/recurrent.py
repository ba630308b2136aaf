"""LiteRT's recurrent cells. They update their states in place, in variable tensors."""

import math
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.dtypes import F32, QSYMM16
from qvalidate.ops.dense import Rnn
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.lstm_sequence import LstmSequence
from qvalidate.ops.svdf import Svdf
from qvalidate.targets.litert.elementwise import activated, fused
from qvalidate.targets.litert.graph import TABLE, Graph, Value
from qvalidate.targets.litert.layers import check_types
from qvalidate.targets.table import clamp_of, decline_unless, one_storage


@TABLE("rnn")
def rnn(graph: Graph, op: Rnn) -> Value:
    one_storage(graph.case)
    decline_unless(graph.output.type is F32, "its RNN is for f32")
    state = graph.input("hidden_state", variable=True)
    inputs = [graph.input(), *map(graph.weights, ("weights", "recurrent_weights", "bias")), state]
    return fused(graph, "RNN", inputs, schema.RNNOptionsT(), op.activation)


@TABLE("svdf")
def svdf(graph: Graph, op: Svdf) -> list[Value]:
    tensors, quantized = graph.case.tensors, graph.output.type.quantized
    decline_unless(quantized or graph.output.type is F32, "its SVDF is for f32 and int8")
    one_storage(graph.case, "state", "time_weights")
    decline_unless(not quantized or tensors["state"].type is QSYMM16, "its state has 16 bits")
    _updated_in_place(graph, "state", "state_output")
    shape = batch, filters, memory = tensors["state"].shape
    rows = tensors["state"]._replace(shape=(batch, filters * memory))
    state = graph.input("state", rows, variable=True)
    bias = graph.weights("bias") if op.bias else None
    inputs = [graph.input(), graph.weights("weights"), graph.weights("time_weights"), bias, state]
    options = schema.SVDFOptionsT(op.rank)
    if not quantized:
        output = fused(graph, "SVDF", inputs, options, op.activation)
    else:
        # The integer kernel insists on being given RELU, and then applies no activation.
        options.fusedActivationFunction = schema.ActivationFunctionType.RELU
        output = graph.op("SVDF", *inputs, options=options)
        if op.activation and clamp_of(op.activation):
            output = activated(graph, output, op.activation)
    return [output, graph.move("RESHAPE", state, graph.integers(shape), shape=shape)]


@TABLE("lstm")
def lstm(graph: Graph, op: Lstm) -> list[Value]:
    return _lstm(graph, "LSTM", schema.LSTMOptionsT(schema.ActivationFunctionType.TANH))


@TABLE("lstm_sequence")
def lstm_sequence(graph: Graph, op: LstmSequence) -> list[Value]:
    _updated_in_place(graph, "hidden_state", "output")
    options = schema.UnidirectionalSequenceLSTMOptionsT(
        schema.ActivationFunctionType.TANH, op.cell_clip, timeMajor=op.time_major
    )
    return _lstm(graph, "UNIDIRECTIONAL_SEQUENCE_LSTM", options)


def _updated_in_place(graph: Graph, state: str, output: str) -> None:
    tensors = graph.case.tensors
    decline_unless(tensors[state].encodes_like(tensors[output]), f"its {state} has one scale")


def _lstm(graph: Graph, name: str, options: Any) -> list[Value]:
    tensors, output = graph.case.tensors, graph.output
    decline_unless(output.type is F32 or output.dtype == np.int8, "its LSTM is for f32 and int8")
    check_types(graph)
    decline_unless(tensors["recurrent_weights"].offset == 0, "its int8 weights have no offset")
    _updated_in_place(graph, "cell_state", "cell_output")
    whole_bits = 15 + math.log2(tensors["cell_state"].step) if output.type.quantized else 0
    decline_unless(whole_bits in range(7), "its cell state's scale is 2^-15 to 2^-9")

    def gates(name: str) -> list[Value]:
        tensor, values = tensors[name], graph.inputs[name]
        parts = values if values.ndim > 2 - (name == "bias") else np.split(values, 4)
        scales = tensor.scale if isinstance(tensor.scale, tuple) else [tensor.scale] * 4
        each = zip(parts, scales, strict=True)
        return [graph.constant(part, tensor.rescaled(scale)) for part, scale in each]

    states = [graph.input(name, variable=True) for name in ("hidden_state", "cell_state")]
    peepholes, projection, norms = [None] * 3, [None] * 2, [None] * 4
    weights = *gates("weights"), *gates("recurrent_weights"), *peepholes
    inputs = graph.input(), *weights, *gates("bias"), *projection, *states, *norms
    hidden = graph.op(name, *inputs, options=options)
    if output.type.quantized:  # it reads the scales of the four gates and the result from these
        gate = output._replace(type=QSYMM16).rescaled(2.0**-12, 0)
        graph.nodes[-1].intermediates = [
            graph.declare(t._replace(shape=(0,))).id for t in (*[gate] * 4, output)
        ]
    return [hidden, states[1]]
