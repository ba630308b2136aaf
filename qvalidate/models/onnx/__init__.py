"""Reading an .onnx file."""

from pathlib import Path
from typing import Any

import onnx
from onnx import external_data_helper, helper, inliner, numpy_helper

from qvalidate.models.model import Graph, Model, Source
from qvalidate.models.node import Arrays
from qvalidate.models.onnx.fusion import Fusion
from qvalidate.models.onnx.runtime import Runtime
from qvalidate.models.onnx.spelling import QUANTIZE
from qvalidate.models.onnx.step import STANDARD, Step, in_running_order
from qvalidate.models.onnx.survey import Survey, described
from qvalidate.models.onnx.wiring import Wiring
from qvalidate.records.errors import InputError


def _load_external(tensor: Any, folder: Path) -> None:
    if external_data_helper.uses_external_data(tensor):
        location = external_data_helper.ExternalDataInfo(tensor).location
        if not (folder / location).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"its external data, {location}, lies outside the model's folder")
        if not (folder / location).is_file():
            raise InputError(f"its external data, {folder / location}, is missing")
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))


def _source(stated: Any) -> Source:
    def length(axis: int, dim: Any) -> int | str:
        is_fixed = dim.HasField("dim_value") and dim.dim_value >= 0
        return dim.dim_value if is_fixed else dim.dim_param or f"{stated.name}.{axis}"

    tensor = stated.type.tensor_type
    shape = tuple(length(axis, dim) for axis, dim in enumerate(tensor.shape.dim))
    storage = helper.tensor_dtype_to_np_dtype(tensor.elem_type).name
    return Source(shape if tensor.HasField("shape") else None, storage)


class OnnxModel(Model):
    form, runtime = "ONNX", "ONNX Runtime"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        model = onnx.ModelProto.FromString(path.read_bytes())
        model = inliner.inline_local_functions(model) if model.functions else model
        versions = {o.domain * (o.domain not in STANDARD): o.version for o in model.opset_import}
        if not ((graph := model.graph).node and "" in versions):
            raise ValueError("it has no graph, or no version of the operators")
        attached = [a.t for node in graph.node for a in node.attribute if a.HasField("t")]
        for tensor in (*graph.initializer, *attached):
            _load_external(tensor, path.parent)
        self._constants = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
        steps = [Step(index, node, versions[""]) for index, node in enumerate(graph.node)]
        self._steps = list(in_running_order(steps))
        self._stated, self._runtime = (
            [*graph.input, *graph.value_info, *graph.output],
            Runtime(versions),
        )
        self.outputs = [output.name for output in graph.output]
        self.inputs = {
            x.name: _source(x)
            for x in graph.input
            if x.name not in self._constants and x.type.HasField("tensor_type")
        }

    def _graph(self, inputs: Arrays) -> Graph:
        lengths = {
            axis: length
            for name, values in inputs.items()
            for axis, length in zip(self.inputs[name].shape or (), values.shape, strict=False)
            if isinstance(axis, str)
        }
        stated = {info.name: described(info.type, lengths) for info in self._stated}
        survey = Survey(self._runtime, self._constants, stated)
        survey.take(self._steps, inputs)
        wiring = Wiring(survey, self._runtime, self.outputs)
        folded = {s.index for s in survey.steps if s.kind not in ("Constant", QUANTIZE)}
        folded -= {step.index for step in wiring.steps}
        return Graph(Fusion(wiring).nodes(), len(folded), survey.notes, may_vary=survey.may_vary)
