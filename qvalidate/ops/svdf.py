"""The SVDF layer of keyword spotters: a convolution over time, factored into two small ones."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import (
    FLOATS,
    QASYMM8_SIGNED,
    QSYMM8,
    QSYMM16,
    S32,
    DType,
    DTypes,
)
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.records.activation import Fused
from qvalidate.records.exact import Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Count
from qvalidate.records.tensor import Operands, TensorInfo, Tensors, as_float32


class Svdf(Operator):
    """One step: each filter appends input × weightsᵀ to its state, which time_weights then sum."""

    name = "svdf"
    input_types = (QASYMM8_SIGNED, *FLOATS)
    ranks = range(2, 3)
    optional_inputs = ("bias",)

    units: Count
    memory: Count  # the values that a filter keeps, the oldest first
    rank: Count = 1  # the filters of each unit, which lie side by side
    activation: Fused = None
    bias: bool = True

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("output", "state_output")

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        filters, memory = shapes["time_weights"]
        implied = {"memory": memory, "bias": "bias" in shapes}
        if by_unit := shapes.get("bias") or shapes.get("output"):
            implied |= {"units": by_unit[-1], "rank": filters // by_unit[-1]}
        return implied

    def shapes(self, given: Shapes) -> Shapes:
        (batch, features), filters = given["input"], self.units * self.rank
        return {
            "input": (batch, features),
            "weights": (filters, features),
            "state": (batch, filters, self.memory),
            "time_weights": (filters, self.memory),
            **({"bias": (self.units,)} if self.bias else {}),
            "output": (batch, self.units),
            "state_output": (batch, filters, self.memory),
        }

    def by_unit(self, terms: Array) -> Array:
        """The sums of an array in the state's shape."""
        return terms.reshape(len(terms), self.units, -1).sum(-1)

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        x, weights, held = inputs["input"].real, inputs["weights"].real, tensors["state_output"]
        newest = x @ weights.T
        state = np.dstack([inputs["state"].real[..., 1:], newest])

        def error(accumulator: DType) -> Array:
            stray = np.zeros(state.shape)
            stray[..., -1] = sum_error(newest, x**2 @ weights.T**2, x.shape[1], accumulator)
            return stray

        peak = (finite_sizes(x) @ finite_sizes(weights).T)[..., np.newaxis]
        return {
            "output": self._filtered(held.encode(state), inputs, held),
            "state_output": Exact(
                state,
                error=error if held.type.is_float else None,
                valid=within_float32(peak, state.shape),
            ),
        }

    def exact_as_chosen(
        self, inputs: Operands, tensors: Tensors, outputs: Mapping[str, Array]
    ) -> Mapping[str, Result]:
        """The output follows from the state as the kernel has rounded it."""
        return {"output": self._filtered(outputs["state_output"], inputs, tensors["state_output"])}

    def _filtered(self, state: Array, inputs: Operands, held: TensorInfo) -> Exact:
        terms, bias = held.decode(state) * inputs["time_weights"].real, 0.0
        if self.bias:
            unit = held.step * inputs["time_weights"].tensor.step
            bias = inputs["bias"].stored.astype(np.float64) * unit
        total, sizes = self.by_unit(terms) + bias, self.by_unit(finite_sizes(terms))

        def error(accumulator: DType) -> Array:
            squares, count = self.by_unit(terms**2) + bias**2, self.rank * self.memory + self.bias
            # The kernel may use more bits of the new values than it stores.
            return sum_error(total, squares, count, accumulator) + held.type.unit_roundoff * sizes

        return Exact(
            total,
            error=error if held.type.is_float else None,
            activation=self.activation,
            valid=within_float32(sizes, total.shape),
        )

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if input_type.is_float or name == "output":
            return (input_type,)
        return {"weights": (QSYMM8,), "bias": (S32,)}.get(name, (QSYMM16, QSYMM8))

    def implied_quantization(self, name: str, tensors: Tensors) -> Quantization | None:
        state = tensors["state"]
        if name == "bias" and state.type.quantized:
            return Quantization(as_float32(state.step * tensors["time_weights"].step))
        return state.quantization if name == "state_output" else None

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        quantized, terms = tensors["input"].type.quantized, self.rank * self.memory
        reach = (self.activation and self.activation.reach) or 2
        if name == "weights":  # few of the new values then pass the state's range of ±1
            limit = 1 / math.sqrt(tensors["input"].shape[1])
            return Domain(-limit, limit, balanced=True)
        if name == "bias":
            return Domain(-reach / 4, reach / 4, centre=np.zeros(1) if quantized else None)
        if name != "time_weights":
            return Domain()
        limit = 1.5 * reach / math.sqrt(terms)
        if tensors[name].type is not QSYMM16:
            return Domain(-limit, limit)
        # Kernels sum products of two 16-bit values in 32 bits, so models leave most codes unused.
        share = 0.5 / math.sqrt(terms)
        return Domain(
            -limit / share,
            limit / share,
            sampler=lambda random, shape: 0.5 + share * random.uniform(-0.5, 0.5, shape),
        )

    def work(self, tensors: Tensors) -> float:
        return 4 * super().work(tensors) + tensors["input"].size * self.units * self.rank / 15
