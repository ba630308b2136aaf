"""A low-bit dense layer that reads packed bytes as a real one does, and the cases for its faults."""

from itertools import product

import numpy as np

from tests.support import spec


def unpacked(case, has):
    w = case.tensors["weights"]
    data = np.frombuffer(case.packed("weights"), np.uint8)
    if w.type.bits == 8:
        return case.stored["weights"].astype(float)
    if w.type.scheme:  # q4_0 or q4_1: the last 16 bytes of each block
        data = data.reshape(w.size // 32, -1)[:, -16:]
    halves = [data & 15, data >> 4][:: -1 if has("nibbles_swapped") else 1]
    codes = np.hstack(halves) if w.type.scheme else np.stack(halves, -1)
    codes = codes.ravel()[: w.size].reshape(w.shape).astype(float)
    return codes - 16 * (codes > w.type.highest)


def fp8_sums(x, w, run):
    """Products are cut to the 13 bits below the leading bit of the largest addend."""
    total = np.zeros((len(x), len(w)))
    for first in range(0, x.shape[1], run):
        part = 0 * total
        for start in range(first, min(first + run, x.shape[1]), 32):
            a, b = x[:, None, start : start + 32], w[None, :, start : start + 32]
            exponents = np.where(a * b != 0, np.frexp(a)[1] + np.frexp(b)[1] - 2, -99).max(-1)
            unit = 2.0 ** (np.maximum(exponents, np.where(part, np.frexp(part)[1] - 1, -99)) - 13)
            part = (np.trunc(a * b / unit[..., None]).sum(-1) + np.trunc(part / unit)) * unit
            unit = 2.0 ** (np.frexp(part)[1] - 14)
            part = np.trunc(part / unit) * unit
        total += part
    return total


def low_bit_dense(case, input, has):
    w, x = case.tensors["weights"], input.astype(float)
    codes, block = unpacked(case, has), w.block[-1]
    if w.type.is_float:
        return fp8_sums(x, codes, 10**9 if has("fast_accumulation") else 128).astype(np.float32)
    count, total = w.scale.shape[1], np.zeros((len(x), len(codes)), np.float32)
    for b in range(count - has("last_block_dropped")):
        at = slice(b * block, (b + 1) * block)
        other = b + has("neighbour_scale", 1) - has("neighbour_scale", 0)
        offset = 8 if has("default_zero_point") else w.offset[:, b, None]
        part, step = x[:, at], np.ones((len(x), 1))
        if case.contract.dynamic:
            step = abs(part).max(1, keepdims=True) / 127
            part = np.nan_to_num(np.trunc(part / step + np.copysign(0.5, part)))
            step = step.astype(np.float16)
        sums = part @ (codes[:, at] - offset).T
        if has("block_sum_overflow"):
            sums = sums.astype(int).astype(np.int16)
        total += sums * step.astype(float) * w.scale[:, np.clip(other, 0, count - 1)]
    return total.astype(case.tensors["output"].dtype)


def layer(input, weights, terms=4096, **fields):
    dtype = {"input": input, "weights": weights}
    return spec(op="fully_connected", shape=[8, terms], units=24, bias=False, dtype=dtype, **fields)


Q8 = {"dtype": "qsymm8", "block": 32, "scale_dtype": "f16"}
_ZERO_POINTS = [
    layer(input, "qasymm4", terms, quantization={"block": 32, "scale_dtype": "f16"}, **fields)
    for (input, terms), fields in product([("f32", 4096), ("bf16", 200)], [{}, {"dynamic": Q8}])
]
_FOUR_BITS = [*_ZERO_POINTS[::3], layer("f32", "q4_0", dynamic=Q8)]
_FP8 = layer("f8_e4m3", "f8_e4m3", accumulator="f22", fill={"uniform": [0, 1]})

LOW_BIT_PLANTS = {
    "nibbles_swapped": (1, _FOUR_BITS),
    "neighbour_scale": (2, _FOUR_BITS),
    "default_zero_point": (1, _ZERO_POINTS),
    "last_block_dropped": (1, _FOUR_BITS),
    "block_sum_overflow": (1, [layer("f32", "q8_0", dynamic=Q8)]),
    "fast_accumulation": (1, [_FP8]),
}
