"""Oclgrind, a simulated device that checks every access. It reports only through its log."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError, KernelFailure, Unsupported
from qvalidate.targets.opencl.device import Device, Memory

MOST_WORK = 20_000  # in passes over one element
_FIRST_REPORT_BYTES = 8000


def _driver() -> Path:
    if wrapper := shutil.which("oclgrind"):
        for driver in Path(wrapper).resolve().parents[1].glob("lib*/**/liboclgrind-rt-icd.so"):
            return driver
    raise InputError("Oclgrind is not installed; Debian's package is oclgrind")


class Oclgrind(Device):
    # The optimizer would remove uninitialized reads, and emits instructions that Oclgrind lacks.
    build_options = ("-cl-opt-disable",)

    def __init__(self, source: Path) -> None:
        self._source = source
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryDirectory(prefix="qvalidate-") as folder:
            Path(folder, "oclgrind.icd").write_text(f"{_driver()}\n")
            os.environ.pop("OCLGRIND_QUICK", None)  # which skips most work items
            os.environ.update(
                OCL_ICD_VENDORS=folder,
                OCLGRIND_LOG=f"/dev/fd/{self._log.fileno()}",
                OCLGRIND_UNINITIALIZED="1",
                OCLGRIND_DATA_RACES="1",
                OCLGRIND_NUM_THREADS="1",
                # The limit is for the whole process, and later cases would pass in silence.
                OCLGRIND_MAX_ERRORS=str(2**31 - 1),
            )
            super().__init__()
        self._margin = 0  # bounds are checked buffer by buffer, so sizes must be exact

    def reset(self) -> None:
        # Oclgrind takes a new buffer for the freed one whose address it gets, and then misjudges
        # what is initialized. So each case has its own context, in which nothing is freed.
        self._kept: list[Any] = []
        super().reset()

    def _buffer(self, flags: int, **contents: Any) -> Any:
        self._kept.append(buffer := super()._buffer(flags, **contents))
        return buffer

    def _choose(self) -> Any:
        for platform in cl.get_platforms():
            if platform.name == "Oclgrind":
                return platform.get_devices()[0]
        raise InputError("this process has loaded other OpenCL drivers, so Oclgrind cannot start")

    def check_size(self, case: Case) -> None:
        if case.op.work(case.tensors) > MOST_WORK:
            raise Unsupported("the case is too large to simulate")

    def upload(self, name: str, values: Array, is_input: bool, alignment: int = 1) -> Memory:
        if is_input:
            return super().upload(name, values, is_input)
        # A mapping for reading is the simulator's own memory, and it does not see us write there.
        whole = self._buffer(cl.mem_flags.READ_WRITE, size=values.nbytes)
        mapped, _ = cl.enqueue_map_buffer(
            self.queue, whole, cl.map_flags.READ, 0, values.nbytes, np.uint8
        )
        with mapped.base:
            mapped[:] = np.frombuffer(values.tobytes(), np.uint8)
        return Memory(whole, whole, values)

    def finish(self) -> None:
        super().finish()
        # A new context empties the log.
        text = os.pread(self._log.fileno(), _FIRST_REPORT_BYTES, 0).decode(errors="replace")
        if not text:
            return
        if fatal := re.match(r"\s*OCLGRIND FATAL ERROR.*\n(.*)", text):
            raise Unsupported(f"cannot be simulated by Oclgrind: {fatal[1]}")
        raise KernelFailure(f"Oclgrind: {self._first_problem(text)}")

    def _first_problem(self, log: str) -> str:
        """Without addresses, so that cases which fail alike say the same."""
        problem = re.sub(r" (at|to)( \w+)? (memory )?address 0x\w+", "", log.strip().split("\n")[0])
        if not (place := re.search(r"At line (\d+) \(column \d+\) of (.*):\n(.*)", log)):
            return problem
        line, file, code = place.groups()
        if file != "input.cl":
            return f"{problem}, at {file}:{line}"
        return f"{problem}, at {self._source.name}:{line}: {code.strip()}"
