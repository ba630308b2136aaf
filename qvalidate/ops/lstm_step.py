"""The mathematics of one LSTM step, and how far an honest kernel may stray in each part of it."""

from collections.abc import Sequence

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.bounds import multiplier_error, sum_error
from qvalidate.ops.overflow import finite_sizes, headroom, within_float32
from qvalidate.records.activation import Activation, evaluation_error
from qvalidate.records.exact import propagated
from qvalidate.records.tensor import Tensors

CELL_QUANTIZATION = Quantization(2.0**-11)

_LOGISTIC = Activation.model_construct(function="logistic")
_TANH = Activation.model_construct(function="tanh", a=1.0, b=1.0)
_GATES = (_LOGISTIC, _LOGISTIC, _TANH, _LOGISTIC)

# Integer kernels hold a gate's sum, and each of its two parts, in 16 bits that span ±8. They look
# its function up in a table of 15 fractional bits.
_SUM_ERROR = 2 * 0.75 * 2.0**-12
_TABLE_ERROR = 4 * 2.0**-15
_SUM_LIMIT = 8


def _product_error(a: Array, a_error: Array, b: Array, b_error: Array | float) -> Array:
    return a_error * (np.abs(b) + b_error) + np.abs(a) * b_error


class Step:
    def __init__(
        self,
        rows: Array,
        before: Array,
        weights: Array,
        bias: Array,
        tensors: Tensors,
        clip: float = 0,
    ) -> None:
        """`rows` holds the input and then the hidden state, and `before` is the cell state."""
        self._rows, self._before, self._weights, self._bias = rows, before, weights, bias
        self._type, self._state = tensors["input"].type, tensors["cell_output"]
        self._total = rows @ weights + bias
        self.gates = [f(x) for f, x in zip(_GATES, np.hsplit(self._total, 4), strict=True)]
        admit, keep, candidate, emit = self.gates
        cell, held = keep * before + admit * candidate, self._state.type
        if held.quantized:  # the output is computed from the state as it is stored
            cell = cell.clip(held.lowest * self._state.step, held.highest * self._state.step)
        self.cell = cell.clip(-clip, clip) if clip else cell
        self.hidden = emit * _TANH(self.cell)
        self.defined = np.ones(cell.shape, bool)
        if self._type.is_float:
            peak = finite_sizes(rows) @ finite_sizes(weights) + finite_sizes(bias)
            peak *= headroom(self._type, rows, weights, bias)
            if (within := within_float32(peak.max(1, keepdims=True), cell.shape)) is not None:
                self.defined = within

    def sum_error(self, accumulator: DType) -> Array:
        """Of what goes into the four gates."""
        rows, weights, total, units = self._rows, self._weights, self._total, self.cell.shape[1]
        if self._type.is_float:
            squares = rows**2 @ weights**2 + self._bias**2
            stored = evaluation_error(np.abs(total), self._type, roundoffs=0)
            return sum_error(total, squares, len(weights) + 1, accumulator) + stored
        recurrent = rows[:, -units:] @ weights[-units:]
        parts = np.abs([total - recurrent, recurrent])
        stray = np.maximum(parts - _SUM_LIMIT, 0) + multiplier_error(parts) * (self._type.bits > 8)
        return _SUM_ERROR + stray.sum(axis=0)

    def gate_errors(self, of_sums: Array) -> list[Array]:
        each = zip(_GATES, np.hsplit(self._total, 4), np.hsplit(of_sums, 4), strict=True)
        return [self._function_error(*gate) for gate in each]

    def cell_error(self, of_gates: Sequence[Array]) -> Array:
        (admit, keep, candidate, _), before = self.gates, np.abs(self._before)
        rounded = self._state.step  # half a step for each of the two products
        if self._type.is_float:
            products = keep * before + np.abs(admit * candidate)
            rounded = evaluation_error(products, self._type, roundoffs=4)
        admitted = _product_error(admit, of_gates[0], candidate, of_gates[2])
        return of_gates[1] * before + admitted + rounded

    def hidden_error(self, of_gates: Sequence[Array], of_cell: Array) -> Array:
        squashing = self._function_error(_TANH, self.cell, of_cell)
        return _product_error(self.gates[3], of_gates[3], _TANH(self.cell), squashing)

    def _function_error(self, function: Activation, x: Array, error: Array) -> Array:
        y, passed_on = function(x), propagated(function, x, error)
        if self._type.is_float:
            return passed_on + function.error(x, y, self._type)
        return passed_on + _TABLE_ERROR + np.abs(y - function(x.clip(-_SUM_LIMIT, _SUM_LIMIT)))
