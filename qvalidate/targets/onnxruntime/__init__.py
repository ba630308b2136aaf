"""ONNX Runtime's CPU kernels, through a model of one case."""

import ctypes
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.linear import is_mixed
from qvalidate.targets.onnxruntime import (  # noqa: F401
    elementwise,
    layers,
    matrices,
    mixed,
    movement,
    quantizers,
    rows,
    transformer,
)
from qvalidate.targets.onnxruntime.graph import TABLE, Graph, onnx_type
from qvalidate.targets.table import refusals

# Status codes, C++ locations and signatures, and empty names.
_NOISE = r"\[ONNXRuntimeError\] : \d+ : \w+ : |/\S+:\d+ .*?\) (\[with .*?\] )?| node with name ''"
# Once it has accepted a model, only an error that states a limit declines the case.
_LATE_REFUSAL = re.compile(r"NOT_IMPLEMENTED|support|must be|exceeds maximum", re.IGNORECASE)


class OnnxRuntime(Target):
    takes_plugins = False
    follows_layout = False
    operators = TABLE

    def __init__(self) -> None:
        self._options = onnxruntime.SessionOptions()
        self._options.intra_op_num_threads = self._options.inter_op_num_threads = 1
        self._options.log_severity_level = 4  # errors reach us as exceptions
        self.details = f"ONNX Runtime {onnxruntime.__version__}, CPU provider"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        graph = Graph(case, inputs)
        function: Any = mixed.product if is_mixed(case) else TABLE[case.op.name]
        made = function(graph, case.op)
        outputs = made if isinstance(made, list) else [made]
        model = graph.serialized(outputs)
        with refusals("ONNX Runtime", _NOISE):
            session = onnxruntime.InferenceSession(model, self._options, ["CPUExecutionProvider"])
        # Plain NumPy arrays cannot carry bf16 in or out.
        wrap = onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type
        feeds = {name: wrap(x, onnx_type(x.dtype)) for name, x in graph.feeds.items()}
        with refusals("ONNX Runtime", _NOISE, only=_LATE_REFUSAL):
            results = session.run_with_ort_values(outputs, feeds)
        return {
            name: graph.in_our_layout(_array(result, case.tensors[name].dtype))
            for name, result in zip(case.op.outputs, results, strict=True)
        }


def _array(value: Any, dtype: np.dtype[Any]) -> Array:
    contents = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(contents, dtype).reshape(value.shape() or 1)
