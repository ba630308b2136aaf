"""Kernels for image filters and pyramids."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qvalidate.kernels.pipeline import assemble
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index, Shape, padded
from qvalidate.ops.filters import Box, Dilate, Erode, Filter, Median, Sobel
from qvalidate.ops.image import (
    Gaussian5x5,
    GaussianPyramid,
    ImageOperator,
    LaplacianPyramid,
    LaplacianReconstruct,
)

_BINOMIAL = (1, 4, 6, 4, 1)
# For each size, the taps across the gradient and along it.
_SOBEL = {
    3: ((1, 2, 1), (-1, 0, 1)),
    5: (_BINOMIAL, (-1, -2, 0, 2, 1)),
    7: ((1, 6, 15, 20, 15, 6, 1), (-1, -4, -5, 0, 5, 4, 1)),
}
_GATHERED_ELEMENTS = 1 << 18


def _windows(stages: Stages, op: ImageOperator, image: Array, window: Shape) -> Array:
    """A view [height, width, *window] of the cells around each pixel."""
    radii = [size // 2 for size in window]
    if op.border == "replicate":
        axes = zip(image.shape, radii, strict=True)
        rows, columns = (np.arange(-radius, n + radius).clip(0, n - 1) for n, radius in axes)
        buffer = image.take(rows, 0).take(columns, 1)
    else:
        # An undefined border holds whatever lies around the image in memory.
        outside = stages.border(op.border_value) if op.border == "constant" else 0xA5
        buffer = padded(image, [(radius, radius) for radius in radii], outside)
    return sliding_window_view(buffer, window)


def _weighted_sum(stages: Stages, op: ImageOperator, image: Array) -> Array:
    total, cells = np.zeros(image.shape, np.uint16), _windows(stages, op, image, (5, 5))
    for y, x in np.ndindex(5, 5):
        total += np.multiply(cells[..., y, x], _BINOMIAL[y] * _BINOMIAL[x], dtype=np.uint16)
    return total


def _subsampled(stages: Stages, weighted_sum: Array) -> Array:
    first_row, first_column = ((n + 1) % 2 for n in weighted_sum.shape)
    return stages.subsampling_blur(weighted_sum[first_row::2, first_column::2]).astype(np.uint8)


@kernel(Gaussian5x5)
def gaussian5x5(stages: Stages, op: Gaussian5x5) -> Array:
    return (_weighted_sum(stages, op, stages.inputs["input"]) >> 8).astype(np.uint8)


@kernel(LaplacianPyramid)
def laplacian_pyramid(stages: Stages, op: LaplacianPyramid) -> Mapping[str, Array]:
    image, outputs = stages.inputs["input"], {}
    for level in range(op.levels):
        total = _weighted_sum(stages, op, image)
        outputs["lowres"] = (total >> 8).astype(np.int16)
        outputs[f"level_{level}"] = image - outputs["lowres"]
        image = _subsampled(stages, total)
    return outputs


@kernel(GaussianPyramid)
def gaussian_pyramid(stages: Stages, op: GaussianPyramid) -> Mapping[str, Array]:
    levels = [stages.inputs["input"]]
    while len(levels) < op.levels:
        levels.append(_subsampled(stages, _weighted_sum(stages, op, levels[-1])))
    return dict(zip(op.outputs, levels, strict=True))


@kernel(LaplacianReconstruct)
def laplacian_reconstruct(stages: Stages, op: LaplacianReconstruct) -> Array:
    unlimited, tensors = (-math.inf, math.inf), stages.case.tensors
    image = stages.inputs["lowres"]
    for name in op.level_names[::-1]:
        ratios = np.divide(image.shape, tensors[name].shape, dtype=np.float32)
        rows, columns = (
            np.minimum((np.arange(0.5, big, dtype=np.float32) * ratio).astype(int), small - 1)
            for small, big, ratio in zip(image.shape, tensors[name].shape, ratios, strict=True)
        )
        total = image[rows[:, np.newaxis], columns].astype(np.int32) + stages.walk(
            stages.inputs[name]
        )
        image = stages.narrow(total, unlimited, tensors[name])
    return stages.narrow(image, unlimited, tensors["output"])


def _filter(
    stages: Stages, op: Filter, body: Callable[[Array], Array], output: str = "output"
) -> Array:
    """`body` maps each pixel's cells, along the last axis, to its result."""
    view, area = _windows(stages, op, stages.inputs["input"], op.kernel), math.prod(op.kernel)

    def block(at: Index) -> Array:
        # A plane for each cell keeps the loops over pixels contiguous.
        planes = view[at].transpose(2, 3, 0, 1).reshape(area, *view[at].shape[:2])
        return body(stages.terms(planes.transpose(1, 2, 0)))

    return assemble(stages.case.tensors[output], 2, block, max(1, _GATHERED_ELEMENTS // area))


@kernel(Box)
def box(stages: Stages, op: Box) -> Array:
    return _filter(stages, op, lambda cells: stages.round(cells.sum(-1) / math.prod(op.kernel)))


@kernel(Median)
def median(stages: Stages, op: Median) -> Array:
    def middle(cells: Array) -> Array:
        ranked = np.sort(cells.astype(np.int32, order="C"))
        return ranked[..., math.prod(op.kernel) // 2 :][..., :1].sum(-1)

    return _filter(stages, op, middle)


@kernel(Erode)
def erode(stages: Stages, op: Erode) -> Array:
    return _filter(stages, op, lambda cells: cells.min(-1, initial=255))


@kernel(Dilate)
def dilate(stages: Stages, op: Dilate) -> Array:
    return _filter(stages, op, lambda cells: cells.max(-1, initial=0))


@kernel(Sobel)
def sobel(stages: Stages, op: Sobel) -> Mapping[str, Array]:
    across, along = _SOBEL[op.kernel[0]]

    def gradient(name: str, taps: Array) -> Array:
        weights = stages.terms(taps.ravel().astype(np.float32))
        return _filter(stages, op, lambda cells: cells.astype(np.float32) @ weights, name)

    taps = np.outer(across, along)
    return {
        "gradient_x": gradient("gradient_x", taps),
        "gradient_y": gradient("gradient_y", taps.T),
    }
