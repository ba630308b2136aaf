"""Which kernel serves which operator, and running one."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array
from qvalidate.records.errors import Unsupported
from qvalidate.records.operator import Operator

Kernel = Callable[[Stages, Any], Array | Mapping[str, Array]]
K = TypeVar("K", bound=Kernel)

KERNELS: dict[str, Kernel] = {}


def kernel(*operators: type[Operator]) -> Callable[[K], K]:
    def register(function: K) -> K:
        KERNELS.update({operator.name: function for operator in operators})
        return function

    return register


def run_kernel(stages: Stages) -> Mapping[str, Array]:
    op = stages.case.op
    if op.name not in KERNELS:
        raise Unsupported(f"there is no built-in kernel for {op.name}")
    outputs = KERNELS[op.name](stages, op)
    return outputs if isinstance(outputs, Mapping) else {op.outputs[0]: outputs}
