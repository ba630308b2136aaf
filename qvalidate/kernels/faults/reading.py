"""Faults in how a kernel reads its inputs and parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qvalidate.kernels.fault import Fault, encoding, reset, stated, vary, with_tensor
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, padded
from qvalidate.ops.pooling import Pool2d
from qvalidate.records.activation import FUNCTIONS, Activation
from qvalidate.records.case import Case
from qvalidate.records.params import Record
from qvalidate.records.tensor import TensorInfo


class PadWithZero(Fault):
    """Cells outside the input hold stored 0, not the value that the border stands for."""

    name = "pad_with_zero"
    shows_with = "padding, and an input offset or border value that is not 0"
    fix = "Fill the border with the quantized value: for real 0, that is the input's offset."

    @staticmethod
    def figures(case: Case) -> str:
        if hasattr(case.op, "border_value"):
            return stated(case, "border_value")
        padded = case.tensors["output" if hasattr(case.op, "paddings") else "input"]
        return f"Here real 0 is stored as {padded.offset}."

    def border(self, stored: float) -> float:
        return 0


class MaximumPadsWithZero(PadWithZero):
    """Cells outside the input, which a maximum must skip, take part as stored 0."""

    fix = "Skip the cells outside the input, or fill them with the type's lowest value."

    @staticmethod
    def applies(case: Case) -> bool:
        return isinstance(case.op, Pool2d) and case.op.function == "max"

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, "padding")

    def load(self, name: str) -> Array:
        top, bottom, left, right = self.case.params["padding"]
        return padded(self.inputs[name], [(0, 0), (top, bottom), (left, right), (0, 0)], 0)

    def leading_padding(self, sides: Sequence[int]) -> Sequence[int]:
        return 0, 0


class InputOffsetDropped(Fault):
    """The input's offset is taken as 0."""

    name = "input_offset_dropped"
    shows_with = "an input offset that is not 0"
    fix = "Subtract the input's offset from each stored value, or add its correction term."

    @staticmethod
    def figures(case: Case) -> str:
        return f"Here it is {case.tensors['input'].offset}."

    @staticmethod
    def applies(case: Case) -> bool:
        return any(t.type.quantized and not t.type.symmetric for t in case.tensors.values())

    def input_offset(self, tensor: TensorInfo) -> int:
        return 0


class InputOffsetUnknown(InputOffsetDropped):
    """The input's offset is taken as 0, by the border too."""

    @staticmethod
    def applies(case: Case) -> bool:
        return hasattr(case.op, "padding") and InputOffsetDropped.applies(case)

    def border(self, stored: float) -> float:
        return 0


class FirstOffsetDropped(InputOffsetDropped):
    """The offset of the first operand is taken as 0."""

    _operand = "input"
    input_offset = Stages.input_offset

    @staticmethod
    def applies(case: Case) -> bool:
        return "other" in case.tensors and InputOffsetDropped.applies(case)

    @classmethod
    def misread(cls, case: Case) -> Case:
        return with_tensor(case, cls._operand, case.tensors[cls._operand].rescaled(offset=0))


class SecondOffsetDropped(FirstOffsetDropped):
    """The offset of the second operand is taken as 0."""

    _operand = "other"

    @staticmethod
    def applies(case: Case) -> bool:
        return case.op.broadcasts and FirstOffsetDropped.applies(case)

    @staticmethod
    def figures(case: Case) -> str:
        return f"Here it is {case.tensors['other'].offset}."


class WeightOffsetDropped(Fault):
    """The weights' offset is taken as 0."""

    name = "weight_offset_dropped"
    shows_with = "a weight offset that is not 0"
    fix = "Subtract the weights' offset, or refuse weights that are not symmetric."

    @staticmethod
    def figures(case: Case) -> str:
        return f"Here it is {list(case.tensors.values())[1].offset}."

    def weight_offset(self, tensor: TensorInfo) -> int:
        return 0


class OperandScalesSwapped(Fault):
    """Each operand is decoded with the other's scale and offset."""

    name = "operand_scales_swapped"
    shows_with = "operands with different quantization"
    fix = "Where the operands change places, as for broadcasting, swap their quantization too."

    @staticmethod
    def figures(case: Case) -> str:
        first, second = list(case.tensors)[-3:-1]
        return f"`{first}` has {encoding(case, first)}, `{second}` {encoding(case, second)}."

    def operand_encodings(
        self, first: TensorInfo, second: TensorInfo
    ) -> tuple[TensorInfo, TensorInfo]:
        return second, first


class FirstChannelScale(Fault):
    """Every channel uses the scale of channel 0."""

    name = "first_channel_scale"
    shows_with = "per-channel scales that differ"
    fix = "Index the multiplier and shift by output channel."

    @staticmethod
    def figures(case: Case) -> str:
        scales = next(t.step for t in case.tensors.values() if t.type.per_channel)
        return (
            f"That is {scales.flat[0]:.4g}; they run from {scales.min():.4g} to {scales.max():.4g}."
        )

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
        return _unsigned(self.inputs[name])


def _unsigned(stored: Array) -> Array:
    # Widened, so that a border can still hold a negative offset.
    return stored.view(np.uint8).astype(np.int16) if stored.dtype == np.int8 else stored


class SignedBorderAsUnsigned(SignedAsUnsigned):
    def border(self, stored: float) -> float:
        return int(stored) % 256


class SignedWeightsAsUnsigned(SignedAsUnsigned):
    """An int8 input and its int8 weights are read as uint8."""

    def load_weights(self, name: str) -> Array:
        return _unsigned(self.inputs[name])


class FirstOperandAsUnsigned(SignedAsUnsigned):
    """The first int8 operand is read as uint8."""

    @staticmethod
    def applies(case: Case) -> bool:
        return "other" in case.tensors and SignedAsUnsigned.applies(case)

    def load(self, name: str) -> Array:
        return super().load(name) if name == "input" else self.inputs[name]


# Parameters that leave every shape as it is, and that no other fault stands for.
_SETTINGS = ("a", "b", "beta", "value", "mode", "log", "overflow", "epsilon", "border", "axis")


def _default(owner: Record, name: str) -> Any:
    if isinstance(owner, Activation):
        return getattr(FUNCTIONS[owner.function], name)
    return type(owner).model_fields[name].default


def _is_set(owner: Record, name: str) -> bool:
    """Whether `owner` has such a parameter, with another value than its default."""
    return name in vars(owner) and _default(owner, name) not in (None, getattr(owner, name))


class ParameterIgnored(Fault):
    """A parameter keeps its default value."""

    name = "parameter_ignored"
    shows_with = "a parameter that is not at its default"
    fix = "Pass the parameter through to the kernel, or refuse other values than the default."

    @staticmethod
    def figures(case: Case) -> str:
        return stated(case, *(n for n in _SETTINGS if _is_set(case.op, n)))

    def parameter(self, owner: Record, name: str) -> Any:
        return _default(owner, name)


class OneParameterIgnored(ParameterIgnored, listed=False):
    _name: str
    parameter = Stages.parameter

    @classmethod
    def misread(cls, case: Case) -> Case:
        if _is_set(case.op, cls._name):
            return reset(case, **{cls._name: _default(case.op, cls._name)})
        fused = getattr(case.op, "activation", None)
        if fused and _is_set(fused, cls._name):
            default = {cls._name: _default(fused, cls._name)}
            return reset(case, activation=fused.model_copy(update=default))
        return case


for _setting in _SETTINGS:
    vary(OneParameterIgnored, f"The parameter `{_setting}` keeps its default.", _name=_setting)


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
