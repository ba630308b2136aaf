"""A fault is a set of stages with one of them replaced."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from qvalidate.kernels.registry import run_kernel
from qvalidate.kernels.stages import LANES, Stages
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError, unknown
from qvalidate.records.registry import Registry
from qvalidate.records.tensor import TensorInfo
from qvalidate.records.verdict import Region

# Each name's forms. The first is the one that is injected; real kernels also show the others.
FAULTS = Registry[str, list[type["Fault"]]]("qvalidate.kernels.faults")


_STAGES = frozenset(name for name in vars(Stages) if not name.startswith("_"))


class Symptoms(Protocol):
    """What can be seen of a wrong result without replaying anything."""

    @property
    def output(self) -> Array:
        """The first one that is wrong."""

    @property
    def largest(self) -> float:
        """The largest error, in stored values."""

    @property
    def only_at_limits(self) -> bool:
        """Whether every wrong element should have held the result's least or greatest value."""


class Fault(Stages):
    """A subclass's docstring says what goes wrong. Its own subclasses are other forms of it."""

    name: ClassVar[str]
    shows_with: ClassVar[str]  # the data that exposes it
    fix: ClassVar[str]
    is_variation: ClassVar[bool] = False  # differs from the reference, but is no bug
    fits_tail: ClassVar[bool] = False  # real kernels have it in the scalar tail alone
    at_limits: ClassVar[bool] = False  # changes only results that are clamped
    flattens: ClassVar[bool] = False  # an output of one value is typical of it
    reads_beyond: ClassVar[bool] = False  # some results depend on memory that no replay knows

    replaces: ClassVar[frozenset[str]] = frozenset()  # the names of stages

    def __init_subclass__(cls, listed: bool = True) -> None:
        cls.replaces = frozenset(s for s in _STAGES if getattr(cls, s) is not getattr(Stages, s))
        if listed and hasattr(cls, "name"):
            FAULTS.loaded.setdefault(cls.name, []).append(cls)

    @staticmethod
    def applies(case: Case) -> bool:
        """Whether a kernel that has the replaced stage could have this fault in these types."""
        return True

    @classmethod
    def misread(cls, case: Case) -> Case:
        """The case as this form sees it. A fault's first form must replace a stage instead."""
        return case

    @classmethod
    def admits(cls, symptoms: Symptoms) -> bool:
        """False if no replay could show these symptoms, which spares making one."""
        return not cls.at_limits or symptoms.only_at_limits

    @staticmethod
    def figures(case: Case) -> str:
        """The values of this case that the fault turns on."""
        return ""


def with_tensor(case: Case, name: str, tensor: TensorInfo) -> Case:
    return replace(case, tensors={**case.tensors, name: tensor})


def reset(case: Case, **parameters: Any) -> Case:
    return replace(case, op=case.op.model_copy(update=parameters))


def encoding(case: Case, name: str) -> str:
    tensor = case.tensors[name]
    return f"scale {np.ravel(tensor.step)[0]:.4g} and offset {tensor.offset}"


def stated(case: Case, *parameters: str) -> str:
    """A sentence with the values of those of `parameters` that the case has."""
    known = vars(case.op)
    values = [f"{name} is {json.dumps(known[name])}" for name in parameters if name in known]
    return f"Here {' and '.join(values)}." if values else ""


def vary(form: type[Fault], description: str, **attributes: object) -> None:
    """List another form of a fault, which differs from `form` only in class attributes."""
    type(form.__name__, (form,), {"__doc__": description, **attributes})


class StageCall(NamedTuple):
    stage: str
    arguments: tuple[Any, ...]
    result: Any


def _observed(stage: str) -> Callable[..., Any]:
    sound = getattr(Stages, stage)

    def run(self: Stages, *arguments: Any) -> Any:
        result = sound(self, *arguments)
        self.memory["observer"](StageCall(stage, arguments, result))
        return result

    return run


_Observed = type("Observed", (Stages,), {stage: _observed(stage) for stage in _STAGES})


def trace(case: Case, inputs: Mapping[str, Array], observer: Callable[[StageCall], object]) -> None:
    """Run the sound kernel, and show `observer` each call of a stage."""
    run_kernel(_Observed(case, inputs, {"observer": observer}))


def stages_used(case: Case, inputs: Mapping[str, Array]) -> frozenset[str]:
    """The stages that the built-in kernel goes through for this case."""
    used = {"store"}
    trace(case, inputs, lambda call: used.add(call.stage))
    return frozenset(used)


def applicable_faults(case: Case, inputs: Mapping[str, Array]) -> list[str]:
    """The faults that a kernel for this case could have, whether or not its data shows them."""
    used = stages_used(case, inputs)
    return [
        name for name, (form, *_) in FAULTS.items() if form.applies(case) and used & form.replaces
    ]


class Injection(NamedTuple):
    fault: str
    region: Region = "all"

    @classmethod
    def parse(cls, text: str) -> "Injection":
        name, at, region = text.partition("@")
        if name not in FAULTS:
            raise InputError(unknown("fault", name, FAULTS))
        if at and region != "tail":
            raise InputError(f"a fault can be confined only to @tail, not to @{region}")
        return cls(name, "tail" if at else "all")

    def __str__(self) -> str:
        return self.fault + ("@tail" if self.region == "tail" else "")

    def stages(self, case: Case, inputs: Mapping[str, Array], memory: dict[str, Any]) -> Stages:
        form = FAULTS[self.fault][0]
        return (form if form.applies(case) else Stages)(case, inputs, memory)


def tail(shape: Shape, lanes: int = LANES) -> Array:
    """A mask along the innermost axis of what a vector loop leaves to scalar code."""
    return np.arange(shape[-1]) >= shape[-1] - shape[-1] % lanes


def run_confined(stages: Stages, region: Region) -> Mapping[str, Array]:
    """Run `stages` in `region`, and sound ones elsewhere."""
    outputs = run_kernel(stages)
    if region == "all":
        return outputs
    body = run_kernel(Stages(stages.case, stages.inputs, {}))
    return {name: np.where(tail(y.shape), y, body[name]) for name, y in outputs.items()}
