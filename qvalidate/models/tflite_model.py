"""Reading the main graph of a .tflite file."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.models.layer import CONSTANT, Model, ModelTensor, Node, clamp, function
from qvalidate.models.tflite_layers import TABLE


def _names(enumeration: type) -> dict[int, str]:
    return {code: name for name, code in vars(enumeration).items() if name.isupper()}


_KINDS, _TYPES = _names(schema.BuiltinOperator), _names(schema.TensorType)
_READABLE = (
    "float16",
    "float32",
    "bool",
    *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)),
)
_FUSED = {
    schema.ActivationFunctionType.NONE: None,
    schema.ActivationFunctionType.RELU: clamp(0, np.inf),
    schema.ActivationFunctionType.RELU_N1_TO_1: clamp(-1, 1),
    schema.ActivationFunctionType.RELU6: clamp(0, 6),
    schema.ActivationFunctionType.TANH: function("tanh"),
}


def _listed(vector: Any) -> list[Any]:
    return [] if vector is None else np.asarray(vector).tolist()


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def _value(tensor: Any, model: Any, content: bytes) -> ModelTensor:
    shape, storage = tuple(_listed(tensor.shape)), _TYPES.get(tensor.type, "unknown").lower()
    buffer = model.buffers[tensor.buffer] if tensor.buffer else schema.BufferT()
    # A model of over 2 GB keeps its constants after the flatbuffer.
    raw = (
        np.frombuffer(content, np.uint8, buffer.size, buffer.offset) if buffer.size else buffer.data
    )
    data = None
    if tensor.sparsity or tensor.externalBuffer:
        storage = "sparse or external"
    elif raw is not None and len(raw) and storage in _READABLE:
        data = raw.view(storage).reshape(shape)
    quantization = tensor.quantization or schema.QuantizationParametersT()
    scales = () if storage.startswith("float") else tuple(_listed(quantization.scale))
    offsets = tuple(_listed(quantization.zeroPoint)) or (0,)
    # Some converters give a depthwise bias the axis of its weights.
    axis = quantization.quantizedDimension if len(shape) > 1 and len(scales) > 1 else 0
    return ModelTensor(shape, storage, data, scales, offsets, axis)


def read(content: bytes) -> Model:
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    values: dict[int, ModelTensor | None] = {-1: None}
    values |= {i: _value(tensor, model, content) for i, tensor in enumerate(graph.tensors)}
    nodes = []
    for index, operator in enumerate(graph.operators or ()):
        code = model.operatorCodes[operator.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        kind = _KINDS.get(number, f"operator {number}")
        kind = f"CUSTOM {_text(code.customCode)}" if kind == "CUSTOM" else kind
        inputs, outputs = _listed(operator.inputs), _listed(operator.outputs)
        name = _text(graph.tensors[outputs[0]].name) if outputs else ""
        options = vars(operator.builtinOptions) if operator.builtinOptions else {}
        node = Node(
            index, kind, name, [values[i] for i in inputs], [values[i] for i in outputs], options
        )
        if (fused := options.get("fusedActivationFunction", 0)) not in _FUSED:
            node.problem = "qvalidate has no such fused activation"
        node.activation = _FUSED.get(fused)
        if kind == "DEQUANTIZE" and node[0].data is not None:
            values[outputs[0]] = node[0].as_float()
            node.problem = CONSTANT
        nodes.append(node)
    others = len(model.subgraphs) - 1
    notes = [f"only the main graph is read; the model has {others} more"] * bool(others)
    return Model(nodes, TABLE, notes)
