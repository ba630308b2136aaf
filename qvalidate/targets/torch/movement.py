"""PyTorch's operators that rearrange elements."""

import math
from collections.abc import Sequence

from torch.nn import functional

from qvalidate.ops.movement import Pad
from qvalidate.targets.table import decline_unless, stored
from qvalidate.targets.torch.call import TABLE, Call, TorchTensor


def padded(x: TorchTensor, widths: Sequence[tuple[int, int]], value: float = 0) -> TorchTensor:
    """`widths` are those of the last axes."""
    return functional.pad(x, [side for sides in widths[::-1] for side in sides], value=value)


@TABLE("pad")
def pad(call: Call, op: Pad) -> TorchTensor:
    x = call.requantized(call["input"])
    if op.mode == "constant":
        value = op.value if call.quantized else stored(op.value, call.output).item()
        return padded(x, op.paddings, value)
    decline_unless(op.mode == "reflect", f"it has no padding mode {op.mode}")
    # It reflects only the last axes of a batch, so each axis takes its turn there.
    for axis, sides in enumerate(op.paddings):
        *others, length = x.transpose(axis, -1).shape
        rows = x.transpose(axis, -1).reshape(math.prod(others), 1, length)
        x = functional.pad(rows, sides, "reflect").reshape(*others, -1).transpose(axis, -1)
    return x
