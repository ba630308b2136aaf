"""An OpenCL device, and memory on it between guard bytes or fences."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError, Unsupported
from qvalidate.targets.arena import Arena
from qvalidate.targets.buffers import check_guards, guard_bytes

_GUARD_BYTES = 4096


class Memory(NamedTuple):
    pointer: Any  # what the kernel is given
    whole: Any  # the same, with its guards
    like: Array
    guards: tuple[bytes, bytes] = b"", b""


class Device:
    build_options: tuple[str, ...] = ()

    def __init__(self) -> None:
        # Or PoCL compiles each kernel again for nearly every shape.
        os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
        try:
            self._device = device = self._choose()
            self.reset()
        except (cl.Error, RuntimeError) as error:
            hint = "install a driver, such as Debian's pocl-opencl-icd, and check PYOPENCL_CTX"
            raise InputError(f"no OpenCL device ({error}); {hint}") from None
        self.description = f"{device.name} ({device.platform.name}, driver {device.driver_version})"
        # A part of a buffer must start at a multiple of the device's alignment.
        self._margin = max(_GUARD_BYTES, device.mem_base_addr_align // 8)
        # PoCL's kernels work right in the host's memory, wherever that lies.
        is_pocl = device.platform.name == "Portable Computing Language"
        self._arena = Arena() if is_pocl and device.type & cl.device_type.CPU else None
        self._overread = 0

    def reset(self) -> None:
        """Start a new context, for which programs must be built again."""
        self.context = cl.Context([self._device])
        self.queue = cl.CommandQueue(self.context)

    def _buffer(self, flags: int, **contents: Any) -> Any:
        return cl.Buffer(self.context, flags, **contents)

    def _choose(self) -> Any:
        if "PYOPENCL_CTX" in os.environ:
            return cl.choose_devices(interactive=False)[0]
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        if not devices:
            raise RuntimeError("the drivers list none")
        # Oclgrind claims to be every type of device.
        return max(devices, key=lambda d: d.type & ~cl.device_type.DEFAULT == cl.device_type.GPU)

    def check_size(self, case: Case) -> None:
        room = self._device.max_mem_alloc_size - 2 * self._margin
        for name, tensor in case.tensors.items():
            if tensor.nbytes > room or tensor.size >= 2**31:
                raise Unsupported(f"`{name}` is too large for one buffer of the device")

    def lend(self, case: Case, second_placement: bool) -> AbstractContextManager[None]:
        """A context for one kernel's uploads, launches and downloads."""
        self._overread = case.contract.overread or 0
        return self._arena.lend(case.contract, second_placement) if self._arena else nullcontext()

    def upload(self, name: str, values: Array, is_input: bool, alignment: int = 1) -> Memory:
        """`alignment` is what the type of the kernel's pointer needs."""
        if self._arena:
            array = self._arena.place(name, values, is_input, alignment).array
            whole = self._buffer(cl.mem_flags.USE_HOST_PTR, hostbuf=array.reshape(-1).view("u1"))
            return Memory(whole, whole, values)
        start, end = self._margin, self._margin + values.nbytes
        spare = self._overread * is_input
        guards = guard_bytes(0, start, is_input), guard_bytes(end, end + spare + start, is_input)
        whole = self._buffer(cl.mem_flags.COPY_HOST_PTR, hostbuf=values.tobytes().join(guards))
        pointer = whole.get_sub_region(start, values.nbytes + spare) if start else whole
        return Memory(pointer, whole, values, guards)

    def flag(self) -> Memory:
        """An int of 0 for a kernel to set."""
        zero = np.zeros(1, np.int32)
        whole = self._buffer(cl.mem_flags.COPY_HOST_PTR, hostbuf=zero)
        return Memory(whole, whole, zero)

    def constants(self, values: Array) -> Any:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return self._buffer(flags, hostbuf=values)

    def download(self, memory: Memory, name: str) -> Array:
        contents = np.empty(memory.whole.size, np.uint8)
        cl.enqueue_copy(self.queue, contents, memory.whole)
        start = len(memory.guards[0])
        before, inside, after = np.split(contents, [start, start + memory.like.nbytes])
        check_guards(name, (before.tobytes(), after.tobytes()), memory.guards)
        return inside.view(memory.like.dtype).reshape(memory.like.shape)

    def finish(self) -> None:
        self.queue.finish()
