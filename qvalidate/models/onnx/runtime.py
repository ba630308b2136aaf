"""Computing one node of an ONNX graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from qvalidate.models.model import RunFailed
from qvalidate.models.node import Arrays
from qvalidate.models.onnx.spelling import DEQUANTIZE, QUANTIZE, VERSION
from qvalidate.models.onnx.step import Step
from qvalidate.numerics.arrays import Array

_SEEDED = ("Random", "Bernoulli", "Multinomial")


def _described(name: str, value: Any) -> Any:
    if isinstance(value, list):  # ONNX's sequences of tensors
        element = helper.np_dtype_to_tensor_dtype(value[0].dtype if value else np.dtype("f4"))
        return helper.make_tensor_sequence_value_info(name, element, None)
    element = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(name, element, value.shape)


class Runtime:
    def __init__(self, versions: Mapping[str, int]) -> None:
        """`versions` are those of the model's operators, by domain."""
        self._versions = {"com.microsoft": 1, **versions}
        self._options = options = onnxruntime.SessionOptions()
        # With no threads of its own, it leaves this process safe to fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4  # errors reach us as exceptions

    def run(self, step: Step, values: Arrays, constants: Arrays) -> dict[str, Array]:
        """On ONNX Runtime, or in NumPy for the operators and types that it lacks."""
        feeds = {name: values[name] for name in step.reads if name not in constants}
        try:
            model = self._model(step, feeds, constants, step.version).SerializeToString()
            session = onnxruntime.InferenceSession(model, self._options, ["CPUExecutionProvider"])
            return dict(zip(step.writes, session.run(None, feeds), strict=True))
        except Exception as error:  # its errors share no base
            try:
                return self.evaluate(step, {**feeds, **constants})
            except RunFailed:
                raise RunFailed(" ".join(str(error).split())) from None

    def evaluate(self, step: Step, values: Arrays) -> dict[str, Array]:
        """With ONNX's own evaluator, which starts far quicker for a small constant."""
        from onnx.reference import ReferenceEvaluator  # slow to import

        # The evaluator lacks the first versions of these, which later ones only extend.
        version = max(step.version, VERSION * (step.kind in (QUANTIZE, DEQUANTIZE)))
        try:
            results = ReferenceEvaluator(self._model(step, values, {}, version)).run(None, values)
        except Exception as error:  # it runs NumPy on whatever the file states
            raise RunFailed(str(error)) from None
        arrays = (y if isinstance(y, list) else np.asarray(y) for y in results)
        return dict(zip(step.writes, arrays, strict=True))

    def _model(self, step: Step, feeds: Arrays, constants: Arrays, version: int) -> Any:
        graph = helper.make_graph(
            [step.proto],
            "node",
            [_described(name, value) for name, value in feeds.items()],
            [helper.make_empty_tensor_value_info(name) for name in step.writes],
            [numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        if step.kind.startswith(_SEEDED) and "seed" not in step.attributes:
            # Both chains of a trace must get the same noise.
            graph.node[0].attribute.append(helper.make_attribute("seed", float(step.index)))
        versions = [helper.make_opsetid(*pair) for pair in {**self._versions, "": version}.items()]
        return helper.make_model(graph, opset_imports=versions, ir_version=11)
