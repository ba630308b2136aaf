"""Convolutions, which are cross-correlations, as in every runtime."""

import math
from typing import Any

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import FLOATS
from qvalidate.ops.products import Weighted
from qvalidate.ops.window import Slide, Window2d, windows
from qvalidate.records.errors import require
from qvalidate.records.operator import Shapes
from qvalidate.records.params import Count, Pair
from qvalidate.records.tensor import Tensors


class Convolution(Weighted):
    """Neighbouring results share inputs, so a kernel may compute them through a transform."""

    def has_taps(self, tensors: Tensors) -> bool:
        return math.prod(vars(self)["kernel"]) > 1 and tensors["input"].type in FLOATS

    def has_room_for_one_sign_sum(self, tensors: Tensors) -> bool:
        """A transform would spread the error of one huge result over its neighbours."""
        filters_first = self.channel_axis("weights") == 0
        return (
            filters_first
            and not self.has_taps(tensors)
            and super().has_room_for_one_sign_sum(tensors)
        )


class Grouped(Convolution):
    """Weights are [filters, *kernel, C / groups]."""

    filters: Count
    groups: Count = 1

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        filters, *kernel, channels = shapes["weights"]
        implied = {"filters": filters, "kernel": kernel, "groups": shapes["input"][-1] // channels}
        return super().implied_parameters(shapes) | implied

    def grouped_shapes(self, shape: Shape, kernel: Shape, positions: list[int]) -> Shapes:
        require(
            shape[-1] % self.groups == self.filters % self.groups == 0,
            f"groups ({self.groups}) must divide both channels ({shape[-1]}) "
            f"and filters ({self.filters})",
            "groups",
        )
        weights = (self.filters, *kernel, shape[-1] // self.groups)
        return self.with_bias(shape, weights, (shape[0], *positions, self.filters))

    def group_count(self, tensors: Tensors) -> int:
        return self.groups


class Convolution2d(Convolution, Window2d):
    dilation: Pair = (1, 1)

    def slides(self, shape: Shape) -> list[Slide]:
        return self._slides(shape, self.dilation)

    def patches(self, centred: Array) -> Array:
        return windows(centred, self.slides(centred.shape), outside=0)


class Conv2d(Grouped, Convolution2d):
    """Two-dimensional convolution, with weights [filters, KH, KW, C / groups]."""

    name = "conv2d"

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        return self.grouped_shapes(shape, self.kernel, [s.positions for s in self.slides(shape)])


class DepthwiseConv2d(Convolution2d):
    """Convolves each channel by itself, with weights [KH, KW, C × multiplier]."""

    name = "depthwise_conv2d"

    multiplier: Count = 1

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        *kernel, channels = shapes["weights"]
        implied = {"kernel": kernel, "multiplier": channels // shapes["input"][-1]}
        return super().implied_parameters(shapes) | implied

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        channels = shape[-1] * self.multiplier
        return self.with_bias(shape, (*self.kernel, channels), self.output_shape(shape, channels))

    def by_filter(self, weights: Array) -> Array:
        return weights.reshape(-1, weights.shape[-1]).T

    def group_count(self, tensors: Tensors) -> int:
        return tensors["input"].shape[-1]

    def block_axes(self, name: str, rank: int) -> Shape:
        return (0, 1) if name == "weights" else super().block_axes(name, rank)

    def channel_axis(self, name: str) -> int:
        return -1
