"""Kernels for image filters and pyramids."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, padded
from qvalidate.ops.image import Gaussian5x5, ImageOperator, LaplacianPyramid

_BINOMIAL = (1, 4, 6, 4, 1)


def neighbours(k: Stages, op: ImageOperator, image: Array, radius: int) -> Iterator[Array]:
    """The image shifted to each cell of a square window, row by row."""
    height, width = image.shape
    if op.border == "replicate":
        rows, columns = (np.arange(-radius, n + radius).clip(0, n - 1) for n in image.shape)
        buffer = image.take(rows, 0).take(columns, 1)
    else:
        # An undefined border holds whatever lies around the image in memory.
        outside = k.border(op.border_value) if op.border == "constant" else 0xA5
        buffer = padded(image, [(radius, radius)] * 2, outside)
    for y, x in product(range(2 * radius + 1), repeat=2):
        yield buffer[y : y + height, x : x + width]


def _weighted_sum(k: Stages, op: ImageOperator, image: Array) -> Array:
    total = np.zeros(image.shape, np.uint16)
    for (a, b), cell in zip(product(_BINOMIAL, repeat=2), neighbours(k, op, image, 2), strict=True):
        total += np.multiply(cell, a * b, dtype=np.uint16)
    return total


def _subsampled(k: Stages, weighted_sum: Array) -> Array:
    first_row, first_column = ((n + 1) % 2 for n in weighted_sum.shape)
    return k.subsampling_blur(weighted_sum[first_row::2, first_column::2]).astype(np.uint8)


@kernel(Gaussian5x5)
def gaussian5x5(k: Stages, op: Gaussian5x5) -> Array:
    return (_weighted_sum(k, op, k.inputs["input"]) >> 8).astype(np.uint8)


@kernel(LaplacianPyramid)
def laplacian_pyramid(k: Stages, op: LaplacianPyramid) -> Mapping[str, Array]:
    image, outputs = k.inputs["input"], {}
    for level in range(op.levels):
        total = _weighted_sum(k, op, image)
        outputs["lowres"] = (total >> 8).astype(np.int16)
        outputs[f"level_{level}"] = image - outputs["lowres"]
        image = _subsampled(k, total)
    return outputs
