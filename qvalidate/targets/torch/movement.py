"""PyTorch's operators that rearrange elements."""

import math
from collections.abc import Sequence

import torch
from torch.nn import functional

from qvalidate.ops.joining import Concat, Split
from qvalidate.ops.movement import Pad
from qvalidate.ops.rearrangement import ChannelShuffle, Gather, Reverse, Slice, Tile, Transpose
from qvalidate.ops.resize import Resize
from qvalidate.ops.space import DepthToSpace, SpaceToDepth
from qvalidate.records.operator import Operator
from qvalidate.targets.table import decline_unless, encoded, equivalent, one_storage, square_block
from qvalidate.targets.torch.call import TABLE, TorchCall, TorchTensor
from qvalidate.targets.torch.elementwise import quantized


def _source(call: TorchCall) -> TorchTensor:
    """The input in the output's encoding, after which moving it is exact."""
    return call.requantized(call["input"])


def padded(x: TorchTensor, widths: Sequence[tuple[int, int]], value: float = 0) -> TorchTensor:
    """`widths` are those of the last axes."""
    x = x.contiguous() if x.is_quantized and x.dim() != 4 else x  # or it cannot copy it
    return functional.pad(x, [side for sides in widths[::-1] for side in sides], value=value)


@TABLE("pad")
def pad(call: TorchCall, op: Pad) -> TorchTensor:
    x = _source(call)
    if op.mode == "constant":
        value = op.value if call.quantized else encoded(op.value, call.output).item()
        return padded(x, op.paddings, value)
    decline_unless(op.mode == "reflect", f"it has no padding mode {op.mode}")
    # It reflects only the last axes of a batch, so each axis takes its turn there.
    for axis, sides in enumerate(op.paddings):
        *others, length = x.transpose(axis, -1).shape
        rows = x.transpose(axis, -1).reshape(math.prod(others), 1, length)
        x = functional.pad(rows, sides, "reflect").reshape(*others, -1).transpose(axis, -1)
    return x


@TABLE("concat")
def concat(call: TorchCall, op: Concat) -> TorchTensor:
    one_storage(call.case)
    parts = [call[name] for name in call.inputs]
    return (
        quantized.cat(parts, op.axis, *call.encoding)
        if call.quantized
        else torch.cat(parts, op.axis)
    )


@TABLE("split")
def split(call: TorchCall, op: Split) -> list[TorchTensor]:
    return list(map(call.requantized, call["input"].split(op.sizes, op.axis), op.outputs))


@TABLE("slice")
def strided_slice(call: TorchCall, op: Slice) -> TorchTensor:
    x = _source(call)
    axes = zip(op.begin or (), op.strides or (), call.output.shape, strict=True)
    for axis, (begin, stride, count) in enumerate(axes):
        assert begin is not None  # a case's parameters are resolved
        if stride < 0:  # its slices only run forward
            x, begin = x.flip(axis), x.shape[axis] - 1 - begin
        x = torch.ops.aten.slice(x, axis, begin, None, abs(stride)).narrow(axis, 0, count)
    return x


@TABLE("transpose")
def transpose(call: TorchCall, op: Transpose) -> TorchTensor:
    return _source(call).permute(op.perm).contiguous()


@TABLE("reshape")
def reshape(call: TorchCall, op: Operator) -> TorchTensor:
    return _source(call).reshape(call.output.shape)


@TABLE("tile")
def tile(call: TorchCall, op: Tile) -> TorchTensor:
    return _source(call).repeat(op.multiples)


@TABLE("reverse")
def reverse(call: TorchCall, op: Reverse) -> TorchTensor:
    return _source(call).flip(op.axes)


@TABLE("gather")
def gather(call: TorchCall, op: Gather) -> TorchTensor:
    x, indices = _source(call), call.inputs["indices"]
    size = x.shape[op.axis]
    decline_unless(
        -size <= int(indices.min()) and int(indices.max()) < size, "its indices must be in range"
    )
    return x[(slice(None),) * (op.axis % x.dim()) + (call["indices"].long(),)]


@TABLE("channel_shuffle")
def channel_shuffle(call: TorchCall, op: ChannelShuffle) -> TorchTensor:
    shape = call.output.shape
    x = _source(call).reshape(math.prod(shape[: op.axis]), shape[op.axis], -1, 1)
    return functional.channel_shuffle(x, op.groups).reshape(shape)


@TABLE("space_to_depth")
def space_to_depth(call: TorchCall, op: SpaceToDepth) -> TorchTensor:
    x = call.requantized(call.channels_first())
    y = functional.pixel_unshuffle(x, square_block(op))
    return (y if op.mode == "crd" else functional.channel_shuffle(y, x.shape[1])).movedim(1, -1)


@TABLE("depth_to_space")
def depth_to_space(call: TorchCall, op: DepthToSpace) -> TorchTensor:
    x, block = call.requantized(call.channels_first()), square_block(op)
    x = x if op.mode == "crd" else functional.channel_shuffle(x, op.area)
    return functional.pixel_shuffle(x, block).movedim(1, -1)


@TABLE("resize")
def resize(call: TorchCall, op: Resize) -> TorchTensor:
    x = call.channels_first()
    if op.mode == "nearest":
        modes = {"asymmetric": "nearest", "half_pixel": "nearest-exact"}
        mode = equivalent(op.coordinates, modes, "nearest resize with")
        return functional.interpolate(call.requantized(x), op.size, mode=mode).movedim(1, -1)
    aligned = equivalent(
        op.coordinates, {"half_pixel": False, "align_corners": True}, "bilinear resize with"
    )
    y = functional.interpolate(x, op.size, mode="bilinear", align_corners=aligned)
    return call.rounded(y.movedim(1, -1))
