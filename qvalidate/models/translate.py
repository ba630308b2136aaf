"""From a model's node to checked tests."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from qvalidate.models.layer import Layer, ModelTensor, Node, Translation
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import FLOATS, INTEGERS
from qvalidate.ops import OPERATORS
from qvalidate.ops.normalization import Normalization
from qvalidate.ops.products import Weighted
from qvalidate.records.activation import Activation
from qvalidate.records.case import Spec
from qvalidate.records.errors import InvalidCase, Unsupported
from qvalidate.suite.build import spec_of
from qvalidate.targets.table import decline_unless

_PLAIN = {dtype.storage_name: dtype.name for dtype in (*INTEGERS, *FLOATS)} | {"bool": "bool"}
_QUANTIZED = {
    "uint8": "qasymm8",
    "int8": "qasymm8_signed",
    "uint16": "qasymm16",
    "int16": "qsymm16",
}


class Translated(NamedTuple):
    spec: Spec
    constants: dict[str, Array]
    notes: list[str]


def translated(node: Node, translations: Mapping[str, Translation]) -> list[Translated]:
    """Raises Unsupported with the reason why a node is skipped."""
    decline_unless(not node.problem, node.problem)
    decline_unless(node.kind in translations, "qvalidate has no such operator")
    try:
        layer = translations[node.kind](node)
        return [_checked(_with_usual_types(part)) for part in _activated(layer, node.activation)]
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise Unsupported(f"it is malformed ({type(error).__name__}: {error})") from None


def _activated(layer: Layer, activation: Activation | None) -> Iterator[Layer]:
    """The layer with its fused activation, or followed by it where our operator has none."""
    if "activation" in OPERATORS[layer.op].model_fields:
        yield layer._replace(
            params={**layer.params, "activation": activation and activation.model_dump()}
        )
    elif not activation or _saturates_first(layer.tensors["output"], activation):
        yield layer
    else:
        yield layer._replace(note=f"with its fused {activation.function} as a test of its own")
        ends = dict.fromkeys(("input", "output"), layer.tensors["output"])
        yield Layer("activation", ends, activation.model_dump())


def _saturates_first(output: ModelTensor, activation: Activation) -> bool:
    """Whether the output's range lies within a clamp's, which then does nothing."""
    if not (output.scales and activation.bounds):
        return False
    low, high = np.round(np.divide(activation.bounds, output.scales[0])) + output.offsets[0]
    limits = np.iinfo(output.storage)
    return bool(low <= limits.min and high >= limits.max)


def _with_usual_types(layer: Layer) -> Layer:
    """Constants and indices in the types that our operators take them in."""
    tensors, kind, note = dict(layer.tensors), OPERATORS[layer.op], layer.note
    source = tensors["input"]
    coefficients = kind.coefficients if issubclass(kind, Normalization) else ()
    for name, value in layer.tensors.items():
        is_weights = (
            name in ("weights", "recurrent_weights", "bias", "other") and value.data is not None
        )
        if value.scales and (name in coefficients or (is_weights and "float" in source.storage)):
            tensors[name] = value.as_float("float32" if source.scales else source.storage)
            note = note or "with its constants dequantized"
        elif name == "indices":
            data = None if value.data is None else value.data.astype(np.int32)
            tensors[name] = ModelTensor(value.shape, "int32", data)
    if issubclass(kind, Weighted) and source.scales and "bias" in tensors:
        unit = source.scales[0] * np.array(tensors["weights"].scales)
        tensors["bias"] = _in_counts(tensors["bias"], unit)
    return layer._replace(tensors=tensors, note=note)


def _in_counts(bias: ModelTensor, unit: Array) -> ModelTensor:
    """In counts of the accumulator, as a runtime converts a bias that is not."""
    if bias.data is None:
        return ModelTensor(bias.shape, "int32")
    as_stored = "int" in bias.storage and np.allclose(bias.scales or unit, unit, rtol=1e-3, atol=0)
    counts = bias.data if as_stored else np.rint(bias.real / unit)
    decline_unless((counts.astype(np.int32) == counts).all(), "its bias needs over 32 bits")
    return ModelTensor.of(counts.astype(np.int32))


def _dtype(value: ModelTensor) -> str:
    if len(value.scales) > 1:
        symmetric = value.storage == "int8" and not any(value.offsets)
        decline_unless(symmetric, "only symmetric int8 may be quantized by channel")
        return "qsymm8_per_channel"
    decline_unless(len(set(value.offsets)) < 2, "it has an offset for each channel")
    names = _QUANTIZED if value.scales else _PLAIN
    what = "quantized " * bool(value.scales) + value.storage
    decline_unless(value.storage in names, f"qvalidate has no {what} tensors")
    return names[value.storage]


def _checked(layer: Layer) -> Translated:
    tensors = {name: x if x.shape else x.reshaped(1) for name, x in layer.tensors.items()}
    inputs = {name: x for name, x in tensors.items() if not name.startswith("output")}
    fields: dict[str, Any] = {
        "shape": {name: x.shape for name, x in inputs.items()},
        "dtype": {name: _dtype(x) for name, x in tensors.items()},
        "quantization": {
            name: {"scale": x.scales if len(x.scales) > 1 else x.scales[0], "offset": x.offsets[0]}
            for name, x in tensors.items()
            if x.scales
        } or "auto",
    }  # fmt: skip
    try:
        spec = spec_of({"name": "layer", "op": layer.op, **fields, **layer.params})
    except InvalidCase as invalid:
        raise Unsupported(str(invalid.errors[0])) from None
    for name, modelled in tensors.items():
        ours = spec.tensors[name]
        # Scalars, and axes that a slice drops, have length 1 here.
        same = [n for n in ours.shape if n != 1] == [n for n in modelled.shape if n != 1]
        shapes = f"{list(ours.shape)}, but the model says {list(modelled.shape)}"
        decline_unless(same, f"its {name} would have shape {shapes}")
        by_channel = len(modelled.scales) < 2 or modelled.axis == ours.axis % len(ours.shape)
        decline_unless(by_channel, f"the scales of its {name} do not run along the channels")
    constants = {name: x.data for name, x in inputs.items() if x.data is not None}
    return Translated(spec, constants, [layer.note] * bool(layer.note))
