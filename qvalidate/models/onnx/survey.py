"""Every tensor's shape, and every constant, of an ONNX graph."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from qvalidate.models.model import RunFailed, guess_note, is_runnable, last_uses, stand_in_values
from qvalidate.models.node import Arrays, Named
from qvalidate.models.onnx.runtime import Runtime
from qvalidate.models.onnx.spelling import DEQUANTIZE, spelled_out
from qvalidate.models.onnx.step import Step, schema_of
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array

# Exporters compute shapes and masks, and prepare weights with these.
_FOLDED = (
    "Abs", "Add", "And", "Cast", "CastLike", "Ceil", "Concat", "Constant", "ConstantOfShape", "Div",
    "Equal", "Expand", "Flatten", "Floor", "Gather", "Greater", "GreaterOrEqual", "Identity",
    "Less", "LessOrEqual", "Max", "Min", "Mod", "Mul", "Neg", "Not", "Or", "Pow", "QuantizeLinear",
    "Range", "ReduceProd", "Reshape", "Slice", "Sqrt", "Squeeze", "Sub", "Transpose", "Trilu",
    "Unsqueeze", "Where",
)  # fmt: skip
_LARGEST_MADE_UP = 1 << 20  # elements of a folded result that is larger than its inputs
_LARGEST_PARAMETER = 1 << 10
_NOT_INFERRED = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError)


def described(kind: Any, lengths: Mapping[str, int] = {}) -> ModelTensor | None:
    """None unless ONNX's record of a type gives the whole shape."""
    tensor = kind.tensor_type
    shape = tuple(
        d.dim_value if d.HasField("dim_value") else lengths.get(d.dim_param, -1)
        for d in tensor.shape.dim
    )
    if not (tensor.elem_type and tensor.HasField("shape")) or min(shape, default=0) < 0:
        return None
    return ModelTensor(shape, helper.tensor_dtype_to_np_dtype(tensor.elem_type).name)


class _NeedsValues(Exception):
    """Only running the graph can tell a shape."""


class Survey:
    """Takes the nodes in order, as a runtime would.

    It computes only what no input affects, unless some shape cannot be inferred. Then it starts
    again, and runs every node on the inputs.
    """

    def __init__(self, runtime: Runtime, constants: Arrays, stated: Named) -> None:
        self._runtime, self._constants, self._stated = runtime, constants, stated

    def take(self, steps: Sequence[Step], inputs: Arrays) -> None:
        try:
            self._walk(steps, inputs, running=False)
        except _NeedsValues:
            self._walk(steps, inputs, running=True)

    def _walk(self, steps: Sequence[Step], inputs: Arrays, running: bool) -> None:
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self.may_vary = False
        self.values = {name: ModelTensor.of(x, name) for name, x in self._constants.items()}
        self.values |= {n: ModelTensor(x.shape, x.dtype.name, n) for n, x in inputs.items()}
        live = {name: x for name, x in inputs.items() if is_runnable(x.shape)} if running else None
        endings = last_uses([[*step.reads, *step.writes] for step in steps])
        for whole, ending in zip(steps, endings, strict=True):
            self.steps += (parts := spelled_out(whole, self.values))
            for step in parts:
                for name, tensor in self._results(step, live).items():
                    if tensor:
                        self.values[name] = replace(tensor, name=name)
            inner = {name for step in parts for name in step.writes} - {*whole.writes}
            for name in (*ending, *inner) if live else ():
                live.pop(name, None)  # type: ignore[union-attr]

    def _results(self, step: Step, live: dict[str, Array] | None) -> Named:
        known = all(name in self.values for name in step.reads)
        inferred = self._inferred(step) if known else {}
        results = {name: inferred.get(name) for name in step.writes}
        if all(x and (x.data is not None or live is None) for x in results.values()):
            return results
        if live is None:
            raise _NeedsValues
        is_foreign = not schema_of(step.kind, step.version)
        if not all(results.values()):
            # Inference covers every standard operator whose shapes follow from those of its inputs.
            lengths = known and any(self.values[name].may_be_lengths for name in step.reads)
            self.may_vary |= lengths or not is_foreign
        if computed := self._computed(step, live, results):
            live.update(computed)
            arrays = {name: x for name, x in computed.items() if isinstance(x, np.ndarray)}
            return {name: ModelTensor(x.shape, x.dtype.name) for name, x in arrays.items()}
        results = {name: x or self._stated.get(name) for name, x in results.items()}
        if is_foreign and known and step.reads and not results[step.writes[0]]:
            first = self.values[step.reads[0]]
            results[step.writes[0]] = ModelTensor(first.shape, first.storage)
            self.notes.append(guess_note(step.index, step.kind))
        live.update(stand_in_values(results))
        return results

    def _computed(self, step: Step, live: Arrays, inferred: Named) -> Arrays:
        constants = self.constants_of(step)
        is_ready = all(name in live or name in constants for name in step.reads)
        if is_ready and all(is_runnable(x.shape) for x in inferred.values() if x):
            with suppress(RunFailed):
                return self._runtime.run(step, live, constants)
        return {}

    def constants_of(self, step: Step) -> dict[str, Array]:
        tensors = filter(None, map(self.values.get, step.reads))
        return {x.name: x.data for x in tensors if x.data is not None}

    def _inferred(self, step: Step) -> Named:
        inputs, constants = [self.values[name] for name in step.reads], self.constants_of(step)
        if step.kind == "Constant" and isinstance(
            held := step.attributes.get("value"), onnx.TensorProto
        ):
            return {step.outputs[0]: ModelTensor.of(numpy_helper.to_array(held))}
        if step.kind in ("Shape", "Size"):
            lengths = inputs[0].shape[step.attributes.get("start") : step.attributes.get("end")]
            value = lengths if step.kind == "Shape" else math.prod(lengths)
            return {step.outputs[0]: ModelTensor.of(np.array(value, np.int64))}
        if step.kind == DEQUANTIZE:  # its first versions refuse the axis that quantizers give it
            to = step.attributes.get("output_dtype")
            storage = helper.tensor_dtype_to_np_dtype(to).name if to else inputs[1].storage
            return {step.outputs[0]: ModelTensor(inputs[0].shape, storage)}
        results = _by_schema(step, inputs, constants)
        result = results.get(step.writes[0]) if step.writes else None
        if result and step.kind in _FOLDED and len(constants) == len(inputs):
            room = _LARGEST_MADE_UP + sum(array.size for array in constants.values())
            if math.prod(result.shape) <= room:
                with suppress(RunFailed):
                    folded = self._runtime.evaluate(step, constants)
                    return {name: ModelTensor.of(array) for name, array in folded.items()}
        return results


def _by_schema(step: Step, inputs: Sequence[ModelTensor], constants: Arrays) -> Named:
    if not (schema := schema_of(step.kind, step.version)):
        return {}
    element = helper.np_dtype_to_tensor_dtype
    small = {
        n: numpy_helper.from_array(a) for n, a in constants.items() if a.size <= _LARGEST_PARAMETER
    }
    try:
        types = {
            x.name: helper.make_tensor_type_proto(element(np.dtype(x.storage)), x.shape)
            for x in inputs
        }
        versions = [helper.make_opsetid("", step.version)]
        found = onnx.shape_inference.infer_node_outputs(schema, step.proto, types, small, versions)
    except _NOT_INFERRED:
        return {}
    return {name: described(kind) for name, kind in found.items()}
