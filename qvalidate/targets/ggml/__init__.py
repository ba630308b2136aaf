"""The matrix products of a user's own build of ggml, on its CPU backend."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import FLOATS
from qvalidate.numerics.packing import Plane, pack
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError
from qvalidate.records.tensor import Operand
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.ggml.library import TYPE_IDS, Graph, Library
from qvalidate.targets.linear import Linear, holds
from qvalidate.targets.table import decline_unless

# How many blocks of 4-bit floats lie together, after their scales.
_BLOCKS_TOGETHER = {"mxfp4": 1, "nvfp4": 4}


class Ggml(Target):
    takes_plugins = False
    follows_layout = False
    operators = ("fully_connected", "matmul")

    def __init__(self, folder: str = "") -> None:
        if not folder:
            raise InputError("name the folder of your build, as in ggml:llama.cpp/build")
        self._library = Library(Path(folder))
        self.details = f"ggml: {self._library.details}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        decline_unless(case.op.name in self.operators, f"it is given no {case.op.name}")
        layer, output, ggml = Linear.of(case, inputs), case.tensors["output"], self._library
        weights = layer.weights.tensor
        usual = layer.x.tensor.type in FLOATS and weights.type.name in TYPE_IDS
        decline_unless(usual, f"it has no {layer.types}")
        decline_unless(not layer.activation, "it fuses no activation")
        with closing(Graph(ggml)) as graph:
            x = graph.matrix("f32", layer.rows.shape, layer.rows.astype(np.float32).tobytes())
            held = graph.matrix(weights.type.name, weights.shape, _packed(layer.weights))
            sums = ggml.mul_mat(graph.context, held, x)
            if layer.bias:
                bias = layer.bias.stored.astype(np.float32).tobytes()
                sums = ggml.add(graph.context, sums, graph.matrix("f32", (1, layer.units), bias))
            return graph.computed(sums, output.shape).astype(output.dtype)


def _packed(weights: Operand) -> bytes:
    tensor, stored = weights
    if not (tensor.blocking and (together := _BLOCKS_TOGETHER.get(tensor.type.name))):
        return pack(stored, tensor.type, tensor.quantization)
    block, scale_type = tensor.block[-1], tensor.blocking.scale_type
    length = block * together
    decline_unless(tensor.shape[-1] % length == 0, f"its rows are a multiple of {length}")
    usual = holds(scale_type, tensor.scale) and tensor.scale.min() >= 0
    decline_unless(usual, f"its scales are plain {scale_type}")
    scales = bits(tensor.scale.astype(scale_type.storage)).reshape(-1, together)
    codes = Plane(4, apart=block // 2).pack(bits(stored).reshape(-1, length))
    return np.hstack([scales, codes]).tobytes()
