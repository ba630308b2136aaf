"""ONNX Runtime's matrix products and recurrent cells."""

import numpy as np

from qvalidate.numerics.dtypes import S32
from qvalidate.ops.dense import Rnn
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.matmul import Matmul
from qvalidate.records.activation import Activation
from qvalidate.targets.onnxruntime.graph import TABLE, Graph
from qvalidate.targets.table import equivalent


@TABLE("matmul")
def matmul(graph: Graph, op: Matmul) -> str:
    for name, transposed in (("input", op.transpose_input), ("other", op.transpose_other)):
        if transposed:
            graph.inputs[name] = graph.inputs[name].swapaxes(-1, -2)
    other = graph.tensors["other"] = graph.tensors["other"]._replace(axis=-1)
    if graph.output.type is S32:
        offsets = (graph.constant(t.offset, t.dtype) for t in (graph.tensors["input"], other))
        return graph.op("MatMulInteger", graph.input(), graph.input("other"), *offsets)
    if graph.has_integer_product("other") and not (other.type.per_channel and len(other.shape) > 2):
        operands = *graph.quantized(), *graph.quantized("other"), *graph.encoding(graph.output)
        return graph.op("QLinearMatMul", *operands)
    return graph.result(graph.op("MatMul", graph.real(), graph.real("other")))


def _one_step(graph: Graph) -> list[str]:
    """The operands for one step in one direction. The second bias is the recurrent product's."""
    graph.inputs["bias"] = np.pad(graph.inputs["bias"], (0, len(graph.inputs["bias"])))
    graph.inputs = {name: values[np.newaxis] for name, values in graph.inputs.items()}
    held = (graph.real(name, held=True) for name in ("weights", "recurrent_weights", "bias"))
    return [graph.real(), *held, "", graph.real("hidden_state")]


@TABLE("rnn")
def rnn(graph: Graph, op: Rnn) -> str:
    f = op.activation or Activation.model_validate({"function": "identity"})
    functions = {
        "identity": ("Affine", 1.0, 0.0),
        "linear": ("Affine", f.a, f.b),
        "relu": ("Relu", 0.0, 0.0),
        "leaky_relu": ("LeakyRelu", f.a, 0.0),
        "elu": ("Elu", f.a, 0.0),
        "logistic": ("Sigmoid", 0.0, 0.0),
        "tanh": ("Tanh", 0.0, 0.0) if f.a == f.b == 1 else ("ScaledTanh", f.a, f.b),
        "soft_relu": ("Softplus", 0.0, 0.0),
    }
    name, alpha, beta = equivalent(f.function, functions, "RNN activation")
    steps = graph.op(
        "RNN",
        *_one_step(graph),
        hidden_size=op.units,
        activations=[name],
        activation_alpha=[alpha],
        activation_beta=[beta],
    )
    return graph.result(graph.reshaped(steps))


@TABLE("lstm")
def lstm(graph: Graph, op: Lstm) -> list[str]:
    for name in ("weights", "recurrent_weights", "bias"):
        input_gate, forget, cell, output = np.split(graph.inputs[name], 4)
        graph.inputs[name] = np.concatenate([input_gate, output, forget, cell])
    operands = *_one_step(graph), graph.real("cell_state")
    _, *states = graph.node("LSTM", *operands, outputs=3, hidden_size=op.units)
    return list(map(graph.result, map(graph.reshaped, states), op.outputs))
