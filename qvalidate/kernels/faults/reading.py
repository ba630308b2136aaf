"""Faults in how a kernel reads its inputs and parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qvalidate.kernels.fault import Fault
from qvalidate.kernels.stages import LANES
from qvalidate.model.activation import FUNCTIONS, Activation
from qvalidate.model.case import Case
from qvalidate.model.params import Record
from qvalidate.model.tensor import Tensor
from qvalidate.numerics.arrays import Array, Shape


class PadWithZero(Fault):
    """Cells outside the input hold stored 0, not the value that the border stands for."""

    name = "pad_with_zero"
    shows_with = "padding, and an input offset or border value that is not 0"
    fix = "Fill the border with the quantized value: for real 0, that is the input's offset."

    def border(self, stored: float) -> float:
        return 0


class InputOffsetDropped(Fault):
    """The input's offset is taken as 0."""

    name = "input_offset_dropped"
    shows_with = "an input offset that is not 0"
    fix = "Subtract the input's offset from each stored value, or add its correction term."

    @staticmethod
    def applies(case: Case) -> bool:
        return any(t.type.quantized and not t.type.symmetric for t in case.tensors.values())

    def input_offset(self, tensor: Tensor) -> int:
        return 0


class WeightOffsetDropped(Fault):
    """The weights' offset is taken as 0."""

    name = "weight_offset_dropped"
    shows_with = "a weight offset that is not 0"
    fix = "Subtract the weights' offset, or refuse weights that are not symmetric."

    def weight_offset(self, tensor: Tensor) -> int:
        return 0


class OperandScalesSwapped(Fault):
    """Each operand is decoded with the other's scale and offset."""

    name = "operand_scales_swapped"
    shows_with = "operands with different quantization"
    fix = "Where the operands change places, as for broadcasting, swap their quantization too."

    def operand_encodings(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        return second, first


class FirstChannelScale(Fault):
    """Every channel uses the scale of channel 0."""

    name = "first_channel_scale"
    shows_with = "per-channel scales that differ"
    fix = "Index the multiplier and shift by output channel."

    def channel_scales(self, scales: Array) -> Array:
        return np.full_like(scales, scales.flat[0])


class SignedAsUnsigned(Fault):
    """An int8 input is read as uint8."""

    name = "signed_as_unsigned"
    shows_with = "negative int8 values"
    fix = "Load and widen int8 with sign extension; plain `char` is unsigned on Arm."
    fits_tail = True

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors["input"].type.storage_name == "int8"

    def load(self, name: str) -> Array:
        stored = self.inputs[name]
        return stored.view(np.uint8) if stored.dtype == np.int8 else stored


class LoadNotAdvanced(Fault):
    """The loop keeps reading the first vector of each row."""

    name = "load_not_advanced"
    shows_with = "rows of at least two vectors"
    fix = "Add the loop's index to the input pointer."

    def walk(self, stored: Array) -> Array:
        return stored[..., np.arange(stored.shape[-1]) % LANES]


class BroadcastIgnored(Fault):
    """A broadcast operand is walked as if it had the output's shape."""

    name = "broadcast_ignored"
    shows_with = "an operand that is broadcast along an inner axis"
    fix = "Give each broadcast axis a stride of 0."

    def broadcast(self, stored: Array, shape: Shape) -> Array:
        return np.resize(stored, shape)


class StridesSwapped(Fault):
    """Height and width use each other's stride."""

    name = "strides_swapped"
    shows_with = "unequal strides"
    fix = "Check the order of the strides: it is [h, w] here, and [x, y] in many libraries."

    def strides(self, strides: Shape) -> Shape:
        return (*strides[:-2], *reversed(strides[-2:]))


class DilationIgnored(Fault):
    """Taps are read as if the dilation were 1."""

    name = "dilation_ignored"
    shows_with = "a dilation above 1"
    fix = "Multiply each tap's position by the dilation, or refuse dilated cases on this path."

    def dilations(self, dilations: Shape) -> Shape:
        return (1,) * len(dilations)


class PaddingSidesSwapped(Fault):
    """The leading padding is taken from the trailing side."""

    name = "padding_sides_swapped"
    shows_with = "padding that differs between the two sides of an axis"
    fix = "Offset by the top and left padding; `same` puts its odd cell at the bottom and right."

    def leading_padding(self, sides: Sequence[int]) -> Sequence[int]:
        return sides[1::2]


class ParameterIgnored(Fault):
    """A parameter keeps its default value."""

    name = "parameter_ignored"
    shows_with = "a parameter that is not at its default"
    fix = "Pass the parameter through to the kernel, or refuse other values than the default."

    def parameter(self, owner: Record, name: str) -> Any:
        if isinstance(owner, Activation):
            return getattr(FUNCTIONS[owner.function], name)
        return type(owner).model_fields[name].default


class StaleState(Fault):
    """Weights prepared in one run are used again after they have changed."""

    name = "stale_state"
    shows_with = "a second seed on the same live target"
    fix = "Prepare the weights and multipliers again whenever their values may have changed."

    def load_weights(self, name: str) -> Array:
        if self.memory.get("case") != self.case.id:
            self.memory.clear()
            self.memory["case"] = self.case.id
        return self.memory.setdefault(name, self.inputs[name])
