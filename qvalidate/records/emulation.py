"""What `rounding: tflite` means for an operator."""

from collections.abc import Mapping
from typing import Any, ClassVar

from qvalidate.numerics.arrays import Array
from qvalidate.records.exact import Blockwise
from qvalidate.records.registry import Registry
from qvalidate.records.tensor import Operands, TensorInfo, Tensors

# By the operator's class.
EMULATIONS = Registry[type, type["Emulation"]]("qvalidate.ops.tflite")


class Emulation:
    """TFLite's integer arithmetic for the operators that a subclass is `of`."""

    storages: ClassVar[tuple[str, ...]] = ("uint8", "int8", "int16")  # of `input`
    only_rescales: ClassVar[bool] = False  # it scales an integer accumulator, in its `steps`

    def __init_subclass__(cls, of: tuple[type, ...] = ()) -> None:
        EMULATIONS.update(dict.fromkeys(of, cls))

    def __init__(self, op: Any, tensors: Tensors, micro: bool) -> None:
        """With `micro` it follows TFLite Micro's reference kernels, where they are not LiteRT's."""
        self.op, self.tensors, self.micro = op, tensors, micro
        self.input, self.output = tensors["input"], tensors["output"]

    def exists(self) -> bool:
        """Whether TFLite has a kernel for this case, whose scales may not be chosen yet."""
        return self.is_stored_as(self.storages, "input") and self.is_like_input("output")

    def outputs(self, inputs: Operands, exact: Mapping[str, Blockwise]) -> Mapping[str, Array]:
        """The stored values. `exact` spares summing an accumulator a second time."""
        raise NotImplementedError

    def is_stored_as(self, storages: tuple[str, ...], *names: str) -> bool:
        """Only weights may have fewer bits than their storage."""
        full = all(self.tensors[name].type.bits >= 8 for name in names if name != "weights")
        return full and all(_has_storage(self.tensors[name], storages) for name in names)

    def is_like_input(self, *names: str) -> bool:
        alike = self.is_stored_as((self.input.type.storage_name,), *names)
        return alike and all(self.tensors[name].is_uniform for name in ("input", *names))

    def has_conventional_output(self) -> bool:
        usual = self.op.conventional_quantization(self.output.type)
        return self.output.quantization in (None, usual)


def _has_storage(tensor: TensorInfo, storages: tuple[str, ...]) -> bool:
    dtype = tensor.type
    return dtype.quantized and dtype.storage_name in storages and not tensor.blocking
