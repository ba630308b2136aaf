"""Reading an ONNX graph: every tensor's shape, and every constant."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from qvalidate.models.layer import Model, ModelTensor
from qvalidate.models.onnx_layers import TABLE
from qvalidate.models.onnx_quantized import Step, expanded, fused
from qvalidate.numerics.arrays import Array
from qvalidate.records.errors import InputError, unknown

# An open axis other than the batch, such as the length of a sequence.
DEFAULT_LENGTH = 32

# Exporters compute shapes and prepare weights with these.
_FOLDED = (
    "Add", "Cast", "Ceil", "Concat", "ConstantOfShape", "Div", "Equal", "Expand", "Floor", "Gather",
    "Mod", "Mul", "Neg", "QuantizeLinear", "Range", "ReduceProd", "Reshape", "Slice", "Sqrt",
    "Squeeze", "Sub", "Transpose", "Unsqueeze", "Where",
)  # fmt: skip
_LARGEST_MADE_UP = 1 << 20  # elements of a folded result that is larger than its inputs
_LARGEST_PARAMETER = 1 << 10
_NOT_INFERRED = (
    onnx.defs.SchemaError,
    onnx.shape_inference.InferenceError,
    onnx.checker.ValidationError,
)


def _load_external(tensor: Any, folder: Path) -> None:
    if external_data_helper.uses_external_data(tensor):
        location = external_data_helper.ExternalDataInfo(tensor).location
        if not (folder / location).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"its external data, {location}, lies outside the model's folder")
        if not (folder / location).is_file():
            raise InputError(f"its external data, {folder / location}, is missing")
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))


def _option(attribute: Any) -> Any:
    value = helper.get_attribute_value(attribute)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _described(kind: Any, lengths: Mapping[str, int]) -> ModelTensor | None:
    tensor = kind.tensor_type
    shape = tuple(
        d.dim_value if d.HasField("dim_value") else lengths.get(d.dim_param, -1)
        for d in tensor.shape.dim
    )
    if not (tensor.elem_type and tensor.HasField("shape")) or min(shape, default=0) < 0:
        return None
    return ModelTensor(shape, helper.tensor_dtype_to_np_dtype(tensor.elem_type).name)


class _Graph:
    """Takes the nodes in order, as a runtime would, but computes only what no input affects."""

    def __init__(self, model: Any, lengths: Mapping[str, int]) -> None:
        graph, self._model = model.graph, model
        self.opset = next(o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))
        self.values = {t.name: ModelTensor.of(numpy_helper.to_array(t)) for t in graph.initializer}
        self.lengths: dict[str, int] = {}
        for source in graph.input:
            if source.name not in self.values:
                self._settle(source, lengths)
                self._set(source.name, _described(source.type, self.lengths))
        for name in lengths.keys() - self.lengths.keys():
            raise InputError(unknown("open axis", name, self.lengths))
        stated = [*graph.value_info, *graph.output]
        self._stated = {info.name: _described(info.type, self.lengths) for info in stated}

    def _settle(self, source: Any, lengths: Mapping[str, int]) -> None:
        for axis, length in enumerate(source.type.tensor_type.shape.dim):
            if length.dim_value < 1:
                name = length.dim_param = length.dim_param or f"{source.name}.{axis}"
                self.lengths.setdefault(name, lengths.get(name, DEFAULT_LENGTH if axis else 1))

    def _set(self, name: str, value: ModelTensor | None) -> None:
        if name and value:
            self.values[name] = value

    def take(self, index: int, node: Any) -> Step:
        options = {attribute.name: _option(attribute) for attribute in node.attribute}
        kind = node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
        step = Step(index, kind, node.name, list(node.input), list(node.output), options)
        known = all(name in self.values for name in node.input if name)
        results = self._results(node, step) if known else {}
        for name in node.output:
            self._set(name, results.get(name) or self._stated.get(name))
        options.setdefault("opset", self.opset)
        return step

    def _results(self, node: Any, step: Step) -> Mapping[str, ModelTensor | None]:
        inputs = {name: self.values[name] for name in node.input if name}
        first = next(iter(inputs.values()), ModelTensor((), ""))
        match step.kind:
            case "Constant":
                (value,) = step.options.values()
                is_tensor = isinstance(value, onnx.TensorProto)
                data = numpy_helper.to_array(value) if is_tensor else np.array(value)
                result = ModelTensor.of(
                    data if is_tensor or data.dtype.kind != "f" else data.astype("f4")
                )
            case "Shape":
                part = slice(step.options.get("start"), step.options.get("end"))
                result = ModelTensor.of(np.array(first.shape[part], np.int64))
            case "DequantizeLinear":
                result = ModelTensor(first.shape, inputs[node.input[1]].storage)
            case "Identity" | "Dropout":
                result = first
            case _:
                return self._inferred(node, step.kind, inputs)
        return {node.output[0]: result}

    def _inferred(
        self, node: Any, kind: str, inputs: Mapping[str, ModelTensor]
    ) -> Mapping[str, ModelTensor | None]:
        constants = {name: x.data for name, x in inputs.items() if x.data is not None}
        types = {
            name: helper.make_tensor_type_proto(
                helper.np_dtype_to_tensor_dtype(np.dtype(x.storage)), x.shape
            )
            for name, x in inputs.items()
        }
        small = {
            n: numpy_helper.from_array(a)
            for n, a in constants.items()
            if a.size <= _LARGEST_PARAMETER
        }
        results: dict[str, ModelTensor | None] = {}
        with suppress(*_NOT_INFERRED):
            schema = onnx.defs.get_schema(kind, self.opset)
            opsets = self._model.opset_import
            found = onnx.shape_inference.infer_node_outputs(schema, node, types, small, opsets)
            results = {name: _described(kind, {}) for name, kind in found.items()}
        result = results.get(node.output[0]) if node.output else None
        if result and kind in _FOLDED and len(constants) == len(inputs):
            room = _LARGEST_MADE_UP + sum(array.size for array in constants.values())
            if math.prod(result.shape) <= room:
                return {node.output[0]: ModelTensor.of(self._evaluated(node, constants))}
        return results

    def _evaluated(self, node: Any, constants: Mapping[str, Array]) -> Array:
        names = [helper.make_empty_tensor_value_info(name) for name in (*constants, node.output[0])]
        graph = helper.make_graph([node], "constant", names[:-1], names[-1:])
        # The evaluator lacks the first QuantizeLinear, which later versions only extend.
        opset = max(self.opset, 19) if node.op_type == "QuantizeLinear" else self.opset
        return np.asarray(ReferenceEvaluator(graph, {"": opset}).run(None, dict(constants))[0])


def read(content: bytes, folder: Path, lengths: Mapping[str, int]) -> Model:
    """`lengths` settles open axes by name."""
    model = onnx.ModelProto.FromString(content)
    if not (model.graph.node and any(o.domain in ("", "ai.onnx") for o in model.opset_import)):
        raise ValueError("it has no graph, or no version of the operators")
    attached = [a.t for node in model.graph.node for a in node.attribute if a.HasField("t")]
    for tensor in (*model.graph.initializer, *attached):
        _load_external(tensor, folder)
    graph = _Graph(model, lengths)
    steps = [
        graph.take(index, part)
        for index, node in enumerate(model.graph.node)
        for part in expanded(node, f"qvalidate {index}")
    ]
    nodes = fused(steps, graph.values, {output.name for output in model.graph.output})
    chosen = ", ".join(f"{name}={length}" for name, length in graph.lengths.items())
    return Model(nodes, TABLE, [f"open axes: {chosen}; --dim NAME=N sets one"] * bool(chosen))
