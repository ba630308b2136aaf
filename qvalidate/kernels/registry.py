"""Which kernel serves which operator, and running one."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, TypeVar

from qvalidate.kernels.stages import Stages
from qvalidate.kernels.tflite import as_declared
from qvalidate.numerics.arrays import Array
from qvalidate.records.errors import Unsupported
from qvalidate.records.operator import Operator
from qvalidate.records.registry import Registry

Kernel = Callable[[Stages, Any], Array | Mapping[str, Array]]
K = TypeVar("K", bound=Kernel)

# By class, since a plug-in's operator may have a shipped one's name.
KERNELS = Registry[type[Operator], Kernel]("qvalidate.kernels", attrgetter("__name__"))


def kernel(*operators: type[Operator]) -> Callable[[K], K]:
    def register(function: K) -> K:
        KERNELS.update(dict.fromkeys(operators, function))
        return function

    return register


def run_kernel(stages: Stages) -> Mapping[str, Array]:
    return as_declared(stages, _run)


def _run(stages: Stages) -> Mapping[str, Array]:
    op = stages.case.op
    if type(op) not in KERNELS:
        raise Unsupported(f"there is no built-in kernel for {op.name}")
    outputs = KERNELS[type(op)](stages, op)
    return outputs if isinstance(outputs, Mapping) else {op.outputs[0]: outputs}
