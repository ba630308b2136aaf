"""Blocked matrix products, their output stage, recurrent cells and attention."""

import numpy as np
from sound_common import F32, centered, decode, encode, rescale, saturate, tiles
from sound_elementwise import activate, logistic

TILE_M = 512
TILE_N = 64
TILE_K = 256
QUERY_BLOCK = 128
KEY_BLOCK = 64


def operand(tensor):
    """What a product multiplies: centered integers, or float32."""
    return centered(tensor) if tensor.quantized else decode(tensor)


def dot(a, b):
    """One tile's product. Integers pass through double, which holds them exactly."""
    if a.dtype.kind == "i":
        return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64)
    return a @ b


def gemm(a, b):
    """Multiplies [..., M, K] by [..., K, N]."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    c = np.zeros((*batch, m, n), a.dtype)
    for rows in tiles(m, TILE_M):
        for columns in tiles(n, TILE_N):
            acc = np.zeros_like(c[..., rows, columns])
            for depth in tiles(k, TILE_K):
                acc += dot(a[..., rows, depth], b[..., depth, columns])
            c[..., rows, columns] = acc
    return c


def clamp_bounds(activation, out):
    """The stored bounds of a fused clamp, or None for any other activation."""
    function, a, b = activation or ("identity", 0, 0)
    bounds = {
        "identity": (-np.inf, np.inf),
        "relu": (0.0, np.inf),
        "bounded_relu": (0.0, a),
        "lu_bounded_relu": (b, a),
    }.get(function)
    if bounds is None:
        return None
    low, high = (np.rint(bound / out.scale) + out.offset for bound in bounds)
    return low, high


def output_stage(acc, x, w, bias, activation, out):
    """Adds the bias, activates and stores accumulators whose last axis is the channel."""
    if bias is not None:
        acc = acc + bias.astype(acc.dtype)
    if not x.quantized:
        return encode(activate(acc, activation), out)
    if out.integer:
        return saturate(acc, out.dtype)
    acc_scale = x.scale * w.scale
    bounds = clamp_bounds(activation, out) if out.quantized else None
    if bounds is None:
        return encode(activate(acc * acc_scale, activation), out)
    stored = rescale(acc, acc_scale / out.scale) + out.offset
    return saturate(np.clip(stored, *bounds), out.dtype)


def fully_connected(x, w, bias, activation, out):
    weights = operand(w)
    if x.quantized:
        # The input's offset is folded into one correction for each unit.
        rows = x.data.reshape(-1, x.shape[-1]).astype(np.int64)
        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)
    else:
        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)
    return output_stage(acc, x, w, bias, activation, out)


def matmul(a, b, transpose_a, transpose_b, out):
    left, right = operand(a), operand(b)
    if transpose_a:
        left = left.swapaxes(-1, -2)
    if transpose_b:
        right = right.swapaxes(-1, -2)
    return output_stage(gemm(left, right), a, b, None, None, out)


def project(x, w, bias=None):
    """The real value of x times the transposed weights, plus the bias."""
    total = gemm(operand(x), operand(w).T)
    if bias is not None:
        total = total + bias.astype(total.dtype)
    return (total * (x.scale * w.scale)).astype(F32) if x.quantized else total


def rnn(x, w, recurrent, bias, hidden, activation, out):
    state = project(x, w, bias) + project(hidden, recurrent)
    return encode(activate(state, activation), out)


def lstm(x, w, recurrent, bias, hidden, cell, out, cell_out):
    gates = project(x, w, bias) + project(hidden, recurrent)
    i, f, g, o = np.split(gates, 4, axis=-1)
    new_cell = logistic(f) * decode(cell) + logistic(i) * np.tanh(g)
    stored_cell = encode(new_cell, cell_out)
    new_hidden = logistic(o) * np.tanh(new_cell)
    return encode(new_hidden, out), stored_cell


def attention(query, key, value, scale, causal, out):
    """Attention over blocks of keys, with an online softmax."""
    q, k, v = decode(query), decode(key), decode(value)
    length, keys = q.shape[-2], k.shape[-2]
    result = np.zeros(out.shape, F32)
    for rows in tiles(length, QUERY_BLOCK):
        peak, total = F32(-np.inf), F32(0)
        mixed = np.zeros_like(result[..., rows, :])
        visible = min(keys, rows.stop) if causal else keys
        for block in tiles(visible, KEY_BLOCK):
            scores = (q[..., rows, :] @ k[..., block, :].swapaxes(-1, -2)) * F32(scale)
            if causal:
                query_index = np.arange(rows.start, rows.stop)[:, None]
                key_index = np.arange(block.start, block.stop)
                scores = np.where(key_index <= query_index, scores, F32(-np.inf))
            new_peak = np.maximum(peak, scores.max(axis=-1, keepdims=True))
            decay = np.exp(peak - new_peak)
            weights = np.exp(scores - new_peak)
            total = total * decay + weights.sum(axis=-1, keepdims=True)
            mixed = mixed * decay + weights @ v[..., block, :]
            peak = new_peak
        result[..., rows, :] = mixed / total
    return encode(result, out)
