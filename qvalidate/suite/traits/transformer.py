"""Shapes that only attention and rotary embedding have: shared heads, masks and positions."""

from collections.abc import Sequence

from qvalidate.numerics.arrays import Shape
from qvalidate.ops.attention import Attention
from qvalidate.records.case import Spec
from qvalidate.records.operator import Shapes
from qvalidate.suite.tensors import derive_shapes
from qvalidate.suite.traits.trait import Draft, Trait

_MOST_HEADS = 8


def _so_far(draft: Draft) -> Shapes:
    return derive_shapes(draft.op, tuple(draft.stated_shapes.items()))


class SharedHeads(Trait):
    """Whether groups of query heads share a key and value head. One for all is a broadcast."""

    name, field, leaning = "heads", "shape", 0.5

    def values(self, draft: Draft) -> Sequence[str]:
        if not isinstance(draft.op, Attention):
            return ()
        shapes = _so_far(draft)
        heads = {shapes[name][-3:-2] for name in ("input", "key", "value")}
        can_group = len(heads) == 1 and (1,) < heads.pop() <= (_MOST_HEADS,)
        return ("own", "grouped") if can_group else ("own",)

    def give(self, draft: Draft, value: str) -> None:
        if value == "grouped":
            heads, shared = draft.random.choice(((4, 2), (6, 2), (6, 3), (8, 2)))
            shapes = _so_far(draft)
            for name, count in (("input", heads), ("key", shared), ("value", shared)):
                draft.stated_shapes[name] = (*shapes[name][:-3], count, *shapes[name][-2:])
            draft.shape = list(draft.stated_shapes["input"])

    def of(self, spec: Spec) -> str:
        if not isinstance(spec.op, Attention):
            return "own"
        heads, shared = (spec.tensors[name].shape[-3:-2] for name in ("input", "key"))
        return "grouped" if (1,) < shared < heads else "own"


class Sharing(Trait):
    """Along which axes a mask, or a list of positions, is repeated."""

    field, leaning = "shape", 0.5

    def __init__(self, tensor: str, own_axes: int) -> None:
        """By default it has only the last `own_axes` axes."""
        self.name, self._tensor, self._own_axes = f"{tensor}_shape", tensor, own_axes

    def _forms(self, shapes: Shapes) -> dict[str, Shape]:
        """Only those that differ."""
        if self._tensor not in shapes:
            return {}
        rows = shapes["output"][:-1]
        whole = (*rows, shapes["key"][-2]) if "key" in shapes else rows
        forms = {"shared": whole[-self._own_axes :]}
        if max(whole[: -self._own_axes], default=1) > 1:
            forms["whole"] = whole
        if max(whole[1:-1], default=1) > 1:
            forms["by_sequence"] = (whole[0], *[1] * (len(whole) - 2), whole[-1])
        return forms

    def values(self, draft: Draft) -> Sequence[str]:
        return list(self._forms(_so_far(draft))) if self._tensor in draft.op.optional_inputs else ()

    def give(self, draft: Draft, value: str) -> None:
        draft.stated_shapes.pop(self._tensor, None)
        if value != "shared":
            draft.stated_shapes[self._tensor] = self._forms(_so_far(draft))[value]

    def of(self, spec: Spec) -> str:
        shapes = {name: tensor.shape for name, tensor in spec.tensors.items()}
        forms = self._forms(shapes) if self._tensor in spec.op.optional_inputs else {}
        return next((word for word in forms if forms[word] == shapes[self._tensor]), "shared")


TRANSFORMER_TRAITS = (SharedHeads(), Sharing("mask", 2), Sharing("positions", 1))
