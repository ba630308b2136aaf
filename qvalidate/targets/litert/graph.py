"""Builds the flatbuffer of a small LiteRT model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import S32
from qvalidate.numerics.packing import pack_bits
from qvalidate.records.case import Case
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.table import Table, decline_unless, encoded


class Value(NamedTuple):
    id: int
    tensor: TensorInfo


class AlignedBuffer(schema.BufferT):  # type: ignore[misc]
    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.Prep(16, len(self.data))  # kernels read constants in place, as vectors
        return super().Pack(builder)


class Graph:
    def __init__(self, case: Case, inputs: Mapping[str, Array]) -> None:
        self.case, self.inputs = case, inputs
        self.feeds: dict[int, Array] = {}
        self.nodes: list[Any] = []
        self._tensors: list[Any] = []
        self._buffers = [schema.BufferT()]  # the first stands for none
        self._codes: list[int] = []

    @property
    def output(self) -> TensorInfo:
        return self.case.tensors[self.case.op.outputs[0]]

    def input(
        self, name: str = "input", tensor: TensorInfo | None = None, variable: bool = False
    ) -> Value:
        """An input of the case, given at run time."""
        value = self.declare(tensor or self.case.tensors[name], variable=variable)
        self.feeds[value.id] = self.inputs[name].reshape(value.tensor.shape)
        return value

    def weights(self, name: str) -> Value:
        """An input of the case, held in the model."""
        return self.constant(self.inputs[name], self.case.tensors[name])

    def constant(self, values: Array, like: TensorInfo, quantization: Any = None) -> Value:
        """`quantization` is LiteRT's own record, for one that `like` cannot give."""
        bits = like.type.bits if like.type.bits < 8 else 8 * values.itemsize
        self._buffers.append(AlignedBuffer(np.frombuffer(pack_bits(values, bits), np.uint8)))
        storage = f"int{bits}" if bits < 8 else values.dtype.name
        value = self.declare(like._replace(shape=values.shape), storage)
        self._tensors[-1].buffer = len(self._buffers) - 1
        self._tensors[-1].quantization = quantization or self._tensors[-1].quantization
        return value

    def integers(self, values: Any) -> Value:
        return self.constant(np.array(values, np.int32), TensorInfo((), S32))

    def scalar(self, real: float, like: TensorInfo) -> Value:
        return self.constant(encoded(real, like).reshape(1), like)

    def declare(self, tensor: TensorInfo, storage: str = "", variable: bool = False) -> Value:
        kind = getattr(schema.TensorType, (storage or tensor.type.storage_name).upper())
        entry = schema.TensorT(list(tensor.shape), kind, isVariable=variable)
        if tensor.scale is not None:
            scales = np.array(tensor.scale, np.float32, ndmin=1)
            entry.quantization = schema.QuantizationParametersT(
                scale=scales,
                zeroPoint=np.full(len(scales), tensor.offset, np.int64),
                quantizedDimension=tensor.axis % len(tensor.shape) if len(scales) > 1 else 0,
            )
        self._tensors.append(entry)
        return Value(len(self._tensors) - 1, tensor)

    def node(
        self,
        name: str,
        inputs: Sequence[Value | None],
        outputs: Sequence[TensorInfo],
        options: Any = None,
    ) -> list[Value]:
        made = [self.declare(tensor) for tensor in outputs]
        node = schema.OperatorT(
            len(self._codes),
            [-1 if value is None else value.id for value in inputs],
            [value.id for value in made],
        )
        if options:
            node.builtinOptions = options
            node.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        self._codes.append(getattr(schema.BuiltinOperator, name))
        self.nodes.append(node)
        return made

    def op(
        self, name: str, *inputs: Value | None, to: TensorInfo | None = None, options: Any = None
    ) -> Value:
        """A node with one result, by default encoded and shaped as the case's output."""
        return self.node(name, inputs, [to or self.output], options)[0]

    def move(
        self, name: str, x: Value, *others: Value, shape: Shape | None = None, options: Any = None
    ) -> Value:
        """A node that copies stored values, so that its result is encoded as `x` is."""
        to = x.tensor._replace(shape=self.output.shape if shape is None else shape)
        return self.op(name, x, *others, to=to, options=options)

    def requantized(self, x: Value, to: TensorInfo | None = None) -> Value:
        to = to or self.output
        if x.tensor.encodes_like(to):
            return x
        decline_unless(to.type.quantized, f"it does not turn {x.tensor.type} into {to.type} here")
        return self.op("QUANTIZE", x, to=to._replace(shape=x.tensor.shape))

    def transposed(self, x: Value, order: Sequence[int]) -> Value:
        shape = tuple(x.tensor.shape[axis] for axis in order)
        return self.move("TRANSPOSE", x, self.integers(order), shape=shape)

    def reshaped(self, x: Value, shape: Shape) -> Value:
        return self.move("RESHAPE", x, self.integers(shape), shape=shape)

    def along_last_axis(
        self, x: Value, axis: int, apply: Callable[[Value, TensorInfo], Value]
    ) -> Value:
        """Apply an operator that knows only the last axis, and keeps the shape."""
        order = list(range(len(x.tensor.shape)))
        if order[axis] == order[-1]:
            return apply(x, self.output)
        order[axis], order[-1] = order[-1], order[axis]
        x = self.transposed(x, order)
        return self.transposed(apply(x, self.output._replace(shape=x.tensor.shape)), order)

    def serialized(self, outputs: list[int]) -> bytes:
        codes = [
            schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code)
            for code in self._codes
        ]
        graph = schema.SubGraphT(self._tensors, list(self.feeds), outputs, self.nodes)
        model = schema.ModelT(3, codes, [graph], buffers=self._buffers)
        builder = flatbuffers.Builder(1024 + sum(len(b.data) for b in self._buffers[1:]))
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


# Each function adds an operator's nodes to the graph, and returns its outputs.
TABLE: Table[Callable[[Graph, Any], Value | list[Value]]] = Table()
