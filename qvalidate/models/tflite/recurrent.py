"""LiteRT's layers with a state, which they keep in variable tensors."""

from dataclasses import replace

import numpy as np

from qvalidate.models.node import Layer, Node, function
from qvalidate.models.tensor import ModelTensor
from qvalidate.models.tflite.layers import TABLE
from qvalidate.targets.table import decline_unless


@TABLE("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN")
def rnn(node: Node) -> Layer:
    node.disregard("asymmetricQuantizeInputs")  # integer weights are dequantized, with a note
    names = ("weights", "recurrent_weights", "bias", "hidden_state")
    tensors = dict(zip(names, node.operands[1:], strict=True))
    return node.rnn(tensors, 0 if node.options.get("timeMajor") else 1, node.activation, node[4])


@TABLE("SVDF")
def svdf(node: Node) -> Layer:
    node.disregard("asymmetricQuantizeInputs")
    if node[0].quantization:  # the integer kernel insists on being given RELU, and applies none
        node.activation = None
    rank, (filters, memory) = node.options["rank"], node[2].shape
    state = node[4].reshaped(-1, filters, memory)
    tensors = {"weights": node[1], "time_weights": node[2], "bias": node.optional(3)}
    tensors |= {"state": state, "state_output": state}
    if (bias := tensors["bias"]) and node[0].quantization:
        tensors["bias"] = bias.plain()
    return node.weighted("svdf", tensors, units=filters // rank, rank=rank, memory=memory)


def _gates(node: Node, first: int) -> ModelTensor:
    """Four tensors as one, with a scale for each gate if they are quantized."""
    gates = [node[first + gate] for gate in range(4)]
    joined = replace(
        ModelTensor.of(np.stack([x.constant for x in gates])), storage=gates[0].storage
    )
    encodings = [x.quantization for x in gates if x.quantization]
    if not encodings or len(gates[0].shape) == 1:  # the scale of a bias is implied
        return joined
    decline_unless(not any(q.block for q in encodings), "its gates have scales by channel")
    return joined.quantized([q.scale for q in encodings], [q.offset for q in encodings])


@TABLE("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(node: Node) -> Layer:
    extras = any(map(node.optional, (9, 10, 11, 16, 17, 20, 21, 22, 23)))
    usual = node.optional(1) and node.optional(15) and node.activation == function("tanh")
    decline_unless(usual and not extras, "only a cell with four plain gates and tanh is supported")
    node.disregard("asymmetricQuantizeInputs", "projClip")
    source, (units, _), hidden, cell = node[0], node[1].shape, node[18], node[19]
    leading = source.shape[:-1] if len(source.shape) == 3 else (source.shape[0], 1)
    tensors = {
        "input": source.reshaped(*leading, -1),
        "weights": _gates(node, 1),
        "recurrent_weights": _gates(node, 5),
        "bias": _gates(node, 12),
        "hidden_state": hidden.reshaped(-1, units),
        "output": node.output.reshaped(*leading, units),
        **dict.fromkeys(("cell_state", "cell_output"), cell.reshaped(-1, units)),
    }
    node.activation = None  # it is part of the cell
    time_major = bool(node.options.get("timeMajor")) and len(source.shape) == 3
    params = {"units": units, "time_major": time_major, "cell_clip": node.options["cellClip"]}
    return node.layer("lstm_sequence", tensors, **params).with_last_step(hidden, 1 - time_major)
