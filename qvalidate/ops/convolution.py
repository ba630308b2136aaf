"""Convolutions, which are cross-correlations, as in every runtime."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import F32, FLOATS
from qvalidate.ops.declared import Allowance, widened
from qvalidate.ops.overflow import finite_sizes
from qvalidate.ops.products import Weighted
from qvalidate.ops.window import Slide, Window2d, windows
from qvalidate.records.contract import Contract
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise
from qvalidate.records.operator import Shapes
from qvalidate.records.params import Count, Pair
from qvalidate.records.tensor import Operands, Tensors

# How many roundoffs a transform costs: in float32, and where it is held in a 16-bit type.
# Winograd's figures suit tiles of up to 6×6 and 4×4 outputs.
_GROWTH = {"fft": (64, 16), "winograd": (768, 128)}


class Convolution(Weighted):
    """Neighbouring results share inputs, so a kernel may compute them through a transform."""

    def has_taps(self, tensors: Tensors) -> bool:
        return math.prod(vars(self)["kernel"]) > 1 and tensors["input"].type in FLOATS

    def relevant(self, contract: Contract, tensors: Tensors) -> Contract:
        algorithm = contract.algorithm if self.has_taps(tensors) else None
        return super().relevant(contract, tensors)._replace(algorithm=algorithm)

    def exact(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        direct = super().exact(inputs, tensors)

        def ways(contract: Contract) -> Iterator[Blockwise]:
            for way in direct.under(contract._replace(algorithm=None)):
                error = contract.algorithm and self._transform_error(inputs, tensors, contract)
                yield widened(way, [error] if error else [])

        return replace(direct, ways=ways) if self.has_taps(tensors) else direct

    def _transform_error(self, inputs: Operands, tensors: Tensors, contract: Contract) -> Allowance:
        """It follows the largest pixel of an image, even in results that this does not enter."""
        x, dtype = finite_sizes(inputs["input"].real), tensors["input"].type
        filters = np.linalg.norm(finite_sizes(self.by_filter(inputs["weights"].real)), axis=1)
        pixels = np.sqrt(np.square(x).mean(-1, keepdims=True))
        peaks = pixels.max(tuple(range(1, x.ndim)), keepdims=True)
        wide, narrow = _GROWTH[str(contract.algorithm)]
        growth = wide * F32.unit_roundoff * math.sqrt(x.shape[-1] / self.group_count(tensors))
        growth += narrow * dtype.unit_roundoff * (dtype is not F32)
        return lambda at: growth * peaks[at[:1]] * filters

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
