"""From a model's node to checked cases."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from qvalidate.models.dtypes import dtype_of, is_counted, stated_quantization
from qvalidate.models.node import Layer, Node
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array
from qvalidate.ops import OPERATORS
from qvalidate.ops.mixed import Product
from qvalidate.ops.normalization import Normalization
from qvalidate.ops.products import Weighted
from qvalidate.records.activation import Activation
from qvalidate.records.case import Spec
from qvalidate.records.errors import InvalidCase, Unsupported
from qvalidate.suite.build import operator_of, spec_of
from qvalidate.targets.table import decline_unless

INDICES = ("indices", "positions")


class Translated(NamedTuple):
    spec: Spec
    layer: Layer

    @property
    def inputs(self) -> dict[str, ModelTensor]:
        return {name: self.layer.tensors[name] for name in self.spec.inputs}

    @property
    def outputs(self) -> dict[str, ModelTensor]:
        tensors = self.layer.tensors
        return {name: tensors[name] for name in self.spec.op.outputs if name in tensors}

    @property
    def results(self) -> set[str]:
        """The names of the model's tensors that it gives."""
        return {x.name for x in self.outputs.values() if x.name} | self.layer.repeats.keys()

    def arrays(self, values: Mapping[str, Array] = {}) -> dict[str, Array]:
        """The case's inputs that are constants, or among these values of the model's tensors."""
        found = {
            name: x.from_model(values[x.name]) if x.data is None else x.data
            for name, x in self.inputs.items()
            if x.data is not None or x.name in values
        }
        tensors = self.spec.tensors
        return {n: np.ascontiguousarray(array, tensors[n].dtype) for n, array in found.items()}


def translated(node: Node) -> list[Translated]:
    """Raises Unsupported with the reason why a node is skipped."""
    if not node.translation:
        raise Unsupported("qvalidate has no such operator")
    decline_unless(not node.problem, node.problem)
    try:
        layer = node.translation(node)
        node.require_all_read()
        return [_checked(_with_usual_types(part)) for part in _activated(layer, node.activation)]
    except InvalidCase as invalid:
        raise Unsupported(str(invalid.errors[0])) from None
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise Unsupported(f"it is malformed ({type(error).__name__}: {error})") from None


def _activated(layer: Layer, activation: Activation | None) -> Iterator[Layer]:
    """The layer with its fused activation, or followed by it where our operator has none."""
    kind = OPERATORS[layer.op]
    # Kernels that fuse none can then take the layer too. Those with weights all do.
    is_idle = (
        activation
        and not issubclass(kind, Weighted)
        and _saturates_first(layer.tensors["output"], activation)
    )
    if not activation or is_idle:
        yield layer
    elif "activation" in kind.model_fields:
        yield layer._replace(params={**layer.params, "activation": activation.model_dump()})
    else:
        yield layer._replace(note=f"with its fused {activation.function} as a test of its own")
        ends = dict.fromkeys(("input", "output"), layer.tensors["output"])
        yield Layer("activation", ends, activation.model_dump())


def _saturates_first(output: ModelTensor, activation: Activation) -> bool:
    """Whether the output's range lies within a clamp's, which then does nothing."""
    if not ((quantization := output.quantization) and activation.bounds):
        return False
    low, high = np.round(np.divide(activation.bounds, quantization.scale)) + quantization.offset
    limits = np.iinfo(output.storage)
    return bool(low <= limits.min and high >= limits.max)


def _with_usual_types(layer: Layer) -> Layer:
    """Constants and indices in the types that our operators take them in."""
    tensors, kind, note = dict(layer.tensors), OPERATORS[layer.op], layer.note
    source = tensors["input"]
    coefficients = kind.coefficients if issubclass(kind, Normalization) else ()
    only_floats = source.is_float and not issubclass(kind, Product)
    for name, value in layer.tensors.items():
        needs_floats = name in coefficients or (only_floats and value.data is not None)
        if value.quantization and needs_floats:
            tensors[name] = value.as_float(source.storage if source.is_float else "float32")
            note = note or "with its constants dequantized"
        elif name in INDICES:
            tensors[name] = value.plain("int32")
    if issubclass(kind, Weighted) and (bias := tensors.get("bias")):
        weights, output = tensors["weights"], tensors["output"]
        if is_counted(source) and is_counted(weights) and not output.is_float:
            tensors["bias"] = _in_counts(bias, _scales(source) * _scales(weights))
        elif bias.quantization:
            tensors["bias"] = bias.as_float(output.storage if output.is_float else "float32")
    return layer._replace(tensors=tensors, note=note)


def _scales(tensor: ModelTensor) -> Array:
    assert tensor.quantization
    return np.ravel(tensor.quantization.scale)


def _in_counts(bias: ModelTensor, unit: Array) -> ModelTensor:
    """In counts of the accumulator, as a runtime converts a bias that is not."""
    own = _scales(bias) if bias.quantization else unit
    if "int" in bias.storage and np.allclose(own, unit, rtol=1e-3, atol=0):
        return bias.plain("int64" if bias.storage == "int64" else "int32")
    counts = np.rint(bias.real / unit)
    decline_unless((counts.astype(np.int32) == counts).all(), "its bias needs over 32 bits")
    return ModelTensor.of(counts.astype(np.int32))


def _checked(layer: Layer) -> Translated:
    decline_unless(all(0 not in x.shape for x in layer.tensors.values()), "a tensor is empty")
    tensors = {name: x if x.shape else x.reshaped(1) for name, x in layer.tensors.items()}
    fields: dict[str, Any] = {"op": layer.op, **layer.params}
    op = operator_of(fields)
    source = dtype_of(tensors["input"], op.input_types, op.channel_axis("input"))
    dtypes = {
        name: dtype_of(x, op.type_choices(name, source), op.channel_axis(name))
        for name, x in tensors.items()
        if name != "input"
    } | {"input": source}
    quantization, scales = stated_quantization(tensors, dtypes)
    fields |= {
        "shape": {name: x.shape for name, x in tensors.items() if name not in op.outputs},
        "dtype": {name: dtype.name for name, dtype in dtypes.items()},
        "quantization": quantization or "auto",
    }
    spec = spec_of(fields, scales=scales)
    for name, modelled in tensors.items():
        ours = spec.tensors[name].shape
        # Scalars, and axes that a slice drops, have length 1 here.
        same = [n for n in ours if n != 1] == [n for n in modelled.shape if n != 1]
        shapes = f"{list(ours)}, but the model says {list(modelled.shape)}"
        decline_unless(same, f"its {name} would have shape {shapes}")
    return Translated(spec, layer._replace(tensors=tensors))
