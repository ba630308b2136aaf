"""The product of two batches of matrices."""

from functools import partial

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import QSYMM8_PER_CHANNEL, S32, DType, DTypes, family
from qvalidate.ops.landmarks import above_average
from qvalidate.ops.mixed import Product
from qvalidate.ops.product_draft import can_be_drafted, product_draft
from qvalidate.ops.sums import exact_sums, factors
from qvalidate.records.errors import CaseError, require
from qvalidate.records.exact import Blockwise, Draft, Exact
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.params import MAX_RANK
from qvalidate.records.tensor import Operand, Operands, Tensors

# Enough rows at a time to keep BLAS efficient.
BLOCK_ROWS = 128


def common_batch(shapes: Shapes) -> Shape:
    """The leading axes to which batches of matrices broadcast."""
    for name, shape in shapes.items():
        require(len(shape) >= 2, f"{name} must have a rank of at least 2")
    batches = [(1,) * (MAX_RANK - len(shape)) + shape[:-2] for shape in shapes.values()]
    if any(len(set(sizes) - {1}) > 1 for sizes in zip(*batches, strict=True)):
        listed = " and ".join(str(list(shape)) for shape in shapes.values())
        raise CaseError(f"the batch axes of {listed} do not broadcast")
    return tuple(map(max, *batches))[MAX_RANK - max(map(len, shapes.values())) :]


def batches_at(matrices: Array, batch: Shape, at: Index) -> Array:
    """The matrices that a block of the output needs, without repeating those that broadcast."""
    matrices = matrices[(np.newaxis,) * (len(batch) + 2 - matrices.ndim)]
    return matrices[_batch_index(matrices.shape, at)]


def _batch_index(shape: Shape, at: Index) -> Index:
    axes = zip(at, shape[:-2], strict=False)
    return tuple(part if size > 1 else slice(None) for part, size in axes)


def rows_at(matrices: Array, batch: Shape, at: Index) -> Array:
    """The rows that match a block of the output's."""
    return batches_at(matrices, batch, at)[..., (*at[len(batch) :], slice(None))[0], :]


class Matmul(Product):
    """input [..., M, K] × other [..., K, N], whose leading axes broadcast."""

    name = "matmul"
    ranks = range(2, MAX_RANK + 1)
    second = "other"

    transpose_input: bool = False
    transpose_other: bool = False

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        rows, terms = shape[:-3:-1] if self.transpose_input else shape[-2:]
        usual = (rows, terms) if self.transpose_other else (terms, rows)
        other = given.get("other", (*shape[:-2], *usual))
        batch = common_batch({"input": shape, "other": other})
        depth, columns = other[:-3:-1] if self.transpose_other else other[-2:]
        require(depth == terms, f"input has rows of {terms}, but other has columns of {depth}")
        return {"input": shape, "other": other, "output": (*batch, rows, columns)}

    def terms(self, tensors: Tensors) -> int:
        return tensors["input"].shape[-2 if self.transpose_input else -1]

    def sums(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        other, output = inputs["other"], tensors["output"]
        batch, rank = output.shape[:-2], other.stored.ndim
        if not self.transpose_other:
            order = (*range(rank - 2), rank - 1, rank - 2)
            other = Operand(other.tensor.transposed(order), other.stored.mT)
        widened = (np.newaxis,) * (len(output.shape) - rank)
        left, contraction, unit = factors(
            inputs["input"], other, lambda matrices: matrices[widened]
        )
        left, unit = left.mT if self.transpose_input else left, 1.0 if output.type is S32 else unit

        def evaluate(at: Index) -> Exact:
            batches = _batch_index(other.stored[widened].shape, at)
            sums, rows = partial(contraction.of_rows, batch=batches), rows_at(left, batch, at)
            return exact_sums(sums, rows, rows.ndim - 1, contraction, output, unit)

        elements = max(BLOCK_ROWS * output.shape[-1], 1 << 15)
        return Blockwise(evaluate, len(batch) + 1, elements, costly=True)

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        if not can_be_drafted(inputs):
            return None
        rows, columns = inputs["input"].stored, inputs["other"].stored
        rows = rows.mT if self.transpose_input else rows
        columns = columns.mT if self.transpose_other else columns
        return product_draft(rows, columns, tensors["output"].shape)

    def block_axes(self, name: str, rank: int) -> Shape:
        along_rows = {"input": not self.transpose_input, "other": self.transpose_other}
        return (-1 if along_rows[name] else -2,) if name in along_rows else ()

    def integer_weights(self, input_type: DType) -> DTypes:
        return (*(t for t in family(input_type) if t.bits <= input_type.bits), QSYMM8_PER_CHANNEL)

    def channel_axis(self, name: str) -> int:
        return -2 if name == "other" and self.transpose_other else -1

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name == "input":
            return Domain(summed=self.block_axes(name, 2))
        aligned = None
        if self.has_room_for_one_sign_sum(tensors):
            x, other = drawn["input"].stored, tensors["other"].shape
            rows = (x.mT if self.transpose_input else x)[(0,) * (x.ndim - 2)]
            column = tensors["output"].shape[-1] // 2
            at = (column,) if self.transpose_other else (slice(None), column)
            aligned = (*[0] * (len(other) - 2), *at), above_average(rows)[len(rows) // 2]
        # Two off-centre means would give every sum the same sign.
        return Domain(balanced=True, aligned=aligned)

    def has_layout(self, tensors: Tensors) -> bool:
        return False

    def scratch(self, tensors: Tensors) -> int:
        return 2 * tensors["other"].size
