"""The float32 draft of a large product of plain floats."""

from itertools import product

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape, as_singles, blocks
from qvalidate.numerics.dtypes import F32, FLOATS
from qvalidate.numerics.threads import each
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.overflow import is_modest
from qvalidate.records.exact import Draft, Drift, Exact
from qvalidate.records.tensor import Operands

# Large enough that BLAS spends little on packing, and small enough that every core gets some.
_TILE_ROWS, _TILE_COLUMNS, _FEWEST_COLUMNS = 1024, 1024, 128
# The squares of one term in this many stand in for those of all, which can only be more.
_SAMPLED_TERMS = 64
_MOST_DOUBTFUL = 256


def can_be_drafted(inputs: Operands) -> bool:
    return all(x.tensor.type in FLOATS and is_modest(x) for x in inputs.values())


def product_draft(rows: Array, columns: Array, shape: Shape, bias: Array | None = None) -> Draft:
    """Of rows [..., M, K] × columns [..., K, N] + bias, which has `shape` as an output."""
    *_, terms, width = columns.shape
    rows = as_singles(rows)
    rows = rows.reshape(-1, terms) if columns.ndim == 2 else rows
    batch = np.broadcast_shapes(rows.shape[:-2], columns.shape[:-2])
    rows, columns = (np.broadcast_to(x, (*batch, *x.shape[-2:])) for x in (rows, columns))
    addend = np.zeros(width) if bias is None else bias.astype(np.float64)
    totals, squares = np.empty((2, *rows.shape[:-1], width), np.float32)
    step = min(_SAMPLED_TERMS, max(terms // _SAMPLED_TERMS, 1))

    def multiply(tile: tuple[Index, slice]) -> None:
        at, filters = tile
        x, w = rows[at], as_singles(columns[at[: len(batch)]][..., filters])
        np.matmul(x, w, out=totals[at][..., filters])
        np.matmul(x[..., ::step] ** 2, w[..., ::step, :] ** 2, out=squares[at][..., filters])

    panel = min(max(rows.shape[-2], _FEWEST_COLUMNS), _TILE_COLUMNS)
    panels = [slice(first, first + panel) for first in range(0, width, panel)]
    each(multiply, list(product(blocks(totals.shape, len(batch) + 1, _TILE_ROWS * width), panels)))
    if bias is not None:
        totals += addend.astype(np.float32)

    def evaluate(at: Index) -> Exact:
        # The other half of the bound is for this product's own error.
        total, sampled = totals.reshape(shape)[at], squares.reshape(shape)[at]
        return Exact(
            total,
            error=lambda _: sum_error(total, sampled.clip(0, F32.highest), terms, F32) / 2,
            drift=lambda _, error: Drift(error, by_row=False),
        )

    def exactly(places: Array) -> Exact | None:
        if len(places) > _MOST_DOUBTFUL:
            return None
        *outer, row, column = np.unravel_index(places, totals.shape)
        products = rows[*outer, row] * columns.mT[*outer, column].astype(np.float64)
        total, sizes = products.sum(-1) + addend[column], np.vecdot(products, products)
        return Exact(total, error=lambda _: sum_error(total, sizes, terms, F32))

    return Draft(evaluate, len(shape), exactly=exactly, values=totals.reshape(shape))
