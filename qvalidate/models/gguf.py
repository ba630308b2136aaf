"""The weight matrices of a .gguf file. It holds no graph, so each becomes a dense layer."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gguf import GGUFReader

from qvalidate.models.model import Graph, Model, Source
from qvalidate.models.node import Arrays, Layer, Node
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import DTYPES, FLOATS, DType
from qvalidate.numerics.packing import unpack
from qvalidate.numerics.quantization import Quantization
from qvalidate.targets.ggml.blocks import unpacked
from qvalidate.targets.table import decline_unless

# Tables that are read by index, or slid along a sequence, and never multiplied as a matrix.
_NO_WEIGHTS = ("position_embd", "token_types", "ssm_conv1d", "ssm_a")


class GgufModel(Model):
    form = "GGUF"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        reader = GGUFReader(path)
        if reader.byte_order != "I":
            raise ValueError("its byte order is not this machine's")
        self._tensors = reader.tensors
        self.inputs = {"activations": Source((1, "tokens"), "float32")}

    def _graph(self, inputs: Arrays) -> Graph:
        tokens = inputs["activations"].shape[1]
        nodes = [
            Node(index, x.tensor_type.name, x.name, [], [], partial(_product, x, tokens))
            for index, x in enumerate(self._tensors)
            if np.count_nonzero(x.shape > 1) > 1 and not any(no in x.name for no in _NO_WEIGHTS)
        ]
        others = len(self._tensors) - len(nodes)
        notes = [f"tensors that are no weight matrices: {others:,}"] * bool(others)
        return Graph(nodes, notes=notes)


def _product(tensor: Any, tokens: int, node: Node) -> Layer:
    """The weights are unpacked only now, so that one matrix at a time is in memory."""
    name, shape = node.kind.lower(), tuple(tensor.shape.tolist()[::-1])
    decline_unless(name in DTYPES, f"qvalidate has no type {name}")
    decline_unless(len(shape) == 2 or "_exps" in node.name, "it is neither a matrix nor experts'")
    dtype, (*experts, units, depth) = DTYPES[name], shape
    codes, quantization = _unpacked(np.ravel(tensor.data).view(np.uint8), dtype, shape)
    storage = name if dtype.scheme else dtype.storage_name
    tensors = {
        "input": ModelTensor((tokens, depth), "float32"),
        "weights": ModelTensor(shape, storage, data=codes, quantization=quantization),
        "output": ModelTensor((tokens, units), "float32"),
    }
    params = {"units": units, **_contract(dtype)}
    if not experts:
        return node.weighted("fully_connected", tensors, **params)
    tensors["indices"] = ModelTensor((tokens,), "int32")
    return node.layer("grouped_matmul", tensors, experts=experts[0], routing="indices", **params)


def _unpacked(data: Array, dtype: DType, shape: Shape) -> tuple[Array, Quantization | None]:
    if not (dtype.scheme and dtype.is_float):
        return unpack(data, dtype, shape)
    parts, block = unpacked(data, dtype, shape), (*[1] * (len(shape) - 1), dtype.scheme.block)
    scales = parts["scale"].reshape(*shape[:-1], -1)
    return parts["output"].reshape(shape), Quantization(scales, 0, block)


def _contract(dtype: DType) -> dict[str, Any]:
    """What ggml does to the activations that it multiplies by weights of this type."""
    if dtype in FLOATS:
        return {"operands": dtype.name} if dtype.bits == 16 else {}
    is_k_quant = dtype.scheme and dtype.scheme.multiple_type
    return {"dynamic": {"dtype": "qsymm8", "block": 256} if is_k_quant else {"dtype": "q8_0"}}
