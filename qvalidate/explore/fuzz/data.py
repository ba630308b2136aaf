"""Drawing quantization and fills that automatic data, being typical, would never have."""

import math
from typing import Any

from qvalidate.explore.fuzz.chooser import Chooser
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo, Tensors
from qvalidate.suite.write import Fields

_MULTIPLIERS = (1 / 8, 0.37, 1 / 2, 1, 1.7, 4, 8e-6)
# Larger floats would overflow an honest kernel's intermediate values.
_FLOAT_FILLS = (
    {"uniform": [-0.001, 0.001]},
    {"uniform": [-8, 8]},
    {"uniform": [-120, 120]},
    {"uniform": [-3, -1]},
    {"uniform": [1, 3]},
    {"values": [0, 1, -1, 0.5, 0, -2.5, 1.5]},
)


def draw_data(chooser: Chooser, op: Operator, tensors: Tensors) -> Fields:
    inputs = {name: tensor for name, tensor in tensors.items() if name not in op.outputs}
    quantized = {name: tensor for name, tensor in tensors.items() if tensor.type.quantized}
    styles = ["auto", "shared", "pinned"] + ["multiplier"] * op.takes_rounding
    style = chooser.decide("quantization", styles, (3, 1, 1, 2)) if quantized else "auto"
    if style == "multiplier":
        return _with_multiplier(chooser, op, tensors)
    fields: Fields = {}
    if style != "auto":
        first = next(iter(quantized.values()))
        scale, offset = _scale(chooser, first), _offset(chooser, first)
        pinned = {}
        for name, tensor in quantized.items():
            if name in op.outputs and op.conventional_quantization(tensor.type):
                continue
            if style == "shared" and tensor.type is first.type:
                pinned[name] = {"scale": scale, "offset": offset}
            elif not (name in op.outputs and chooser.chance(0.5)):
                pinned[name] = {
                    "scale": _scale(chooser, tensor),
                    "offset": _offset(chooser, tensor),
                }
        fields["quantization"] = pinned
    # An operator that narrows its own domain may be undefined, or ill-conditioned, outside it.
    if chooser.chance(0.3) and op.domain("input", tensors, {}).low < 0:
        fields["fill"] = {"input": _fill(chooser, inputs["input"])}
    return {key: value for key, value in fields.items() if value}


def _scale(chooser: Chooser, tensor: TensorInfo) -> float:
    """Half of them are powers of two, which make exact ties."""
    exponent = chooser.uniform(0, 8) - tensor.type.bits
    return 2.0 ** round(exponent) if chooser.chance(0.5) else float(f"{2**exponent:.3g}")


def _offset(chooser: Chooser, tensor: TensorInfo) -> int:
    low, high = int(tensor.type.lowest), int(tensor.type.highest)
    inside = chooser.randint(low, high)
    return (
        0 if tensor.type.symmetric else chooser.choice((0, low, (low + high) // 2, inside, inside))
    )


def _fill(chooser: Chooser, tensor: TensorInfo) -> Any:
    if tensor.type.is_float:
        return chooser.choice(_FLOAT_FILLS)
    low, high = int(tensor.type.lowest), int(tensor.type.highest)
    start, stop = sorted(chooser.randint(low, high) for _ in "12")
    one = chooser.choice((low, high, start))
    ranges = [start, stop], [start, min(start + 3, high)]
    return chooser.choice(("boundary", {"constant": one}, *({"uniform": ends} for ends in ranges)))


def _with_multiplier(chooser: Chooser, op: Operator, tensors: Tensors) -> Fields:
    """A chosen multiplier, with values sized so that most results stay within range."""
    multiplier = chooser.choice(_MULTIPLIERS)
    steps = 2.0 ** (tensors[op.outputs[0]].type.bits - 2)
    reach = math.ceil(math.sqrt(steps / multiplier) / 2)
    quantization, fills, unit = {}, {}, 1.0
    for name, tensor in tensors.items():
        dtype, offset = tensor.type, _offset(chooser, tensor)
        if name in op.outputs:
            quantization[name] = {"scale": unit / multiplier, "offset": offset}
        elif dtype.quantized:
            quantization[name] = {"scale": (scale := _scale(chooser, tensor)), "offset": offset}
            unit *= scale
            fills[name] = {
                "uniform": [max(offset - reach, dtype.lowest), min(offset + reach, dtype.highest)]
            }
        else:
            bias = min(math.ceil(steps / multiplier), 2**29)
            fills[name] = {"uniform": [-bias, bias]}
    return {"quantization": quantization, "fill": fills}
