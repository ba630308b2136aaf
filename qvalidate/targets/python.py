"""A user's Python file, with one function for each operator."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import Unsupported
from qvalidate.suite.plugins import import_file
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers


@cache
def _takes_out(function: Callable[..., Any]) -> bool:
    return "out" in inspect.signature(function).parameters


class PythonFile(Target):
    def __init__(self, path: str) -> None:
        self._module = import_file(Path(path))
        self._name = Path(path).name
        self.details = f"Python kernels in {self._name}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        function = getattr(self._module, case.op.name, None)
        if not callable(function):
            raise Unsupported(f"{self._name} has no function named {case.op.name}")
        arguments = {**dict.fromkeys(case.op.optional_inputs), **inputs}
        if not _takes_out(function):
            return function(case, **arguments)
        outputs = buffers.arrays()
        out = outputs["output"] if case.op.outputs == ("output",) else dict(outputs)
        function(case, **arguments, out=out)
        return outputs
