"""The built-in kernels, with a fault if one is injected."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qvalidate.kernels.fault import Injection, run_confined
from qvalidate.kernels.registry import run_kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.verdict import STALE_STATE
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers


class Builtin(Target):
    follows_layout = False
    writes_all_it_allocates = True

    def __init__(self, variant: str = "") -> None:
        """`variant` is FAULT or FAULT@tail."""
        self._injection = Injection.parse(variant) if variant else None
        self.is_harmless = not variant.startswith(STALE_STATE)  # whose order of calls matters
        self._memory: dict[str, Any] = {}
        self.details = f"qvalidate's model kernels on NumPy {np.__version__}"
        if variant:
            self.details += f", with {variant} injected"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        if not self._injection:
            return run_kernel(Stages(case, inputs, self._memory))
        stages = self._injection.stages(case, inputs, self._memory)
        for name, values in run_confined(stages, self._injection.region).items():
            stages.store(values, buffers[name].memory)
        return buffers.arrays()
