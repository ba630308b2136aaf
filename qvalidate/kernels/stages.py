"""The steps that kernels share. Each public method is a stage, which a fault may replace."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import ALL_TYPES, DType
from qvalidate.numerics.requantize import RULES, TFLITE, Rounding, requantize
from qvalidate.numerics.rounding import round_half_away, to_float
from qvalidate.records.activation import Activation
from qvalidate.records.case import Case
from qvalidate.records.params import Record
from qvalidate.records.tensor import TensorInfo

LANES = 16
_PANEL_ELEMENTS = 1 << 19
VECTOR_WIDTHS = (LANES, 4, 8, 32, 64)

# Stored values at which a fused activation clamps; infinite where it does not.
Limits = tuple[float, float]


class Stages:
    def __init__(self, case: Case, inputs: Mapping[str, Array], memory: dict[str, Any]) -> None:
        """`memory` outlives this run, as a real kernel's prepared state does."""
        self.case, self.inputs, self.memory = case, inputs, memory

    # Reading inputs and parameters

    def load(self, name: str) -> Array:
        """An input whose values matter as numbers, not only as bytes."""
        return self.inputs[name]

    def load_weights(self, name: str) -> Array:
        return self.inputs[name]

    def walk(self, stored: Array) -> Array:
        """The elements that an elementwise loop visits."""
        return stored

    def broadcast(self, stored: Array, shape: Shape) -> Array:
        return np.broadcast_to(stored, shape)

    def operand_encodings(
        self, first: TensorInfo, second: TensorInfo
    ) -> tuple[TensorInfo, TensorInfo]:
        return first, second

    def input_offset(self, tensor: TensorInfo) -> int:
        return tensor.offset

    def weight_offset(self, tensor: TensorInfo) -> int:
        return tensor.offset

    def channel_scales(self, scales: Array) -> Array:
        return scales

    def unpack(self, name: str, stored: Array) -> Array:
        """The elements of a type that shares each byte among several."""
        return stored

    def block_scales(self, name: str) -> Array:
        return self.case.tensors[name].scale

    def block_offsets(self, name: str) -> Array:
        return self.case.tensors[name].offset

    def blocks_summed(self, tensor: TensorInfo) -> Array | bool:
        """Which of the weights the loop over blocks reaches."""
        return True

    def parameter(self, owner: Record, name: str) -> Any:
        return getattr(owner, name)

    # Windows

    def border(self, stored: float) -> float:
        """What cells outside the input hold."""
        return stored

    def strides(self, strides: Shape) -> Shape:
        return strides

    def dilations(self, dilations: Shape) -> Shape:
        return dilations

    def leading_padding(self, sides: Sequence[int]) -> Sequence[int]:
        """From (before, after) of each axis in turn."""
        return sides[0::2]

    def divisor(self, counted: Array, inside: Array, area: int) -> Array:
        return counted

    def subsampling_blur(self, weighted_sum: Array) -> Array:
        return weighted_sum >> 8

    # Attention, rotary embedding, experts and gates

    def shared_heads(self, heads: int, shared: int) -> Array:
        """For each query head, which of the fewer key or value heads it reads."""
        return np.arange(heads) // (heads // shared)

    def diagonal(self, shift: int, surplus: int) -> int:
        """The key at which the first query stands. There are `surplus` more keys than queries."""
        return shift

    def window(self, keys: int) -> int:
        return keys

    def positions(self, given: Array, counted: Array) -> Array:
        return given

    def pairing(self, pairing: str) -> str:
        return pairing

    def sines(self, sines: Array) -> Array:
        return sines

    def experts(self, routes: Array) -> Array:
        """The expert of each row, in one flat list."""
        return routes

    def gate_index(self) -> int:
        """Which of the two factors goes through the activation."""
        return 0

    # Reductions, all over the last axis

    def terms(self, values: Array) -> Array:
        return values

    def operand_type(self) -> DType | None:
        operands = self.case.contract.operands
        return ALL_TYPES[operands] if operands else None

    def multiplicand(self, values: Array) -> Array:
        if narrow := self.operand_type():
            values = to_float(values, narrow)
        return values.astype(np.float32, copy=False)

    def accumulator(self) -> np.dtype[Any]:
        return self.case.accumulator_type.storage

    def tensor_core_run(self) -> int:
        """How many terms an fp8 tensor core sums before float32 takes over; 0 if there is none."""
        return {"f22": 128, "f22_fast": sys.maxsize}.get(self.case.accumulator, 0)

    def centred_sums(
        self, sums: Array, rows: Array, columns: Array, zeros: tuple[Array, Array]
    ) -> Array:
        """Of products of codes less their `zeros`. Integer kernels take those off afterwards."""
        return sums

    def block_sums(self, sums: Array) -> Array:
        """The sums of one block's products of codes, before they are scaled."""
        return sums

    def input_sums(self, sums: Array) -> Array:
        """The sums of one block's real inputs, by which its addend is multiplied."""
        return sums

    def half_sum(self, terms: Array) -> Array:
        """A sum in a half-precision accumulator."""
        running = np.add.accumulate(terms.astype(half := self.accumulator()), axis=-1, dtype=half)
        return running[..., -1:].astype(np.float32).sum(axis=-1)

    def half_dot(self, rows: Array, columns: Array, start: Array | float) -> Array:
        """start + [..., M, K] by [..., N, K], in a half-precision accumulator."""
        total = (rows[..., :0] @ columns[..., :0].swapaxes(-1, -2) + start).astype(
            self.accumulator()
        )
        for i in range(rows.shape[-1]):
            product = rows[..., :, np.newaxis, i] * columns[..., np.newaxis, :, i]
            total[...] = total + self.half_addend(product)
        return total.astype(np.float32)

    def half_addend(self, product: Array) -> Array:
        return product.astype(self.accumulator())

    def raw_dot(self, rows: Array, columns: Array) -> Array:
        """Products of stored values, [..., M, K] by [..., N, K]; float64 holds them exactly."""
        rows, count = rows.astype(np.float64), columns.shape[-2]
        # Widened a panel at a time, large weights stay in cache.
        width = max(1, count * _PANEL_ELEMENTS // max(columns.size, 1))
        panels = (columns[..., start : start + width, :] for start in range(0, count, width))
        products = [rows @ panel.astype(np.float64).mT for panel in panels]
        return np.concatenate(products, axis=-1, dtype=np.int64, casting="unsafe")

    def batch_correction(self, correction: Array) -> Array:
        """The offset-correction term of a product with leading batch axes."""
        return correction

    def bias(self, bias: Array) -> Array:
        return bias

    def accumulate(self, total: Array, bias: Array | int) -> Array:
        """An integer accumulator's final value."""
        return total + bias

    # Functions

    def fused(self, activation: Activation | None) -> Activation | None:
        return activation

    def tanh(self, x: Array) -> Array:
        return np.tanh(x)

    def soft_relu(self, x: Array) -> Array:
        return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))

    def below_peak(self, values: Array, peak: Array) -> Array:
        """Softmax's x − max, in stored values."""
        return values - peak

    # From real values or accumulators to the output's stored values

    def output_encoding(self, tensor: TensorInfo) -> TensorInfo:
        return tensor

    def accumulator_unit(self, unit: Array, output_scale: float) -> Array:
        """The real value of one count. Over the output's scale, it is the multiplier."""
        return unit

    def rounding(self) -> Rounding:
        return self.case.rounding or "double"

    def round_accumulator(self, acc: Array, unit: Array, output_scale: float) -> Array:
        rule = self.rounding()
        tflite: Any = self.case.op.emulation(self.case.tensors, rule)
        if tflite and tflite.only_rescales:
            return tflite.steps(acc, unit, output_scale)
        return requantize(acc, unit, output_scale, rule if rule in RULES else "double")

    def round(self, steps: Array) -> Array:
        return np.rint(steps)

    def round_float(self, real: Array, tensor: TensorInfo) -> Array:
        return real.astype(tensor.dtype)

    def block_range(self, least: Array, most: Array) -> tuple[Array, Array]:
        """That from which a quantizer takes each block's scale."""
        return least, most

    def saturate(self, values: Array, tensor: TensorInfo) -> Array:
        """Before a conversion to a small float."""
        return values.clip(tensor.type.lowest, tensor.type.highest)

    def to_integer(self, whole: Array) -> Array:
        return whole.clip(-(2.0**40), 2.0**40).astype(np.int64)

    def output_offset(self, tensor: TensorInfo) -> int:
        return tensor.offset

    def activation_limit(self, real: float, tensor: TensorInfo) -> float:
        steps = np.divide(real, tensor.step, dtype="f4" if self.case.rounding in TFLITE else "f8")
        return float(round_half_away(float(steps))) + tensor.offset

    def narrow(self, values: Array, limits: Limits, tensor: TensorInfo) -> Array:
        dtype = tensor.type
        low, high = (np.int64(min(max(limit, dtype.lowest), dtype.highest)) for limit in limits)
        return values.clip(low, high).astype(dtype.storage)

    def store(self, values: Array, memory: Array) -> None:
        """`memory` is flat, and runs on past the output's end."""
        memory[: values.size] = values.ravel()
