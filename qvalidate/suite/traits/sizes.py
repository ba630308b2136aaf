"""The rank of `input`, and the size of each of its axes."""

import math
from collections.abc import Mapping, Sequence

from qvalidate.numerics.arrays import Shape
from qvalidate.records.case import Spec
from qvalidate.suite.traits.trait import Draft, Trait

Sizes = Mapping[str, Sequence[int]]

# Kernels change their path at the widths of vectors and at the edges of tiles.
ROW_SIZES: Sizes = {
    "tail": (9, 11, 12, 13, 15, 17, 17, 19, 20, 23, 31, 33, 35, 37, 47, 63),
    "1": (1,),
    "few": (2, 3, 3, 4, 4, 5, 6, 7),
    "vectors": (8, 8, 16, 16, 24, 32, 32, 48, 64),
    "past_64": (65, 67, 72, 100, 127, 128, 129, 130, 131, 200, 255, 256),
    "past_256": (257, 259, 300, 511, 512, 513, 515, 520, 1000, 1024),
    "past_1024": (1025, 1027, 1031, 1100, 2048, 2051, 4099),
}
# The other axes are walked in smaller steps, and fewer classes keep the cases few.
_OTHER_SIZES: Sizes = {
    "few": (2, 3, 3, 4, 5, 5, 6, 7),
    "1": (1,),
    "several": (8, 9, 10, 11, 13, 16, 17, 19, 32, 33, 35),
    "past_64": (65, 67, 129, 130, 150, 257, 259, 300),
}
_PAST_16_BITS = 70_001
_TWO_PAST_TILES = ((131, 137), (133, 259), (150, 261))
_MOST_ELEMENTS = 9_000
_LEAST_OPEN_AXIS = 2


def row_class(size: int) -> str:
    for limit in (1024, 256, 64):
        if size > limit:
            return f"past_{limit}"
    return "1" if size == 1 else "few" if size < 8 else "tail" if size % 8 else "vectors"


def _other_class(size: int) -> str:
    return "1" if size == 1 else "few" if size < 8 else "several" if size <= 64 else "past_64"


def size_from(draft: Draft, sizes: Sequence[int], room: float) -> int:
    """One of `sizes` that is within `room`, or else the smallest; or the size that all share."""
    if "side" in draft.notes:
        return draft.notes["side"]
    return draft.random.choice([size for size in sizes if size <= room] or sizes[:1])


def _measured(spec: Spec) -> Shape:
    """Where operands broadcast, the sizes that were asked for end up in the output."""
    return spec.tensors[spec.op.outputs[0] if spec.op.broadcasts else "input"].shape


class Rank(Trait):
    name, field, leaning = "rank", "shape", 0.2

    def values(self, draft: Draft) -> Sequence[str]:
        ranks = draft.kind.ranks
        return [str(rank) for rank in (2, 4, 3, 1, 5) if rank in ranks] or [str(ranks[0])]

    def give(self, draft: Draft, value: str) -> None:
        draft.shape = [0] * int(value)

    def of(self, spec: Spec) -> str:
        return str(len(_measured(spec)))


class LongAxis(Trait):
    """One axis too long for a 16-bit index, or two that span several tiles. The others are tiny."""

    name, field, leaning = "long_axis", "shape", 50

    def values(self, draft: Draft) -> Sequence[str]:
        return ("none", "last", "other", "two")[: 4 if len(draft.shape) > 1 else 2]

    def give(self, draft: Draft, value: str) -> None:
        if value == "none":
            return
        rank, random = len(draft.shape), draft.random
        shape = draft.shape = [1] * rank
        shape[random.randrange(rank)] = 2
        if value == "two":
            # Those of an image, or of a matrix.
            start = rank - 3 if rank > 3 and random.random() < 0.6 else rank - 2
            shape[start : start + 2] = random.sample(random.choice(_TWO_PAST_TILES), 2)
        else:
            shape[-1 if value == "last" else random.randrange(rank - 1)] = _PAST_16_BITS

    def of(self, spec: Spec) -> str:
        shape = _measured(spec)
        if max(shape) > 2**16:
            return "last" if shape[-1] > 2**16 else "other"
        return "two" if sum(size > 128 for size in shape) > 1 else "none"


class EqualSizes(Trait):
    """Where every length is the same, a kernel that guesses from shapes can guess wrong."""

    name, field, leaning = "equal_sizes", "shape", 20

    def values(self, draft: Draft) -> Sequence[str]:
        return ("false", "true") if len(draft.shape) > 1 and not any(draft.shape) else ()

    def give(self, draft: Draft, value: str) -> None:
        if value == "true":
            side = draft.notes["side"] = draft.random.choice(
                (4, 6) if len(draft.shape) > 2 else (6, 16)
            )
            draft.shape = [side] * len(draft.shape)

    def of(self, spec: Spec) -> str:
        first, *others = _measured(spec)
        return str(first > 3 and set(others) == {first}).lower()


class AxisSize(Trait):
    field, leaning = "shape", 0.3

    def __init__(self, name: str, axes: slice, least_rank: int) -> None:
        self.name, self._axes, self._least_rank = name, axes, least_rank
        is_row = least_rank == 1
        self._sizes = ROW_SIZES if is_row else _OTHER_SIZES
        self._class = row_class if is_row else _other_class

    def _room(self, draft: Draft) -> float:
        taken = math.prod(size or _LEAST_OPEN_AXIS for size in draft.shape)
        return max(_LEAST_OPEN_AXIS * _MOST_ELEMENTS / taken, _LEAST_OPEN_AXIS)

    def values(self, draft: Draft) -> Sequence[str]:
        if len(draft.shape) < self._least_rank or all(draft.shape):
            return ()
        room = self._room(draft)
        return [value for value, sizes in self._sizes.items() if sizes[0] <= room]

    def give(self, draft: Draft, value: str) -> None:
        axes = list(range(len(draft.shape))[self._axes])
        draft.random.shuffle(axes)
        for axis in axes:
            draft.shape[axis] = size_from(draft, self._sizes[value], self._room(draft))
            value = value if value == "1" else "few"  # one large axis is enough

    def of(self, spec: Spec) -> str:
        return self._class(max(_measured(spec)[self._axes], default=1))


SIZE_TRAITS = (
    Rank(),
    LongAxis(),
    EqualSizes(),
    AxisSize("last_axis", slice(-1, None), 1),
    AxisSize("inner_axis", slice(-2, -1), 3),
    AxisSize("outer_axis", slice(1, -2), 4),
    AxisSize("first_axis", slice(0, 1), 2),
)
