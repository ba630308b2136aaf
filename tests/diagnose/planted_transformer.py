"""The planted kernels of the transformer operators and quantizers, and the cases for them."""

import numpy as np

from tests.support import spec


class TransformerKernels:
    """A part of `Planted`."""

    def attention(self, case, input, key, value):
        op, (heads, queries, _), (shared, keys, _) = case.op, input.shape, key.shape
        from_end = (op.align == "bottom_right") != self.has("causal_corner")
        visible = np.tri(
            queries, keys, from_end * (keys - queries) + self.has("mask_off_by_one", 0)
        )
        if op.window:
            width = op.window + self.has("mask_off_by_one", 1)
            visible = np.triu(visible, from_end * (keys - queries) - width + 1)
        tiled = self.has("heads_paired_wrongly")
        k, v = (
            np.tile(x, (heads // shared, 1, 1)) if tiled else x.repeat(heads // shared, 0)
            for x in (key.astype(float), value.astype(float))
        )
        scores = np.where(visible, input.astype(float) @ k.mT * op.scale, -1e30)
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        return (weights @ v / weights.sum(-1, keepdims=True)).astype(input.dtype)

    def rotary_embedding(self, case, input, positions):
        if self.has("positions_misread"):
            positions = positions.astype(input.dtype) if self.reading else range(len(positions))
        half = input.shape[-1] // 2
        turns = np.exp(1j * np.outer(positions, case.op.base ** (-np.arange(half) / half)))
        order = np.arange(2 * half)
        if (case.op.pairing == "halves") != self.has("rotary_pairing"):
            order = order.reshape(2, half).T.ravel()
        pairs = np.ascontiguousarray(input[..., order], float).view(complex)
        turned = pairs * (turns.conj() if self.has("rotation_reversed") else turns)
        return turned.view(float)[..., order.argsort()].astype(input.dtype)

    def gated_activation(self, case, input):
        gate, up = np.split(input.astype(float), 2, -1)[:: -1 if self.has("gate_swapped") else 1]
        return (gate / (1 + np.exp(-gate)) * up).astype(input.dtype)

    def grouped_matmul(self, case, input, weights, offsets):
        groups = np.split(input.astype(float), offsets[:-1] + self.has("wrong_expert"))
        sums = [rows @ w.T.astype(float) for rows, w in zip(groups, weights, strict=True)]
        return np.concatenate(sums).astype(input.dtype)

    def cast(self, case, input):
        limit = np.inf if self.has("float_not_saturated") else 448
        return input.clip(-limit, limit).astype(case.tensors["output"].dtype)

    def dynamic_quantize(self, case, input):
        scale = abs((input if self.has("signed_peak") else abs(input)).max(-1, keepdims=True)) / 127
        codes = np.rint(input / np.where(scale, scale, 1)).clip(-128, 127)
        return {"output": codes.astype(np.int8), "scale": scale}


_SHAPE = {"input": [6, 9, 16], "key": [2, 21, 16]}
_CAUSAL = spec(op="attention", shape=_SHAPE, dtype="f32", causal=True, align="bottom_right")
_ATTENTION = [_CAUSAL, spec(op="attention", shape=_SHAPE, dtype="f16", causal=True)]
_WINDOW = spec(op="attention", shape=[2, 21, 8], dtype="bf16", causal=True, window=5)
_ROTARY = [
    spec(op="rotary_embedding", shape=[2, 19, 16], positions=True, dtype=dtype, pairing=pairing)
    for dtype, pairing in (("f16", "halves"), ("bf16", "interleaved"))
]
_GATED = spec(
    op="gated_activation", shape=[4, 38], dtype="f16", function="swish", gate="first_half"
)

TRANSFORMER_PLANTS = {
    "heads_paired_wrongly": (1, _ATTENTION),
    "causal_corner": (1, _ATTENTION),
    "mask_off_by_one": (2, [_CAUSAL, _WINDOW]),
    "rotary_pairing": (1, _ROTARY),
    "rotation_reversed": (1, _ROTARY),
    "positions_misread": (2, _ROTARY),
    "wrong_expert": (
        1,
        [spec(op="grouped_matmul", shape=[23, 19], experts=3, units=9, dtype="f16")],
    ),
    "gate_swapped": (1, [_GATED]),
    "float_not_saturated": (
        1,
        [spec(op="cast", shape=[4, 37], dtype={"input": "f32", "output": "f8_e4m3"})],
    ),
    "signed_peak": (1, [spec(op="dynamic_quantize", shape=[19, 37], dtype="f32", to="qsymm8")]),
}
