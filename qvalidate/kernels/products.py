"""Kernels that sum products: convolutions and dense layers."""

import math
from collections.abc import Callable

import numpy as np

from qvalidate.kernels.mixed import is_scaled, load_scaled, scaled_dot
from qvalidate.kernels.pipeline import (
    assemble,
    encode,
    encode_accumulator,
    float_dot,
    integer_dot,
    load_codes,
    scales,
)
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.kernels.window import Patches, tap_positions, tap_positions_2d
from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Index
from qvalidate.ops.convolution import Conv2d, DepthwiseConv2d, Grouped
from qvalidate.ops.convolution_variants import Conv3d, TransposedConv2d
from qvalidate.ops.dense import FullyConnected, Rnn
from qvalidate.ops.products import Weighted

_GATHERED_ELEMENTS = 1 << 20


def gemm(stages: Stages, op: Weighted, gather: Callable[[Index], Array], weights: Array) -> Array:
    """`gather` gives [*positions, taps, channels]; `weights` is [groups, filters, terms]."""
    x, w, output = (stages.case.tensors[name] for name in ("input", "weights", "output"))
    groups, _, terms = weights.shape
    activation = stages.fused(op.activation)
    counts = op.sums_integers(stages.case.tensors)
    bias = stages.bias(stages.inputs["bias"]) if op.bias and counts else _real_bias(stages, op)
    bias = bias.astype(np.int64 if counts else np.float32).reshape(groups, 1, -1)

    def block(at: Index) -> Array:
        patches = gather(at)
        *positions, taps, _ = patches.shape
        rows: Array = patches.reshape(math.prod(positions), taps, groups, -1).transpose(2, 0, 1, 3)
        rows = rows.reshape(groups, -1, terms)
        if not counts:
            sums = float_dot(stages, rows, weights, bias)
            return encode(stages, sums.swapaxes(0, 1).reshape(*positions, -1), output, activation)
        offsets = stages.input_offset(x), stages.weight_offset(w) if not w.type.symmetric else 0
        acc = stages.accumulate(integer_dot(stages, rows, weights, offsets), bias)
        acc = acc.swapaxes(0, 1).reshape(*positions, -1)
        if not output.type.quantized:
            return acc.clip(output.type.lowest, output.type.highest).astype(output.dtype)
        return encode_accumulator(
            stages, acc, x.step * np.ravel(scales(stages, w)), output, activation
        )

    filters = output.shape[-1]
    rows = min(_GATHERED_ELEMENTS // (terms * groups), 2 * BLOCK_ELEMENTS // filters)
    return assemble(output, len(output.shape) - 1, block, max(rows, 1) * filters)


def _real_bias(stages: Stages, op: Weighted) -> Array:
    if not op.bias:
        return np.zeros(stages.case.tensors["output"].shape[-1], np.float32)
    return stages.case.tensors["bias"].decode(stages.bias(stages.inputs["bias"])).astype(np.float32)


def _operand(stages: Stages, name: str) -> Array:
    return load_scaled(stages, name).real if is_scaled(stages.case) else load_codes(stages, name)


def outside(stages: Stages) -> float:
    """The stored value that stands for real 0 around a convolution's input."""
    x = stages.case.tensors["input"]
    return stages.border(x.offset) if x.type.quantized and not is_scaled(stages.case) else 0


def _patches(stages: Stages, positions: list[Array]) -> Callable[[Index], Array]:
    return Patches(_operand(stages, "input"), positions, outside(stages)).__getitem__


def _convolve(stages: Stages, op: Grouped, positions: list[Array]) -> Array:
    weights = _operand(stages, "weights").reshape(op.groups, op.filters // op.groups, -1)
    return gemm(stages, op, _patches(stages, positions), weights)


@kernel(Conv2d)
def conv2d(stages: Stages, op: Conv2d) -> Array:
    return _convolve(stages, op, tap_positions_2d(stages, op, op.dilation))


@kernel(Conv3d)
def conv3d(stages: Stages, op: Conv3d) -> Array:
    assert op.padding != "same"  # a case's parameters are resolved
    counts = stages.case.tensors["output"].shape[1:4]
    return _convolve(
        stages, op, tap_positions(stages, counts, op.kernel, op.stride, op.padding, op.dilation)
    )


@kernel(TransposedConv2d)
def transposed_conv2d(stages: Stages, op: TransposedConv2d) -> Array:
    """Gathers for each output the pixels that reach it. A tap between two pixels reads a border."""
    assert op.padding != "same"
    counts, leads = stages.case.tensors["output"].shape[1:3], stages.leading_padding(op.padding)
    axes = zip(
        counts,
        op.kernel,
        stages.strides(op.stride),
        stages.dilations(op.dilation),
        leads,
        strict=True,
    )
    positions = []
    for count, taps, step, gap, lead in axes:
        pixel, rest = np.divmod(np.arange(count)[:, None] + lead - np.arange(taps) * gap, step)
        positions.append(np.where(rest == 0, pixel, -1))
    return _convolve(stages, op, positions)


@kernel(DepthwiseConv2d)
def depthwise_conv2d(stages: Stages, op: DepthwiseConv2d) -> Array:
    weights = _operand(stages, "weights").reshape(math.prod(op.kernel), -1, op.multiplier)
    patches = _patches(stages, tap_positions_2d(stages, op, op.dilation))
    return gemm(stages, op, patches, np.ascontiguousarray(weights.transpose(1, 2, 0)))


@kernel(FullyConnected)
def fully_connected(stages: Stages, op: FullyConnected) -> Array:
    if is_scaled(stages.case):
        x, output = load_scaled(stages, "input"), stages.case.tensors["output"]
        rows = x.each(lambda values: values.reshape(-1, values.shape[-1]))
        sums = scaled_dot(stages, rows, load_scaled(stages, "weights"), _real_bias(stages, op))
        return encode(stages, sums.reshape(output.shape), output, stages.fused(op.activation))
    codes = load_codes(stages, "input")[..., np.newaxis, :]
    return gemm(stages, op, codes.__getitem__, load_codes(stages, "weights")[np.newaxis])


@kernel(Rnn)
def rnn(stages: Stages, op: Rnn) -> Array:
    bias = stages.bias(stages.inputs["bias"]).astype(np.float32)
    total = float_dot(stages, stages.load("input"), stages.load_weights("weights"), bias)
    total = float_dot(
        stages, stages.load("hidden_state"), stages.load_weights("recurrent_weights"), total
    )
    return encode(stages, total, stages.case.tensors["output"], stages.fused(op.activation))
