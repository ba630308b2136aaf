"""Scales and offsets that automatic data, being typical, would never have."""

import math
from collections.abc import Sequence

import numpy as np

from qvalidate.records.case import Spec
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo, Tensors
from qvalidate.suite.traits.trait import Draft, Trait

# The factor from the units of the inputs to those of the output. Powers of two make exact ties.
_MULTIPLIERS = {
    "one": (1,),
    "below_one": (1 / 2, 1 / 4, 1 / 8, 0.37),
    "above_one": (1.7, 2, 2.6, 4),
    "huge": (300, 1000),
    "tiny": (8e-6,),
}
# An input's scale, against the one that would span its usual range.
_STEPS = {"coarse": (4, 10, 30), "fine": (1 / 3, 1 / 10, 1 / 50)}
_MOST_LISTED = 20  # scales of channels; more channels than that share one


def _scaled(tensors: Tensors) -> dict[str, TensorInfo]:
    """The integer tensors whose scale a suite gives as one number."""
    return {
        name: tensor
        for name, tensor in tensors.items()
        if tensor.type.quantized and not (tensor.type.scheme or tensor.blocking)
    }


def _usual_scale(op: Operator, tensors: Tensors) -> float:
    dtype, domain = tensors["input"].type, op.domain("input", tensors, {})
    return (domain.high - min(domain.low, 0)) / (dtype.highest - dtype.lowest)


def _is_product(op: Operator, tensors: Tensors) -> bool:
    """Whether its result comes in units of the product of its inputs' scales."""
    return op.takes_rounding and not op.broadcasts and len(_scaled(tensors).keys() - op.outputs) > 1


def _free_outputs(op: Operator, tensors: Tensors) -> list[str]:
    """The quantized outputs that no convention fixes."""
    scaled = _scaled(tensors)
    return [
        n for n in op.outputs if n in scaled and not op.conventional_quantization(scaled[n].type)
    ]


class Scales(Trait):
    name, field = "scales", "quantization"

    def words(self, kind: type[Operator]) -> str:
        return " ".join((*_STEPS, *_MULTIPLIERS))

    def values(self, draft: Draft) -> Sequence[str]:
        op, tensors = draft.op, draft.tensors
        if not _scaled(tensors) or "quantization" in draft.fields:
            return ()
        values = ["auto", *(_STEPS if "input" in _scaled(tensors) else ())]
        if _free_outputs(op, tensors):
            # Only sums fill an output at a tiny multiplier, and no model gives them a huge one.
            unreal = "huge" if _is_product(op, tensors) else "tiny"
            values += [value for value in _MULTIPLIERS if value != unreal]
        elif len(_scaled(tensors).keys() - op.outputs) > 1 and op.broadcasts:
            values.append("one")
        return values

    def give(self, draft: Draft, value: str) -> None:
        if value == "auto":
            return
        op, tensors, random = draft.op, draft.tensors, draft.random
        inputs = [name for name in _scaled(tensors) if name not in op.outputs]
        usual = _usual_scale(op, tensors) if "input" in inputs else 2 / 255
        if value in _STEPS:
            # One operand at a time, so that their scales lie far apart. Weights suit themselves.
            scales = dict.fromkeys(inputs if op.broadcasts else ["input"], _short(usual * 1.2))
            scales[random.choice(list(scales))] = _short(usual * random.choice(_STEPS[value]))
        else:
            multiplier = random.choice(_MULTIPLIERS[value])
            scale = 2.0 ** round(math.log2(usual)) if random.random() < 0.6 else _short(usual * 1.2)
            scales = dict.fromkeys(inputs, scale)
            unit = scale ** len(inputs) if _is_product(op, tensors) else scale
            scales |= dict.fromkeys(_free_outputs(op, tensors), float(f"{unit / multiplier:.9g}"))
            if _is_product(op, tensors):
                draft.notes["multiplier"] = multiplier
        draft.notes["scales"] = scales

    def of(self, spec: Spec) -> str:
        op, tensors = spec.op, spec.tensors
        scales = {n: float(np.max(t.scale)) for n, t in _scaled(tensors).items() if t.quantization}
        inputs = [scale for name, scale in scales.items() if name not in op.outputs]
        if not scales:
            return "auto"
        if output := next((scales[n] for n in op.outputs if n in scales), None):
            unit = math.prod(inputs) if _is_product(op, tensors) else next(iter(inputs), 2 / 255)
            if not 0.7 < (multiplier := unit / output) < 1.3:
                small = "tiny" if multiplier < 1e-4 else "below_one"
                return small if multiplier < 1 else "above_one" if multiplier < 64 else "huge"
            return "one"
        if len(inputs) > 1 and len(set(inputs)) == 1:
            return "one"
        usual = _usual_scale(op, tensors)
        return "coarse" if max(inputs) * min(inputs) > 1.5 * usual**2 else "fine"


class Offsets(Trait):
    """They can be stated only together with scales, so this writes both."""

    name, field = "offsets", "quantization"
    _VALUES = ("distinct", "equal", "zero", "lowest", "highest")

    def words(self, kind: type[Operator]) -> str:
        return " ".join(self._VALUES)

    def values(self, draft: Draft) -> Sequence[str]:
        if not (scales := draft.notes.get("scales")):
            return ()
        count = sum(not draft.tensors[name].type.symmetric for name in scales)
        # Inputs that must not be negative would be left with no code but 0.
        has_sign = draft.op.domain("input", draft.tensors, {}).low < 0
        possible = (count, count > 1, True, count, count and has_sign)
        return [value for value, can in zip(self._VALUES, possible, strict=True) if can]

    def give(self, draft: Draft, value: str) -> None:
        random = draft.random
        pinned: dict[str, dict[str, float]] = {}
        place = random.uniform(0.2, 0.45)
        for name, scale in draft.notes["scales"].items():
            dtype = (tensor := draft.tensors[name]).type
            if value != "equal":
                place = random.choice((random.uniform(0.2, 0.45), random.uniform(0.55, 0.8)))
            offset = int(dtype.lowest + place * (dtype.highest - dtype.lowest))
            # The others stay inside the range, or most results would be clamped.
            if value in ("lowest", "highest") and not pinned:
                offset = int(getattr(dtype, value))
            if dtype.per_channel and (channels := tensor.shape[tensor.axis]) <= _MOST_LISTED:
                scale = [scale * (1, 0.5, 0.75)[channel % 3] for channel in range(channels)]
            has_offset = offset and value != "zero" and not dtype.symmetric
            pinned[name] = {"scale": scale, "offset": offset} if has_offset else {"scale": scale}
        draft.fields["quantization"] = pinned

    def of(self, spec: Spec) -> str:
        pinned = [t for t in _scaled(spec.tensors).values() if t.quantization]
        offsets = [tensor.offset for tensor in pinned if not tensor.type.symmetric]
        if pinned and not any(offsets):
            return "zero"
        for end in ("lowest", "highest"):
            if pinned and pinned[0].offset == getattr(pinned[0].type, end):
                return end
        return "equal" if len(offsets) > 1 and len(set(offsets)) == 1 else "distinct"


def _short(scale: float) -> float:
    return float(f"{scale:.3g}")
