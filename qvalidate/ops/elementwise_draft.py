"""The float32 draft of a large elementwise case: the operator's own formula, on float32 values."""

from collections.abc import Callable, Sequence

import numpy as np

from qvalidate.numerics.arrays import Array, Index, blocks
from qvalidate.numerics.dtypes import F32
from qvalidate.records.activation import LeastError
from qvalidate.records.exact import Draft, Exact
from qvalidate.records.tensor import Operand, TensorInfo

Formula = Callable[[Sequence[Operand], TensorInfo], Exact]


class _InFloat32(Operand):
    @property
    def real(self) -> Array:
        return self.stored


def elementwise_draft(
    formula: Formula, operands: Sequence[Operand], output: TensorInfo, least: LeastError
) -> Draft | None:
    """Half of the `least` error is the kernel's, and half is left for NumPy's float32 functions."""
    if not all(t.type is F32 and not t.quantization for t in (output, *(x[0] for x in operands))):
        return None
    spread = [x.holding(np.broadcast_to(x.stored, output.shape)) for x in operands]
    values = np.empty(output.shape, np.float32)
    for at in blocks(output.shape):
        rough = formula([_InFloat32(x.tensor, x.stored[at]) for x in spread], output)
        if rough.valid is not None:
            return None
        values[at] = rough.activation(rough.value) if rough.activation else rough.value

    def error(y: Array) -> Array | float:
        if not least.roundoffs:
            return 0.0
        size = np.abs(y)
        if least.floor:
            size.clip(least.floor, np.inf, out=size)
        size *= least.roundoffs / 2 * F32.unit_roundoff
        return size

    def evaluate(at: Index) -> Exact:
        return Exact(values[at], error=lambda _: error(values[at]))

    def exactly(places: Array) -> Exact:
        return formula([x.holding(x.stored.flat[places]) for x in spread], output)

    return Draft(evaluate, len(output.shape), exactly=exactly, values=values)
