"""Filters and pyramids from OpenCV's functions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import cv2
import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.ops.filters import Filter
from qvalidate.ops.image import (
    GaussianPyramid,
    ImageOperator,
    LaplacianPyramid,
    LaplacianReconstruct,
)
from qvalidate.targets.table import Table, decline_unless

Images = Mapping[str, Array]

TABLE: Table[Callable[[Any, Images], Array | list[Array]]] = Table()

_GAUSSIAN = np.array([1, 4, 6, 4, 1], np.float32) / 16
# OpenCV rounds to nearest. On multiples of 1/256, subtracting this first makes that a truncation.
_TRUNCATE = -255 / 512


def _filtered(op: ImageOperator, image: Array, window: Shape, apply: Callable[..., Array]) -> Array:
    """Most filters know no constant border but 0, so any other is made beforehand."""
    if op.border != "constant":
        return apply(image, borderType=cv2.BORDER_REPLICATE)
    (height, width), (top, left) = image.shape, (size // 2 for size in window)
    wide = cv2.copyMakeBorder(
        image, top, top, left, left, cv2.BORDER_CONSTANT, value=op.border_value
    )
    return apply(wide, borderType=cv2.BORDER_REPLICATE)[top : top + height, left : left + width]


def _blurred(op: ImageOperator, image: Array) -> Array:
    blur = partial(
        cv2.sepFilter2D, ddepth=-1, kernelX=_GAUSSIAN, kernelY=_GAUSSIAN, delta=_TRUNCATE
    )
    return _filtered(op, image, (5, 5), blur)


def _halved(image: Array) -> Array:
    """Every other pixel, ending on the last. pyrDown rounds, and starts on the first."""
    height, width = image.shape
    sources = np.array([[2, 0, 1 - width % 2], [0, 2, 1 - height % 2]], np.float64)
    size = (width + 1) // 2, (height + 1) // 2
    return cv2.warpAffine(image, sources, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


@TABLE("gaussian5x5")
def gaussian5x5(op: ImageOperator, images: Images) -> Array:
    return _blurred(op, images["input"])


@TABLE("laplacian_pyramid")
def laplacian_pyramid(op: LaplacianPyramid, images: Images) -> list[Array]:
    image, levels = images["input"], []
    for _ in range(op.levels):
        blur = _blurred(op, image)
        levels.append(cv2.subtract(image, blur, dtype=cv2.CV_16S))
        image = _halved(blur)
    return [*levels, blur]


@TABLE("gaussian_pyramid")
def gaussian_pyramid(op: GaussianPyramid, images: Images) -> list[Array]:
    levels = [images["input"]]
    while len(levels) < op.levels:
        levels.append(_halved(_blurred(op, levels[-1])))
    return levels


@TABLE("laplacian_reconstruct")
def laplacian_reconstruct(op: LaplacianReconstruct, images: Images) -> Array:
    image = images["lowres"]
    for name in reversed(op.level_names):
        level = images[name]
        # The middle pixel of an odd size lies between two sources. Our definition picks one by
        # float32 rounding, and so does a map of float32 coordinates.
        rows, columns = (
            np.floor((np.arange(big, dtype=np.float32) + 0.5) * np.float32(small / big))
            for small, big in zip(image.shape, level.shape, strict=True)
        )
        image = cv2.add(cv2.remap(image, *np.meshgrid(columns, rows), cv2.INTER_NEAREST), level)
    return cv2.add(image, np.zeros_like(image), dtype=cv2.CV_8U)


@TABLE("box")
def box(op: Filter, images: Images) -> Array:
    return _filtered(op, images["input"], op.kernel, partial(cv2.blur, ksize=op.kernel[::-1]))


@TABLE("median")
def median(op: Filter, images: Images) -> Array:
    decline_unless(op.kernel[0] == op.kernel[1], "its median is over a square")
    # It always replicates the border.
    return _filtered(
        op, images["input"], op.kernel, lambda x, borderType: cv2.medianBlur(x, op.kernel[0])
    )


@TABLE("erode", "dilate")
def morphology(op: Filter, images: Images) -> Array:
    apply = partial(getattr(cv2, op.name), kernel=np.ones(op.kernel, np.uint8))
    return _filtered(op, images["input"], op.kernel, apply)


@TABLE("sobel")
def sobel(op: Filter, images: Images) -> list[Array]:
    # It has no s32 output, but f32 holds every gradient exactly.
    depth = cv2.CV_32F if op.kernel[0] == 7 else cv2.CV_16S
    gradient = partial(cv2.Sobel, ddepth=depth, ksize=op.kernel[0])
    return [
        _filtered(op, images["input"], op.kernel, partial(gradient, dx=dx, dy=1 - dx))
        for dx in (1, 0)
    ]
