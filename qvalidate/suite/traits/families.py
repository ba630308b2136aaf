"""Families of parameter values: which ones to try, and which class each falls in."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, permutations, product
from typing import Any, NamedTuple

from qvalidate.numerics.arrays import Shape


class Family(NamedTuple):
    """Both functions are given the shape of `input`. A value that is listed twice is likelier."""

    values: Callable[[Shape], Iterable[Any]]
    class_of: Callable[[Any, Shape], str]
    needs_sizes: bool = False  # or else its values depend on the rank alone


def listed(values: Sequence[Any]) -> Family:
    """Each value is a class of its own."""
    return Family(lambda _: values, lambda value, _: str(value).lower())


def integers(low: int, high: float) -> Family:
    """From 0 it is taken for a value, which spans its range, and from 1 for a count."""
    more = (4, 5, 7, 8) if low > 0 else (5, 37, 93, 130, 200, 255)
    values = [n for n in (2, 3, 1, 0, *more, -1, -2, -3) if low <= n <= high]
    return Family(
        lambda _: values, lambda n, _: "negative" if n < 0 else "more" if n > 3 else str(n)
    )


def reals(default: float, is_signed: bool) -> Family:
    """Around a default they keep its sign, and reach to where even an epsilon matters."""
    factors = (0.1, 0.3, 0.5, 2, 2.5, 10)
    values = [float(f"{default * factor:.3g}") for factor in factors]
    values += [0.001, 0.01, 0.1] * 2 * (0 < default < 0.001)
    if not default:
        values = [0.1, 0.25, 0.5, 0.7, 1.5, 2.0, 3.0, 6.0, *[-0.5, -1.0, -2.5] * is_signed]

    def class_of(value: float, _: Shape) -> str:
        ratio = value / (default or 1)
        if value == default:
            return "default"
        return "negative" if ratio < 0 else "smaller" if ratio < 1 else "larger"

    return Family(lambda _: values, class_of)


GROUPS = Family(
    lambda shape: (2, 3, 4, *[shape[-1]] * (4 < shape[-1] <= 64)),
    lambda n, shape: str(n) if n < 3 else "channels" if n == shape[-1] else "more",
    needs_sizes=True,
)


def _place(axis: int, rank: int) -> str:
    return "last" if axis % rank == rank - 1 else "middle" if axis % rank else "first"


def _places(axes: Iterable[int], shape: Shape) -> str:
    rank = len(shape)
    counted = sorted({axis % rank for axis in axes})
    if len(counted) < 2:
        return _place(counted[0], rank) if counted else "none"
    if counted[0] == rank - len(counted):
        return "trailing" if counted[0] else "all"
    return "several"


def _axis_sets(shape: Shape) -> Iterator[tuple[int, ...]]:
    for count in range(1, len(shape) + 1):
        yield from combinations(range(len(shape)), count)


AXIS = Family(
    lambda shape: range(-len(shape), len(shape)), lambda axis, shape: _place(axis, len(shape))
)
AXES = Family(
    lambda shape: (
        tuple(axis - back for axis in axes)
        for axes in _axis_sets(shape)
        for back in (0, len(shape))
    ),
    _places,
)


def _permutation_class(order: Shape, _: Shape) -> str:
    moved = [axis for axis, source in enumerate(order) if axis != source % len(order)]
    if not moved or moved[-1] < len(order) - 1:
        return "keeps_last" if moved else "identity"
    return "swap" if len(moved) == 2 else "cycle"


PERMUTATIONS = Family(lambda shape: permutations(range(len(shape))), _permutation_class)


def on_each_axis(neutral: Any, items: Sequence[Any]) -> Family:
    """One item for each axis, classed by which axes have one that does something."""

    def values(shape: Shape) -> Iterator[tuple[Any, ...]]:
        for axes, turn in product(_axis_sets(shape), range(len(items))):
            yield tuple(
                items[(turn + axis) % len(items)] if axis in axes else neutral
                for axis in range(len(shape))
            )

    return Family(
        values,
        lambda value, shape: _places((i for i, v in enumerate(value) if v != neutral), shape),
    )


def signed_steps(neutral: Any, items: Sequence[int]) -> Family:
    """Like `on_each_axis`, but classed by whether any item counts backward."""

    def class_of(value: Sequence[int | None], _: Shape) -> str:
        steps = [item for item in value if item not in (None, neutral)]
        return (
            "none" if not steps else "negative" if any(s and s < 0 for s in steps) else "positive"
        )

    return Family(on_each_axis(neutral, items).values, class_of)


def _window_class(window: Shape, _: Shape) -> str:
    if len(set(window)) > 1:
        return "wide" if window[-1] == max(window) else "tall"
    return str(window[0]) if window[0] <= 3 else "more"


def windows(count: int, sizes: Sequence[int]) -> Family:
    """A size for each spatial axis, such as a kernel or a stride."""
    uneven = [window for window in product(sizes[:4], repeat=count) if len(set(window)) > 1]
    return Family(lambda _: [*((size,) * count for size in sizes), *uneven], _window_class)


def kernels(count: int) -> Family:
    """Windows, and one that spans the whole image, as in global pooling."""
    usual = list(windows(count, (3, 1, 2, 5, 4, 7, 5) if count < 3 else (3, 1, 2)).values(()))

    def values(shape: Shape) -> list[Shape]:
        image = shape[1:-1] if len(shape) == count + 2 else shape[:count]
        if max(shape) > 2**16:  # the other axes have no room for a window
            return [tuple(size if side > 2**16 else 1 for side in image) for size in (3, 1)]
        return [*usual, *[image] * (len(shape) == count + 2)]

    return Family(
        values,
        lambda kernel, shape: (
            "whole" if kernel == shape[1:-1] and max(kernel) > 3 else _window_class(kernel, shape)
        ),
        needs_sizes=True,
    )


def paddings(count: int) -> Family:
    """Two sides for each spatial axis."""

    def values(_: Shape) -> Iterator[Any]:
        yield "same"
        yield from ((size,) * 2 * count for size in (1, 1, 1, 2, 2, 3))
        for sizes in product((0, 1, 2), repeat=count):
            yield tuple(size for size in sizes for _ in "12")
            yield from (tuple(s for size in sizes for s in (size, after)) for after in (0, 1))
            yield tuple(side for size in sizes for side in (0, size))

    def class_of(sides: Any, _: Shape) -> str:
        if sides == "same" or not any(sides):
            return "same" if sides == "same" else "none"
        if sides[::2] != sides[1::2]:
            return "after" if not any(sides[::2]) else "by_side" if any(sides[1::2]) else "before"
        return "even" if len(set(sides)) == 1 else "by_axis"

    return Family(values, class_of)


def _resized(shape: Shape) -> Iterator[Shape]:
    ratios = (1.6, 2.3, 2, 3, 0.5, 0.4, 0.7, 1, 0)
    for down, across in (*zip(ratios, ratios, strict=True), (2, 0.6), (0.6, 1.7), (1, 2), (0, 1.5)):
        yield max(1, round(shape[1] * down)), max(1, round(shape[2] * across))


def _ratio_class(size: Shape, shape: Shape) -> str:
    ratios = [new / old for new, old in zip(size, shape[1:3], strict=False)]
    if 1 in size or set(ratios) == {1}:
        return "1" if 1 in size else "same"
    if min(ratios) >= 1:
        return "multiple" if all(ratio.is_integer() for ratio in ratios) else "larger"
    return "smaller" if max(ratios) <= 1 else "mixed"


IMAGE_SIZES = Family(_resized, _ratio_class, needs_sizes=True)


def _reshaped(shape: Shape) -> Iterator[Shape]:
    rest = math.prod(shape[1:])
    yield from (shape[::-1], (rest, shape[0]), (1, *shape), (shape[0] * rest,))
    yield from ((-1, shape[0]), (shape[-1], -1), (1, -1, shape[-1]))


NEW_SHAPES = Family(
    _reshaped, lambda new, _: "inferred" if -1 in new else "given", needs_sizes=True
)


def _parts(shape: Shape) -> Iterator[Shape]:
    for size in shape:
        yield from [(1, size - 1), (size - size // 3, size // 3)] * (size > 2)
        yield from [(size // 2, 1, (size - 1) // 2)] * (size > 2)


PARTS = Family(_parts, lambda parts, _: "2" if len(parts) == 2 else "more", needs_sizes=True)
