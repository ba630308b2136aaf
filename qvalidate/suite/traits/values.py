"""Input values that automatic data, being typical, would never have."""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from qvalidate.numerics.dtypes import F16, FLOATS, INTEGERS, QUANTIZED
from qvalidate.ops.mixed import Product
from qvalidate.records.case import Spec
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo
from qvalidate.suite.traits.trait import Draft, Trait
from qvalidate.suite.write import Fields

# Larger floats would overflow an honest kernel's intermediate values.
_FLOAT_FILLS: dict[str, Sequence[Any]] = {
    "negative": ({"uniform": [-3, -1]}, {"uniform": [-30, -10]}),
    "positive": ({"uniform": [1, 3]}, {"uniform": [100, 101]}),
    "ties": (
        {"values": [0, 1, -1, 0.5, 0, -2.5, 1.5]},
        {"values": [0, 0, 0, 0, 0, 0, 2, 2, 0, 0, -1]},
    ),
    "large": ({"uniform": [-8, 8]}, {"uniform": [-120, 120]}, {"uniform": [-120, 120]}),
    "small": ({"uniform": [-0.001, 0.001]}, {"uniform": [-0.02, 0.02]}),
    # Language models have such activations, and feed them to layers with quantized weights.
    "massive": ({"uniform": [1000, 5000]}, {"uniform": [-20000, 20000]}),
}
_INTEGER_FILLS = ("negative", "positive", "ties", "limits")


class Values(Trait):
    name, field = "values", "fill"
    odds = MappingProxyType({"massive": 4})  # few cases can have it

    def words(self, kind: type[Operator]) -> str:
        return " ".join((*_FLOAT_FILLS, *_INTEGER_FILLS))

    def values(self, draft: Draft) -> Sequence[str]:
        if "multiplier" in draft.notes:
            return ["auto"]
        # An operator that narrows its own domain may be undefined, or ill-conditioned, outside it.
        is_free = draft.op.domain("input", draft.tensors, {}).low < 0
        if not is_free or draft.dtype not in (*FLOATS, *QUANTIZED, *INTEGERS):
            return ()
        if not draft.dtype.is_float:
            return ("auto", *_INTEGER_FILLS)
        return ("auto", *(v for v in _FLOAT_FILLS if v != "massive" or _takes_massive(draft)))

    def give(self, draft: Draft, value: str) -> None:
        if multiplier := draft.notes.get("multiplier"):
            draft.fields["fill"] = _within_range(draft, multiplier)
        elif value == "auto":
            return
        elif draft.dtype.is_float:
            draft.fields["fill"] = {"input": draft.random.choice(_FLOAT_FILLS[value])}
        else:
            # Sums overflow only when all the operands lean the same way.
            is_alone = value != "positive" and draft.random.random() < 0.4
            names = ["input"] if is_alone else _like_input(draft)
            draft.fields["fill"] = {n: _integer_fill(draft, draft.tensors[n], value) for n in names}

    def of(self, spec: Spec) -> str:
        fill, tensor = spec.fills.get("input"), spec.tensors["input"]
        if not fill or fill.kind in ("file", "exhaustive", "normal"):
            return "auto"
        if fill.kind != "uniform":
            return "ties" if fill.numbers else "limits"
        (low, high), dtype = fill.numbers, tensor.type
        if dtype.is_float:
            size = "large" if high >= 8 else "small" if high < 0.1 else "auto"
            signed = "negative" if high < 0 else "positive" if low > 0 else size
            return "massive" if high > 1000 else signed
        if tensor.quantization and low <= tensor.offset <= high and len(spec.fills) > 1:
            return "auto"  # sized to suit a multiplier
        middle = (dtype.lowest + dtype.highest) / 2
        return "negative" if high < middle else "positive" if low > middle else "auto"


def _takes_massive(draft: Draft) -> bool:
    op, tensors = draft.op, draft.tensors
    has_room = all(tensor.type is not F16 for tensor in tensors.values())
    return has_room and isinstance(op, Product) and op.is_mixed(tensors)


def _like_input(draft: Draft) -> list[str]:
    """`input`, and the operands that play the same kind of part."""
    op, dtype = draft.op, draft.dtype
    inputs = {name: t.type for name, t in draft.tensors.items() if name not in op.outputs}
    if not (op.takes_rounding or op.broadcasts):  # a recurrent layer sizes its operands with care
        return ["input"]
    if dtype.quantized:
        return [name for name, other in inputs.items() if other in QUANTIZED or other.per_channel]
    # One with a sampler of its own has values to avoid, as a divisor avoids 0.
    alike = [name for name, other in inputs.items() if op.broadcasts and other is dtype]
    return [
        "input",
        *(n for n in alike if n != "input" and not op.domain(n, draft.tensors, {}).sampler),
    ]


def _integer_fill(draft: Draft, tensor: TensorInfo, value: str) -> Any:
    low, high = int(tensor.type.lowest), int(tensor.type.highest)
    reach = (high - low) // draft.random.choice((4, 16))
    if value == "limits":
        return "boundary"
    if value == "ties":
        a, b, c = (draft.random.randint(low, high) for _ in "123")
        return {"values": [a, b, b, c, a, c, c][: draft.random.choice((5, 7))]}
    return {"uniform": [low, low + reach] if value == "negative" else [high - reach, high]}


def _within_range(draft: Draft, multiplier: float) -> Fields:
    """Factors and a bias so small that most of a product's results escape the clamp."""
    op, tensors, fills = draft.op, draft.tensors, {}
    steps = 2.0 ** (tensors[op.outputs[0]].type.bits - 2) / multiplier
    terms = op.terms(tensors) if hasattr(op, "terms") else tensors["input"].shape[-1]
    reach = math.ceil(math.sqrt(3 * steps / math.sqrt(terms)) * 0.8)
    for name, tensor in tensors.items():
        dtype = tensor.type
        if name in op.outputs or dtype.is_float:
            continue
        if dtype.quantized:
            offset = draft.fields["quantization"].get(name, {}).get("offset", 0)
            ends = max(offset - reach, dtype.lowest), min(offset + reach, dtype.highest)
        else:
            ends = -min(steps, 2**29), min(steps, 2**29)
        fills[name] = {"uniform": [int(end) for end in ends]}
    return fills
