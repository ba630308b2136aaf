"""Builds a small ONNX model. Values are known by their names."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32
from qvalidate.records.case import Case
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.table import Table

onnx_type = helper.np_dtype_to_tensor_dtype

_OPSETS = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]


class Graph:
    def __init__(self, case: Case, inputs: Mapping[str, Array]) -> None:
        self.case, self.inputs = case, dict(inputs)
        self.tensors = dict(case.tensors)
        self.output = case.tensors[case.op.outputs[0]]
        self.feeds: dict[str, Array] = {}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._moved: tuple[Shape, Shape] = (), ()
        # The type in which float operators run. Quantized tensors reach them as f32.
        types = {t.type if t.type.is_float else F32 for t in case.tensors.values() if _is_real(t)}
        self.working = types.pop() if len(types) == 1 else F32

    def move_axes(self, axes: Shape, to: Shape) -> None:
        """Hold the input and the output with some axes where an operator wants them."""
        self.inputs["input"] = np.moveaxis(self.inputs["input"], axes, to)
        self._moved = to, axes

    def channels_first(self) -> None:
        self.move_axes((-1,), (1,))

    def in_our_layout(self, output: Array) -> Array:
        return np.moveaxis(output, *self._moved)

    def reshaped(self, values: str, shape: Shape | None = None) -> str:
        return self.op("Reshape", values, self.integers(shape or self.output.shape))

    def widen(self) -> None:
        """Compute in f32, so that a chain of operators rounds to a narrow type only once."""
        self.working = F32

    def input(self, name: str = "input") -> str:
        """Stored values, given at run time."""
        self.feeds[name] = np.ascontiguousarray(self.inputs[name])
        return name

    def weights(self, name: str) -> str:
        """Stored values, held in the model."""
        return self.constant(self.inputs[name])

    def constant(self, values: Any, dtype: Any = None) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def integers(self, values: Any) -> str:
        return self.constant(values, np.int64)

    def number(self, value: float) -> str:
        return self.constant(value, self.working.storage)

    def encoding(self, tensor: TensorInfo) -> tuple[str, str]:
        """(scale, offset)"""
        scale = np.array(tensor.scale, np.float32)
        return self.constant(scale), self.constant(
            np.full(scale.shape, tensor.offset, tensor.dtype)
        )

    def quantized(self, name: str = "input", held: bool = False) -> tuple[str, str, str]:
        """(values, scale, offset), as QLinear operators take each operand."""
        return (self.weights if held else self.input)(name), *self.encoding(self.tensors[name])

    def real(self, name: str = "input", held: bool = False) -> str:
        """An input as float operators take it. Plain integers stay as they are."""
        values, tensor = (self.weights if held else self.input)(name), self.tensors[name]
        if tensor.scale is not None:
            return self.op("DequantizeLinear", values, *self.encoding(tensor), axis=tensor.axis)
        if tensor.type.is_float and tensor.type is not self.working:
            return self.cast(values, self.working.storage)
        return values

    def result(self, real: str, name: str = "") -> str:
        """Real values in an output's encoding."""
        output = self.tensors[name] if name else self.output
        if output.type.quantized:
            return self.op("QuantizeLinear", real, *self.encoding(output), axis=output.axis)
        return real if output.type is self.working else self.cast(real, output.dtype)

    def requantized(self, codes: str, source: TensorInfo, name: str = "") -> str:
        """Values that are encoded as `source` is, in an output's encoding."""
        if source.encodes_like(self.tensors[name] if name else self.output):
            return codes
        if source.type.quantized:
            return self.result(self.op("DequantizeLinear", codes, *self.encoding(source)), name)
        return self.result(self.cast(codes, self.working.storage), name)

    def encoded(self, name: str = "input") -> str:
        """An input in the output's encoding, after which moving it is exact."""
        return self.requantized(self.input(name), self.tensors[name])

    def cast(self, values: str, dtype: Any) -> str:
        return self.op("Cast", values, to=onnx_type(np.dtype(dtype)))

    def node(self, name: str, *inputs: str, outputs: int, **attributes: Any) -> list[str]:
        """`name` is that of a standard operator, or of one of ONNX Runtime's own after `ms.`."""
        made = [f"value{len(self._nodes)}_{index}" for index in range(outputs)]
        standard = name.removeprefix("ms.")
        domain = "" if standard == name else "com.microsoft"
        self._nodes.append(helper.make_node(standard, inputs, made, domain=domain, **attributes))
        return made

    def op(self, name: str, *inputs: str, **attributes: Any) -> str:
        return self.node(name, *inputs, outputs=1, **attributes)[0]

    def serialized(self, outputs: list[str]) -> bytes:
        describe = helper.make_tensor_value_info
        given = [describe(name, onnx_type(x.dtype), x.shape) for name, x in self.feeds.items()]
        wanted = [
            describe(value, onnx_type(self.tensors[name].dtype), None)
            for name, value in zip(self.case.op.outputs, outputs, strict=True)
        ]
        graph = helper.make_graph(self._nodes, "case", given, wanted, self._constants)
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=11).SerializeToString()

    def is_qlinear(self, *names: str) -> bool:
        """Whether these tensors (by default, all) share an 8-bit quantized type."""
        tensors = [self.tensors[name] for name in names or self.tensors]
        storages = {t.type.storage_name if t.type.quantized else "" for t in tensors}
        return storages in ({"uint8"}, {"int8"})

    def has_integer_product(self, weights: str) -> bool:
        """Whether its integer kernels multiply the input by this tensor."""
        source, other = (self.tensors[name].type.storage_name for name in ("input", weights))
        return self.is_qlinear("input", "output") and other in (source, "int8")


def _is_real(tensor: TensorInfo) -> bool:
    return tensor.type.is_float or tensor.type.quantized


# Each function adds an operator's nodes to the graph, and returns its outputs.
TABLE: Table[Callable[[Graph, Any], str | list[str]]] = Table()
