"""A node of a model's graph, and the layer that it becomes."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import F32
from qvalidate.records.activation import Activation
from qvalidate.records.errors import Unsupported
from qvalidate.targets.table import decline_unless

Arrays = Mapping[str, Array]
Named = Mapping[str, ModelTensor | None]


class Options:
    """A node's attributes. They note which are read, since an unread one may change the meaning."""

    def __init__(self, values: Mapping[str, Any] = {}, defaults: Mapping[str, Any] = {}) -> None:
        self._values = {**defaults, **values}
        self._unread = {
            name
            for name, value in values.items()
            if name not in defaults or not np.array_equal(value, defaults[name])
        }

    def __getitem__(self, name: str) -> Any:
        self._unread.discard(name)
        return self._values[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._values else default

    def require_all_read(self) -> None:
        for name in sorted(self._unread):
            raise Unsupported(f"qvalidate does not follow its {name} of {self._values[name]!s:.40}")


class Layer(NamedTuple):
    """A node as one of our operators, in our order of axes."""

    op: str
    tensors: Mapping[str, ModelTensor]  # inputs and outputs
    params: Mapping[str, Any]  # and any contract
    note: str = ""  # how it differs from the model's own
    # The node's results that only repeat a part of `output`, by name.
    repeats: Mapping[str, Callable[[Array], Array]] = {}

    def with_last_step(self, state: ModelTensor | None, time_axis: int | None) -> "Layer":
        """`state` gets the end of the output's sequence, or all of an output that is one step."""

        def last(output: Array) -> Array:
            return output if time_axis is None else output.take(-1, time_axis)

        return self._replace(repeats={state.name: last} if state else {})


@dataclass
class Node:
    """A translation must read every option and input, or name it in `disregard`."""

    index: int
    kind: str
    name: str
    inputs: Sequence[ModelTensor | None]
    outputs: Sequence[ModelTensor | None]
    translation: Callable[["Node"], Layer] | None = None
    options: Options = field(default_factory=Options)
    version: int = 0  # of ONNX's operators
    activation: Activation | None = None  # fused
    contract: Mapping[str, Any] = field(default_factory=dict)  # that fusing steps has implied
    problem: str = ""  # why it cannot be imported, if reading the model already shows that
    # For running the graph: the tensors that it needs, those that it gives (None where the shape
    # is not known), and the model's own runtime, which computes the second from the first.
    reads: Collection[str] = ()
    writes: Named = field(default_factory=dict)
    run: Callable[[Arrays], dict[str, Array]] = dict
    _inputs_read: set[int] = field(default_factory=set, init=False)

    def __getitem__(self, position: int) -> ModelTensor:
        return _known(self.optional(position))

    def optional(self, position: int) -> ModelTensor | None:
        self._inputs_read.add(position)
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def operands(self) -> list[ModelTensor]:
        return [self[position] for position in range(len(self.inputs))]

    @property
    def output(self) -> ModelTensor:
        return _known(self.outputs[0])

    def disregard(self, *parts: int | str) -> None:
        """Inputs and options that have no effect here, or none but on the shapes and types."""
        for part in parts:
            self.optional(part) if isinstance(part, int) else self.options.get(part)

    def require_all_read(self) -> None:
        self.options.require_all_read()
        for position, tensor in enumerate(self.inputs):
            unread = tensor and position not in self._inputs_read
            decline_unless(not unread, f"qvalidate does not follow its input {position}")

    def layer(
        self, op: str, tensors: Mapping[str, ModelTensor | None] = {}, **params: Any
    ) -> Layer:
        """`input` and `output` are the node's first ones, unless `tensors` says otherwise."""
        named = {} if "input" in tensors else {"input": self[0]}
        named |= {} if "output" in tensors else {"output": self.output}
        named |= {name: tensor for name, tensor in tensors.items() if tensor}
        return Layer(op, named, {**self.contract, **params})

    def concat(self, parts: Sequence[ModelTensor], axis: int) -> Layer:
        parts = [part for part in parts if 0 not in part.shape] or parts
        if len(parts) == 1:
            return self.reshape(parts[0])
        named = {f"input_{i}" if i else "input": part for i, part in enumerate(parts)}
        return self.layer("concat", named, axis=axis, count=len(parts))

    def reshape(self, source: ModelTensor) -> Layer:
        return self.layer("reshape", {"input": source}, new_shape=self.output.shape or [1])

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

    def broadcast(self) -> Layer:
        self.disregard(1)
        shape = self.output.shape
        source = self[0].reshaped(*[1] * (len(shape) - len(self[0].shape)), *self[0].shape)
        multiples = [new // max(old, 1) for new, old in zip(shape, source.shape, strict=True)]
        return self.layer("tile", {"input": source}, multiples=multiples or [1])

    def top_k(self, axis: int, **order: bool) -> Layer:
        self.disregard(1)
        indices = {"indices": _known(self.outputs[1])}
        return self.layer("top_k", indices, k=self.output.shape[axis], axis=axis, **order)

    def weighted(self, op: str, tensors: Named, **params: Any) -> Layer:
        return self.layer(op, tensors, bias=tensors.get("bias") is not None, **params)

    def rnn(
        self,
        tensors: Named,
        time_axis: int,
        activation: Activation | None,
        state: ModelTensor | None,
    ) -> Layer:
        """Our operator is one step, which stands in for a longer sequence."""
        source, (batch, units) = self[0], _known(tensors["hidden_state"]).shape
        params = {"units": units, "activation": activation and activation.model_dump()}
        if len(source.shape) == 2 or source.shape[time_axis] == 1:
            result = _known(next(filter(None, self.outputs), None))
            ends = {"input": source.reshaped(batch, -1), "output": result.reshaped(batch, units)}
            return self.layer("rnn", {**tensors, **ends}, **params).with_last_step(state, None)
        ends = {
            "input": ModelTensor((batch, source.shape[-1]), source.storage),
            "output": ModelTensor((batch, units), source.storage),
        }
        return self.layer("rnn", {**tensors, **ends}, **params)._replace(note="as one step")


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
