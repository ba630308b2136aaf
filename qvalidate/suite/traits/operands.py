"""The shapes of the inputs other than `input`: their own lengths, and which one broadcasts."""

import math
from collections.abc import Sequence
from functools import lru_cache

from qvalidate.numerics.arrays import Shape
from qvalidate.records.case import Spec
from qvalidate.records.errors import CaseError
from qvalidate.records.operator import Operator, Shapes
from qvalidate.suite.tensors import derive_shapes
from qvalidate.suite.traits.sizes import ROW_SIZES, row_class, size_from
from qvalidate.suite.traits.trait import Draft, Trait

_MATRIX_AXES = 2
_MOST_ELEMENTS = 20_000


def _derived(op: Operator, stated: Shapes) -> Shapes:
    """Every tensor's shape, or nothing if the operator refuses those that are stated."""
    try:
        return derive_shapes(op, tuple(stated.items()))
    except CaseError:
        return {}


def _with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis:][1:])


@lru_cache(maxsize=16)
def _free_axes(op: Operator, shape: Shape) -> list[tuple[str, int, int]]:
    """Each operand with a length that `input` does not settle, that axis, and its usual size."""
    found, stated = [], {"input": shape}
    usual = {} if op.broadcasts else _derived(op, stated)
    for name in usual:
        if name == "input" or name in op.outputs:
            continue
        own = usual[name]
        for axis in range(-1, -len(own) - 1, -1):
            if changed := _derived(
                op, longer := {**stated, name: _with_size(own, axis, own[axis] + 7)}
            ):
                found.append((name, axis, own[axis]))
                stated, usual = longer, changed
                break
    return found


class OperandLength(Trait):
    """Such as the columns of a matrix product, or the number of keys."""

    field, leaning = "shape", 0.2

    def __init__(self, name: str, position: int) -> None:
        self.name, self._position = name, position

    def values(self, draft: Draft) -> Sequence[str]:
        free = _free_axes(draft.op, tuple(draft.shape))
        return (*ROW_SIZES, "same") if len(free) > self._position else ()

    def give(self, draft: Draft, value: str) -> None:
        if value == "same":
            return
        name, axis, _ = _free_axes(draft.op, tuple(draft.shape))[self._position]
        shapes = _derived(draft.op, draft.stated_shapes)
        shape, output = shapes[name], shapes[draft.op.outputs[0]]
        room = _MOST_ELEMENTS * shape[axis] / max(math.prod(shape), math.prod(output))
        shape = _with_size(shape, axis, size_from(draft, ROW_SIZES[value], room))
        # A vector of indices may as well be a matrix of them.
        if len(shape) == 1 and draft.random.random() < 0.4:
            matrix = (draft.random.choice((2, 3)), *shape)
            shape = matrix if _derived(draft.op, {**draft.stated_shapes, name: matrix}) else shape
        draft.stated_shapes[name] = shape

    def of(self, spec: Spec) -> str:
        free = _free_axes(spec.op, spec.tensors["input"].shape)[self._position :]
        if not free:
            return "same"
        name, axis, usual = free[0]
        size = math.prod(spec.tensors[name].shape[axis:][:1])
        return "same" if size == usual else row_class(size)


class Broadcast(Trait):
    """Which operand is repeated, and how. Only the batch axes of a matrix product are."""

    name, field, leaning = "broadcast", "shape", 0.5
    _WAYS = ("lower_rank", "outer_axis", "last_axis", "scalar")

    def _others(self, draft: Draft) -> dict[str, Shape]:
        """The operands that can be repeated, each with the shape in which it is not."""
        op, shape = draft.op, tuple(draft.shape)
        shapes = _derived(op, draft.stated_shapes)
        names = [name for name in shapes if name != "input" and name not in op.outputs]
        if op.broadcasts:
            return dict.fromkeys(names, shape)
        batch = shape[:-_MATRIX_AXES]
        alike = {name: shapes[name] for name in names if batch and shapes[name][:-2] == batch}
        matrices = {name: own[-_MATRIX_AXES:] for name, own in alike.items()}
        return alike if alike and _derived(op, {"input": shape, **matrices}) else {}

    def values(self, draft: Draft) -> Sequence[str]:
        if not self._others(draft):
            return ()
        frame = draft.shape if draft.op.broadcasts else draft.shape[:-_MATRIX_AXES]
        outer, last = max(frame[:-1], default=1) > 1, frame[-1] > 1
        possible = (outer, outer and last, outer and last, outer or last)
        ways = [way for way, can in zip(self._WAYS, possible, strict=True) if can]
        named = [f"{operand}_{way}" for operand in ("other", "input") for way in ways]
        return ("none", *named, *["both"] * (outer and last))

    def give(self, draft: Draft, value: str) -> None:
        shapes = {"input": tuple(draft.shape), **(others := self._others(draft))}
        # Keys and values go together, but each operand of an elementwise operator goes its own way.
        some = [draft.random.choice(list(others))] if draft.op.broadcasts else list(others)
        operand, _, way = value.partition("_")
        ways = dict.fromkeys(["input"] if operand == "input" else some, way)
        if value == "both":
            first, second = draft.random.sample(("outer_axis", "last_axis"), 2)
            ways = {"input": first, **dict.fromkeys(some, second)}
        state = draft.random.random()
        for name, way in ways.items():
            rank = len(shapes[name]) - _MATRIX_AXES * (not draft.op.broadcasts)
            frame = self._repeated(shapes[name][:rank], way, state)
            shapes[name] = (*frame, *shapes[name][rank:]) or (1,)
        if not shapes.items() <= _derived(draft.op, draft.stated_shapes).items():
            draft.stated_shapes |= shapes

    def _repeated(self, frame: Shape, way: str, chance: float) -> Shape:
        outer = [axis for axis, size in enumerate(frame[:-1]) if size > 1]
        axis = outer[int(chance * len(outer))] if outer else 0
        # Kernels have a path for each pattern, so other outer axes may be repeated as well.
        digits = int(chance * 2**16)
        more = [at for at in outer if at != axis and digits >> at & 1]
        fewer = tuple(1 if at in more else size for at, size in enumerate(frame))
        match way:
            case "scalar":
                return (1,) * len(frame) if chance < 0.5 else ()
            case "last_axis":
                return (*fewer[:-1], 1)
            case "outer_axis":
                return _with_size(fewer, axis, 1)
            case "lower_rank":
                return frame[axis + 1 :]
        return frame

    def of(self, spec: Spec) -> str:
        op, kept = spec.op, None if spec.op.broadcasts else -_MATRIX_AXES
        whole, ways = spec.tensors[op.outputs[0]].shape[:kept], {}
        for name in spec.inputs if op.broadcasts else spec.inputs[:2]:
            frame = spec.tensors[name].shape[:kept]
            if math.prod(frame) < math.prod(whole):
                inner = "lower_rank" if len(frame) < len(whole) else "outer_axis"
                way = "last_axis" if frame[-1:] != whole[-1:] else inner
                ways["input" if name == "input" else "other"] = (
                    way if max(frame, default=1) > 1 else "scalar"
                )
        return "both" if len(ways) > 1 else "_".join(ways.popitem()) if ways else "none"


OPERAND_TRAITS = (OperandLength("operand_length", 0), OperandLength("extra_length", 1), Broadcast())
