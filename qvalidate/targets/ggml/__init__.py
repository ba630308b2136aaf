"""The matrix products and quantizers of a user's own build of ggml, on its CPU backend."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import FLOATS
from qvalidate.ops.conversion import Dequantize
from qvalidate.ops.dynamic_quantize import DynamicQuantize
from qvalidate.ops.grouped_matmul import GroupedMatmul
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError
from qvalidate.records.tensor import Operand
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.ggml.blocks import decline_unless_packed, packed, unpacked
from qvalidate.targets.ggml.library import TYPE_IDS, Graph, Library
from qvalidate.targets.linear import Linear
from qvalidate.targets.table import decline_unless


class Ggml(Target):
    takes_plugins = False
    follows_layout = False
    operators = ("fully_connected", "matmul", "grouped_matmul", "dequantize", "dynamic_quantize")

    def __init__(self, folder: str = "") -> None:
        if not folder:
            raise InputError("name the folder of your build, as in ggml:llama.cpp/build")
        self._library = Library(Path(folder))
        self.details = f"ggml {self._library.details}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        decline_unless(case.op.name in self.operators, f"it is given no {case.op.name}")
        if isinstance(case.op, DynamicQuantize):
            return self._quantize(case, case.op, inputs["input"])
        with closing(Graph(self._library)) as graph:
            if isinstance(case.op, GroupedMatmul):
                result = self._experts(graph, case, inputs)
            elif isinstance(case.op, Dequantize):
                result = self._dequantize(graph, Operand(case.tensors["input"], inputs["input"]))
            else:
                result = self._linear(graph, Linear.of(case, inputs))
            output = case.tensors["output"]
            return graph.computed(result, output.shape).astype(output.dtype)

    def _linear(self, graph: Graph, layer: Linear) -> int:
        ggml = self._library
        weights = layer.weights.tensor
        usual = layer.x.tensor.type in FLOATS and weights.type.name in TYPE_IDS
        decline_unless(usual, f"it has no {layer.types}")
        decline_unless(not layer.activation, "it fuses no activation")
        x = graph.tensor("f32", layer.rows.shape, layer.rows.astype(np.float32).tobytes())
        held = graph.tensor(weights.type.name, weights.shape, packed(layer.weights))
        sums = ggml.mul_mat(graph.context, held, x)
        if layer.bias:
            bias = layer.bias.stored.astype(np.float32).tobytes()
            sums = ggml.add(graph.context, sums, graph.tensor("f32", (layer.units,), bias))
        return sums

    def _experts(self, graph: Graph, case: Case, inputs: Mapping[str, Array]) -> int:
        """Each row becomes a token that goes to one expert."""
        decline_unless("indices" in inputs, "its experts are chosen by indices")
        decline_unless(case.tensors["input"].type in FLOATS, "its inputs are floats")
        weights, rows = case.tensors["weights"], case.tensors["output"].shape[:-1]
        x = np.broadcast_to(inputs["input"], (*rows, weights.shape[-1])).astype(np.float32)
        indices = np.broadcast_to(inputs["indices"], rows).clip(0, weights.shape[0] - 1)
        return self._library.mul_mat_id(
            graph.context,
            graph.tensor(
                weights.type.name, weights.shape, packed(Operand(weights, inputs["weights"]))
            ),
            graph.tensor("f32", (indices.size, 1, weights.shape[-1]), x.tobytes()),
            graph.tensor("s32", (indices.size, 1), indices.tobytes()),
        )

    def _dequantize(self, graph: Graph, x: Operand) -> int:
        *_, length = x.tensor.shape
        rows = np.arange(x.tensor.size // length, dtype=np.int32)
        held = graph.tensor(x.tensor.type.name, (len(rows), length), packed(x))
        return self._library.get_rows(
            graph.context, held, graph.tensor("s32", rows.shape, rows.tobytes())
        )

    def _quantize(self, case: Case, op: DynamicQuantize, x: Array) -> Outputs:
        """As it quantizes a model's weights, with no importance matrix."""
        decline_unless_packed(op.target, x.shape)
        decline_unless(np.isfinite(x).all(), "its quantizers may abort on NaN or an infinity")
        rows, kind = np.ascontiguousarray(x, np.float32).reshape(-1, x.shape[-1]), TYPE_IDS[op.to]
        data = np.zeros((len(rows), self._library.row_size(kind, x.shape[-1])), np.uint8)
        self._library.quantize_chunk(kind, rows.ctypes.data, data.ctypes.data, 0, *rows.shape, None)
        parts, tensors = unpacked(data, op.target, x.shape), case.tensors
        return {n: parts[n].astype(tensors[n].dtype).reshape(tensors[n].shape) for n in op.outputs}
