"""The main graph of a .tflite file, as the file states it."""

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
        self.tensors = read_tensors(main.tensors, model.buffers)
        self.places = {tensor.name: index for index, tensor in enumerate(self.tensors)}
        self.variables = {index for index, tensor in enumerate(main.tensors) if tensor.isVariable}
        # An open axis has -1 in the signature, and a mere placeholder in the shape.
        self.open_axes = [
            {axis for axis, length in enumerate(listed(tensor.shapeSignature)) if length < 0}
            for tensor in main.tensors
        ]

    def kind(self, operator: Any) -> str:
        code = self.model.operatorCodes[operator.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        kind = _KINDS.get(number, f"operator {number}")
        return f"CUSTOM {text(code.customCode)}" if kind == "CUSTOM" else kind

    def holds(self, index: int) -> bool:
        """Whether it has a tensor's values, even in a form that only LiteRT reads."""
        buffer = self.main.tensors[index].buffer
        data = self.model.buffers[buffer].data if buffer else None
        return data is not None and len(data) > 0 and index not in self.variables
