"""A caller's output or function as a target."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from qvalidate.api.arguments import Arguments
from qvalidate.numerics.arrays import Array, Shape, same_bits
from qvalidate.records.case import Case
from qvalidate.records.errors import InputChanged
from qvalidate.targets.arena import Arena
from qvalidate.targets.base import Outputs, Questions, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.foreign import is_torch, to_numpy
from qvalidate.targets.loans import Loan


class CallersOutput(Target):
    details = "the given output"
    questions: Questions = "none"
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
        given, arguments, loans = self._given, dict(self._given.originals), []
        held = {name: given.as_held(name, values) for name, values in inputs.items()}
        # Guard pages would take a signal handler, which is not ours to set in a caller's process.
        arena = Arena(fenced=False)
        with arena.lend(case.contract, buffers.second_placement):
            for name, values in held.items():
                original = arguments[name]
                if is_torch(original) or isinstance(original, np.ndarray | np.generic):
                    memory, strides = _laid_out(values, original)
                    device = original.device if is_torch(original) else None
                    loans.append(Loan(arena.place(name, memory, is_input=True), device))
                    arguments[name] = loans[-1].viewed(values, strides)
                else:
                    arguments[name] = _in_library_of(original, values)
            buffers.spoil_freed_memory()
            self.returned = given.by_output(given.kernel(**arguments))
            for loan in loans:
                loan.returned()
        for name, values in held.items():
            may_change = case.in_place and name == "input"
            if not (may_change or same_bits(to_numpy(arguments[name]), values)):
                raise InputChanged(name)
        return given.as_outputs(self.returned, case)


def _laid_out(values: Array, original: Any) -> tuple[Array, Shape | None]:
    """Memory that holds `values`, and the strides of `original` if they can lie there at those."""
    if not values.ndim or tuple(original.shape) != values.shape:
        return np.atleast_1d(values), None
    size = values.itemsize
    strides = original.stride() if is_torch(original) else [s // size for s in original.strides]
    reaches = [(length - 1) * step for length, step in zip(values.shape, strides, strict=True)]
    memory = np.zeros(1 + sum(map(abs, reaches)), values.dtype)
    first, steps = -sum(reach for reach in reaches if reach < 0), [s * size for s in strides]
    laid: Array = np.ndarray(values.shape, values.dtype, memory, first * size, steps)
    laid[...] = values
    # Strides that repeat an element hold only values that repeat too.
    return (
        (memory, tuple(strides)) if laid.flags.forc or same_bits(laid, values) else (values, None)
    )


def _in_library_of(original: Any, values: Array) -> Any:
    library = sys.modules[type(original).__module__.partition(".")[0]]
    if hasattr(original, "__array_namespace__"):
        library = original.__array_namespace__()
    if hasattr(library, "asarray"):
        return library.asarray(values.copy())
    if not same_bits(to_numpy(original), values):
        raise NotImplementedError(f"a {type(original).__name__} cannot be made from other values")
    return original
