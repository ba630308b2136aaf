"""Transposed and three-dimensional convolution."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.ops.convolution import Grouped
from qvalidate.ops.window import Slide, slide, windows
from qvalidate.records.errors import require
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.params import Count, Natural, Padding, Pair, repeated
from qvalidate.records.tensor import Operands, Tensors


def _six_sides(value: Any) -> Any:
    named = value.lower() if isinstance(value, str) else None
    if named == "same":
        return named
    items = value if isinstance(value, list | tuple) else [0 if named == "valid" else value] * 3
    sides = [side for side in items for _ in range(2)] if len(items) == 3 else items
    if len(sides) != 6 or not all(type(side) is int and 0 <= side < 2**31 for side in sides):
        raise ValueError(
            "expected a whole number from 0, [d, h, w], "
            "[front, back, top, bottom, left, right], same or valid"
        )
    return sides


Triple = Annotated[tuple[Count, Count, Count], repeated(3, "[d, h, w]")]
Padding3d = Annotated[
    tuple[Natural, Natural, Natural, Natural, Natural, Natural] | Literal["same"],
    BeforeValidator(_six_sides, json_schema_input_type=int | list[int] | Literal["same", "valid"]),
]


class Conv3d(Grouped):
    """Three-dimensional convolution, with weights [filters, KD, KH, KW, C / groups]."""

    name = "conv3d"
    ranks = range(5, 6)

    kernel: Triple
    stride: Triple = (1, 1, 1)
    padding: Padding3d = (0, 0, 0, 0, 0, 0)
    dilation: Triple = (1, 1, 1)

    def slides(self, shape: Shape) -> list[Slide]:
        sides = [None if self.padding == "same" else self.padding[i : i + 2] for i in (0, 2, 4)]
        return list(map(slide, shape[1:4], self.kernel, self.stride, self.dilation, sides))

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        return self.grouped_shapes(shape, self.kernel, [s.positions for s in self.slides(shape)])

    def resolved(self, shapes: Shapes) -> Self:
        sides = (side for s in self.slides(shapes["input"]) for side in (s.before, s.after))
        return self.model_copy(update={"padding": tuple(sides)})

    def patches(self, centred: Array) -> Array:
        return windows(centred, self.slides(centred.shape), outside=0)

    def scratch(self, tensors: Tensors) -> int:
        x = tensors["input"]
        cells = math.prod(s.before + s.size + s.overhang for s in self.slides(x.shape))
        return (cells // math.prod(x.shape[1:4]) - 1) * x.nbytes


class TransposedConv2d(Grouped):
    """Each input pixel adds its multiple of the weights [filters, KH, KW, C / groups]."""

    name = "transposed_conv2d"
    ranks = range(4, 5)

    kernel: Pair
    stride: Pair = (1, 1)
    padding: Padding = (0, 0, 0, 0)
    dilation: Pair = (1, 1)
    output_padding: Annotated[tuple[Natural, Natural], repeated(2, "[h, w]")] = (0, 0)

    @property
    def spans(self) -> list[int]:
        return [gap * (taps - 1) + 1 for taps, gap in zip(self.kernel, self.dilation, strict=True)]

    def resolved(self, shapes: Shapes) -> Self:
        """`same` makes the output `stride` times as large as the input."""
        if self.padding != "same":
            return self
        excess = [span - step for span, step in zip(self.spans, self.stride, strict=True)]
        sides = tuple(max(0, side) for total in excess for side in (total // 2, (total + 1) // 2))
        extra = tuple(max(0, -total) for total in excess)
        return self.model_copy(update={"padding": sides, "output_padding": extra})

    def uncropped(self, shape: Shape) -> list[int]:
        """The output's height and width before the padding is taken off."""
        axes = zip(shape[1:3], self.stride, self.spans, self.output_padding, strict=True)
        return [(size - 1) * step + span + extra for size, step, span, extra in axes]

    def shapes(self, given: Shapes) -> Shapes:
        clash = self.padding == "same" and any(self.output_padding)
        require(not clash, "`same` sets the output's size; drop output_padding", "output_padding")
        shape, op = given["input"], self.resolved(given)
        assert op.padding != "same"
        height, width = op.uncropped(shape)
        sizes = [height - sum(op.padding[:2]), width - sum(op.padding[2:])]
        require(min(sizes) > 0, f"padding leaves nothing of a {height}×{width} output", "padding")
        return self.grouped_shapes(shape, self.kernel, sizes)

    def _canvas(self, shape: Shape) -> Shape:
        sizes = (n + span - 1 for n, span in zip(self.uncropped(shape), self.spans, strict=True))
        return (shape[0], *sizes, shape[-1])

    def patches(self, centred: Array) -> Array:
        """Windows over the input spread out by the stride, each turned by half a circle."""
        assert self.padding != "same"
        canvas = np.zeros(self._canvas(centred.shape), centred.dtype)
        (rows, columns), (top, bottom, left, right) = self.spans, self.padding
        spread = canvas[:, rows - 1 :: self.stride[0], columns - 1 :: self.stride[1]]
        spread[:, : centred.shape[1], : centred.shape[2]] = centred
        canvas = canvas[:, top : -bottom or None, left : -right or None]
        axes = zip(canvas.shape[1:3], self.kernel, self.dilation, strict=True)
        slides = [slide(size, taps, 1, gap, (0, 0)) for size, taps, gap in axes]
        return windows(canvas, slides, outside=0)[..., ::-1, ::-1, :]

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        domain = super().domain(name, tensors, drawn)
        # An output meets only one tap in so many, and which ones depends on its position.
        sparsity = math.prod(map(min, self.stride, self.kernel))
        if name == "weights" and tensors["input"].type.quantized:
            limit = domain.high * math.sqrt(sparsity)
            return domain._replace(low=-limit, high=limit, balanced=True)
        return domain if domain.centre is None else domain._replace(centre=domain.centre / sparsity)

    def scratch(self, tensors: Tensors) -> int:
        x = tensors["input"]
        return math.prod(self._canvas(x.shape)) * x.type.bits // 8
