"""Filters and pyramids from OpenCV's functions."""

from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.ops.image import ImageOperator, LaplacianPyramid
from qvalidate.targets.table import Table

Images = Mapping[str, Array]

TABLE: Table[Callable[[Any, Images], Array | list[Array]]] = Table()

_GAUSSIAN = np.array([1, 4, 6, 4, 1], np.float32) / 16
# OpenCV rounds to nearest. On multiples of 1/256, subtracting this first makes that a truncation.
_TRUNCATE = -255 / 512


def _filtered(
    op: ImageOperator,
    image: Array,
    radius: int,
    apply: Callable[..., Array],
    *args: Any,
    **keys: Any,
) -> Array:
    """Most filters know no constant border but 0, so any other is made beforehand."""
    if op.border != "constant":
        return apply(image, *args, **keys, borderType=cv2.BORDER_REPLICATE)
    wide = cv2.copyMakeBorder(image, *[radius] * 4, cv2.BORDER_CONSTANT, value=op.border_value)
    return apply(wide, *args, **keys)[
        radius : radius + image.shape[0], radius : radius + image.shape[1]
    ]


def _blurred(op: ImageOperator, image: Array) -> Array:
    return _filtered(op, image, 2, cv2.sepFilter2D, -1, _GAUSSIAN, _GAUSSIAN, delta=_TRUNCATE)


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
    return [*levels, blur.astype(np.int16)]
