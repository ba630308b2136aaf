"""The geometry of a window that slides over the spatial axes of a channels-last tensor."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from qvalidate.numerics.arrays import Array, Shape, padded
from qvalidate.records.errors import require
from qvalidate.records.operator import Operator, Sampler, Shapes
from qvalidate.records.params import Padding, Pair
from qvalidate.records.tensor import Tensors


class Slide(NamedTuple):
    """How a window moves along one axis."""

    size: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    positions: int

    @property
    def overhang(self) -> int:
        """How far the last window reaches past the input."""
        span = self.dilation * (self.kernel - 1) + 1
        return max(0, (self.positions - 1) * self.stride + span - self.before - self.size)

    def cells(self, with_padding: bool) -> Array:
        """How many cells of each window lie inside the input, or inside the padded input."""
        low, high = (-self.before, self.size + self.after) if with_padding else (0, self.size)
        starts = np.arange(self.positions) * self.stride - self.before
        return np.minimum(starts + self.kernel, high) - np.maximum(starts, low)


def slide(
    size: int,
    kernel: int,
    stride: int,
    dilation: int,
    padding: Sequence[int] | None,
    ceil_mode: bool = False,
) -> Slide:
    """`padding` is (before, after), or None for `same`."""
    span = dilation * (kernel - 1) + 1
    if padding is None:
        total = max(0, (size - 1) // stride * stride + span - size)
        padding = total // 2, total - total // 2
    before, after = padding
    room = size + before + after - span
    require(room >= 0, f"a window of {span} does not fit in {size + before + after} padded cells")
    count = room // stride + 1
    if ceil_mode and room % stride and count * stride < size + before:
        count += 1
    return Slide(size, kernel, stride, dilation, before, after, count)


def windows(values: Array, slides: Sequence[Slide], outside: float) -> Array:
    """A view [batch, *positions, *kernel, channels], in which outside cells hold `outside`."""
    widths = [(0, 0), *((s.before, s.overhang) for s in slides), (0, 0)]
    source = np.ascontiguousarray(padded(values, widths, outside))
    batch, *spatial, channel = source.strides
    axes = list(zip(slides, spatial, strict=True))
    return np.ndarray(
        (
            len(source),
            *(s.positions for s in slides),
            *(s.kernel for s in slides),
            source.shape[-1],
        ),
        source.dtype,
        buffer=source,
        strides=(
            batch,
            *(step * s.stride * (s.positions > 1) for s, step in axes),
            *(step * s.dilation * (s.kernel > 1) for s, step in axes),
            channel,
        ),
    )


def taps(view: Array, kernel: Shape) -> Iterator[Array]:
    """Each cell of the window in turn, at all positions of a `windows` view."""
    for cell in product(*map(range, kernel)):
        index: Any = (..., *cell, slice(None))
        yield view[index]


def patchy(patch: Shape) -> Sampler:
    """Gives each patch its own range, or the maxima and means of large patches are all alike."""

    def sample(random: np.random.Generator, shape: Shape) -> Array:
        cells = [np.arange(size) // length for size, length in zip(shape, patch, strict=True)]
        ends = random.random((2, *(cell[-1] + 1 for cell in cells)), np.float32)
        start, stop = (end[np.ix_(*cells)] for end in ends)
        return start + (stop - start) * random.random(shape, np.float32)

    return sample


class Window2d(Operator):
    ranks = range(4, 5)

    kernel: Pair
    stride: Pair = (1, 1)
    padding: Padding = (0, 0, 0, 0)

    def slides(self, shape: Shape) -> list[Slide]:
        """Along height and width, for an input of `shape`."""
        raise NotImplementedError

    def _slides(self, shape: Shape, dilation: Shape = (1, 1), ceil: bool = False) -> list[Slide]:
        sides = (None, None) if self.padding == "same" else (self.padding[:2], self.padding[2:])
        axes = zip(shape[1:3], self.kernel, self.stride, dilation, sides, strict=True)
        return [slide(*axis, ceil) for axis in axes]

    def output_shape(self, shape: Shape, channels: int) -> Shape:
        return (shape[0], *(s.positions for s in self.slides(shape)), channels)

    def scratch(self, tensors: Tensors) -> int:
        x = tensors["input"]
        rows, columns = (s.before + s.size + s.overhang for s in self.slides(x.shape))
        return (rows * columns // math.prod(x.shape[1:3]) - 1) * x.nbytes

    def resolved(self, shapes: Shapes) -> Self:
        if self.padding != "same":
            return self
        rows, columns = self.slides(shapes["input"])
        sides = rows.before, rows.after, columns.before, columns.after
        return self.model_copy(update={"padding": sides})
