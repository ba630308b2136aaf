"""Operators that trade blocks of pixels for channels or batches. All take [N, H, W, C]."""

from typing import Literal, Self

from qvalidate.numerics.arrays import Array, Shape, padded
from qvalidate.ops.movement import Rearrangement
from qvalidate.records.errors import CaseError, require
from qvalidate.records.operator import Shapes
from qvalidate.records.params import Padding, Pair
from qvalidate.records.tensor import Operand

# Among the channels, dcr has the block's cell outermost (TensorFlow), and crd innermost (PyTorch).
ChannelOrder = Literal["dcr", "crd"]


class Blocked(Rearrangement):
    ranks = range(4, 5)

    block: Pair

    @property
    def area(self) -> int:
        return self.block[0] * self.block[1]

    def _blocks_in(self, height: int, width: int) -> tuple[int, int]:
        rows, columns = self.block
        message = f"{height} × {width} pixels do not make whole blocks of {rows} × {columns}"
        require(height % rows == width % columns == 0, message, "block")
        return height // rows, width // columns

    def _per_cell(self, size: int, what: str) -> int:
        message = f"the {what}, {size}, must be a multiple of the block's {self.area} cells"
        require(size % self.area == 0, message, "block")
        return size // self.area

    def _cut(self, image: Array) -> Array:
        """[N, block row, row in block, block column, column in block, C]"""
        n, height, width, c = image.shape
        rows, columns = self.block
        return image.reshape(n, height // rows, rows, width // columns, columns, c)


class SpaceToDepth(Blocked):
    """Moves each block of pixels into the channels."""

    name = "space_to_depth"

    mode: ChannelOrder = "dcr"

    def output_shape(self, shape: Shape) -> Shape:
        n, height, width, c = shape
        return n, *self._blocks_in(height, width), c * self.area

    def rearranged(self, x: Operand) -> Array:
        channels = (2, 4, 5) if self.mode == "dcr" else (5, 2, 4)
        return self._cut(x.stored).transpose(0, 1, 3, *channels)


class DepthToSpace(Blocked):
    """Spreads the channels over blocks of pixels."""

    name = "depth_to_space"

    mode: ChannelOrder = "dcr"

    def output_shape(self, shape: Shape) -> Shape:
        n, height, width, c = shape
        return n, height * self.block[0], width * self.block[1], self._per_cell(c, "channel count")

    def rearranged(self, x: Operand) -> Array:
        pixels = x.stored.shape[:3]
        if self.mode == "dcr":
            return x.stored.reshape(*pixels, *self.block, -1).transpose(0, 1, 3, 2, 4, 5)
        return x.stored.reshape(*pixels, -1, *self.block).transpose(0, 1, 4, 2, 5, 3)


class SpaceToBatch(Blocked):
    """Pads with real 0, then makes a batch of each cell of a block."""

    name = "space_to_batch"

    padding: Padding = (0, 0, 0, 0)

    def sides(self, shape: Shape) -> tuple[int, int, int, int]:
        """`same` pads up to whole blocks."""
        if self.padding != "same":
            return self.padding
        rows, columns = -shape[1] % self.block[0], -shape[2] % self.block[1]
        return rows // 2, rows - rows // 2, columns // 2, columns - columns // 2

    def output_shape(self, shape: Shape) -> Shape:
        (n, height, width, c), (top, bottom, left, right) = shape, self.sides(shape)
        return n * self.area, *self._blocks_in(top + height + bottom, left + width + right), c

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"padding": self.sides(shapes["input"])})

    def rearranged(self, x: Operand) -> Array:
        top, bottom, left, right = self.sides(x.stored.shape)
        image = padded(x.stored, [(0, 0), (top, bottom), (left, right), (0, 0)], x.tensor.offset)
        return self._cut(image).transpose(2, 4, 0, 1, 3, 5)


class BatchToSpace(Blocked):
    """Interleaves batches as the cells of blocks, then crops."""

    name = "batch_to_space"

    crops: Padding = (0, 0, 0, 0)

    @property
    def sides(self) -> tuple[int, int, int, int]:
        if self.crops == "same":
            raise CaseError("crops takes numbers, not `same`", "crops")
        return self.crops

    def output_shape(self, shape: Shape) -> Shape:
        (n, height, width, c), (top, bottom, left, right) = shape, self.sides
        height, width = height * self.block[0], width * self.block[1]
        left_over = height > top + bottom and width > left + right
        require(left_over, f"crops leaves nothing of {height} × {width} pixels", "crops")
        return self._per_cell(n, "batch size"), height - top - bottom, width - left - right, c

    def rearranged(self, x: Operand) -> Array:
        (_, height, width, c), (top, bottom, left, right) = x.stored.shape, self.sides
        cells = x.stored.reshape(*self.block, -1, height, width, c).transpose(2, 3, 0, 4, 1, 5)
        image = cells.reshape(-1, height * self.block[0], width * self.block[1], c)
        return image[:, top : -bottom or None, left : -right or None]
