"""One step of a long short-term memory."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import (
    F32,
    FLOATS,
    QASYMM8,
    QASYMM8_SIGNED,
    QSYMM8,
    QSYMM16,
    S32,
    DType,
    DTypes,
)
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.activation import fixed_range
from qvalidate.ops.lstm_step import CELL_QUANTIZATION, Step
from qvalidate.ops.sums import product_unit
from qvalidate.records.exact import Blockwise, Drift, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Count
from qvalidate.records.tensor import Operands, Tensors, as_float32

_BY_BATCH = ("input", "hidden_state", "cell_state")
_BLOCK_ROWS = 128


class Lstm(Operator):
    """One step of an LSTM cell, whose weights hold the input, forget, cell and output gates."""

    name = "lstm"
    input_types = (QASYMM8, QASYMM8_SIGNED, *FLOATS)
    ranks = range(2, 3)

    units: Count

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("output", "cell_output")

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        return {"units": shapes["recurrent_weights"][-1]}

    def shapes(self, given: Shapes) -> Shapes:
        batch, features = given["input"]
        return {
            "input": (batch, features),
            "weights": (4 * self.units, features),
            "recurrent_weights": (4 * self.units, self.units),
            "bias": (4 * self.units,),
            **dict.fromkeys(("hidden_state", "cell_state", *self.outputs), (batch, self.units)),
        }

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        weights = np.hstack([inputs[name].real for name in ("weights", "recurrent_weights")]).T
        bias = inputs["bias"].stored.astype(np.float64) * product_unit(
            tensors["input"], tensors["weights"]
        )

        @lru_cache(maxsize=1)  # a small case's one block serves both outputs
        def step(start: int | None, stop: int | None) -> Mapping[str, Exact]:
            x, h, c = (inputs[name].part((slice(start, stop),)).real for name in _BY_BATCH)
            return self._results(Step(np.hstack([x, h]), c, weights, bias, tensors))

        def block(name: str, at: Index) -> Exact:
            return step(*((at[0].start, at[0].stop) if at else (None, None)))[name]

        elements = _BLOCK_ROWS * self.units
        return {name: Blockwise(partial(block, name), 1, elements) for name in self.outputs}

    def _results(self, step: Step) -> Mapping[str, Exact]:
        @cache
        def errors(accumulator: DType) -> tuple[Array, Array]:
            gates = step.gate_errors(step.sum_error(accumulator))
            cell_error = step.cell_error(gates)
            return cell_error, step.hidden_error(gates, 2 * cell_error)

        def result(value: Array, which: int) -> Exact:
            def drift(accumulator: DType, error: Array) -> Drift:
                """Units share no rounding, but an approximate function may be biased."""
                sums = np.maximum(error - errors(F32)[which], 0) / 2
                return Drift(error / 16 + sums, by_row=False)

            valid = None if step.defined.all() else step.defined
            return Exact(
                value, error=lambda summed: errors(summed)[which], valid=valid, drift=drift
            )

        return {"output": result(step.hidden, 1), "cell_output": result(step.cell, 0)}

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if input_type.is_float or name in ("hidden_state", "output"):
            return (input_type,)
        if name.endswith("weights"):
            return (QSYMM8, input_type)
        return (S32,) if name == "bias" else (QSYMM16,)

    def implied_quantization(self, name: str, tensors: Tensors) -> Quantization | None:
        quantized = name == "bias" and tensors["input"].type.quantized
        return (
            Quantization(as_float32(product_unit(tensors["input"], tensors["weights"])))
            if quantized
            else None
        )

    def conventional_quantization(self, output_type: DType) -> Quantization | None:
        return CELL_QUANTIZATION if output_type is QSYMM16 else fixed_range(output_type, True)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name.endswith("weights"):  # sums get a standard deviation near 2
            x = tensors["input"]  # if quantized, its values and the weights' run larger
            limit = 3 / math.sqrt(x.shape[1] + self.units)
            if x.type.is_float:  # each part gets half, or a long one would hide the other's terms
                limit = 6 / math.sqrt(2 * tensors[name].shape[1])
            return Domain(-limit, limit, balanced=True)
        if name == "bias":
            return Domain(centre=np.zeros(1) if tensors["input"].type.quantized else None)
        return Domain(-3, 3) if name == "cell_state" else Domain(summed=(-1,))

    def work(self, tensors: Tensors) -> float:
        products = tensors["weights"].size + tensors["recurrent_weights"].size
        return 8 * super().work(tensors) + tensors["input"].shape[0] * products / 15

    def scratch(self, tensors: Tensors) -> int:
        return 2 * sum(tensor.size for tensor in tensors.values())
