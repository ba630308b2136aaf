"""The blocks of a product's operands, and what a kernel declares that it does to them."""

import math
from collections.abc import Sequence
from typing import Any

from qvalidate.numerics.dtypes import F32, FLOATS, DType
from qvalidate.ops.mixed import Product, is_integer
from qvalidate.records.case import Spec
from qvalidate.records.contract import Contract
from qvalidate.records.tensor import TensorInfo
from qvalidate.suite.traits.trait import Draft, Trait

_LENGTHS = (16, 32, 32, 32, 64, 128, 256)
_TILE = 128


def _types(draft: Draft) -> dict[str, DType]:
    """Unlike `draft.tensors`, this can be read before the shape fits the blocks."""
    return {n: draft.types.get(n) or draft.op.default_type(n, draft.types) for n in draft.shapes}


def _weights(spec: Spec) -> TensorInfo | None:
    return spec.tensors[spec.op.second] if isinstance(spec.op, Product) else None


def _round_up_sums(draft: Draft, op: Product, multiple: int) -> None:
    """Lengthen the sums to whole blocks."""
    if "shape" in draft.pinned:
        return
    multiple *= getattr(op, "groups", 1)
    for name, shape in draft.stated_shapes.items():
        sizes = list(shape)
        for axis in op.block_axes(name, len(shape))[-1:]:
            sizes[axis] += -sizes[axis] % multiple
        draft.stated_shapes[name] = tuple(sizes)
    draft.shape = list(draft.stated_shapes["input"])
    for stale in ("shapes", "tensors"):
        vars(draft).pop(stale, None)


class Blocks(Trait):
    name, field, leaning = "blocks", "quantization", 0
    _VALUES = ("none", "whole", "partial", "row", "tiles", "addends")

    def words(self, kind: type[Any]) -> str:
        return " ".join(self._VALUES)

    def values(self, draft: Draft) -> Sequence[str]:
        if not isinstance(op := draft.op, Product):
            return ()
        types = _types(draft)
        weights, schemes = types[op.second], [t.scheme for t in types.values() if t.scheme]
        if schemes:
            return ("whole", "partial")[: 1 if any(s.packed_block for s in schemes) else 2]
        counts = is_integer(types["input"]) and types["output"] not in FLOATS
        if counts or weights.per_channel or not weights.takes_scales:
            return ()
        return self._VALUES[: None if weights.takes_offsets else -1]

    def give(self, draft: Draft, value: str) -> None:
        op, types, length = draft.op, _types(draft), draft.random.choice(_LENGTHS)
        assert isinstance(op, Product)
        if schemes := [t.scheme for t in types.values() if t.scheme]:
            length = math.lcm(*(scheme.packed_block or scheme.block for scheme in schemes))
        if value in ("whole", "addends", "tiles"):
            _round_up_sums(draft, op, _TILE if value == "tiles" else length)
        if schemes or value == "none":
            return
        rank = len(draft.shapes[op.second])
        block = {"row": "row", "tiles": [1] * (rank - 2) + [_TILE] * 2}.get(value, length)
        # Kernels hold scales in f32, in f16, or in the type of their input.
        held = draft.random.choice(
            ("f32", "f16", *[draft.dtype.name] * 2 * (draft.dtype in FLOATS))
        )
        stated = {"block": block, **({"scale_dtype": held} if held != "f32" else {})}
        stated |= {"addend_dtype": held} if value == "addends" else {}
        draft.fields["quantization"] = {op.second: stated}
        if draft.dtype.takes_scales:
            draft.fields["quantization"]["input"] = {"block": _TILE if value == "tiles" else block}
        draft.notes["block"] = length

    def of(self, spec: Spec) -> str:
        blocked = [tensor for tensor in spec.tensors.values() if tensor.blocking]
        if not (_weights(spec) and blocked and (blocking := blocked[-1].blocking)):
            return "none"
        size, length = max(blocking.block), blocked[-1].shape[blocking.axis]
        if not blocked[-1].type.scheme:
            if blocking.addend_type or blocking.block[-2:] == (_TILE, _TILE):
                return "addends" if blocking.addend_type else "tiles"
            if size == length and size not in _LENGTHS:
                return "row"
        return "partial" if length % size else "whole"


class Declared(Trait):
    """Runtimes choose among their kernels by it."""

    name, field, leaning = "contract", "dynamic", 0.2
    _DYNAMIC = ("by_block", "by_32_f16", "by_row", "by_tensor")

    def words(self, kind: type[Any]) -> str:
        return " ".join(("none", *self._DYNAMIC, "bf16_operands", "f22"))

    def values(self, draft: Draft) -> Sequence[str]:
        if not isinstance(op := draft.op, Product) or draft.pinned.keys() & Contract._fields:
            return ()
        if draft.dtype in FLOATS and _types(draft)[op.second] not in FLOATS:
            return ("none", *self._DYNAMIC, "bf16_operands")
        return ("none", "f22") if draft.dtype.is_float and draft.dtype.bits == 8 else ()

    def give(self, draft: Draft, value: str) -> None:
        block = draft.notes.get("block", 32)
        declared: dict[str, dict[str, Any]] = {
            "by_block": {"dynamic": {"dtype": "qsymm8", "block": block}},
            "by_32_f16": {"dynamic": {"dtype": "qsymm8", "block": 32, "scale_dtype": "f16"}},
            "by_row": {"dynamic": {"dtype": "qasymm8", "block": "row"}},
            "by_tensor": {"dynamic": {"dtype": "qasymm8", "block": "tensor"}},
            "bf16_operands": {"operands": "bf16"},
            "f22": {"accumulator": "f22"},
        }
        draft.fields |= declared.get(value, {})

    def of(self, spec: Spec) -> str:
        if dynamic := spec.contract.dynamic:
            if isinstance(dynamic.size, str):
                return f"by_{dynamic.size}"
            return "by_block" if dynamic.scale_type is F32 else "by_32_f16"
        if spec.contract.operands == "bf16":
            return "bf16_operands"
        return "f22" if spec.contract.accumulator == "f22" else "none"


LOW_BIT_TRAITS = (Blocks(), Declared())
