"""A user's Python file, with one function for each operator."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError, Unsupported, unknown
from qvalidate.suite.plugins import import_file
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import GUARD_BYTES, Buffer, Buffers
from qvalidate.targets.foreign import synchronize, to_numpy, to_torch


@cache
def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _absent_inputs(function: Callable[..., Any], case: Case) -> dict[str, None]:
    """None for a missing bias, and for any other missing input that the function insists on.

    A function that was written before an operator gained an optional input never meets it.
    """
    parameters, absent = _parameters(function), dict[str, None]()
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for name in case.op.optional_inputs:
        required = name in parameters and parameters[name].default is inspect.Parameter.empty
        if name not in case.tensors and (required or name == "bias"):
            absent[name] = None
        elif name in case.tensors and not (takes_any or name in parameters or name == "bias"):
            raise Unsupported(f"its {case.op.name} has no parameter `{name}`")
    return absent


def outputs_in_numpy(returned: Any) -> Outputs:
    if isinstance(returned, Mapping):
        return {name: to_numpy(value) for name, value in returned.items()}
    return to_numpy(returned)


class _Mirror:
    """One call's arrays as PyTorch tensors on a device."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._pairs: list[tuple[Array, Any]] = []

    def of(self, array: Array) -> Any:
        self._pairs.append((array, to_torch(array, self._device)))
        return self._pairs[-1][1]

    def of_buffer(self, buffer: Buffer) -> Any:
        """Its guards go along, so that they show a write outside it on the device too."""
        return _viewed(self.of(buffer.bytes)[GUARD_BYTES:-GUARD_BYTES], buffer.array)

    def bring_back(self) -> None:
        """Whatever the kernel has changed. Tensors on the CPU share their arrays' memory."""
        for array, tensor in self._pairs if self._device.type != "cpu" else ():
            np.copyto(array, to_numpy(tensor))


def _viewed(tensor: Any, like: Array) -> Any:
    return tensor.view(getattr(sys.modules["torch"], like.dtype.name)).view(like.shape)


def _device_of(arrays: object, file: str) -> Any:
    """The PyTorch device that a file's ARRAYS names, or None for NumPy."""
    library, _, place = str(arrays).partition(":")
    if arrays == "numpy":
        return None
    if library != "torch":
        raise InputError(f"{file}: {unknown('ARRAYS', arrays, ('numpy', 'torch', 'torch:cuda'))}")
    try:
        torch = import_module("torch")
        torch.set_num_threads(1)  # the other workers have the other cores
        return torch.zeros(1, device=place or "cpu").device
    except (ImportError, RuntimeError, AssertionError) as error:
        raise InputError(f"{file} asks for ARRAYS = {arrays!r}: {error}") from None


class PythonFile(Target):
    def __init__(self, path: str) -> None:
        self._module = import_file(Path(path))
        self._name = Path(path).name
        self._device = _device_of(getattr(self._module, "ARRAYS", "numpy"), self._name)
        self.details = f"Python kernels in {self._name}"
        if self._device:
            self.details += f", with PyTorch {sys.modules['torch'].__version__} on {self._device}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        function = getattr(self._module, case.op.name, None)
        if not callable(function):
            raise Unsupported(f"{self._name} has no function named {case.op.name}")
        absent, takes_out = _absent_inputs(function, case), "out" in _parameters(function)
        arguments: dict[str, Any] = dict(inputs)
        outputs = buffers.arrays() if takes_out else {}
        mirror = self._device and _Mirror(self._device)
        if mirror:
            outputs = {name: mirror.of_buffer(buffers[name]) for name in outputs}
            shared = outputs[case.op.outputs[0]] if case.in_place and takes_out else None
            for name, values in inputs.items():
                is_shared = name == "input" and shared is not None
                arguments[name] = _viewed(shared, values) if is_shared else mirror.of(values)
        if takes_out:
            arguments["out"] = outputs["output"] if case.op.outputs == ("output",) else outputs
        try:
            returned = function(case, **absent, **arguments)
        finally:
            self._wait_for_device()
        if mirror:
            mirror.bring_back()
        return buffers.arrays() if takes_out else outputs_in_numpy(returned)

    def _wait_for_device(self) -> None:
        try:
            if self._device:
                synchronize(self._device)
        except RuntimeError as error:
            # After a fault a GPU refuses all work of this process, so the next case needs another.
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
