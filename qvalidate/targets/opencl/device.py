"""An OpenCL device, and memory on it between guard bytes."""

import os
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import GuardOverwritten, InputError, Unsupported
from qvalidate.targets.buffers import GUARD_BYTES


class Memory(NamedTuple):
    pointer: Any  # what the kernel is given
    whole: Any  # the same, with its guards
    like: Array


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
        length = max(GUARD_BYTES, device.mem_base_addr_align // 8)
        self._guard = np.random.default_rng(0).bytes(length)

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
        room = self._device.max_mem_alloc_size - 2 * len(self._guard)
        for name, tensor in case.tensors.items():
            if tensor.nbytes > room or tensor.size >= 2**31:
                raise Unsupported(f"`{name}` is too large for one buffer of the device")

    def upload(self, values: Array, defined: bool = True) -> Memory:
        """`defined` is false for contents that a kernel has no business reading."""
        contents = b"".join((self._guard, values.tobytes(), self._guard))
        whole = self._buffer(cl.mem_flags.COPY_HOST_PTR, hostbuf=contents)
        pointer = whole.get_sub_region(len(self._guard), values.nbytes) if self._guard else whole
        return Memory(pointer, whole, values)

    def constants(self, values: Array) -> Any:
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return self._buffer(flags, hostbuf=values)

    def download(self, memory: Memory, name: str) -> Array:
        contents = np.empty(memory.whole.size, np.uint8)
        cl.enqueue_copy(self.queue, contents, memory.whole)
        before, inside, after = np.split(contents, len(self._guard) + np.r_[0, memory.like.nbytes])
        for past_end, guard in ((False, before), (True, after)):
            if guard.tobytes() != self._guard:
                raise GuardOverwritten(name, past_end)
        return inside.view(memory.like.dtype).reshape(memory.like.shape)

    def finish(self) -> None:
        self.queue.finish()
