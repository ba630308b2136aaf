"""Kernels that copy elements by index."""

import numpy as np

from qvalidate.kernels.pipeline import assemble, decode, encode
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, padded
from qvalidate.numerics.rounding import to_float
from qvalidate.ops.movement import Pad
from qvalidate.records.tensor import TensorInfo


def recoded(stages: Stages, stored: Array, source: TensorInfo, output: TensorInfo) -> Array:
    """Stored values of `source`, already in the output's shape, in the output's encoding."""
    if source.encodes_like(output):
        return stored
    return assemble(
        output, stored.ndim, lambda at: encode(stages, decode(stages, stored[at], source), output)
    )


def constant(stages: Stages, real: float, tensor: TensorInfo) -> float:
    """The stored value of a border that stands for `real`."""
    if tensor.type.is_float:
        return float(to_float(np.array([real]), tensor.type)[0])
    return stages.border(tensor.encode(np.array([real]))[0])


@kernel(Pad)
def pad(stages: Stages, op: Pad) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    values = recoded(stages, stages.inputs["input"], x, output._replace(shape=x.shape))
    leads = stages.leading_padding([side for sides in op.paddings for side in sides])
    axes = list(zip(leads, x.shape, output.shape, strict=True))
    if op.mode == "constant":
        widths = [(lead, total - size - lead) for lead, size, total in axes]
        return padded(values, widths, constant(stages, stages.parameter(op, "value"), output))
    # A mirror repeats with this period; `symmetric` shows the edge element twice.
    twice = op.mode == "symmetric"
    for axis, (lead, size, total) in enumerate(axes):
        period = max(1, 2 * (size - 1 + twice))
        phase = (np.arange(total) - lead) % period
        values = values.take(np.where(phase < size, phase, period - twice - phase), axis)
    return values
