"""A caller's output or function as a target."""

from collections.abc import Mapping
from typing import Any

from qvalidate.api.arguments import Arguments
from qvalidate.numerics.arrays import Array, same_bits
from qvalidate.records.case import Case
from qvalidate.records.errors import InputChanged
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.foreign import like, to_numpy


class CallersOutput(Target):
    details = "the given output"
    questions = "none"
    copies_inputs = True

    def __init__(self, given: Arguments) -> None:
        self._given = given
        self.returned: Mapping[str, Any] = {}

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        return self._given.as_outputs(self._given.outputs, case)


class CallersKernel(CallersOutput):
    """It gets copies, so nothing that it does can reach the caller's arrays."""

    questions = "arrays"  # it is told neither parameters nor scales

    def __init__(self, given: Arguments) -> None:
        super().__init__(given)
        self.details = getattr(given.kernel, "__name__", "the given kernel")

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        given, arguments = self._given, dict(self._given.originals)
        held = {name: given.as_held(name, values) for name, values in inputs.items()}
        arguments |= {name: like(arguments[name], values) for name, values in held.items()}
        buffers.spoil_freed_memory()
        self.returned = given.by_output(given.kernel(**arguments))
        for name, values in held.items():
            may_change = case.in_place and name == "input"
            if not (may_change or same_bits(to_numpy(arguments[name]), values)):
                raise InputChanged(name)
        return given.as_outputs(self.returned, case)
