"""The product of a mixture of experts: each row meets the weights of its own expert."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from qvalidate.numerics.arrays import Array, Index, Shape
from qvalidate.numerics.dtypes import (
    F32,
    FLOATS,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    S32,
    DType,
    DTypes,
    family,
)
from qvalidate.ops.declared import Sums, exact_product
from qvalidate.ops.mixed import Product
from qvalidate.ops.sampling import drawn_by
from qvalidate.ops.sums import exact_sums, factors
from qvalidate.records.errors import CaseError, require
from qvalidate.records.exact import Blockwise, Exact
from qvalidate.records.operator import Domain, Shapes
from qvalidate.records.params import MAX_RANK, Count
from qvalidate.records.tensor import Operands, Tensors

# A block must hold enough rows of each expert to keep BLAS efficient.
_BLOCK_ELEMENTS = 1 << 21


class GroupedMatmul(Product):
    """Each row of input × its expert's weightsᵀ, with weights [experts, units, in]."""

    name = "grouped_matmul"
    ranks = range(2, MAX_RANK + 1)
    optional_inputs = ("offsets", "indices")
    second = "weights"
    takes_rounding = False

    experts: Count = Field(examples=[4, 1, 9])
    units: Count
    routing: Literal["offsets", "indices"] = "offsets"

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        experts, units, _ = shapes["weights"]
        routing = "indices" if "indices" in shapes else "offsets"
        return {"experts": experts, "units": units, "routing": routing}

    def shapes(self, given: Shapes) -> Shapes:
        rows, terms = given["input"][:-1], given["input"][-1]
        shapes = {"input": given["input"], "weights": (self.experts, self.units, terms)}
        for name in {*self.optional_inputs} & {*given} - {self.routing}:
            raise CaseError(f"{name} need `routing: {name}`")
        if self.routing == "offsets":
            require(len(rows) == 1, "offsets need an input of rank 2", "routing")
            return {**shapes, "offsets": (self.experts,), "output": (*rows, self.units)}
        indices = given.get("indices", rows)
        try:
            output = (*np.broadcast_shapes(rows, indices), self.units)
        except ValueError:
            raise CaseError(f"indices {list(indices)} do not fit the rows {list(rows)}") from None
        return {**shapes, "indices": indices, "output": output}

    def terms(self, tensors: Tensors) -> int:
        return tensors["input"].shape[-1]

    def is_mixed(self, tensors: Tensors) -> bool:
        return not all(tensors[name].type in FLOATS for name in ("input", "weights"))

    def exact(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        routes, rows = inputs[self.routing].stored, tensors["output"].shape[:-1]
        if self.routing == "offsets":
            in_order = (np.diff(routes, prepend=0) >= 0).all()
            routes = (
                np.searchsorted(routes, np.arange(rows[0]), "right") if in_order else np.array(-1)
            )
        sums = partial(self._sums, np.broadcast_to(routes, rows), tensors)
        operands = {name: inputs[name] for name in ("input", "weights")}
        return exact_product(Sums(sums, operands, "weights", (-1,)), counted=False)

    def _sums(self, routes: Array, tensors: Tensors, inputs: Operands) -> Blockwise:
        rows, contraction, unit = factors(inputs["input"], inputs["weights"], lambda w: w)
        rows, output = np.broadcast_to(rows, (*routes.shape, rows.shape[-1])), tensors["output"]

        def evaluate(at: Index) -> Exact:
            routed = (routes[at] >= 0) & (routes[at] < self.experts)

            def sums(block: Array, squared: bool) -> Array:
                totals = np.zeros((*routed.shape, self.units))
                for expert in np.unique(routes[at][routed]).tolist():
                    own, batch = routes[at] == expert, (slice(expert, expert + 1),)
                    totals[own] = contraction.of_rows(block[own], squared, batch)[0]
                return totals

            exact = exact_sums(
                sums, rows[at], routes.ndim, contraction, output, unit, counted=False
            )
            valid = np.broadcast_to(routed[..., np.newaxis], exact.value.shape)
            return exact if routed.all() else replace(exact, valid=valid)

        return Blockwise(evaluate, routes.ndim, _BLOCK_ELEMENTS, costly=True)

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if name == "output":
            return family(input_type if input_type in FLOATS else F32)
        return super().type_choices(name, input_type) if name == "weights" else (S32,)

    def default_type(self, name: str, stated: Mapping[str, DType]) -> DType:
        return self.type_choices(name, stated["input"])[0]

    def integer_weights(self, input_type: DType) -> DTypes:
        return (input_type, *(t for t in QUANTIZED if t.bits == 8), QSYMM8_PER_CHANNEL)

    def block_axes(self, name: str, rank: int) -> Shape:
        return (-1,) if name in ("input", "weights") else ()

    def channel_axis(self, name: str) -> int:
        return -2

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name == "input":
            return Domain(summed=(-1,))
        if name == "weights":
            return Domain(balanced=True)
        rows = tensors["output"].size // self.units

        def routes(random: Generator, shape: Shape) -> Array:
            """Experts are unevenly loaded, and among four or more, one gets no row."""
            loads = random.uniform(0.3, 1, self.experts)
            if self.experts > 3:
                loads[random.integers(self.experts - 1)] = 0
            if name == "offsets":
                return np.rint(loads.cumsum() / loads.sum() * rows)
            return random.choice(self.experts, shape, p=loads / loads.sum())

        return drawn_by(routes)._replace(in_parts=False)

    def has_layout(self, tensors: Tensors) -> bool:
        return False
