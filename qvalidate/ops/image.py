"""The Gaussian blur and pyramids of one-plane images."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from qvalidate.numerics.arrays import Array, Shape, padded
from qvalidate.numerics.dtypes import S16, U8, DType, DTypes
from qvalidate.ops.window import patchy
from qvalidate.records.exact import Copied, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Count, Natural
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors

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

    def extended(self, image: Array, window: Shape) -> Array:
        widths = [(size // 2, size // 2) for size in window]
        if self.border == "constant":
            return padded(image, widths, self.border_value)
        return np.pad(image, widths, "edge")

    def blurred(self, image: Array) -> Array:
        """The 5×5 Gaussian, which truncates once by definition."""
        plane = self.extended(image, (5, 5)).astype(np.uint16)
        for _ in range(4):  # (1, 4, 6, 4, 1) is (1, 1) applied four times
            plane = plane[1:] + plane[:-1]
            plane = plane[:, 1:] + plane[:, :-1]
        return (plane >> 8).astype(np.uint8)

    def result(self, pixels: Array, output: TensorInfo, margins: Margins, radius: int) -> Copied:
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


class Pyramid(Operator):
    levels: Annotated[Count, Field(le=32)]

    def level_shapes(self, shape: Shape) -> dict[str, Shape]:
        return {f"level_{i}": tuple(-(-n >> i) for n in shape) for i in range(self.levels)}


class GaussianPyramid(Pyramid, ImageOperator):
    """The input as `level_0`, then as each next level every other pixel of the blur."""

    name = "gaussian_pyramid"

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(f"level_{i}" for i in range(self.levels))

    def shapes(self, given: Shapes) -> Shapes:
        return {"input": given["input"], **self.level_shapes(given["input"])}

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        image, margins = inputs["input"].stored, NO_MARGINS
        results = {}
        for name in self.outputs:
            results[name] = self.result(image, tensors[name], margins, 0)
            image, margins = halved(self.blurred(image), margins)
        return results

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # Noise alone would blur to one grey.
        return Domain(sampler=patchy((1 << self.levels - 1,) * 2) if self.levels > 2 else None)


class LaplacianPyramid(Pyramid, ImageOperator):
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


class LaplacianReconstruct(Pyramid):
    """From `lowres`, adds each level to the enlarged sum so far; `input` is level 0."""

    name = "laplacian_reconstruct"
    input_types = (S16,)
    ranks = range(2, 3)

    @property
    def level_names(self) -> list[str]:
        return ["input", *(f"level_{i}" for i in range(1, self.levels))]

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        return {"levels": 1 + sum(name.startswith("level_") for name in shapes)}

    def shapes(self, given: Shapes) -> Shapes:
        sizes = list(self.level_shapes(given["input"]).values())
        levels = dict(zip(self.level_names, sizes, strict=True))
        return {**levels, "lowres": sizes[-1], "output": sizes[0]}

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (U8,) if name == "output" else (S16,)

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        image = inputs["lowres"].stored
        for name in reversed(self.level_names):
            level = inputs[name].stored
            for axis, (small, big) in enumerate(zip(image.shape, level.shape, strict=True)):
                # In float32 by definition, which decides the middle pixel of an odd size.
                nearest = (np.arange(big, dtype=np.float32) + 0.5) * np.float32(small / big)
                image = image.take(nearest.astype(np.intp), axis, mode="clip")
            image = np.add(image, level, dtype=np.int32).clip(S16.lowest, S16.highest)
        return Copied(Operand(tensors["output"], image.clip(0, 255).astype(np.uint8)))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        # Together the levels take some sums past either end of u8.
        reach = round(100 / math.sqrt(self.levels))
        return Domain(integers=(0, 255) if name == "lowres" else (-reach, reach))
