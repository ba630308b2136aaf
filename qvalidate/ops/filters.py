"""Image filters over a rectangular window that is centred on each pixel."""

import math
from collections.abc import Mapping
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qvalidate.numerics.arrays import Array, blocks
from qvalidate.numerics.dtypes import S16, S32, DType, DTypes
from qvalidate.ops.image import ImageOperator
from qvalidate.ops.window import patchy
from qvalidate.records.errors import require
from qvalidate.records.exact import Result
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.params import Pair
from qvalidate.records.tensor import Operands, Tensors


class Filter(ImageOperator):
    kernel: Pair = (3, 3)

    def planes(self, extended: Array) -> list[Array]:
        """Each output, from the image with its border."""
        raise NotImplementedError

    def shapes(self, given: Shapes) -> Shapes:
        odd = all(size % 2 for size in self.kernel)
        require(odd, f"a kernel of {list(self.kernel)} has no centre; use odd sizes", "kernel")
        return dict.fromkeys(("input", *self.outputs), given["input"])

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        planes = self.planes(self.extended(inputs["input"].stored, self.kernel))
        margins = tuple((size // 2, size // 2) for size in self.kernel)
        named = zip(self.outputs, planes, strict=True)
        return {name: self.result(plane, tensors[name], margins, 0) for name, plane in named}

    def folded(self, combine: np.ufunc, plane: Array) -> Array:
        """Each window combined, one axis after the other."""
        for axis, size in enumerate(self.kernel):
            plane = reduce(combine, np.moveaxis(sliding_window_view(plane, size, axis), -1, 0))
        return plane

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        return Domain(sampler=patchy(self.kernel) if math.prod(self.kernel) > 25 else None)

    def work(self, tensors: Tensors) -> float:
        return super().work(tensors) * (1 + math.prod(self.kernel) / 4)

    def scratch(self, tensors: Tensors) -> int:
        axes = zip(tensors["input"].shape, self.kernel, strict=True)
        return 2 * math.prod(size + window for size, window in axes)


class Box(Filter):
    """The mean of each window, rounded to the nearest integer."""

    name = "box"

    def planes(self, extended: Array) -> list[Array]:
        area = math.prod(self.kernel)
        sums = self.folded(np.add, extended.astype(np.min_scalar_type(256 * area)))
        return [(sums + area // 2) // area]


class Median(Filter):
    """The median of each window."""

    name = "median"

    def planes(self, extended: Array) -> list[Array]:
        view, area = sliding_window_view(extended, self.kernel), math.prod(self.kernel)
        medians = np.empty(view.shape[:2], np.uint8)
        for at in blocks(medians.shape, elements=max(1, (1 << 18) // area)):
            # NumPy has vector code to partition 32-bit values, but not bytes.
            cells = view[at].astype(np.int32, order="C").reshape(*medians[at].shape, area)
            medians[at] = np.partition(cells, area // 2)[..., area // 2]
        return [medians]


class Erode(Filter):
    """The smallest pixel of each window."""

    name = "erode"

    def planes(self, extended: Array) -> list[Array]:
        return [self.folded(np.minimum, extended)]


class Dilate(Filter):
    """The largest pixel of each window."""

    name = "dilate"

    def planes(self, extended: Array) -> list[Array]:
        return [self.folded(np.maximum, extended)]


class Sobel(Filter):
    """The unscaled gradients to the right and downward, as `gradient_x` and `gradient_y`."""

    name = "sobel"

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("gradient_x", "gradient_y")

    def shapes(self, given: Shapes) -> Shapes:
        require(self.kernel in ((3, 3), (5, 5), (7, 7)), "sobel's kernel is 3, 5 or 7", "kernel")
        return super().shapes(given)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (S32,) if self.kernel[0] == 7 else (S16, S32)

    def planes(self, extended: Array) -> list[Array]:
        """Across a gradient the taps are binomial. Along it, one (1, 1) of them is (−1, 1)."""
        plane = extended.astype(np.int32)
        for _ in range(self.kernel[0] - 2):
            plane = plane[1:] + plane[:-1]
            plane = plane[:, 1:] + plane[:, :-1]
        return [
            np.diff(plane[1:] + plane[:-1], axis=1),
            np.diff(plane[:, 1:] + plane[:, :-1], axis=0),
        ]
