"""One case's tensors as PyTorch's, and back."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import KernelFailure
from qvalidate.records.tensor import TensorInfo, as_float32
from qvalidate.targets.table import Table, decline_unless

TorchTensor = Any


def torch_type(tensor: TensorInfo) -> Any:
    if not tensor.type.quantized:
        return getattr(torch, tensor.type.storage_name)
    decline_unless(tensor.type.bits == 8, "it has no 16-bit quantized type")
    return torch.quint8 if tensor.type.storage_name == "uint8" else torch.qint8


def by_channel(tensor: TensorInfo) -> tuple[TorchTensor, TorchTensor, int]:
    """(scales, offsets, axis)"""
    scales = torch.tensor(tensor.scale, dtype=torch.float64)
    return scales, torch.zeros(len(scales), dtype=torch.int64), tensor.axis % len(tensor.shape)


class TorchCall:
    def __init__(self, case: Case, inputs: Mapping[str, Array], device: str) -> None:
        self.case, self.inputs, self.device = case, inputs, device
        self.output = case.tensors[case.op.outputs[0]]
        self.quantized = case.tensors["input"].type.quantized
        self.encoding = self.output.scale, self.output.offset  # as quantized kernels take it

    def __getitem__(self, name: str) -> TorchTensor:
        """An input, or None for one that the case leaves out."""
        if name not in self.inputs:
            return None
        return self.tensor(self.inputs[name], self.case.tensors[name])

    def tensor(self, values: Array, like: TensorInfo) -> TorchTensor:
        # By way of bytes, because PyTorch does not know NumPy's bf16.
        raw = torch.from_numpy(np.ascontiguousarray(values).reshape(-1).view(np.uint8))
        plain = raw.view(getattr(torch, like.type.storage_name)).reshape(values.shape)
        if not like.type.quantized:
            return plain.to(self.device)
        torch_type(like)
        decline_unless(self.device == "cpu", "its quantization engines are for the CPU")
        if like.type.per_channel:
            return torch._make_per_channel_quantized_tensor(plain, *by_channel(like))
        return torch._make_per_tensor_quantized_tensor(plain, like.scale, like.offset)

    def channels_first(self, name: str = "input") -> TorchTensor:
        """Axes in PyTorch's order, over memory in the case's layout."""
        x = self[name].movedim(-1, 1)
        return x.contiguous() if self.case.stated_layout == "nchw" else x

    def decline_quantized(self) -> None:
        decline_unless(not self.quantized, f"it has no quantized {self.case.op.name}")

    def encodes(self, x: TorchTensor, like: TensorInfo) -> bool:
        if x.dtype != torch_type(like):
            return False
        if not like.type.quantized or like.type.per_channel:
            return True
        return (as_float32(x.q_scale()), x.q_zero_point()) == (like.scale, like.offset)

    def requantized(self, x: TorchTensor, name: str = "") -> TorchTensor:
        """Values that have not been rounded yet, in an output's encoding."""
        to = self.case.tensors[name] if name else self.output
        if self.encodes(x, to):
            return x
        real = x.dequantize() if x.is_quantized else x
        if not to.type.quantized:
            return real.to(torch_type(to))
        if to.type.per_channel:
            scales, offsets, axis = by_channel(to)
            scales, offsets = scales.to(self.device), offsets.to(self.device)
            return torch.quantize_per_channel(real.float(), scales, offsets, axis, torch_type(to))
        return torch.quantize_per_tensor(real.float(), to.scale, to.offset, torch_type(to))

    def rounded(self, x: TorchTensor) -> TorchTensor:
        """The result of a kernel that picks its own output's encoding, which must be ours."""
        decline_unless(self.encodes(x, self.output), "its kernel fixes the output's encoding")
        return x

    def array(self, x: TorchTensor, name: str) -> Array:
        tensor = self.case.tensors[name]
        if not self.encodes(x, tensor):
            raise KernelFailure(f"`{name}` came back in another encoding, of type {x.dtype}")
        plain = (x.int_repr() if x.is_quantized else x).cpu()
        dense = plain.reshape(-1).clone(memory_format=torch.contiguous_format)
        return dense.view(torch.uint8).numpy().view(tensor.dtype).reshape(plain.shape or 1)


# Each function runs an operator, and returns its outputs.
TABLE: Table[Callable[[TorchCall, Any], TorchTensor | list[TorchTensor]]] = Table()
