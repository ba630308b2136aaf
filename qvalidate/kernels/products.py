"""Kernels that sum products: convolutions and dense layers."""

import math
from collections.abc import Callable

import numpy as np

from qvalidate.kernels.pipeline import (
    assemble,
    encode,
    encode_accumulator,
    float_dot,
    integer_dot,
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
    bias = stages.bias(stages.inputs["bias"]) if op.bias else np.zeros(output.shape[-1], np.int8)
    bias = bias.astype(np.int64 if x.type.quantized else np.float32).reshape(groups, 1, -1)

    def block(at: Index) -> Array:
        patches = gather(at)
        *positions, taps, _ = patches.shape
        rows: Array = patches.reshape(math.prod(positions), taps, groups, -1).transpose(2, 0, 1, 3)
        rows = rows.reshape(groups, -1, terms)
        if not x.type.quantized:
            sums = float_dot(stages, rows, weights, bias)
            return encode(stages, sums.swapaxes(0, 1).reshape(*positions, -1), output, activation)
        offsets = stages.input_offset(x), stages.weight_offset(w) if not w.type.symmetric else 0
        acc = stages.accumulate(integer_dot(stages, rows, weights, offsets), bias)
        acc = acc.swapaxes(0, 1).reshape(*positions, -1)
        return encode_accumulator(
            stages, acc, x.step * np.ravel(scales(stages, w)), output, activation
        )

    filters = output.shape[-1]
    rows = min(_GATHERED_ELEMENTS // (terms * groups), 2 * BLOCK_ELEMENTS // filters)
    return assemble(output, len(output.shape) - 1, block, max(rows, 1) * filters)


def outside(stages: Stages) -> float:
    """The stored value that stands for real 0 around a convolution's input."""
    x = stages.case.tensors["input"]
    return stages.border(x.offset) if x.type.quantized else 0


def _patches(stages: Stages, positions: list[Array]) -> Callable[[Index], Array]:
    return Patches(stages.load("input"), positions, outside(stages)).__getitem__


def _convolve(stages: Stages, op: Grouped, positions: list[Array]) -> Array:
    weights = stages.load_weights("weights").reshape(op.groups, op.filters // op.groups, -1)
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
    weights = stages.load_weights("weights").reshape(math.prod(op.kernel), -1, op.multiplier)
    patches = _patches(stages, tap_positions_2d(stages, op, op.dilation))
    return gemm(stages, op, patches, np.ascontiguousarray(weights.transpose(1, 2, 0)))


@kernel(FullyConnected)
def fully_connected(stages: Stages, op: FullyConnected) -> Array:
    rows = stages.load("input")[..., np.newaxis, :]
    return gemm(stages, op, rows.__getitem__, stages.load_weights("weights")[np.newaxis])


@kernel(Rnn)
def rnn(stages: Stages, op: Rnn) -> Array:
    bias = stages.bias(stages.inputs["bias"]).astype(np.float32)
    total = float_dot(stages, stages.load("input"), stages.load_weights("weights"), bias)
    total = float_dot(
        stages, stages.load("hidden_state"), stages.load_weights("recurrent_weights"), total
    )
    return encode(stages, total, stages.case.tensors["output"], stages.fused(op.activation))
