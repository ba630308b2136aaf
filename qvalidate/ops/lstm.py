"""One step of a long short-term memory."""

import math
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import (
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
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.sums import product_unit
from qvalidate.records.activation import Activation, evaluation_error
from qvalidate.records.exact import Blockwise, Exact, Result, propagated
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Count
from qvalidate.records.tensor import Operands, Tensors, as_float32

_LOGISTIC = Activation.model_construct(function="logistic")
_TANH = Activation.model_construct(function="tanh", a=1.0, b=1.0)
_GATES = (_LOGISTIC, _LOGISTIC, _TANH, _LOGISTIC)

# Integer kernels hold a gate's sum, and each of its two parts, in 16 bits that span ±8. They look
# its function up in a table of 15 fractional bits.
_SUM_ERROR = 2 * 0.75 * 2.0**-12
_TABLE_ERROR = 4 * 2.0**-15
_SUM_LIMIT = 8

_BY_BATCH = ("input", "hidden_state", "cell_state")
_BLOCK_ROWS = 128


def _function_error(function: Activation, x: Array, error: Array | float, dtype: DType) -> Array:
    y, passed_on = function(x), propagated(function, x, error)
    if dtype.is_float:
        return passed_on + function.error(x, y, dtype)
    return passed_on + _TABLE_ERROR + np.abs(y - function(x.clip(-_SUM_LIMIT, _SUM_LIMIT)))


def _product_error(a: Array, a_error: Array, b: Array, b_error: Array | float) -> Array:
    return a_error * (np.abs(b) + b_error) + np.abs(a) * b_error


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
            return self._step(np.hstack([x, h]), c, weights, bias, tensors)

        def block(name: str, at: Index) -> Exact:
            return step(*((at[0].start, at[0].stop) if at else (None, None)))[name]

        elements = _BLOCK_ROWS * self.units
        return {name: Blockwise(partial(block, name), 1, elements) for name in self.outputs}

    def _step(
        self, rows: Array, before: Array, weights: Array, bias: Array, tensors: Tensors
    ) -> Mapping[str, Exact]:
        dtype, state = tensors["input"].type, tensors["cell_output"]
        total = rows @ weights + bias
        sums = np.hsplit(total, 4)
        i, f, g, o = (function(x) for function, x in zip(_GATES, sums, strict=True))
        cell = f * before + i * g
        if dtype.quantized:  # the output is computed from the state as it is stored
            cell = cell.clip(state.type.lowest * state.step, state.type.highest * state.step)
        squashed = _TANH(cell)

        def errors(accumulator: DType) -> tuple[Array, Array]:
            if dtype.is_float:
                stray = sum_error(
                    total, rows**2 @ weights**2 + bias**2, len(weights) + 1, accumulator
                )
                stray += evaluation_error(np.abs(total), dtype, roundoffs=0)
                rounded = evaluation_error(np.abs(f * before) + np.abs(i * g), dtype, roundoffs=4)
            else:
                recurrent = rows[:, -self.units :] @ weights[-self.units :]
                parts = np.abs([total - recurrent, recurrent])
                stray = _SUM_ERROR + np.maximum(parts - _SUM_LIMIT, 0).sum(axis=0)
                rounded = np.array(state.step)  # half a step for each of the two products
            gates = zip(_GATES, sums, np.hsplit(stray, 4), strict=True)
            di, df, dg, do = (_function_error(*gate, dtype) for gate in gates)
            dc = df * np.abs(before) + _product_error(i, di, g, dg) + rounded
            return dc, _product_error(o, do, squashed, _function_error(_TANH, cell, 2 * dc, dtype))

        peak = (finite_sizes(rows) @ finite_sizes(weights) + finite_sizes(bias)).max(
            1, keepdims=True
        )
        valid = within_float32(peak, cell.shape)
        return {
            "output": Exact(
                o * squashed, error=lambda summed_in: errors(summed_in)[1], valid=valid
            ),
            "cell_output": Exact(cell, error=lambda summed_in: errors(summed_in)[0], valid=valid),
        }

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
        return Quantization(2.0**-11) if output_type is QSYMM16 else fixed_range(output_type, True)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name.endswith("weights"):  # sums get a standard deviation near 2
            x = tensors["input"]  # if quantized, its values and the weights' run larger
            limit = (3 if x.type.quantized else 6) / math.sqrt(x.shape[1] + self.units)
            return Domain(-limit, limit, balanced=True)
        if name == "bias":
            return Domain(centre=np.zeros(1) if tensors["input"].type.quantized else None)
        return Domain(-3, 3) if name == "cell_state" else Domain()

    def work(self, tensors: Tensors) -> float:
        products = tensors["weights"].size + tensors["recurrent_weights"].size
        return 8 * super().work(tensors) + tensors["input"].shape[0] * products / 15

    def scratch(self, tensors: Tensors) -> int:
        return 2 * sum(tensor.size for tensor in tensors.values())
