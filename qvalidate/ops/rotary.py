"""Rotary position embedding."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import F32, FLOATS, S32, DType, DTypes
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.sampling import drawn_by
from qvalidate.records.activation import evaluation_error
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import MAX_RANK, Count, Real
from qvalidate.records.tensor import Operands, Tensors

# Neither f16 nor bf16 can count this far.
_LAST_POSITION = 1 << 13


def _require_broadcast(name: str, shape: Shape, to: Shape) -> None:
    fits = all(size in (1, full) for size, full in zip(shape[::-1], to[::-1], strict=False))
    message = f"{name} {list(shape)} does not broadcast to {list(to)}"
    require(fits and len(shape) <= len(to), message)


class RotaryEmbedding(Operator):
    """Rotates pairs of the last axis by angles that grow with the row's position."""

    name = "rotary_embedding"
    input_types = FLOATS
    ranks = range(2, MAX_RANK + 1)
    optional_inputs = ("positions", "cos", "sin")

    pairing: Literal["halves", "interleaved"] = "halves"
    rotary_dim: Count | None = Field(None, description="the depth", examples=[4, 18])
    base: Annotated[Real, Field(ge=1)] = Field(10000.0, examples=[500000.0])
    positions: bool = False
    tables: bool = False

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        tables = {"tables": True, "rotary_dim": 2 * shapes["cos"][-1]} if "cos" in shapes else {}
        return {"positions": "positions" in shapes, **tables}

    def shapes(self, given: Shapes) -> Shapes:
        shapes = {"input": (shape := given["input"])}
        pairs, odd = divmod(width := self.rotary_dim or shape[-1], 2)
        require(not odd, f"{width} values do not make pairs; set an even rotary_dim", "rotary_dim")
        require(width <= shape[-1], f"rotary_dim exceeds the depth of {shape[-1]}", "rotary_dim")
        require(self.positions or "positions" not in given, "positions need `positions: true`")
        require(self.tables or not {"cos", "sin"} & set(given), "cos and sin need `tables: true`")
        if self.positions:
            shapes["positions"] = given.get("positions", shape[-2:-1])
            _require_broadcast("positions", shapes["positions"], shape[:-1])
        if self.tables:
            rows = 2 * shape[-2] + 3 if self.positions else shape[-2]
            table = shapes["cos"] = shapes["sin"] = given.get("cos", (rows, pairs))
            require(table[-1] == pairs, f"cos needs a column for each of the {pairs} pairs")
            if self.positions:
                require(len(table) == 2, "cos needs one row for each position")
            else:
                _require_broadcast("cos", table, (*shape[:-1], pairs))
        return {**shapes, "output": shape}

    def resolved(self, shapes: Shapes) -> Self:
        return self.model_copy(update={"rotary_dim": self.rotary_dim or shapes["input"][-1]})

    @property
    def pairs(self) -> int:
        assert self.rotary_dim  # a case's parameters are resolved
        return self.rotary_dim // 2

    def members(self) -> tuple[slice, slice]:
        """Where the first and the second values of the pairs lie."""
        if self.pairing == "halves":
            return slice(self.pairs), slice(self.pairs, 2 * self.pairs)
        return slice(0, 2 * self.pairs, 2), slice(1, 2 * self.pairs, 2)

    def _rotations(self, inputs: Operands, at: Index) -> tuple[Array, Array, Array | float]:
        """The cosines and sines of a block, NaN where there are none, and their honest error."""
        rows = inputs["input"].tensor.shape[:-1]
        positions = inputs["positions"].stored if self.positions else np.arange(rows[-1])
        positions = np.broadcast_to(positions, rows)[at]
        if not self.tables:
            pair = np.arange(self.pairs)
            frequencies = self.base ** (-pair / self.pairs)
            angles = positions[..., np.newaxis] * frequencies
            # A kernel raises the base to a rounded exponent, or multiplies by a rounded ratio.
            roundings = 4 - 2 * np.log(frequencies) + 2 * pair
            slip = F32.unit_roundoff * (16 + roundings * np.abs(angles))
            return np.cos(angles), np.sin(angles), slip
        tables = inputs["cos"].stored, inputs["sin"].stored
        if not self.positions:
            cos, sin = (np.broadcast_to(t, (*rows, self.pairs))[at].astype(float) for t in tables)
            return cos, sin, 0.0
        inside = ((positions >= 0) & (positions < len(tables[0])))[..., np.newaxis]
        cos, sin = (t.take(positions, 0, mode="clip").astype(float) for t in tables)
        return np.where(inside, cos, np.nan), sin, 0.0

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        dtype, (first, second) = tensors["output"].type, self.members()

        def evaluate(at: Index) -> Exact:
            x, (cos, sin, slip) = inputs["input"].part(at).real, self._rotations(inputs, at)
            a, b = x[..., first], x[..., second]

            def placed(firsts: Array, seconds: Array, others: Array) -> Array:
                others[..., first], others[..., second] = firsts, seconds
                return others

            def sizes() -> Array:
                terms = abs(a * cos) + abs(b * sin), abs(a * sin) + abs(b * cos)
                return placed(*terms, np.zeros_like(x))

            def error(accumulator: DType) -> Array:
                turned = (abs(a) + abs(b)) * slip + 2 * dtype.smallest_subnormal
                turned = placed(turned, turned, np.zeros_like(x))
                return turned + evaluation_error(sizes(), dtype, 4)

            y = placed(a * cos - b * sin, a * sin + b * cos, x.copy())
            # A product may overflow the output's type although the sum does not.
            valid = within_float32(finite_sizes(sizes()) * (F32.highest / dtype.highest), y.shape)
            if (unknown := np.isnan(cos)).any():
                known = placed(~unknown, ~unknown, np.ones(y.shape, bool))
                valid = known if valid is None else valid & known
            return Exact(y, error=error, valid=valid)

        return Blockwise(evaluate, len(tensors["output"].shape) - 1)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if name == "positions":
            return (S32,)
        return (input_type,) if name == "output" or input_type is F32 else (input_type, F32)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name != "positions":
            return Domain()
        if self.tables:
            return Domain(integers=(0, tensors["cos"].shape[0] - 1))

        def positions(random: Generator, shape: Shape) -> Array:
            """Small ones keep the bound tight, and large ones turn the slowest pairs."""
            return _LAST_POSITION ** np.sqrt(random.random(shape))

        return drawn_by(positions)

    def has_layout(self, tensors: Tensors) -> bool:
        return False

    def work(self, tensors: Tensors) -> float:
        return 6 * super().work(tensors)
