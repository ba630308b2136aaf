"""Building a .cl file, and giving each kernel the arguments that it asks for by name."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import chdir
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

import numpy as np
import pyopencl as cl

from qvalidate.numerics.arrays import Shape
from qvalidate.numerics.dtypes import DTYPES, LOW_BIT
from qvalidate.numerics.requantize import Rounding
from qvalidate.ops import OPERATORS
from qvalidate.records.activation import FunctionName
from qvalidate.records.case import Case, Layout
from qvalidate.records.contract import Accumulator
from qvalidate.records.errors import InputError, KernelCrash, Unsupported, unknown
from qvalidate.targets.arguments import arguments_of
from qvalidate.targets.names import meant_operator
from qvalidate.targets.opencl.device import Device

_STORAGE = {
    "uchar": "uint8", "char": "int8", "ushort": "uint16", "short": "int16", "uint": "uint32",
    "int": "int32", "ulong": "uint64", "long": "int64", "half": "float16", "float": "float32",
    "double": "float64",
}  # fmt: skip
_STAND_INS = {"bfloat16": "uint16", "bool": "uint8"}
_LOW_BIT_NAME = f"_({'|'.join(sorted((t.name for t in LOW_BIT), reverse=True))})(?=_|$)"


def _literals(annotation: Any) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from (word for word in get_args(annotation) if isinstance(word, str))
    else:
        for part in get_args(annotation):
            yield from _literals(part)


@cache
def _codes() -> dict[str, int]:
    """A number for each word that an argument can be. Kernels know them as QV_WORD."""
    fields = [field.annotation for op in OPERATORS.values() for field in op.model_fields.values()]
    kinds = [*fields, FunctionName, Layout, Rounding, Accumulator]
    words = {word for kind in kinds for word in _literals(kind)}
    words |= {word for dtype in DTYPES.values() for word in (dtype.name, dtype.storage_name)}
    return {word: code for code, word in enumerate(sorted(words))}


class Parameter(NamedTuple):
    name: str
    storage: str | None  # None for void, and for a type that has a name of the user's
    is_pointer: bool
    alignment: int  # in bytes, that the type to which it points promises the compiler


class Kernel:
    def __init__(self, device: Device, kernel: Any) -> None:
        self.name: str = kernel.function_name
        self._device, self._kernel = device, kernel
        self._parameters = [self._parameter(index) for index in range(kernel.num_args)]
        self._low_bit_types = [DTYPES[name] for name in re.findall(_LOW_BIT_NAME, self.name)]
        required = cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE
        self._group, *rest = kernel.get_work_group_info(required, device.context.devices[0])
        if max(rest) > 1:
            raise InputError(f"kernel {self.name}: work groups must have one dimension")

    def _parameter(self, index: int) -> Parameter:
        info = cl.kernel_arg_info
        name, written, space = (
            self._kernel.get_arg_info(index, what)
            for what in (info.NAME, info.TYPE_NAME, info.ADDRESS_QUALIFIER)
        )
        is_pointer = "*" in written
        element = written.replace("unsigned ", "u").strip("* ")
        storage = _STORAGE.get(re.sub(r"\d+$", "", element) if is_pointer else element)
        if space == cl.kernel_arg_address_qualifier.LOCAL or not (storage or is_pointer):
            allowed = "a plain scalar, or a pointer to __global or __constant memory"
            raise InputError(f"kernel {self.name}: `{name}` must be {allowed}")
        lanes = int(re.sub(r"\D", "", element) or 1)
        size = np.dtype(storage).itemsize * (lanes + (lanes == 3)) if storage else 1
        return Parameter(name, storage, is_pointer, size)

    def takes(self, name: str) -> bool:
        return any(parameter.name == name for parameter in self._parameters)

    @property
    def takes_strides(self) -> bool:
        return any(self.takes(f"{p.name}_strides") for p in self._parameters if p.is_pointer)

    def alignment(self, name: str) -> int:
        return max((p.alignment for p in self._parameters if p.name == name), default=1)

    def check_tensors(self, case: Case) -> None:
        declared = {p.name: p.storage for p in self._parameters if p.is_pointer}
        for name, tensor in case.tensors.items():
            storage = tensor.type.storage_name
            if tensor.has_blocks and not self.takes(f"{name}_block"):
                raise Unsupported(f"takes no `{name}_block`")
            if tensor.type in LOW_BIT:
                # Their bytes look like any others, so a kernel must ask for them by type.
                if tensor.type not in self._low_bit_types:
                    raise Unsupported(f"does not have {tensor.type} in its name")
                if name in declared or (name in case.stored and self.takes(f"{name}_packed")):
                    continue
            if name not in declared:
                raise Unsupported(f"takes no pointer named `{name}`")
            if declared[name] not in (None, _STAND_INS.get(storage, storage)):
                raise Unsupported(f"takes `{name}` as {declared[name]}, not {storage}")
        for dtype in self._low_bit_types:
            if all(tensor.type is not dtype for tensor in case.tensors.values()):
                raise Unsupported(f"is for {dtype}")

    def launch(
        self, case: Case, pointers: Mapping[str, Any], strides: Mapping[str, Shape], work_items: int
    ) -> None:
        """`strides` are those of the tensors that are not dense."""
        device = self._device
        declined = device.flag()
        given = {**dict.fromkeys(case.op.optional_inputs), **pointers}
        given["unsupported"] = declined.pointer
        # An absent tensor is described like the input, so that one kernel serves with and without.
        absent = dict.fromkeys(case.op.optional_inputs, case.tensors["input"])
        values = arguments_of(replace(case, tensors=(tensors := {**absent, **case.tensors})))
        values |= {f"has_{name}": name in case.tensors for name in absent}
        for name, tensor in tensors.items():
            dense = [math.prod(tensor.shape[axis + 1 :]) for axis in range(len(tensor.shape))]
            values[f"{name}_strides"] = strides.get(name, dense)
            values[f"{name}_block"] = tensor.block
            given.setdefault(f"{name}_packed", given[name])
        arguments = []
        for parameter in self._parameters:
            if parameter.name in given:
                arguments.append(given[parameter.name])
            elif parameter.name in values:
                arguments.append(self._converted(parameter, values[parameter.name]))
            else:
                raise KernelCrash(unknown(f"argument of {self.name}", parameter.name, values))
        for index, argument in enumerate(arguments):
            self._kernel.set_arg(index, argument)
        group = (self._group,) if self._group else None
        size = work_items + -work_items % (self._group or 1)
        cl.enqueue_nd_range_kernel(device.queue, self._kernel, (size,), group)
        device.finish()
        if device.download(declined, "`unsupported`")[0]:
            raise Unsupported("declines the case")

    def _converted(self, parameter: Parameter, value: Any) -> Any:
        name, storage, is_pointer, _ = parameter
        if not storage:
            raise KernelCrash(f"`{name}` of {self.name} must point to a plain scalar type")
        exact = np.ravel(_codes()[value] if isinstance(value, str) else value)
        converted = exact.astype(storage)
        if converted.dtype.kind != "f" and (converted != exact).any():
            raise Unsupported(f"takes `{name}` as {storage}, which cannot hold its value")
        if is_pointer:
            return self._device.constants(converted) if converted.size else None
        if len(np.unique(converted)) != 1:
            raise Unsupported(f"takes one `{name}`, and the case has several")
        return converted[0]


def _operator_of(kernel: str) -> str | None:
    fitting = [name for name in OPERATORS if f"{kernel}_".startswith(f"{name}_")]
    return max(fitting, key=len, default=None)


def build(device: Device, path: Path) -> dict[str, list[Kernel]]:
    """A file's kernels, by operator."""
    try:
        source = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    words = [f"-DQV_{word.upper()}={code}" for word, code in _codes().items()]
    options = ["-cl-kernel-arg-info", "-I.", *device.build_options, *words]
    try:
        # From its folder, since drivers disagree on how to quote a path. A cached binary would
        # lack the arguments' names.
        with chdir(path.parent), warnings.catch_warnings(action="ignore"):
            program = cl.Program(device.context, f"{source}\n").build(options, cache_dir=False)
    except cl.Error as error:
        raise InputError(f"{path} does not build:\n{_compiler_log(str(error), path)}") from None
    kernels = defaultdict(list)
    for kernel in program.all_kernels():
        if operator := _operator_of(kernel.function_name):
            kernels[operator].append(Kernel(device, kernel))
    for name in (kernel.function_name for kernel in program.all_kernels()):
        stems = [name[: end.start()] for end in re.finditer("_|$", name)]
        meant = filter(None, (meant_operator(stem, kernels) for stem in reversed(stems)))
        if not _operator_of(name) and (operator := next(meant, None)):
            raise InputError(f"{path}: kernel {name} would never run; did you mean {operator}?")
    if not kernels:
        raise InputError(f"{path} has no kernel named after an operator, such as pad or pad_u8")
    return dict(kernels)


def _compiler_log(message: str, path: Path) -> str:
    """Out of PyOpenCL's message, with the user's file in place of the driver's copy."""
    log = re.sub(r"(?s)\A.*?Build on <.*?>:\n|\(options: .*", "", message).strip()
    return re.sub(r"\S*tempfile\w*\.cl|\binput\.cl|<kernel>", lambda _: path.name, log)
