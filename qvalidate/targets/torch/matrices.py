"""PyTorch's matrix products and recurrent cells."""

import torch
from torch.nn import functional

from qvalidate.numerics.dtypes import F32
from qvalidate.ops.dense import Rnn
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.matmul import Matmul
from qvalidate.targets.table import decline_unless, one_storage
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor
from qvalidate.targets.torch.elementwise import fused, quantized


@TABLE("matmul")
def matmul(call: TorchCall, op: Matmul) -> TorchTensor:
    one_storage(call.case)
    decline_unless(not call.case.tensors["other"].type.per_channel, "its matmul has one scale")
    x, y = call["input"], call["other"]
    x, y = x.mT if op.transpose_input else x, y.mT if op.transpose_other else y
    return quantized.matmul(x, y, *call.encoding) if call.quantized else x @ y


@TABLE("rnn")
def rnn(call: TorchCall, op: Rnn) -> TorchTensor:
    one_storage(call.case)
    operands = call["input"], call["hidden_state"]
    weights, f = (call["weights"], call["recurrent_weights"]), op.activation
    if call.output.type is F32 and f and (f.function, f.a, f.b) in (("relu", 0, 0), ("tanh", 1, 1)):
        return getattr(torch, f"rnn_{f.function}_cell")(*operands, *weights, call["bias"])
    # Its cells round each of the two products, so narrow types take a single one.
    sums = functional.linear(torch.cat(operands, 1), torch.cat(weights, 1), call["bias"])
    return fused(call, sums, f)


@TABLE("lstm")
def lstm(call: TorchCall, op: Lstm) -> list[TorchTensor]:
    call.decline_quantized()
    states, weights = (
        (call["hidden_state"], call["cell_state"]),
        (call["weights"], call["recurrent_weights"]),
    )
    bias = call["bias"]
    return list(torch.lstm_cell(call["input"], states, *weights, bias, torch.zeros_like(bias)))
