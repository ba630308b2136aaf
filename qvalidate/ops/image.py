"""Filters and pyramids on one-plane images."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from qvalidate.model.exact import Copied, Result
from qvalidate.model.operator import Operator, Shapes
from qvalidate.model.params import Count, Natural
from qvalidate.model.tensor import Operand, Operands, Tensor, Tensors
from qvalidate.numerics.arrays import Array, Shape, padded
from qvalidate.numerics.dtypes import S16, U8, DType, DTypes

# For each axis, how many pixels at its start and end are undefined.
Margins = tuple[tuple[int, int], ...]
NO_MARGINS: Margins = ((0, 0), (0, 0))


class ImageOperator(Operator):
    input_types = (U8,)
    ranks = range(2, 3)

    border: Literal["replicate", "constant", "undefined"] = "replicate"
    border_value: Annotated[Natural, Field(le=255)] = 0

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (U8,)

    def extended(self, image: Array, radius: int) -> Array:
        if self.border == "constant":
            return padded(image, [(radius, radius)] * 2, self.border_value)
        return np.pad(image, radius, "edge")

    def blurred(self, image: Array) -> Array:
        """The 5×5 Gaussian, which truncates once by definition."""
        plane = self.extended(image, 2).astype(np.uint16)
        for _ in range(4):  # (1, 4, 6, 4, 1) is (1, 1) applied four times
            plane = plane[1:] + plane[:-1]
            plane = plane[:, 1:] + plane[:, :-1]
        return (plane >> 8).astype(np.uint8)

    def result(self, pixels: Array, output: Tensor, margins: Margins, radius: int) -> Copied:
        """With an undefined border, `radius` more pixels than `margins` are undefined too."""
        valid = None
        if self.border == "undefined":
            valid = np.zeros(pixels.shape, bool)
            axes = zip(pixels.shape, margins, strict=True)
            valid[tuple(slice(lo + radius, max(0, n - hi - radius)) for n, (lo, hi) in axes)] = True
        return Copied(Operand(output, pixels.astype(output.dtype, copy=False)), valid)


class Gaussian5x5(ImageOperator):
    """The outer product of (1, 4, 6, 4, 1), divided by 256 and truncated."""

    name = "gaussian5x5"

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        return self.result(self.blurred(inputs["input"].stored), tensors["output"], NO_MARGINS, 2)


def halved(image: Array, margins: Margins) -> tuple[Array, Margins]:
    """Every other pixel of a blurred image, ending on the last, and the new undefined margins."""
    axes = zip(image.shape, margins, strict=True)
    margins = tuple(((lo + 2 + n % 2) // 2, (hi + 3) // 2) for n, (lo, hi) in axes)
    return image[tuple(slice(1 - n % 2, None, 2) for n in image.shape)], margins


class Pyramid(ImageOperator):
    levels: Annotated[Count, Field(le=32)]

    def level_shapes(self, shape: Shape) -> dict[str, Shape]:
        return {f"level_{i}": tuple(-(-n >> i) for n in shape) for i in range(self.levels)}


class LaplacianPyramid(Pyramid):
    """Each level of a Gaussian pyramid less its own blur, and the last blur as `lowres`."""

    name = "laplacian_pyramid"

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*(f"level_{i}" for i in range(self.levels)), "lowres")

    def shapes(self, given: Shapes) -> Shapes:
        levels = self.level_shapes(given["input"])
        return {"input": given["input"], **levels, "lowres": levels[f"level_{self.levels - 1}"]}

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (S16,)

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        image, margins = inputs["input"].stored, NO_MARGINS
        results = {}
        for name in self.outputs[:-1]:
            blur = self.blurred(image)
            detail = np.subtract(image, blur, dtype=np.int16)
            results[name] = self.result(detail, tensors[name], margins, 2)
            lowres = blur, tensors["lowres"], margins
            image, margins = halved(blur, margins)
        return results | {"lowres": self.result(*lowres, 2)}
