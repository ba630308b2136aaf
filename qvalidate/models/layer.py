"""What the readers of both formats make of a model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32
from qvalidate.records.activation import Activation
from qvalidate.records.errors import Unsupported
from qvalidate.targets.table import decline_unless

CONSTANT = "its result is a constant"  # the problem of a node that is no layer


@dataclass(frozen=True, eq=False)
class ModelTensor:
    """One of a model's tensors."""

    shape: Shape
    storage: str  # NumPy's name for its type
    data: Array | None = None  # if it is a constant
    scales: tuple[float, ...] = ()  # if it is quantized
    offsets: tuple[int, ...] = ()
    axis: int = 0  # along which several scales run

    @classmethod
    def of(cls, data: Array) -> "ModelTensor":
        return cls(data.shape, data.dtype.name, data)

    @property
    def constant(self) -> Array:
        if self.data is None:
            raise Unsupported("a parameter is known only at run time")
        return self.data

    @property
    def numbers(self) -> list[Any]:
        return self.constant.ravel().tolist()

    @property
    def real(self) -> Array:
        values = self.constant.astype(np.float64)
        if not self.scales:
            return values
        by_channel = [-1 if axis == self.axis else 1 for axis in range(values.ndim)]
        return (values - np.reshape(self.offsets, by_channel)) * np.reshape(self.scales, by_channel)

    def as_float(self, storage: str = "float32") -> "ModelTensor":
        if self.data is None:
            return ModelTensor(self.shape, storage)
        return ModelTensor.of(self.real.astype(storage))

    def transposed(self, *order: int) -> "ModelTensor":
        data = None if self.data is None else self.data.transpose(order)
        shape = tuple(self.shape[axis] for axis in order)
        return replace(self, shape=shape, data=data, axis=order.index(self.axis))

    def reshaped(self, *shape: int, axis: int = 0) -> "ModelTensor":
        """One length may be -1. `axis` is the new place of the scales' axis."""
        rest = math.prod(self.shape) // (abs(math.prod(shape)) or 1)
        shape = tuple(rest if length == -1 else length for length in shape)
        decline_unless(math.prod(shape) == math.prod(self.shape), "its shapes do not fit together")
        data = None if self.data is None else self.data.reshape(shape)
        return replace(self, shape=shape, data=data, axis=axis)


class Layer(NamedTuple):
    """A node as one of our operators, in our order of axes."""

    op: str
    tensors: Mapping[str, ModelTensor]  # inputs and outputs
    params: Mapping[str, Any]
    note: str = ""  # how it differs from the model's own


@dataclass
class Node:
    index: int
    kind: str
    name: str
    inputs: Sequence[ModelTensor | None]
    outputs: Sequence[ModelTensor | None]
    options: Mapping[str, Any] = field(default_factory=dict)
    activation: Activation | None = None  # fused
    problem: str = ""  # why it cannot be imported, if reading the model already shows that

    def __getitem__(self, position: int) -> ModelTensor:
        return _known(self.optional(position))

    def optional(self, position: int) -> ModelTensor | None:
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def output(self) -> ModelTensor:
        return _known(self.outputs[0])

    def layer(
        self, op: str, tensors: Mapping[str, ModelTensor | None] = {}, **params: Any
    ) -> Layer:
        """`input` and `output` are the node's first ones, unless `tensors` says otherwise."""
        named = {"input": self[0], "output": self.output, **tensors}
        return Layer(op, {name: value for name, value in named.items() if value}, params)

    def concat(self, parts: Sequence[ModelTensor | None], axis: int) -> Layer:
        named = {f"input_{i}" if i else "input": _known(part) for i, part in enumerate(parts)}
        return self.layer("concat", named, axis=axis, count=len(parts))

    def split(self, source: ModelTensor, axis: int, sizes: Sequence[int] = ()) -> Layer:
        parts = {f"output_{i}": _known(part) for i, part in enumerate(self.outputs)}
        sizes = sizes or [part.shape[axis] for part in parts.values()]
        return self.layer(
            "split", {"input": source, "output": None, **parts}, axis=axis, sizes=sizes
        )

    def sliced(self, slices: Sequence[slice]) -> Layer:
        bounds = [part.indices(size) for part, size in zip(slices, self[0].shape, strict=True)]
        begin, end, strides = zip(*bounds, strict=True)
        # Going backwards, -1 would mean the last element, not the one before the first.
        ends = [stop if stop >= 0 else -size - 1 for stop, size in zip(end, self[0].shape)]  # noqa: B905
        return self.layer("slice", begin=begin, end=ends, strides=strides)

    def weighted(self, op: str, tensors: Mapping[str, ModelTensor | None], **params: Any) -> Layer:
        return self.layer(op, tensors, bias=tensors.get("bias") is not None, **params)

    def step(self, op: str, tensors: Mapping[str, ModelTensor], batch: int) -> Layer:
        """One step of a recurrent layer."""
        source, units = self[0], tensors["recurrent_weights"].shape[1]
        decline_unless(not source.scales, "its quantized form keeps a scale for each gate")
        ends = {
            "input": ModelTensor((batch, source.shape[-1]), source.storage),
            "output": ModelTensor((batch, units), source.storage),
        }
        return self.layer(op, {**tensors, **ends}, units=units)._replace(note="as one step")


def _known(value: ModelTensor | None) -> ModelTensor:
    if value is None:
        raise Unsupported("a tensor's shape is known only at run time")
    return value


def function(name: str, **parameters: float) -> Activation:
    return Activation.model_validate({"function": name, **parameters})


def clamp(low: float, high: float) -> Activation:
    if (low, high) == (0, math.inf):
        return function("relu")
    high = min(high, F32.highest)
    if low == 0:
        return function("bounded_relu", a=high)
    return function("lu_bounded_relu", a=high, b=max(low, F32.lowest))


Translation = Callable[[Node], Layer]


class Model(NamedTuple):
    nodes: list[Node]
    translations: Mapping[str, Translation]  # by a node's kind
    notes: Sequence[str] = ()
