"""Kernels that work out an address for each output element, and copy from there."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from qvalidate.kernels.movement import constant, recoded
from qvalidate.kernels.pipeline import assemble, decode, encode
from qvalidate.kernels.registry import kernel
from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, Index, Shape, padded
from qvalidate.ops.joining import Concat, Split
from qvalidate.ops.rearrangement import (
    ChannelShuffle,
    Gather,
    Reshape,
    Reverse,
    Slice,
    Tile,
    Transpose,
)
from qvalidate.ops.resize import Resize
from qvalidate.ops.space import BatchToSpace, Blocked, DepthToSpace, SpaceToBatch, SpaceToDepth
from qvalidate.records.operator import Operator

# One array for each of a nest of loops. An element's address is the sum of an item from each.
Offsets = Sequence[Array]


def gathered(stages: Stages, source: Array, offsets: Offsets, name: str = "output") -> Array:
    """The output `name`, from the input's stored values in `source`."""
    output, memory = stages.case.tensors[name], source.ravel()
    x = stages.case.tensors["input"]._replace(shape=tuple(map(len, offsets)))

    def block(at: Index) -> Array:
        parts = [
            *(loop[part] for loop, part in zip(offsets, at, strict=False)),
            *offsets[len(at) :],
        ]
        return memory.take(reduce(np.add.outer, parts), mode="wrap")

    return recoded(stages, assemble(x, len(offsets), block).reshape(output.shape), x, output)


def _pitches(shape: Shape) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _offsets(shape: Shape, indices: Mapping[int, Array]) -> Offsets:
    """Visits `indices` on the axes that it names, and every element of the others."""
    chosen = {axis % len(shape): index for axis, index in indices.items()}
    return [chosen.get(a, np.arange(shape[a])) * pitch for a, pitch in enumerate(_pitches(shape))]


def _slice(stages: Stages, op: Slice, shape: Shape, out: Shape) -> Offsets:
    assert op.begin
    axes = zip(op.begin, stages.parameter(op, "strides") or [1] * len(out), out, strict=True)
    return _offsets(shape, {a: at + step * np.arange(n) for a, (at, step, n) in enumerate(axes)})


def _shuffle(stages: Stages, op: ChannelShuffle, shape: Shape, out: Shape) -> Offsets:
    place, group = divmod(np.arange(shape[op.axis]), op.groups)
    return _offsets(shape, {op.axis: group * (shape[op.axis] // op.groups) + place})


def _space_to_depth(stages: Stages, op: SpaceToDepth, shape: Shape, out: Shape) -> Offsets:
    (image, row, pixel, _), (n, y, x, c) = _pitches(shape), map(np.arange, out)
    dcr = stages.parameter(op, "mode") == "dcr"
    cell, channel = divmod(c, shape[3]) if dcr else divmod(c, op.area)[::-1]
    down, across = divmod(cell, op.block[1])
    within = down * row + across * pixel + channel
    return n * image, y * op.block[0] * row, x * op.block[1] * pixel, within


def _spread(op: Blocked, shape: Shape, y: Array, x: Array, cell: int) -> tuple[Array, Array]:
    """The offsets of output rows and columns, where the cells of a block lie `cell` apart."""
    (_, row, pixel, _), (rows, columns) = _pitches(shape), op.block
    return y // rows * row + y % rows * columns * cell, x // columns * pixel + x % columns * cell


def _depth_to_space(stages: Stages, op: DepthToSpace, shape: Shape, out: Shape) -> Offsets:
    n, y, x, c = map(np.arange, out)
    cell, channel = (out[3], 1) if stages.parameter(op, "mode") == "dcr" else (1, op.area)
    return n * _pitches(shape)[0], *_spread(op, shape, y, x, cell), c * channel


def _batch_to_space(stages: Stages, op: BatchToSpace, shape: Shape, out: Shape) -> Offsets:
    (n, y, x, c), image = map(np.arange, out), _pitches(shape)[0]
    top, left = stages.leading_padding(op.sides)
    return n * image, *_spread(op, shape, y + top, x + left, out[0] * image), c


_ADDRESSES: dict[type[Operator], Callable[[Stages, Any, Shape, Shape], Offsets]] = {
    Slice: _slice,
    Transpose: lambda stages, op, shape, out: [_offsets(shape, {})[axis] for axis in op.perm],
    Reshape: lambda stages, op, shape, out: _offsets(out, {}),
    Tile: lambda stages, op, shape, out: _offsets(
        shape, {axis: np.arange(size) % shape[axis] for axis, size in enumerate(out)}
    ),
    Reverse: lambda stages, op, shape, out: _offsets(
        shape, {axis: shape[axis] - 1 - np.arange(shape[axis]) for axis in op.axes}
    ),
    Gather: lambda stages, op, shape, out: _offsets(
        shape, {op.axis: stages.inputs["indices"].ravel().astype(np.int64) % shape[op.axis]}
    ),
    ChannelShuffle: _shuffle,
    SpaceToDepth: _space_to_depth,
    DepthToSpace: _depth_to_space,
    BatchToSpace: _batch_to_space,
}


@kernel(*_ADDRESSES)
def rearrange(stages: Stages, op: Operator) -> Array:
    source, out = stages.inputs["input"], stages.case.tensors["output"].shape
    return gathered(stages, source, _ADDRESSES[type(op)](stages, op, source.shape, out))


@kernel(SpaceToBatch)
def space_to_batch(stages: Stages, op: SpaceToBatch) -> Array:
    x = stages.case.tensors["input"]
    sides = op.sides(x.shape)
    top, left = stages.leading_padding(sides)
    widths = [(0, 0), (top, sum(sides[:2]) - top), (left, sum(sides[2:]) - left), (0, 0)]
    source = padded(stages.inputs["input"], widths, constant(stages, 0.0, x))
    images, rows, columns, channels = _offsets(source.shape, {})
    down, across = op.block
    loops = rows[:down], columns[:across], images, rows[::down], columns[::across], channels
    return gathered(stages, source, loops)


@kernel(Split)
def split(stages: Stages, op: Split) -> Mapping[str, Array]:
    source, outputs, start = stages.inputs["input"], {}, 0
    for name in op.outputs:
        end = start + stages.case.tensors[name].shape[op.axis]
        offsets = _offsets(source.shape, {op.axis: np.arange(start, end)})
        outputs[name], start = gathered(stages, source, offsets, name), end
    return outputs


@kernel(Concat)
def concat(stages: Stages, op: Concat) -> Array:
    output, start = stages.case.tensors["output"], 0
    result = np.empty(output.shape, output.dtype)
    for name, x in stages.case.tensors.items():
        if name != "output":
            part = recoded(stages, stages.inputs[name], x, output._replace(shape=x.shape))
            end = start + x.shape[op.axis]
            result.swapaxes(0, op.axis)[start:end], start = part.swapaxes(0, op.axis), end
    return result


@kernel(Resize)
def resize(stages: Stages, op: Resize) -> Array:
    x, output = stages.case.tensors["input"], stages.case.tensors["output"]
    coordinates = stages.parameter(op, "coordinates")
    aligned, centre = coordinates == "align_corners", (coordinates == "half_pixel") / 2
    positions = {}
    for axis in (1, 2):
        old, new = x.shape[axis], output.shape[axis]
        ratio = np.float32(old - aligned) / np.float32(max(new - aligned, 1))
        positions[axis] = (np.arange(new, dtype=np.float32) + centre) * ratio
    if op.mode == "nearest":
        nearest = {
            axis: (at.astype(np.float64) + aligned / 2).astype(np.int64).clip(0, x.shape[axis] - 1)
            for axis, at in positions.items()
        }
        return gathered(stages, stages.inputs["input"], _offsets(x.shape, nearest))
    stored = stages.load("input")

    def taps(axis: int, wanted: slice) -> tuple[Array, Array]:
        fraction, whole = np.modf((positions[axis][wanted] - centre).clip(0, x.shape[axis] - 1))
        return whole.astype(np.int64), fraction.reshape(-1, *[1] * (3 - axis))

    def block(at: Index) -> Array:
        images, wanted = (*at, slice(None), slice(None))[:2]
        (rows, down), (columns, across) = taps(1, wanted), taps(2, slice(None))

        def line(below: int) -> Array:
            source = stored[images].take(rows + below, 1, mode="clip")
            left, right = (
                decode(stages, source.take(columns + i, 2, mode="clip"), x) for i in (0, 1)
            )
            return left.astype(np.float32) * (1 - across) + right.astype(np.float32) * across

        return encode(stages, line(0) * (1 - down) + line(1) * down, output)

    return assemble(output, 2, block)
