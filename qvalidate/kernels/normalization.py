"""Normalization kernels."""

import numpy as np

from qvalidate.kernels.pipeline import assemble, decode, encode, float_sum
from qvalidate.kernels.reduction import as_rows
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index
from qvalidate.ops import normalization as ops
from qvalidate.ops.group_norm import GroupNorm


def _coefficient(stages: Stages, op: ops.Normalization, name: str) -> Array:
    shape = stages.case.tensors["input"].shape
    stored = stages.bias(stages.inputs[name]) if name == "beta" else stages.load_weights(name)
    others = set(range(len(shape))) - set(op.coefficient_axes(shape))
    return np.expand_dims(stored.astype(np.float32), tuple(others))


@kernel(ops.BatchNorm)
def batch_norm(stages: Stages, op: ops.BatchNorm) -> Array:
    """Folds the statistics into one gain and shift for each channel."""
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    mean, variance, gamma, beta = (_coefficient(stages, op, name) for name in op.coefficients)
    gain = gamma / np.sqrt(variance + np.float32(stages.parameter(op, "epsilon")))
    shift, stored, activation = (
        beta - mean * gain,
        stages.walk(stages.load("input")),
        stages.fused(op.activation),
    )

    def block(at: Index) -> Array:
        return encode(stages, decode(stages, stored[at], x) * gain + shift, output, activation)

    return assemble(output, op.axis % stored.ndim, block)


@kernel(ops.LayerNorm, ops.RmsNorm, ops.InstanceNorm, ops.L2Norm, GroupNorm)
def row_normalization(stages: Stages, op: ops.RowNormalization) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    stored, axes = stages.load("input"), op.row_axes(x.shape)
    epsilon = np.float32(stages.parameter(op, "epsilon"))
    coefficients = {name: _coefficient(stages, op, name) for name in op.coefficients}
    if isinstance(op, GroupNorm):  # as [N, positions, groups, channels of a group]
        stored, axes = stored.reshape(len(stored), -1, op.groups, x.shape[-1] // op.groups), (1, 3)
        coefficients = {name: c.reshape(op.groups, -1) for name, c in coefficients.items()}
    length = np.prod([stored.shape[axis] for axis in axes], dtype=np.float32)

    def total(values: Array) -> Array:
        terms = stages.terms(as_rows(values, axes))
        sums = float_sum(stages, terms) if x.type.is_float else np.ascontiguousarray(terms).sum(-1)
        return np.expand_dims(sums, axes)

    def block(at: Index) -> Array:
        if op.centres:  # any offset would do, since it leaves with the mean
            values = (stored[at].astype(np.float32) - x.offset) * x.step
            values -= total(values) / length
        else:
            values = decode(stages, stored[at], x)
        squares = total(values * values)
        clamps = isinstance(op, ops.L2Norm)
        values = values / np.sqrt(
            np.maximum(squares, epsilon) if clamps else squares / length + epsilon
        )
        values = values * coefficients.get("gamma", 1) + coefficients.get("beta", 0)
        return encode(stages, values.reshape(stages.inputs["input"][at].shape), output)

    return assemble(output, min(axes), block)
