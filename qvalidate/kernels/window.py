"""Gathering the cells of sliding windows, as im2col does."""

from collections.abc import Sequence

import numpy as np

from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index, Shape, padded
from qvalidate.ops.window import Window2d


def tap_positions(
    stages: Stages,
    counts: Shape,
    kernel: Shape,
    stride: Shape,
    padding: Sequence[int],
    dilation: Shape | None = None,
) -> list[Array]:
    """For each spatial axis, the input coordinate of every tap: [positions, kernel]."""
    gaps = stages.dilations(dilation) if dilation else (1,) * len(kernel)
    axes = zip(
        counts, kernel, stages.strides(stride), gaps, stages.leading_padding(padding), strict=True
    )
    return [
        (np.arange(count) * step - lead)[:, np.newaxis] + np.arange(taps) * gap
        for count, taps, step, gap, lead in axes
    ]


def tap_positions_2d(stages: Stages, op: Window2d, dilation: Shape | None = None) -> list[Array]:
    assert op.padding != "same"  # a case's parameters are resolved
    counts = stages.case.tensors["output"].shape[1:3]
    return tap_positions(stages, counts, op.kernel, op.stride, op.padding, dilation)


class Patches:
    """Indexed like the output's leading axes; gives [batch, *positions, taps, channels]."""

    def __init__(self, stored: Array, positions: list[Array], outside: float) -> None:
        # One ring of border cells serves every coordinate outside the input.
        self._buffer = padded(stored, [(0, 0), *[(1, 1)] * len(positions), (0, 0)], outside)
        sizes = stored.shape[1:-1]
        self._positions = [
            np.minimum(np.maximum(p + 1, 0), size + 1)
            for p, size in zip(positions, sizes, strict=True)
        ]

    def __getitem__(self, at: Index) -> Array:
        rank = len(self._positions)
        batch, *spatial = (*at, *[slice(None)] * (1 + rank - len(at)))
        cells = np.zeros((), np.intp)
        for axis, (part, size) in enumerate(zip(spatial, self._buffer.shape[1:-1], strict=True)):
            positions = self._positions[axis][part]
            shape = [1] * (2 * rank)
            shape[axis], shape[rank + axis] = positions.shape
            cells = cells * size + positions.reshape(shape)
        images = self._buffer[batch]
        flat = images.reshape(len(images), -1, images.shape[-1])
        return flat.take(cells.reshape(*cells.shape[:rank], -1), axis=1)
