"""A user's Python file, with one function for each operator."""

import ast
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import numpy as np

from qvalidate.numerics.arrays import Array, same_bits
from qvalidate.ops import OPERATORS
from qvalidate.records.case import Case
from qvalidate.records.errors import InputChanged, InputError, Unsupported, unknown
from qvalidate.suite.plugins import import_file
from qvalidate.targets.arena import Arena
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.foreign import synchronize, to_numpy
from qvalidate.targets.loans import Loan
from qvalidate.targets.names import meant_operator
from qvalidate.targets.strides import Strided, Strides, strided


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


def _looks_like_a_kernel(value: Any) -> bool:
    try:
        names = list(inspect.signature(value).parameters)
    except (TypeError, ValueError):  # it is not callable, or is native
        return False
    return not isinstance(value, type) and (names[:1] == ["case"] or "input" in names[1:])


def _check_names(module: ModuleType, path: Path) -> None:
    """A function that the file itself uses is a helper, unless its name is all but the same."""
    nodes = ast.walk(ast.parse(path.read_bytes()))
    used = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    defined = {name for name, value in vars(module).items() if callable(value)}
    problems = [
        f"{path}: `{name}` would never be called; rename it `{operator}`, or `_{name}` if it is no"
        " kernel"
        for name in sorted(defined)
        if not name.startswith("_") and _looks_like_a_kernel(getattr(module, name))
        if name not in OPERATORS
        if (operator := meant_operator(name, defined, loosely=name not in used))
    ]
    if problems:
        raise InputError(*problems)


def _kept(returned: Any) -> Any:
    """In NumPy, and copied if it may be a view of memory that the next case will get."""
    if isinstance(returned, Mapping):
        return {name: _kept(value) for name, value in returned.items()}
    array = to_numpy(returned)
    return array.copy() if isinstance(array, np.ndarray) and not array.flags.owndata else array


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
    copies_inputs = lends_memory = True

    def __init__(self, path: str) -> None:
        self._module = import_file(Path(path))
        _check_names(self._module, Path(path))
        self._name = Path(path).name
        self._device = _device_of(getattr(self._module, "ARRAYS", "numpy"), self._name)
        self._strides: Strides = getattr(self._module, "STRIDES", "none")
        if self._strides not in get_args(Strides):
            raise InputError(
                f"{self._name}: {unknown('STRIDES', self._strides, get_args(Strides))}"
            )
        self.takes_strides = self._strides != "none"
        self._arena = Arena(fenced=not self._device or self._device.type == "cpu")
        self.details = f"Python kernels in {self._name}"
        if self._device:
            self.details += f", with PyTorch {sys.modules['torch'].__version__} on {self._device}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        function = getattr(self._module, case.op.name, None)
        if not callable(function):
            raise Unsupported(f"{self._name} has no function named {case.op.name}")
        absent, takes_out = _absent_inputs(function, case), "out" in _parameters(function)
        outputs = buffers.arrays() if takes_out else {}
        arrays = {**inputs, **outputs}
        gapped = strided(arrays, self._strides, case.in_place) if buffers.second_placement else {}
        with self._arena.lend(case.contract, buffers.second_placement):
            loans = self._loans(case, arrays, gapped)
            views = {
                name: loans[name].viewed(values, gapped[name].strides if gapped else None)
                for name, values in arrays.items()
            }
            arguments = {name: views[name] for name in inputs}
            if takes_out:
                out = {name: views[name] for name in outputs}
                arguments["out"] = out["output"] if case.op.outputs == ("output",) else out
            try:
                returned = function(case, **absent, **arguments)
            finally:
                self._wait_for_device()
            returned = _kept(returned)
            left = {name: loan.returned() for name, loan in loans.items()}
            left |= {
                name: tensor.gather(name, left[name].view(arrays[name].dtype))
                for name, tensor in gapped.items()
            }
        for name, values in inputs.items():
            if not ((case.in_place and name == "input") or same_bits(left[name], values)):
                raise InputChanged(name)
        for name, values in outputs.items():
            values[...] = left[name].view(values.dtype)
        return outputs or returned

    def _loans(
        self, case: Case, arrays: Mapping[str, Array], gapped: Mapping[str, Strided]
    ) -> dict[str, Loan]:
        loans = dict[str, Loan]()
        for name, values in arrays.items():
            if case.in_place and name == case.op.outputs[0]:
                loans[name] = loans["input"]
                continue
            contents = gapped[name].span if gapped else values
            placed = self._arena.place(name, contents, is_input=name not in case.op.outputs)
            loans[name] = Loan(placed, self._device)
        return loans

    def _wait_for_device(self) -> None:
        try:
            if self._device:
                synchronize(self._device)
        except RuntimeError as error:
            # After a fault a GPU refuses all work of this process, so the next case needs another.
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
