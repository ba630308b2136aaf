"""TFLite's layers that keep a state."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.fixed import INT16, Multiplier, shift_right_rounding
from qvalidate.numerics.tables import table_logistic, table_tanh
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.lstm_sequence import LstmSequence
from qvalidate.ops.svdf import Svdf
from qvalidate.ops.tflite.output import only_clamps, stored
from qvalidate.records.emulation import Emulation
from qvalidate.records.exact import Blockwise
from qvalidate.records.tensor import Operands

# A gate's sum is a 16-bit word with 3 whole bits.
_GATE_BITS = 3
_GATE_SCALE = 2.0 ** (_GATE_BITS - 15)


def _products(rows: Array, weights: Array) -> Array:
    """[..., terms] by [filters, terms], through float64, which holds these sums exactly."""
    return (rows.astype(np.float64) @ weights.astype(np.float64).T).astype(np.int64)


class Stateful(Emulation):
    def shares_encoding(self, state: str, output: str) -> bool:
        """Whether the output can overwrite the state, once their open scales are chosen."""
        first, second = self.tensors[state], self.tensors[output]
        if first.quantization and second.quantization:
            return first.encodes_like(second)
        chosen = {
            tensor.quantization or self.op.implied_quantization(name, self.tensors)
            for name, tensor in ((state, first), (output, second))
        }
        return first.type is second.type and len(chosen) == 1


class Filters(Stateful, of=(Svdf,)):
    def exists(self) -> bool:
        widths = {self.tensors[name].type.bits for name in ("state", "time_weights")}
        kept = self.shares_encoding("state", "state_output") and only_clamps(self.op.activation)
        return super().exists() and kept and len(widths) == 1

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        held = self.tensors["state_output"]
        sums = _products(inputs["input"].centred, inputs["weights"].stored)
        to_state = Multiplier.of(self.input.step * self.tensors["weights"].step / held.step)
        newest = stored(to_state.times(sums), held)
        state = np.dstack([inputs["state"].stored[..., 1:], newest])
        total = self.op.by_unit(state.astype(np.int64) * inputs["time_weights"].stored)
        total += inputs["bias"].stored if self.op.bias else 0
        unit = held.step * self.tensors["time_weights"].step
        steps = Multiplier.of(unit / self.output.step).times(total)
        return {"output": stored(steps, self.output, self.op.activation), "state_output": state}


class Cells(Stateful, of=(LstmSequence,)):
    storages: ClassVar[tuple[str, ...]] = ("int8", "int16")

    @property
    def _cell_bits(self) -> float:
        """The whole bits of the cell state, whose scale TFLite takes to be a power of two."""
        cell = self.tensors["cell_state"]
        chosen = cell.quantization or self.op.implied_quantization("cell_state", self.tensors)
        return 15 + math.log2(chosen.scale) if chosen else math.nan

    @property
    def _is_micro(self) -> bool:
        """Whether it is TFLite Micro's kernel. LiteRT has none for 16 bits."""
        return self.micro or self.input.type.bits == 16

    def exists(self) -> bool:
        return (
            super().exists()
            and self._cell_bits in range(7)
            and self.shares_encoding("hidden_state", "output")
            and self.shares_encoding("cell_state", "cell_output")
        )

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        output, held = self.output, self.tensors["cell_output"]
        hidden, cell = inputs["hidden_state"].centred, inputs["cell_state"].stored.astype(np.int64)
        bias, sequence = inputs["bias"].stored.reshape(4, -1), np.empty(output.shape, output.dtype)
        clip = int(min(self.cell_clip / held.step, INT16.highest))
        to_output = self._multiplier(2.0**-30 / output.step)
        for x, result in zip(*map(self.by_time, (inputs["input"].centred, sequence)), strict=True):
            fed_back = self._part(hidden, "hidden_state", inputs["recurrent_weights"].stored, 0)
            sums = INT16.saturated(self._part(x, "input", inputs["weights"].stored, bias))
            sums = INT16.saturated(
                sums + (INT16.saturated(fed_back) if self._is_micro else fed_back)
            )
            admit, keep, emit = (self._logistic(sums[:, gate]) for gate in (0, 1, 3))
            admitted = admit * self._tanh(sums[:, 2], _GATE_BITS)
            cell = INT16.saturated(
                self._shifted(keep * cell, 15) + self._shifted(admitted, 15 + int(self._cell_bits))
            )
            cell = cell.clip(-clip, clip) if clip else cell
            steps = to_output.times(emit * self._tanh(cell, int(self._cell_bits)))
            result[...] = stored(steps, output)
            hidden = result.astype(np.int64) - output.offset
        return {"output": sequence, "cell_output": cell.astype(np.int16)}

    @property
    def cell_clip(self) -> float:
        return self.op.cell_clip

    def by_time(self, sequence: Array) -> Array:
        return self.op.by_time(sequence)

    def _part(self, rows: Array, source: str, weights: Array, bias: Array | int) -> Array:
        """What one source adds to the gates' sums, as [batch, gate, unit]."""
        sums = _products(rows, weights.reshape(-1, rows.shape[-1])).reshape(len(rows), 4, -1) + bias
        scales = self.tensors["weights" if source == "input" else "recurrent_weights"].step
        by_gate = self._multiplier(
            self.tensors[source].step * np.reshape(scales, (-1, 1)) / _GATE_SCALE
        )
        return by_gate.times_wide(sums) if self.input.type.bits == 16 else by_gate.times(sums)

    def _multiplier(self, real: Array | float) -> Multiplier:
        return Multiplier.of(real if self._is_micro else np.asarray(real, np.float32))

    def _shifted(self, product: Array, shift: int) -> Array:
        """TFLite Micro treats a power of two as any other multiplier, and so rounds twice."""
        if self._is_micro:
            return INT16.saturated(Multiplier.of(2.0**-shift).times(product))
        return shift_right_rounding(product, shift)

    def _logistic(self, x: Array) -> Array:
        return table_logistic(3 * x) if self._is_micro else INT16.logistic(x, _GATE_BITS)

    def _tanh(self, x: Array, whole: int) -> Array:
        if not self._is_micro:
            return INT16.tanh(x, whole)
        left, right = max(whole - _GATE_BITS, 0), max(_GATE_BITS - whole, 0)
        return table_tanh(((3 * x << left) + ((1 << right) >> 1)) >> right)


class Cell(Cells, of=(Lstm,)):
    """A sequence of one step."""

    storages = ("int8",)
    cell_clip = 0.0

    def exists(self) -> bool:
        # Its states' automatic scales are no powers of two, and its hidden state has its own.
        cell, after = self.tensors["cell_state"], self.tensors["cell_output"]
        usual = after.quantization or self.op.conventional_quantization(after.type)
        symmetric = all(self.tensors[n].type.symmetric for n in ("weights", "recurrent_weights"))
        kept = symmetric and cell.quantization == usual
        return Emulation.exists(self) and kept and self._cell_bits in range(7)

    def by_time(self, sequence: Array) -> Array:
        return sequence[np.newaxis]
