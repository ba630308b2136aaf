"""Tests that resemble a case, but differ in one of the ways that expose faults."""

from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from qvalidate.assess.experiment import Experiment
from qvalidate.records.case import Spec
from qvalidate.records.tensor import TensorInfo
from qvalidate.suite.write import Fields, fields_of

_TWO_VECTORS_AND_A_TAIL = 35
_LONG = 1031

# Each is tried on the operators that have all of its parameters.
_PARAMETERS: tuple[Fields, ...] = (
    {"padding": [1, 0, 0, 1]},
    {"kernel": 3, "padding": [1, 0, 0, 1]},
    {"padding": [1, 0, 0, 1, 1, 0]},
    {"crops": [1, 0, 0, 1]},
    {"stride": [1, 2]},
    {"stride": [1, 1, 2]},
    {"dilation": 2},
    {"kernel": 3, "padding": 1},
    {"kernel": 3, "padding": 1, "dilation": 2},
    {"activation": "relu"},
    {"activation": {"function": "bounded_relu", "a": 1}},
    {"activation": "tanh"},
    {"value": 0.5},
    {"border": "constant", "border_value": 93},
    {"beta": 2.5},
    {"a": 1.7},
    {"a": 1.7, "b": -0.6},
    {"function": "linear", "a": 1.7, "b": -0.6},
    {"function": "tanh"},
    {"function": "avg", "kernel": 3, "padding": 1},
    {"filters": _TWO_VECTORS_AND_A_TAIL},
    {"units": _TWO_VECTORS_AND_A_TAIL},
    {"epsilon": 100},
)


def variants(experiment: Experiment) -> Iterator[Fields]:
    """The smaller changes come first. Not every one makes a valid case."""
    plain, has = fields_of(experiment.spec), type(experiment.spec.op).model_fields
    changes = [{}, *(change for change in _PARAMETERS if change.keys() <= has.keys())]
    if paddings := plain.get("paddings"):
        changes.append({"paddings": [[2, 1] for _ in paddings]})
    changes += [*_other_choices(experiment.spec), *_data(experiment), *_multipliers(experiment)]
    for shape in ({}, *_shapes(experiment.spec)):
        for change in changes:
            yield plain | shape | change


def _other_choices(spec: Spec) -> Iterator[Fields]:
    for name, info in type(spec.op).model_fields.items():
        is_word = get_origin(info.annotation) is Literal
        choices = (
            get_args(info.annotation) if is_word else (False, True) * (info.annotation is bool)
        )
        yield from ({name: choice} for choice in choices if choice != getattr(spec.op, name))


def _shapes(spec: Spec) -> Iterator[Fields]:
    *outer, _ = spec.tensors["input"].shape
    rows = [max(length, 3 if axis == 0 else 7) for axis, length in enumerate(outer)]
    roomy = [*(rows or [3]), _TWO_VECTORS_AND_A_TAIL]
    yield {"shape": roomy}
    yield {"shape": [*outer, _LONG]}
    if spec.op.broadcasts:
        yield {"shape": {"input": roomy, spec.inputs[-1]: [*roomy[:-1], 1]}}
    if len(spec.inputs) > 1:  # batches of matrices, which the other operands broadcast along
        batches = {name: [2, 3 if name == "input" else 1] for name in spec.inputs}
        yield {"shape": {n: [*batch, *spec.tensors[n].shape[-2:]] for n, batch in batches.items()}}
    if "kernel" in type(spec.op).model_fields and len(roomy) == 4:
        yield {"shape": [1, 32, 32, 19], "kernel": 32}


def _encoding(tensor: TensorInfo, scale: float) -> Fields:
    dtype = tensor.type
    offset = 0 if dtype.symmetric else int(0.6 * dtype.lowest + 0.4 * dtype.highest)
    return {"scale": float(f"{scale:.2g}"), **({"offset": offset} if offset else {})}


def _data(experiment: Experiment) -> Iterator[Fields]:
    tensors, name = experiment.trial.tensors, experiment.spec.op.outputs[0]
    source, output = tensors["input"], tensors[name]
    if source.type.is_float:
        yield {"fill": {"input": {"uniform": [-100, 100]}}}
        yield {"fill": {"input": "boundary"}}
    else:
        highest = int(source.type.highest)
        yield {"fill": {"input": {"uniform": [highest // 2, highest]}}}
    if output.type.quantized and isinstance(output.scale, float):
        # A range that the results overflow at both ends.
        narrow = {name: _encoding(output, output.scale / 3)}
        yield {"quantization": narrow}
        if source.type.quantized and isinstance(source.scale, float):
            yield {"quantization": narrow | {"input": _encoding(source, source.scale)}}
    if source.type.quantized and isinstance(source.scale, float):
        yield {"quantization": {"input": _encoding(source, source.scale * 8)}}


def _multipliers(experiment: Experiment) -> Iterator[Fields]:
    """Fitted multipliers are neither as large as 1 nor as small as 1e-5, so these pin them."""
    spec, output = experiment.spec, experiment.spec.op.outputs[0]
    factors = {n: spec.tensors[n] for n in spec.inputs if spec.tensors[n].type.quantized}
    if not (spec.op.follows_rounding(spec.tensors) and factors):
        return
    inputs = {name: _encoding(tensor, 1 / 16) for name, tensor in factors.items()}
    offsets = {name: encoding.get("offset", 0) for name, encoding in inputs.items()}
    small = {name: {"uniform": [offset - 2, offset + 2]} for name, offset in offsets.items()}
    unit = (1 / 16) ** len(factors)
    for multiplier, fills, bias in ((1.5, small, 20), (8e-6, {}, 10_000_000)):
        biases = {"bias": {"uniform": [-bias, bias]}} if "bias" in spec.tensors else {}
        encodings = inputs | {output: _encoding(spec.tensors[output], unit / multiplier)}
        yield {"quantization": encodings, "fill": fills | biases}
