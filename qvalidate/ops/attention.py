"""Scaled dot-product attention."""

import math
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import FLOATS, DType, DTypes
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.matmul import BLOCK_ROWS, batches_at, common_batch, rows_at
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.records.activation import evaluation_error
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import MAX_RANK, Real
from qvalidate.records.tensor import Operands, Tensors

# One query is this much larger than the rest, so that e^score would overflow float32.
_LOUD = 128


def _queries(random: Generator, shape: Shape) -> Array:
    values = random.uniform(-1, 1, shape)
    if math.prod(shape[:-1]) >= 4:
        values.reshape(-1, shape[-1])[-1] *= _LOUD
    return 0.5 + values / (2 * _LOUD)


class Attention(Operator):
    """softmax(scale × input × keyᵀ) × value, with the queries as `input`."""

    name = "attention"
    input_types = FLOATS
    ranks = range(2, MAX_RANK + 1)

    scale: Annotated[Real, Field(gt=0)] | None = Field(None, description="1 / √depth")
    causal: bool = False

    def shapes(self, given: Shapes) -> Shapes:
        query = given["input"]
        key = given.get("key", (*given.get("value", query)[:-1], query[-1]))
        shapes = {"input": query, "key": key, "value": given.get("value", key)}
        batch, value = common_batch(shapes), shapes["value"]
        require(key[-1] == query[-1], f"input has a depth of {query[-1]}, but key of {key[-1]}")
        require(key[-2] == value[-2], f"key has {key[-2]} rows, but value has {value[-2]}")
        return {**shapes, "output": (*batch, query[-2], value[-1])}

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"scale": self.scale or shapes["input"][-1] ** -0.5})

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        output = tensors["output"]
        *_, length, depth = tensors["key"].shape
        batch, queries = output.shape[:-2], np.arange(output.shape[-2])[:, np.newaxis]

        def evaluate(at: Index) -> Exact:
            q = rows_at(inputs["input"].stored, batch, at).astype(np.float64)
            k, v = (batches_at(inputs[n].stored, batch, at) for n in ("key", "value"))
            hidden = self.causal & (np.arange(length) > rows_at(queries, batch, at))
            return self._block(q, k.astype(np.float64), v.astype(np.float64), hidden, output.type)

        rows = max(BLOCK_ROWS, (1 << 16) // max(length, depth))
        return Blockwise(evaluate, len(batch) + 1, rows * output.shape[-1])

    def _block(self, q: Array, k: Array, v: Array, hidden: Array, dtype: DType) -> Exact:
        assert self.scale  # a case's parameters are resolved
        scale, k = self.scale, k.swapaxes(-1, -2)

        def logarithms() -> Array:
            """Of the weights. They are too large to keep until the error is asked for."""
            scores = np.where(hidden, -np.inf, q @ k * scale)
            scores -= scores.max(-1, keepdims=True)
            return scores - np.log(np.exp(scores).sum(-1, keepdims=True))

        y = np.exp(logarithms()) @ v

        def error(accumulator: DType) -> Array:
            logs, products, squares = logarithms(), q @ k, q**2 @ k**2
            p = np.exp(logs)
            # An error in a score is a relative error in its weight.
            slip = scale * sum_error(products, squares, q.shape[-1], accumulator)
            slip += evaluation_error(1 + scale * np.maximum(abs(products), np.sqrt(squares)), dtype)
            shared = (p * slip).sum(-1, keepdims=True)
            shifts = np.minimum(np.exp(logs + slip + shared) - p, 1)
            weights = np.sqrt(shifts**2 @ v**2) + np.minimum(shared, 1) * np.abs(y)
            # The weights' own sum strays too.
            sums = sum_error(2 * y, p**2 @ v**2, v.shape[-2], accumulator)
            return weights + sums

        # Kernels may scale before or after the product, and divide by the weights' sum last.
        keys = np.maximum(finite_sizes(k).max(-1, keepdims=True), 1)
        scores = np.maximum(finite_sizes(q), 1) @ keys * max(scale, 1)
        peak = np.maximum(scores, finite_sizes(v).sum(-2, keepdims=True))
        return Exact(y, error=error, valid=within_float32(peak, y.shape))

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (input_type,)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name == "input":
            return Domain(-_LOUD, _LOUD, sampler=_queries)
        if name == "value":
            return Domain()
        # Scores get a standard deviation of 1.5, so weights are neither alike nor all on one key.
        reach = min(4.5 / ((self.scale or 1) * math.sqrt(tensors["input"].shape[-1])), 16)
        return Domain(-reach, reach)

    def has_layout(self, tensors: Tensors) -> bool:
        return False

    def work(self, tensors: Tensors) -> float:
        output, (*_, length, depth) = tensors["output"], tensors["key"].shape
        scores = output.size // output.shape[-1] * length
        return super().work(tensors) + scores * (6 + (depth + output.shape[-1]) / 30)

    def scratch(self, tensors: Tensors) -> int:
        return 8 * min(BLOCK_ROWS, tensors["output"].size) * tensors["key"].shape[-2]
