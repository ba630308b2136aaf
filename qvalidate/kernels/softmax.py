"""The softmax kernel."""

import numpy as np

from qvalidate.kernels.pipeline import assemble, encode, float_sum
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index
from qvalidate.ops.softmax import Softmax


@kernel(Softmax)
def softmax(stages: Stages, op: Softmax) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    stored, gain = stages.load("input"), stages.parameter(op, "beta") * x.step

    def block(at: Index) -> Array:
        rows = stored[at].swapaxes(op.axis, -1).astype(np.float32)
        peak = (rows.max if gain >= 0 else rows.min)(axis=-1, keepdims=True)
        exponents = stages.below_peak(rows, peak) * gain
        powers = np.exp(exponents)
        terms = stages.terms(powers)
        total = float_sum(stages, terms) if x.type.is_float else np.ascontiguousarray(terms).sum(-1)
        total = total[..., np.newaxis]
        result = exponents - np.log(total) if op.log else powers * (1 / total)
        return encode(stages, result, output).swapaxes(op.axis, -1)

    return assemble(output, op.axis % stored.ndim, block)
