"""A case as flat, named values, for kernels written in C."""

from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.fixed import Multiplier
from qvalidate.numerics.requantize import TFLITE, fixed_point, multiplier_of
from qvalidate.records.activation import Activation
from qvalidate.records.case import Case

_NO_ACTIVATION = {"function": "identity", "a": 0.0, "b": 0.0}


def arguments_of(case: Case) -> dict[str, Any]:
    """All but the tensors' contents. A value is a word, a number, or a sequence of numbers."""
    values: dict[str, Any] = {
        "layout": case.layout,
        "in_place": case.in_place,
        "accumulator": case.accumulator,
    }
    for name, tensor in case.tensors.items():
        values |= {
            f"{name}_type": tensor.type.storage_name,
            f"{name}_rank": len(tensor.shape),
            f"{name}_shape": tensor.shape,
            f"{name}_size": tensor.size,
            f"{name}_scale": 1.0 if tensor.scale is None else tensor.scale,
            f"{name}_offset": tensor.offset,
        }
        if tensor.has_blocks:
            values[f"{name}_block"] = tensor.block
        if tensor.quantization and tensor.has_fractional_offsets:
            values[f"{name}_addend"] = tensor.quantization.addend
        if _is_narrow(tensor.type):  # its storage type does not say what it is
            values[f"{name}_type"] = tensor.type.name
    for name, value in case.params.items():
        if name == "activation":
            fused = value or _NO_ACTIVATION
            values |= {name: fused["function"], f"{name}_a": fused["a"], f"{name}_b": fused["b"]}
        elif value is not None:
            # The tensor has the name of the parameter that switches it on.
            is_switch = name in case.op.optional_inputs
            values |= {f"has_{name}": name in case.tensors} if is_switch else {name: value}
    if case.op.takes_rounding and not any(t.has_blocks for t in case.tensors.values()):
        values |= _requantization(case)
    return values


def _is_narrow(dtype: DType) -> bool:
    return dtype.bits < 8 or dtype.scheme is not None


def packed_inputs(case: Case) -> dict[str, Array]:
    """The bytes of the inputs whose types have a packing of their own."""
    narrow = (name for name in case.stored if _is_narrow(case.tensors[name].type))
    return {name: np.frombuffer(case.packed(name), np.uint8) for name in narrow}


def _requantization(case: Case) -> dict[str, Any]:
    """What a production kernel prepares on the host, by output channel."""
    output, rounding = case.tensors["output"], case.rounding or "double"
    factor = case.tensors.get("weights") or case.tensors.get("other")
    unit = case.tensors["input"].step * np.ravel(factor.step if factor else 1.0)
    channels = output.shape[1 if case.layout == "nchw" and len(output.shape) == 4 else -1]
    multiplier = np.broadcast_to(multiplier_of(unit, output.step, rounding), channels)
    mantissa, exponent = (Multiplier.of if rounding in TFLITE else fixed_point)(multiplier)

    activation: Activation | None = getattr(case.op, "activation", None)
    bounds = np.array((activation and activation.bounds) or (-np.inf, np.inf))
    low, high = (0, 0)
    if not output.type.is_float:
        low, high = output.encode(bounds).tolist()
    return {
        "rounding": rounding,
        "requant_multiplier": multiplier.astype(np.float64),
        "requant_mantissa": mantissa,
        "requant_exponent": exponent,
        "output_min": low,
        "output_max": high,
    }
