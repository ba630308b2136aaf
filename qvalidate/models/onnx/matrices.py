"""ONNX's matrix products and recurrent layers, and ONNX Runtime's products with narrow weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from qvalidate.models.node import Layer, Node, function
from qvalidate.models.onnx.layers import TABLE
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.packing import Plane
from qvalidate.targets.table import decline_unless

_MADE_UP_OFFSET = 100
_LSTM_GATES = [0, 2, 3, 1]  # ONNX's run input, output, forget, cell


@TABLE("Gemm")
def gemm(node: Node) -> Layer:
    options, bias = node.options, node.optional(2)
    if not bias:
        node.disregard("beta")
    source = node[0].transposed(1, 0) if options.get("transA") else node[0]
    weights = node[1] if options.get("transB") else node[1].transposed(1, 0)
    units = weights.shape[0]
    decline_unless(not bias or bias.shape in ((units,), (1, units)), "its C is not a bias")
    tensors = {"input": source, "weights": weights, "bias": bias and bias.reshaped(units)}
    return node.weighted("fully_connected", tensors, units=units)


@TABLE("MatMul")
def matmul(node: Node) -> Layer:
    left, right = node[0], node[1]
    if right.data is not None and len(right.shape) == 2:
        tensors = {"weights": right.transposed(1, 0)}
        return node.weighted("fully_connected", tensors, units=right.shape[1])
    left = left.reshaped(1, -1) if len(left.shape) == 1 else left
    right = right.reshaped(-1, 1) if len(right.shape) == 1 else right
    return node.layer("matmul", {"input": left, "other": right})


def _centred(node: Node, axes: tuple[int, int]) -> tuple[list[ModelTensor], str]:
    """Both operands of an integer product with their offsets, and a note if one is made up."""
    operands, note = [], ""
    for position, axis in enumerate(axes):
        operand, offsets = node[position], node.optional(position + 2)
        if offsets and offsets.data is None:
            note = f"with {_MADE_UP_OFFSET} for an offset that is set at run time"
            operands.append(operand.stand_in().quantized(1.0, _MADE_UP_OFFSET))
        else:
            operands.append(operand.quantized(1.0, offsets.data if offsets else 0, axis))
    return operands, note


@TABLE("MatMulInteger")
def integer_matmul(node: Node) -> Layer:
    (left, right), note = _centred(node, (-2, -1))
    return node.layer("matmul", {"input": left, "other": right})._replace(note=note)


@TABLE("ConvInteger")
def integer_convolution(node: Node) -> Layer:
    operands, note = _centred(node, (0, 0))
    return TABLE["Conv"](replace(node, inputs=operands))._replace(note=note)


def _unpacked(packed: Array, bits: int, rows: int, columns: int) -> Array:
    """Each row starts on a new byte."""
    return Plane(bits).unpack(packed.reshape(rows, -1))[:, :columns]


@TABLE("com.microsoft.MatMulNBits")
def n_bits(node: Node) -> Layer:
    units, depth, block = (node.options[name] for name in ("N", "K", "block_size"))
    bits, stated = node.options.get("bits", 4), node.optional(3)
    decline_unless(bits in (2, 4, 8), f"qvalidate has no weights of {bits} bits")
    offsets: Any = stated.constant if stated else 1 << bits - 1
    if stated and not stated.is_float:
        offsets = _unpacked(offsets, bits, units, -(-depth // block))
    codes = ModelTensor.of(_unpacked(node[1].constant, bits, units, depth))
    weights = replace(codes, storage=f"uint{bits}").quantized(node[2].constant, offsets, 1, block)
    # Its level is the least precision in which it may hold the input.
    contract = (
        {}, {}, {"operands": "f16"}, {"operands": "bf16"},
        {"dynamic": {"dtype": "qsymm8", "block": block}},
    )[node.options.get("accuracy_level", 0)]  # fmt: skip
    tensors = {"weights": weights, "bias": node.optional(5)}
    return node.weighted("fully_connected", tensors, units=units, **contract)


@TABLE("com.microsoft.MatMulBnb4")
def normal_float(node: Node) -> Layer:
    """Its blocks run on from row to row, and the high nibble comes first."""
    units, depth, block = (node.options[name] for name in ("N", "K", "block_size"))
    usual = node.options["quant_type"] == 1 and node.options.get("transB", 1) and depth % block == 0
    decline_unless(usual, "only nf4 in whole blocks along the rows is supported")
    codes = _unpacked(node[1].constant, 4, units * depth // 2, 2)[:, ::-1].reshape(units, depth)
    weights = replace(ModelTensor.of(codes), storage="nf4").quantized(node[2].constant, 0, 1, block)
    return node.weighted("fully_connected", {"weights": weights}, units=units)


@TABLE("GroupedMatMul")
def experts(node: Node) -> Layer:
    weights = node[1] if node.options["transB"] else node[1].transposed(0, 2, 1)
    rows, depth = node[0].shape
    tensors = {"input": node[0].reshaped(rows, 1, depth), "weights": weights, "indices": node[2]}
    count, units, _ = weights.shape
    return node.layer("grouped_matmul", tensors, experts=count, units=units, routing="indices")


@TABLE("RNN", "LSTM")
def recurrent(node: Node) -> Layer:
    node.disregard("hidden_size")
    is_lstm, time_axis, source = node.kind == "LSTM", node.options.get("layout", 0), node[0]
    usual = ["Sigmoid", "Tanh", "Tanh"] if is_lstm else ["Tanh"]
    functions = node.options.get("activations", usual)[: len(usual)]
    decline_unless(functions == usual, "only the default activations are supported")
    decline_unless(node.options["direction"] == "forward", "it does not run forward")
    weights, recurrent_weights = node[1].constant[0], node[2].constant[0]
    batch, units = source.shape[1 - time_axis], recurrent_weights.shape[1]
    bias = np.zeros(len(weights), weights.dtype)
    if node.optional(3):
        bias = node[3].constant.reshape(2, -1).sum(axis=0)
    zeros = ModelTensor.of(np.zeros((batch, units), source.storage))
    arrays = {"weights": weights, "recurrent_weights": recurrent_weights, "bias": bias}
    tensors = {"hidden_state": (node.optional(5) or zeros).reshaped(batch, units)}
    sequence, hidden, cell = [*node.outputs, None, None][:3]
    if not is_lstm:
        tensors |= {name: ModelTensor.of(array) for name, array in arrays.items()}
        return node.rnn(tensors, time_axis, function("tanh"), hidden)
    for name, array in arrays.items():
        tensors[name] = ModelTensor.of(array.reshape(4, units, *array.shape[1:])[_LSTM_GATES])
    output = sequence or ModelTensor((*source.shape[:2], units), source.storage)
    tensors |= {
        "cell_state": (node.optional(6) or zeros).reshaped(batch, units),
        "output": output.reshaped(*source.shape[:2], units),
        "cell_output": (cell or zeros.stand_in()).reshaped(batch, units),
    }
    layer = node.layer("lstm_sequence", tensors, units=units, time_major=not time_axis)
    return layer.with_last_step(hidden, time_axis)
