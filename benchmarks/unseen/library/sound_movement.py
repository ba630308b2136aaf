"""Operators that move stored values without arithmetic."""

import numpy as np
from sound_common import convert, encode, tiles

TRANSPOSE_TILE = 64


def pad(x, paddings, mode, value, out):
    data = convert(x, out)
    if mode != "constant":
        return np.pad(data, paddings, mode=mode)
    if out.integer:
        # A fractional constant rounds half away from zero.
        value = np.trunc(value + np.copysign(0.5, value))
    fill = encode(np.float64(value), out)
    shape = [n + before + after for n, (before, after) in zip(x.shape, paddings, strict=True)]
    padded = np.full(shape, fill, out.dtype)
    inside = tuple(slice(p[0], p[0] + n) for n, p in zip(x.shape, paddings, strict=True))
    padded[inside] = data
    return padded


def concat(parts, axis, out):
    joined = np.zeros(out.shape, out.dtype)
    view, position = np.moveaxis(joined, axis, 0), 0
    for part in parts:
        size = part.shape[axis]
        view[position : position + size] = np.moveaxis(convert(part, out), axis, 0)
        position += size
    return joined


def split(x, axis, sizes, outs):
    pieces, start = [], 0
    for size, out in zip(sizes, outs, strict=True):
        pieces.append(np.take(convert(x, out), np.arange(start, start + size), axis))
        start += size
    return pieces


def strided_slice(data, begin, end, strides):
    return data[tuple(slice(*span) for span in zip(begin, end, strides, strict=True))]


def gather(data, indices, axis):
    indices = indices.astype(np.int64)
    indices = np.where(indices < 0, indices + data.shape[axis], indices)
    return np.take(data, indices, axis, mode="clip")


def transpose(data, perm):
    if tuple(perm) != (1, 0):
        return data.transpose(perm)
    # A matrix is transposed in square tiles, which stay in the cache.
    flipped = np.zeros(data.shape[::-1], data.dtype)
    for rows in tiles(data.shape[0], TRANSPOSE_TILE):
        for columns in tiles(data.shape[1], TRANSPOSE_TILE):
            flipped[columns, rows] = data[rows, columns].T
    return flipped


def reverse(data, axes):
    return np.flip(data, axes)


def tile(data, multiples):
    for axis, count in enumerate(multiples):
        data = np.concatenate([data] * count, axis)
    return data


def channel_shuffle(data, groups, axis):
    order = np.arange(data.shape[axis]).reshape(groups, -1).T.ravel()
    return np.take(data, order, axis)


def space_to_depth(data, block, mode):
    (n, h, w, c), (bh, bw) = data.shape, block
    cells = data.reshape(n, h // bh, bh, w // bw, bw, c)
    order = (0, 1, 3, 2, 4, 5) if mode == "dcr" else (0, 1, 3, 5, 2, 4)
    return cells.transpose(order).reshape(n, h // bh, w // bw, -1)


def depth_to_space(data, block, mode):
    (n, h, w, _), (bh, bw) = data.shape, block
    if mode == "dcr":
        cells = data.reshape(n, h, w, bh, bw, -1).transpose(0, 1, 3, 2, 4, 5)
    else:
        cells = data.reshape(n, h, w, -1, bh, bw).transpose(0, 1, 4, 2, 5, 3)
    return cells.reshape(n, h * bh, w * bw, -1)


def space_to_batch(data, block, padding, zero):
    top, bottom, left, right = padding
    data = np.pad(data, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=zero)
    (n, h, w, c), (bh, bw) = data.shape, block
    phases = data.reshape(n, h // bh, bh, w // bw, bw, c).transpose(2, 4, 0, 1, 3, 5)
    return phases.reshape(-1, h // bh, w // bw, c)


def batch_to_space(data, block, crops):
    top, bottom, left, right = crops
    (_, h, w, c), (bh, bw) = data.shape, block
    phases = data.reshape(bh, bw, -1, h, w, c).transpose(2, 3, 0, 4, 1, 5)
    whole = phases.reshape(-1, h * bh, w * bw, c)
    return whole[:, top : h * bh - bottom, left : w * bw - right]
