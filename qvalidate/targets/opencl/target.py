"""Finding the kernel that takes a case, and launching it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import S16, U8
from qvalidate.ops.image import LaplacianPyramid
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError, KernelCrash, KernelFailure, Unsupported
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.arguments import packed_inputs
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.opencl.device import Device, Memory
from qvalidate.targets.opencl.oclgrind import Oclgrind
from qvalidate.targets.opencl.program import Kernel, build
from qvalidate.targets.strides import strided

OUR_KERNELS = Path(__file__).with_name("kernels.cl")


class Launch(NamedTuple):
    case: Case  # as the kernel sees it
    memory: Mapping[str, str]  # for each of its tensors, the name of the memory that holds it
    work_items: int


def launches(case: Case) -> Iterator[Launch]:
    """One for the whole case, or one for each level of a pyramid."""
    if not isinstance(case.op, LaplacianPyramid):
        largest = max(case.tensors[name].size for name in case.op.outputs)
        memory = {name: name for name in case.tensors}
        if case.in_place:
            memory["input"] = case.op.outputs[0]
        yield Launch(case, memory, largest)
        return
    image, levels = "input", case.op.outputs[:-1]
    for level in levels:
        output = case.tensors[level]
        tensors = {
            "input": TensorInfo(output.shape, U8),
            "output": output,
            "blur": TensorInfo(output.shape, S16),
            "next": TensorInfo(tuple((n + 1) // 2 for n in output.shape), U8),
        }
        blur = "lowres" if level == levels[-1] else f"blur of {level}"
        memory = {"input": image, "output": level, "blur": blur, "next": f"next of {level}"}
        yield Launch(replace(case, tensors=tensors), memory, output.size)
        image = memory["next"]


class OpenCl(Target):
    operators = re.findall(r"__kernel void (\w+)", OUR_KERNELS.read_text("utf-8"))

    def __init__(self, variant: str = "") -> None:
        """`variant` is oclgrind, FILE.cl, or oclgrind:FILE.cl."""
        simulated = variant.partition(":")[0] == "oclgrind"
        file = variant.partition(":")[2] if simulated else variant
        if file and not file.endswith(".cl"):
            raise InputError(f"{file!r} is neither `oclgrind` nor a file whose name ends in .cl")
        self._source = Path(file) if file else OUR_KERNELS
        self.takes_plugins = bool(file)
        self._device = Oclgrind(self._source) if simulated else Device()
        self._kernels = build(self._device, self._source)
        self._is_spent = False  # whether the next case needs a new context
        self.lends_memory = not simulated
        self.takes_strides = any(k.takes_strides for of in self._kernels.values() for k in of)
        whose = f"the kernels in {self._source.name}" if file else "qvalidate's OpenCL kernels"
        self.details = f"{whose} on {self._device.description}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        if case.op.name not in self._kernels:
            raise Unsupported(f"{self._source.name} has no kernel for {case.op.name}")
        self._device.check_size(case)
        if self._is_spent:
            self._device.reset()
            self._kernels = build(self._device, self._source)
        self._is_spent = isinstance(self._device, Oclgrind)
        outputs = buffers.arrays()
        arrays = {**inputs, **outputs}
        answers, reasons = {}, []
        for kernel in self._kernels[case.op.name]:
            try:
                with self._device.lend(case, buffers.second_placement):
                    answers[kernel.name] = self._answer(kernel, case, arrays, buffers)
            except Unsupported as reason:
                reasons.append(f"{kernel.name} {reason}")
            except cl.Error as error:  # after a fault, a GPU refuses all work in that context
                self._is_spent = True
                raise KernelCrash(f"{kernel.name}: {error}") from None
        if not answers:
            raise Unsupported("; ".join(reasons))
        if len(answers) > 1:  # a pass of one would be taken for a pass of all
            raise KernelFailure(f"{' and '.join(answers)} take the same case; only one may")
        for name, values in answers.popitem()[1].items():
            arrays[name][...] = values
        return outputs

    def _answer(
        self, kernel: Kernel, case: Case, arrays: dict[str, Array], buffers: Buffers
    ) -> dict[str, Array]:
        """What the kernel leaves in its outputs and inputs."""
        wanted = {n: values for n, values in arrays.items() if kernel.takes(f"{n}_strides")}
        shared = {"input", case.op.outputs[0]} if case.in_place else set()
        has_gaps = buffers.second_placement and shared <= wanted.keys()
        gapped = strided(wanted, "any", case.in_place) if has_gaps else {}
        held: dict[str, Memory] = {}
        for launch in launches(case):
            kernel.check_tensors(launch.case)
            for role, name in launch.memory.items():
                if name not in held:
                    tensor = launch.case.tensors[role]
                    scratch = np.broadcast_to(np.array(0x5A, tensor.dtype), tensor.shape)
                    values = gapped[name].span if name in gapped else arrays.get(name, scratch)
                    is_input = role == "input" or (name in arrays and name not in case.op.outputs)
                    held[name] = self._device.upload(name, values, is_input, kernel.alignment(role))
            pointers = {role: held[name].pointer for role, name in launch.memory.items()}
            for name, values in packed_inputs(case).items():
                role = f"{name}_packed"
                held[role] = self._device.upload(role, values, True, kernel.alignment(role))
                pointers[role] = held[role].pointer
            strides = {r: gapped[n].strides for r, n in launch.memory.items() if n in gapped}
            kernel.launch(launch.case, pointers, strides, launch.work_items)
        left = {name: self._device.download(memory, name) for name, memory in held.items()}
        left |= {name: gapped[name].gather(name, left[name]) for name in gapped.keys() & left}
        return {name: values for name, values in left.items() if name in arrays}
