"""A case as a kernel may have understood it, and the reference's answer to that case."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from qvalidate.diagnose.prediction import Prediction
from qvalidate.judge.reference import Reference
from qvalidate.judge.trial import Trial, trial_of
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32
from qvalidate.records.case import Spec
from qvalidate.records.errors import CaseError, require
from qvalidate.records.operator import Operator, Shapes
from qvalidate.records.tensor import Operand, Operands, TensorInfo

_MOST_TIED = 6


class Length(NamedTuple):
    """Axes of the inputs that must all have one size, such as the K of a product."""

    size: int
    axes: tuple[tuple[str, int], ...]
    output_axis: int | None  # None if the output keeps its shape when the size changes


class Reading(NamedTuple):
    spec: Spec  # with every quantization settled, and under the bound of any honest rounding
    inputs: Operands

    @classmethod
    def of(cls, trial: Trial) -> "Reading":
        contract = trial.case.contract._replace(rounding=None)
        spec = trial.spec._replace(tensors=trial.tensors, tolerance=(), contract=contract)
        return cls(spec, trial.inputs)

    @property
    def op(self) -> Any:
        return self.spec.op

    @property
    def shapes(self) -> dict[str, Shape]:
        return {name: operand.stored.shape for name, operand in self.inputs.items()}

    @property
    def takes_floats(self) -> bool:
        return F32 in self.op.input_types

    def under(self, op: Operator) -> "Reading":
        return Reading(self.spec._replace(op=op), self.inputs)

    def with_parameters(self, **parameters: Any) -> "Reading":
        return self.under(self.op.model_copy(update=parameters))

    def with_tensor(self, name: str, tensor: TensorInfo) -> "Reading":
        if name in self.inputs:
            return self.with_operand(name, Operand(tensor, self.inputs[name].stored))
        return Reading(self.spec._replace(tensors={**self.spec.tensors, name: tensor}), self.inputs)

    def with_operand(self, name: str, operand: Operand) -> "Reading":
        tensor = operand.tensor._replace(shape=operand.stored.shape)
        spec = self.spec._replace(tensors={**self.spec.tensors, name: tensor})
        return Reading(spec, {**self.inputs, name: Operand(tensor, operand.stored)})

    def with_stored(self, name: str, change: Callable[..., Array]) -> "Reading":
        operand = self.inputs[name]
        stored = np.ascontiguousarray(change(operand.stored), operand.stored.dtype)
        return self.with_operand(name, operand.holding(stored))

    def with_real(self, name: str, change: Callable[..., Array]) -> "Reading":
        """In float32 where the operator takes that, so that any value can be stated."""
        reading = self._decoded()
        tensor, real = reading.inputs[name].tensor, change(reading.inputs[name].real)
        if tensor.type.is_float:
            return reading.with_operand(name, _floats(tensor, real))
        return reading.with_stored(name, lambda _: tensor.encode(real))

    def _decoded(self) -> "Reading":
        if not self.takes_floats:
            return self
        reading = self
        for name, (tensor, stored) in self.inputs.items():
            if tensor.quantization:
                implied = self.op.implied_quantization(name, self.spec.tensors)
                real = (tensor.quantized(implied) if implied else tensor).decode(stored)
                reading = reading.with_operand(name, _floats(tensor, real))
        return reading

    def reference(self, output: str) -> Reference:
        """Raises an exception if this is no valid case."""
        shapes = self.op.shapes(self.shapes)
        require(self.shapes.items() <= shapes.items(), "the inputs do not fit")
        tensors = {k: t._replace(shape=tuple(shapes[k])) for k, t in self.spec.tensors.items()}
        return trial_of(self.spec._replace(tensors=tensors), 0, self.inputs).references[output]

    def real_answer(self, output: str) -> Array:
        """In real values, and with no clamp at the end."""
        tensor = self.spec.tensors[output]
        return (Prediction.of(self.reference(output)).raw - tensor.zero_point) * tensor.step

    def answer(self, output: str, shape: Shape) -> Prediction:
        """As it would lie in a buffer of `shape`, which may be too small or too large for it."""
        found = Prediction.of(self.reference(output))
        if found.raw.shape == shape:
            return found
        if found.raw.size == math.prod(shape):
            return found.mapped(lambda values: values.reshape(shape))
        corner = tuple(slice(min(sizes)) for sizes in zip(found.raw.shape, shape, strict=True))

        def laid(values: Array) -> Array:
            buffer = np.zeros(shape, values.dtype)
            buffer[corner] = values[corner]
            return buffer

        known = laid(np.ones(found.raw.shape, bool))
        return found.mapped(laid, known=None if known.all() else known)

    def lengths(self, output: str) -> Iterator[Length]:
        """Found by asking the operator which axes can grow together."""
        shapes, taken = self.shapes, set[tuple[str, int]]()
        axes = [(name, axis) for name, shape in shapes.items() for axis in range(len(shape))]
        for first in axes:
            size = shapes[first[0]][first[1]]
            if first in taken or size == 1:
                continue
            alike = [(n, a) for n, a in reversed(axes) if n != first[0] and shapes[n][a] == size]
            alike = [at for at in alike if at not in taken][:_MOST_TIED]
            groups = [rest for n in range(len(alike) + 1) for rest in combinations(alike, n)]
            # One more finds every tie. Twice as many suits a size that must be a multiple.
            tries = product((size + 1, 2 * size), groups)
            found = (self._length(size, new, (first, *rest), output) for new, rest in tries)
            if length := next(filter(None, found), None):
                taken.update(length.axes)
                yield length

    def _length(
        self, size: int, new: int, axes: tuple[tuple[str, int], ...], output: str
    ) -> Length | None:
        shapes = self.shapes
        for name, axis in axes:
            shapes[name] = (*shapes[name][:axis], new, *shapes[name][axis + 1 :])
        try:
            derived = sized_for(self.op, shapes).shapes(shapes)
        except (CaseError, KeyError):
            return None
        sizes = enumerate(zip(derived[output], self.spec.tensors[output].shape, strict=True))
        changed = [axis for axis, (now, old) in sizes if now != old]
        if len(changed) > 1 or not shapes.items() <= derived.items():
            return None
        if not changed and new < 2 * size:  # a window's stride may swallow one more
            return self._length(size, 2 * size, axes, output) or Length(size, axes, None)
        return Length(size, axes, changed[0] if changed else None)


Edit = Callable[[Reading], Reading]


def sized_for(op: Operator, shapes: Shapes) -> Operator:
    """With the number of output channels that its weights imply."""
    implied: Mapping[str, Any] = op.implied_parameters(shapes)
    return op.model_copy(update={k: implied[k] for k in ("units", "filters") if k in implied})


def _floats(tensor: TensorInfo, real: Array) -> Operand:
    return Operand(TensorInfo(real.shape, F32, axis=tensor.axis), real.astype(np.float32))
