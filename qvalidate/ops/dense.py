"""Layers made of matrix products."""

import math
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Shape
from qvalidate.numerics.contraction import Contraction
from qvalidate.numerics.dtypes import FLOATS
from qvalidate.ops.overflow import unless_overflowing
from qvalidate.ops.product_draft import can_be_drafted, product_draft
from qvalidate.ops.products import Weighted
from qvalidate.ops.sums import Factors, sums_of_patches
from qvalidate.records.activation import Activation, Fused
from qvalidate.records.exact import Blockwise, Draft, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Count
from qvalidate.records.tensor import Operands, Tensors


class FullyConnected(Weighted):
    """input × weightsᵀ + bias over the last axis, with weights [units, in]."""

    name = "fully_connected"

    units: Count

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        return super().implied_parameters(shapes) | {"units": shapes["weights"][0]}

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        return self.with_bias(shape, (self.units, shape[-1]), (*shape[:-1], self.units))

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        if self.activation or not can_be_drafted(inputs):
            return None
        rows, weights, *bias = (x.stored for x in inputs.values())
        return product_draft(rows, weights.T, tensors["output"].shape, *bias)

    def block_axes(self, name: str, rank: int) -> Shape:
        return (-1,) if name in ("input", "weights") else ()


class Rnn(Operator):
    """One step: activation(input × weightsᵀ + bias + hidden_state × recurrent_weightsᵀ)."""

    name = "rnn"
    input_types = FLOATS
    ranks = range(2, 3)

    units: Count
    activation: Fused = Activation.model_construct(function="relu")

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        return {"units": shapes["weights"][0]}

    def shapes(self, given: Shapes) -> Shapes:
        batch, features = given["input"]
        return {
            "input": (batch, features),
            "weights": (self.units, features),
            "recurrent_weights": (self.units, self.units),
            "bias": (self.units,),
            "hidden_state": (batch, self.units),
            "output": (batch, self.units),
        }

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        return unless_overflowing(lambda given: self._sums(given, tensors), inputs)

    def _sums(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        def joined(*names: str) -> np.ndarray:
            return np.concatenate([inputs[name].centred for name in names], axis=1)

        contraction = Contraction(joined("weights", "recurrent_weights")[np.newaxis], None)
        rows, output = joined("input", "hidden_state"), tensors["output"]
        return sums_of_patches(Factors(rows, contraction), output, inputs["bias"], self.activation)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name.endswith("weights") and self.activation and (reach := self.activation.reach):
            # A sum of K products of values in ±1 has a standard deviation of √K / 3. Each of the
            # two parts gets half the variance, or a long one would hide the other's terms.
            limit = 1.5 * reach / math.sqrt(2 * tensors[name].shape[1])
            return Domain(-limit, limit)
        return Domain(summed=(-1,) if name in ("input", "hidden_state") else ())
