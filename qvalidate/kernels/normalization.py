"""Normalization kernels."""

import numpy as np

from qvalidate.kernels.pipeline import assemble, decode, encode, float_sum
from qvalidate.kernels.reduction import gathered
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index
from qvalidate.ops import normalization as ops


def _coefficient(k: Stages, op: ops.Normalization, name: str) -> Array:
    shape = k.case.tensors["input"].shape
    stored = k.bias(k.inputs[name]) if name == "beta" else k.load_weights(name)
    others = set(range(len(shape))) - set(op.coefficient_axes(shape))
    return np.expand_dims(stored.astype(np.float32), tuple(others))


@kernel(ops.BatchNorm)
def batch_norm(k: Stages, op: ops.BatchNorm) -> Array:
    """Folds the statistics into one gain and shift for each channel."""
    x, output = k.case.tensors["input"], k.case.tensors["output"]
    mean, variance, gamma, beta = (_coefficient(k, op, name) for name in op.coefficients)
    gain = gamma / np.sqrt(variance + np.float32(k.parameter(op, "epsilon")))
    shift, stored, activation = beta - mean * gain, k.walk(k.load("input")), k.fused(op.activation)

    def block(at: Index) -> Array:
        return encode(k, decode(k, stored[at], x) * gain + shift, output, activation)

    return assemble(output, op.axis % stored.ndim, block)


@kernel(ops.LayerNorm, ops.RmsNorm, ops.InstanceNorm, ops.L2Norm)
def row_normalization(k: Stages, op: ops.RowNormalization) -> Array:
    x, output = k.case.tensors["input"], k.case.tensors["output"]
    stored, axes = k.load("input"), op.row_axes(x.shape)
    epsilon = np.float32(k.parameter(op, "epsilon"))
    length = np.prod([x.shape[axis] for axis in axes], dtype=np.float32)
    coefficients = {name: _coefficient(k, op, name) for name in op.coefficients}

    def total(values: Array) -> Array:
        terms = k.terms(gathered(values, axes))
        sums = float_sum(k, terms) if x.type.is_float else np.ascontiguousarray(terms).sum(-1)
        return np.expand_dims(sums, axes)

    def block(at: Index) -> Array:
        if op.centres:  # any offset would do, since it leaves with the mean
            values = (stored[at].astype(np.float32) - x.offset) * x.step
            values -= total(values) / length
        else:
            values = decode(k, stored[at], x)
        squares = total(values * values)
        clamps = isinstance(op, ops.L2Norm)
        values = values / np.sqrt(
            np.maximum(squares, epsilon) if clamps else squares / length + epsilon
        )
        return encode(
            k, values * coefficients.get("gamma", 1) + coefficients.get("beta", 0), output
        )

    return assemble(output, min(axes), block)
