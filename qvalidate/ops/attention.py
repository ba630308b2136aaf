"""Scaled dot-product attention: its shapes, which keys a query sees, and its data."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import ALL_TYPES, BOOL, F32, FLOATS, DType, DTypes
from qvalidate.ops.attention_block import AttentionBlock
from qvalidate.ops.attention_data import AttentionData
from qvalidate.ops.matmul import BLOCK_ROWS, batches_at, common_batch, rows_at
from qvalidate.ops.overflow import finite_sizes, headroom, is_modest
from qvalidate.records.contract import Contract
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise, Draft, Exact
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import MAX_RANK, Count, Real, or_none
from qvalidate.records.tensor import Operands, TensorInfo, Tensors

_Window: Any = or_none(Count | None)
_Softcap: Any = or_none(Annotated[Real, Field(gt=0)] | None)
_MASKED_SHARE = 0.3
_MOST_DOUBTFUL_ROWS = 8


def _heads(shape: Shape) -> int:
    return shape[-3] if len(shape) > 2 else 1


def _ungrouped(name: str, shape: Shape, heads: int) -> Shape:
    """The shape of keys or values if each query head had its own."""
    if 1 in (heads, own := _heads(shape)):
        return shape
    require(heads % own == 0, f"the {own} heads of {name} do not divide the {heads} of input")
    return (*shape[:-3], heads, *shape[-2:])


def _heads_at(matrices: Array, batch: Shape, at: Index) -> Array:
    """The keys or values for a block of the output. Consecutive query heads share one head."""
    own = _heads(matrices.shape)
    if own == 1 or own == batch[-1]:
        return batches_at(matrices, batch, at)
    outer, heads = at[: len(batch) - 1], (*at[len(batch) - 1 :], slice(None))[0]
    shared = np.arange(batch[-1])[heads] // (batch[-1] // own)
    return batches_at(matrices, batch, outer)[..., shared, :, :]


def _cuts(tensors: Tensors) -> tuple[int, int]:
    """How many axes of the output may be cut, and the elements of a block."""
    shape, (*_, length, depth) = tensors["output"].shape, tensors["key"].shape
    return len(shape) - 1, max(BLOCK_ROWS, (1 << 16) // max(length, depth)) * shape[-1]


class Attention(Operator):
    """softmax(scale × input × keyᵀ + mask) × value, with the queries as `input`."""

    name = "attention"
    input_types = FLOATS
    ranks = range(2, MAX_RANK + 1)
    optional_inputs = ("mask",)

    scale: Annotated[Real, Field(gt=0)] | None = Field(None, description="1 / √depth")
    causal: bool = False
    mask: Literal["none", "bool", "additive"] = "none"
    window: _Window = Field(None, examples=[3, 33])
    softcap: _Softcap = Field(None, examples=[2.5])
    align: Literal["top_left", "bottom_right"] = "top_left"
    empty_rows: Literal["undefined", "zero"] = "undefined"

    @classmethod
    def implied_by_types(cls, storages: Mapping[str, str]) -> dict[str, Any]:
        if "mask" not in storages:
            return {}
        return {"mask": "additive" if "float" in storages["mask"] else "bool"}

    def shapes(self, given: Shapes) -> Shapes:
        query = given["input"]
        key = given.get("key", (*given.get("value", query)[:-1], query[-1]))
        shapes = {"input": query, "key": key, "value": (value := given.get("value", key))}
        batch = common_batch({n: _ungrouped(n, s, _heads(query)) for n, s in shapes.items()})
        require(key[-1] == query[-1], f"input has a depth of {query[-1]}, but key of {key[-1]}")
        require(key[-2] == value[-2], f"key has {key[-2]} rows, but value has {value[-2]}")
        if self.mask == "none":
            require("mask" not in given, "a mask needs `mask: bool` or `mask: additive`")
        else:
            scores = (*batch, query[-2], key[-2])
            shapes["mask"] = mask = given.get("mask", scores[-2:])
            fits = all(m in (1, s) for m, s in zip(mask[::-1], scores[::-1], strict=False))
            message = f"mask {list(mask)} does not broadcast to the scores {list(scores)}"
            require(fits and len(mask) <= len(scores), message)
        return {**shapes, "output": (*batch, query[-2], value[-1])}

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"scale": self.scale or shapes["input"][-1] ** -0.5})

    def key_range(self, tensors: Tensors) -> tuple[Array, Array]:
        """For each query, as columns: the first key that it may see, and one past the last."""
        queries, keys = tensors["input"].shape[-2], tensors["key"].shape[-2]
        own = np.arange(queries)[:, np.newaxis] + (keys - queries) * (self.align == "bottom_right")
        reach = min(self.window or queries + keys, queries + keys)
        return (own - reach + 1).clip(0, keys), (own + (1 if self.causal else reach)).clip(0, keys)

    def band(self, tensors: Tensors) -> Array:
        """[queries, keys]: true where `causal` and `window` let the query see the key."""
        (first, stop), keys = self.key_range(tensors), np.arange(tensors["key"].shape[-2])
        return (first <= keys) & (keys < stop)

    def exact(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        def held_in(dtype: DType) -> Blockwise:
            block_at = self._blocks(inputs, {**tensors, "output": output._replace(type=dtype)})
            return Blockwise(lambda at: block_at(at).exact(), *_cuts(tensors), costly=True)

        output = tensors["output"]
        result = held_in(output.type)
        result.ways = lambda contract: iter([held_in(ALL_TYPES[contract.operands or "f32"])])
        return result

    def relevant(self, contract: Contract, tensors: Tensors) -> Contract:
        """A kernel that rounds its operands may make the errors of a kernel for that type."""
        rounded = ALL_TYPES[contract.operands or "f32"]
        matters = rounded.precision < tensors["input"].type.precision
        kept = super().relevant(contract, tensors)
        return kept._replace(operands=contract.operands) if matters else kept

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        if not all(is_modest(inputs[name]) for name in ("input", "key", "value")):
            return None
        block_at, (*outer, depth) = self._blocks(inputs, tensors), tensors["output"].shape

        def exactly(places: Array) -> Exact | None:
            rows, among = np.unique(places // depth, return_inverse=True)
            if len(rows) > _MOST_DOUBTFUL_ROWS:
                return None
            indices = np.transpose(np.unravel_index(rows, outer)).tolist()
            found = [block_at(tuple(slice(i, i + 1) for i in index)).exact() for index in indices]

            def picked(by_row: Iterable[Any]) -> Array:
                return np.reshape(list(by_row), (-1, depth))[among, places % depth]

            return Exact(
                picked(row.value for row in found),
                error=lambda kind: picked(row.error and row.error(kind) for row in found),
            )

        return Draft(lambda at: block_at(at).draft(), *_cuts(tensors), costly=True, exactly=exactly)

    def _blocks(self, inputs: Operands, tensors: Tensors) -> Callable[[Index], AttentionBlock]:
        assert self.scale  # a case's parameters are resolved
        scale, output, length = self.scale, tensors["output"], tensors["key"].shape[-2]
        batch, key_range = output.shape[:-2], self.key_range(tensors)
        queries, keys, values = (inputs[name].centred for name in ("input", "key", "value"))
        defined, mask = self._defined(queries, keys, values, output), inputs.get("mask")

        def block_at(at: Index) -> AttentionBlock:
            first, stop = (rows_at(limits, batch, at).reshape(-1, 1) for limits in key_range)
            # Keys that no query of this block sees are skipped.
            start = min(int(first[0, 0]), length - 1)
            seen = slice(start, max(int(stop[-1, 0]), start + 1))
            k, v = (_heads_at(x[..., seen, :], batch, at) for x in (keys, values))
            shown = None
            if mask:
                whole = (*mask.stored.shape[:-2], output.shape[-2], length)
                shown = rows_at(np.broadcast_to(mask.stored, whole), batch, at)[..., seen]
            q, limits = rows_at(queries, batch, at), (first - start, stop - start)
            options = scale, self.softcap, output.type, self.empty_rows == "zero"
            known = None if defined is None else defined[at]
            return AttentionBlock(q, k, v, limits, shown, known, *options)

        return block_at

    def _defined(
        self, queries: Array, keys: Array, values: Array, output: TensorInfo
    ) -> Array | None:
        """The outputs on which honest kernels agree in spite of huge or infinite inputs."""
        shape, dtype = output.shape, output.type
        largest = [max(x.max(), -x.min()) for x in (queries, keys, values)]
        room = (
            1.0 if np.max(largest) < dtype.highest / 2 else headroom(dtype, queries, keys, values)
        )
        gain = max(self.scale or 1, 1)
        if room == 1 and np.max(largest) < 2.0**44 / gain:
            return None
        keys, values = (_heads_at(x, shape[:-2], ()) for x in (keys, values))
        # Kernels may scale before or after the product, and divide by the weights' sum last.
        reach = np.maximum(finite_sizes(keys).max(-2)[..., np.newaxis], 1, dtype=np.float64)
        scores = np.maximum(finite_sizes(queries), 1) @ reach * gain
        totals = finite_sizes(values).sum(-2, np.float64, keepdims=True)
        defined = np.maximum(scores, totals) <= F32.highest / 2 / room
        if self.causal or self.window or self.mask != "none":
            # A hidden NaN reaches the output of a kernel that masks, but not of one that skips.
            defined = defined & np.isfinite(keys).all((-2, -1), keepdims=True)
            defined = defined & np.isfinite(values).all(-2, keepdims=True)
        return np.broadcast_to(defined, shape)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if name != "mask":
            return (input_type,)
        return (BOOL,) if self.mask == "bool" else tuple(dict.fromkeys((input_type, F32)))

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name == "mask":
            return Domain(-3, 3, sampler=lambda random, shape: self._mask(random, shape, tensors))
        *_, length, depth = tensors["key"].shape
        data = AttentionData(self.scale or 1, depth, length, tensors["input"].type)
        # On the range from 0 to 1, a position is the value itself.
        samplers = {"input": data.queries, "key": data.keys, "value": data.values}
        return Domain(0, 1, sampler=samplers[name])

    def _mask(self, random: Generator, shape: Shape, tensors: Tensors) -> Array:
        """Each row keeps a key in its range, except for one row if an empty row is defined."""
        shown = np.atleast_2d(random.random(shape, np.float32) > _MASKED_SHARE)
        rows, keys = shown.shape[-2:]
        first, stop = (limits[-rows:, 0] for limits in self.key_range(tensors))
        kept = random.integers(first, np.maximum(stop, first + 1))
        shown[..., np.arange(rows), np.minimum(kept, keys - 1)] = True
        if self.empty_rows == "zero" and rows > 2:
            shown[..., rows // 2, :] = False
        shown = shown.reshape(shape)
        return shown if self.mask == "bool" else np.where(shown, random.random(shape), -np.inf)

    def has_layout(self, tensors: Tensors) -> bool:
        return False

    def work(self, tensors: Tensors) -> float:
        output, (*_, length, depth) = tensors["output"], tensors["key"].shape
        scores = output.size // output.shape[-1] * length
        return super().work(tensors) + scores * (6 + (depth + output.shape[-1]) / 30)

    def scratch(self, tensors: Tensors) -> int:
        return 8 * min(BLOCK_ROWS, tensors["output"].size) * tensors["key"].shape[-2]
