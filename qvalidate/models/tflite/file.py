"""The main graph of a .tflite file, as the file states it."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.models.tflite.tensors import listed, names_in, read_tensors, text

_KINDS = names_in(schema.BuiltinOperator)


def present(indices: Any) -> list[int]:
    """Without the optional tensors that are left out."""
    return [index for index in listed(indices) if index >= 0]


class File:
    def __init__(self, content: bytes) -> None:
        self.model = model = schema.ModelT.InitFromPackedBuf(content, 0)
        for buffer in model.buffers or ():
            if buffer.size:  # a model of over 2 GB keeps its constants after the flatbuffer
                buffer.data = np.frombuffer(content, np.uint8, buffer.size, buffer.offset)
        self.main = main = model.subgraphs[0]
        # Each operator with its place in the file, which those of a composite share.
        self.operators = [
            (index, part)
            for index, operator in enumerate(main.operators or ())
            for part in self._spelled_out(operator)
        ]
        self.tensors = read_tensors(main.tensors, model.buffers)
        self.places = {tensor.name: index for index, tensor in enumerate(self.tensors)}
        self.variables = {index for index, tensor in enumerate(main.tensors) if tensor.isVariable}
        self._written = {*present(main.inputs), *self.variables}.union(
            *(present(operator.outputs) for _, operator in self.operators)
        )
        # An open axis has -1 in the signature, and a mere placeholder in the shape.
        self.open_axes = [
            {axis for axis, length in enumerate(listed(tensor.shapeSignature)) if length < 0}
            for tensor in main.tensors
        ]

    def _spelled_out(self, operator: Any) -> Iterator[Any]:
        """A composite, such as attention, is replaced by the graph that defines it."""
        if self.kind(operator) != "STABLEHLO_COMPOSITE":
            yield operator
            return
        body = self.model.subgraphs[operator.builtinOptions2.decompositionSubgraphIndex]
        places = {-1: -1} | {i: len(self.main.tensors) + i for i in range(len(body.tensors))}
        for side in ("inputs", "outputs"):
            places.update(
                zip(listed(getattr(body, side)), listed(getattr(operator, side)), strict=True)
            )
        self.main.tensors += body.tensors
        for inner in map(copy, body.operators):
            for side in ("inputs", "outputs", "intermediates"):
                setattr(inner, side, [places[index] for index in listed(getattr(inner, side))])
            yield from self._spelled_out(inner)

    def kind(self, operator: Any) -> str:
        code = self.model.operatorCodes[operator.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        kind = _KINDS.get(number, f"operator {number}")
        return f"CUSTOM {text(code.customCode)}" if kind == "CUSTOM" else kind

    def is_fed(self, operator: Any, index: int) -> bool:
        """Whether an operator's input gets its values when the model runs.

        An empty constant has none, nor has the scratch memory of a custom operator.
        """
        may_be_blank = 0 in self.tensors[index].shape or self.kind(operator).startswith("CUSTOM")
        return not self._holds(index) and (index in self._written or not may_be_blank)

    def _holds(self, index: int) -> bool:
        """Whether it has a tensor's values, even in a form that only LiteRT reads."""
        buffer = self.main.tensors[index].buffer
        data = self.model.buffers[buffer].data if buffer else None
        return data is not None and len(data) > 0 and index not in self.variables
