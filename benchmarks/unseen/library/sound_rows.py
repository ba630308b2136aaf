"""Softmax, normalizations and reductions, all computed on contiguous rows."""

from dataclasses import replace
from math import prod

import numpy as np
from sound_common import F32, centered, convert, decode, encode, saturate, tiles
from sound_elementwise import activate, working_type

BLOCK = 1024


def to_rows(data, axes):
    """Moves `axes` last, and flattens to [rows, length]."""
    moved = np.moveaxis(data, axes, range(-len(axes), 0))
    return np.ascontiguousarray(moved).reshape(-1, prod(data.shape[axis] for axis in axes))


def from_rows(rows, shape, axes):
    order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
    return rows.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))


def row_sum(rows):
    total = np.zeros((len(rows), 1), rows.dtype)
    for block in tiles(rows.shape[1], BLOCK):
        total += rows[:, block].sum(axis=1, keepdims=True)
    return total


def row_extreme(rows, pick):
    best = rows[:, :1]
    for block in tiles(rows.shape[1], BLOCK):
        best = pick(best, pick.reduce(rows[:, block], axis=1, keepdims=True))
    return best


def softmax(x, axis, beta, log, out):
    logits = to_rows(decode(x, working_type(x)), (axis,))
    peak = row_extreme(logits, np.maximum if beta >= 0 else np.minimum)
    shifted = (logits - peak) * beta
    powers = np.exp(shifted)
    denominator = row_sum(powers)
    shares = shifted - np.log(denominator) if log else powers / denominator
    return encode(from_rows(shares, x.shape, (axis,)), out)


def batch_norm(x, mean, variance, gamma, beta, epsilon, activation, out):
    gain = decode(gamma) / np.sqrt(decode(variance) + F32(epsilon))
    y = (decode(x) - decode(mean)) * gain + decode(beta)
    return encode(activate(y, activation), out)


def standardize(x, axes, gamma, beta, epsilon, out):
    """Layer and instance normalization, in two passes."""
    rows = to_rows(decode(x, working_type(x)), axes)
    count = rows.shape[1]
    deviation = rows - row_sum(rows) / count
    variance = row_sum(deviation * deviation) / count
    normal = deviation / np.sqrt(variance + epsilon)
    return encode(from_rows(normal, x.shape, axes) * decode(gamma) + decode(beta), out)


def rms_norm(x, axes, gamma, epsilon, out):
    values = to_rows(decode(x), axes)
    mean_square = row_sum(values * values) / values.shape[1]
    scaled = values / np.sqrt(mean_square + epsilon)
    return encode(from_rows(scaled, x.shape, axes) * decode(gamma), out)


def l2_norm(x, axis, epsilon, out):
    vectors = to_rows(decode(x), (axis,))
    norm = np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))
    return encode(from_rows(vectors / norm, x.shape, (axis,)), out)


def reduce_sum(x, axes, out, mean=False):
    terms = to_rows(centered(x) if x.quantized or x.integer else decode(x), axes)
    sums = row_sum(terms)
    if x.integer:
        return saturate(sums, out.dtype)
    if x.quantized:
        sums = sums * x.scale
    return encode(sums / terms.shape[1] if mean else sums, out)


def reduce_prod(x, axes, out):
    factors = to_rows(decode(x, np.float64), axes)
    product = np.ones(len(factors))
    for block in tiles(factors.shape[1], BLOCK):
        product *= factors[:, block].prod(axis=1)
    return encode(product, out)


def ordered(x):
    """Values that sort as the real ones do."""
    return x.data if x.quantized or x.integer else decode(x)


def reduce_extreme(x, axes, pick, out):
    extreme = row_extreme(to_rows(ordered(x), axes), pick)
    return convert(replace(x, data=extreme.astype(x.dtype)), out)


def arg_extreme(x, axis, largest, out):
    rows = to_rows(ordered(x), (axis,))
    find, beats = (np.argmax, np.greater) if largest else (np.argmin, np.less)
    leader, index = rows[:, 0], np.zeros(len(rows), np.int64)
    for block in tiles(rows.shape[1], BLOCK):
        local = find(rows[:, block], axis=1) + block.start
        candidate = rows[np.arange(len(rows)), local]
        better = beats(candidate, leader)
        leader = np.where(better, candidate, leader)
        index = np.where(better, local, index)
    return index.astype(out.dtype)
