"""A long short-term memory over a whole sequence."""

import math
from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import (
    FLOATS,
    QASYMM8_SIGNED,
    QSYMM8,
    QSYMM8_PER_CHANNEL,
    QSYMM16,
    S32,
    S64,
    DType,
    DTypes,
)
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.activation import fixed_range
from qvalidate.ops.lstm_step import CELL_QUANTIZATION, Step
from qvalidate.ops.sums import product_unit
from qvalidate.records.exact import Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Count, NonNegative
from qvalidate.records.tensor import Operands, TensorInfo, Tensors


def _rounding(values: Array, tensor: TensorInfo) -> Array:
    return tensor.type.unit_roundoff * np.abs(values)


class LstmSequence(Operator):
    """An LSTM over [batch, time, in], with weights [4, units, in] that run by gate, as `lstm`'s."""

    name = "lstm_sequence"
    input_types = (QASYMM8_SIGNED, QSYMM16, *FLOATS)
    ranks = range(3, 4)

    units: Count
    time_major: bool = False  # input and output are [time, batch, ...]
    cell_clip: NonNegative = 0.0  # the cell state stays within ± this, unless it is 0

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("output", "cell_output")

    @classmethod
    def implied_parameters(cls, shapes: Shapes) -> dict[str, Any]:
        return {"units": shapes["recurrent_weights"][-1]}

    def shapes(self, given: Shapes) -> Shapes:
        *leading, features = given["input"]
        state = leading[self.time_major], self.units
        return {
            "input": given["input"],
            "weights": (4, self.units, features),
            "recurrent_weights": (4, self.units, self.units),
            "bias": (4, self.units),
            "hidden_state": state,
            "cell_state": state,
            "output": (*leading, self.units),
            "cell_output": state,
        }

    def by_time(self, sequence: Array) -> Array:
        """A view with time first; it also undoes itself."""
        return sequence if self.time_major else sequence.swapaxes(0, 1)

    def exact(self, inputs: Operands, tensors: Tensors) -> Mapping[str, Result]:
        return self._unrolled(inputs, tensors, None)

    def exact_as_chosen(
        self, inputs: Operands, tensors: Tensors, outputs: Mapping[str, Array]
    ) -> Mapping[str, Result]:
        """Each step starts from the kernel's own last output.

        Honest roundings that are fed back can grow at every step. A bound that allowed for that
        would soon pass any answer.
        """
        return self._unrolled(inputs, tensors, self.by_time(outputs["output"]))

    def _unrolled(
        self, inputs: Operands, tensors: Tensors, stored: Array | None
    ) -> Mapping[str, Result]:
        """`stored` holds the outputs to feed back, by time. They are the reference's by default."""
        parts = (inputs[name].real for name in ("weights", "recurrent_weights"))
        weights = np.dstack([*parts]).reshape(4 * self.units, -1).T
        unit = np.reshape(product_unit(tensors["input"], tensors["weights"]), (-1, 1))
        bias = (inputs["bias"].stored.astype(np.float64) * unit).ravel()
        hidden, cell, output = (
            inputs["hidden_state"].real,
            inputs["cell_state"].real,
            tensors["output"],
        )
        steps = []
        for time, x in enumerate(self.by_time(inputs["input"].real)):
            step = Step(np.hstack([x, hidden]), cell, weights, bias, tensors, self.cell_clip)
            hidden = output.decode(output.encode(step.hidden) if stored is None else stored[time])
            cell = step.cell
            steps.append(step)

        errors = cache(partial(self._errors, steps, weights[-self.units :], tensors))
        valid = np.logical_and.accumulate([step.defined for step in steps])
        return {
            "output": Exact(
                self._sequence(step.hidden for step in steps),
                error=lambda accumulator: errors(accumulator)[0],
                valid=None if valid.all() else self._sequence(valid),
            ),
            "cell_output": Exact(
                cell,
                error=lambda accumulator: errors(accumulator)[1],
                valid=None if valid.all() else valid[-1],
            ),
        }

    def _sequence(self, steps: Iterable[Array]) -> Array:
        return np.stack([*steps], axis=0 if self.time_major else 1)

    def _errors(
        self, steps: list[Step], recurrent: Array, tensors: Tensors, accumulator: DType
    ) -> tuple[Array, Array]:
        """How far each output and the last cell state may stray.

        Only the cell state carries an error onward, and the forget gate makes it fade.
        """
        state, output = tensors["cell_output"], tensors["output"]
        unseen, carried, errors = np.zeros((len(steps[0].cell), 1)), np.zeros(1), []
        for step in steps:
            gates = step.gate_errors(step.sum_error(accumulator) + unseen)
            cell_error = step.cell_error(gates) + (step.gates[1] + gates[1]) * carried
            carried = cell_error + state.type.is_float * _rounding(step.cell, state)
            errors.append(step.hidden_error(gates, carried))
            if output.type.is_float:  # the kernel may feed back more bits than it stores
                unseen = _rounding(step.hidden, output) @ np.abs(recurrent)
        return self._sequence(errors), cell_error

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if input_type.is_float or name in ("hidden_state", "output"):
            return (input_type,)
        if name.endswith("weights"):
            return (QSYMM8_PER_CHANNEL, QSYMM8)
        if name == "bias":
            return (S64,) if input_type is QSYMM16 else (S32,)
        return (QSYMM16,)

    def channel_axis(self, name: str) -> int:
        return 0  # so a per-channel type has a scale for each gate

    def implied_quantization(self, name: str, tensors: Tensors) -> Quantization | None:
        """Kernels update the states in place, so each shares its encoding with its output."""
        if not tensors["input"].type.quantized:
            return None
        if name == "bias":
            unit = np.float32(product_unit(tensors["input"], tensors["weights"])).tolist()
            return Quantization(tuple(unit) if isinstance(unit, list) else unit)
        for pair, usual in (
            (("hidden_state", "output"), fixed_range(tensors["output"].type, signed=True)),
            (("cell_state", "cell_output"), CELL_QUANTIZATION),
        ):
            if name in pair:
                return tensors[pair[0]].quantization or tensors[pair[1]].quantization or usual
        return None

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        quantized = tensors["input"].type.quantized
        if name.endswith("weights"):
            limit = 3 / math.sqrt(tensors[name].shape[-1])  # each part of a sum then spreads by 1
            return Domain(-limit, limit, balanced=True)
        if name == "bias":
            return Domain(centre=np.zeros(1) if quantized else None)
        if name == "cell_state" and quantized:
            return Domain(-3, 3, centre=np.zeros(1))
        return Domain(-3, 3) if name == "cell_state" else Domain()

    def work(self, tensors: Tensors) -> float:
        products = tensors["weights"].size + tensors["recurrent_weights"].size
        rows, time = (
            tensors["output"].size // self.units,
            tensors["input"].shape[not self.time_major],
        )
        return 16 * super().work(tensors) + rows * products / 15 + 4000 * time

    def scratch(self, tensors: Tensors) -> int:
        return 100 * tensors["output"].size
