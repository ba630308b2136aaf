"""NumPy kernels for the float operators that sum, each in honest and in wrong ways."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array

TILE = 32


def _in_turn(terms: Array) -> Array:
    return np.add.accumulate(terms, -1)[..., -1]


def _in_tiles(terms: Array) -> Array:
    return _in_turn(np.add.reduceat(terms, np.arange(0, terms.shape[-1], TILE), -1))


def _pairwise(terms: Array) -> Array:
    return np.ascontiguousarray(terms).sum(-1)


class Way(NamedTuple):
    """How a kernel computes. Sums are in float32."""

    order: Callable[[Array], Array] = _pairwise
    narrow: bool = False  # whether it rounds intermediate values to the output's type
    other_formula: bool = False  # reciprocals, a one-pass variance, log-sum-exp, a scaled query
    dropped: slice = slice(0)  # the terms that it loses
    gain: float = 1.0
    truncates: bool = False
    dtype: Any = np.float32

    def held(self, values: Any) -> Array:
        values = np.asarray(values, np.float32)
        return values.astype(self.dtype).astype(np.float32) if self.narrow else values

    def kept(self, terms: Array, instead: float = 0) -> Array:
        terms = terms.copy()
        terms[..., self.dropped] = instead
        return terms

    def sum(self, terms: Array) -> Array:
        return self.order(self.kept(terms))[..., np.newaxis]

    def dot(self, rows: Array, columns: Array) -> Array:
        return self.sum(rows[..., np.newaxis, :] * columns[..., np.newaxis, :, :])[..., 0]

    def over(self, values: Array, divisor: Any) -> Array:
        return values * self.held(1 / divisor) if self.other_formula else values / divisor

    def stored(self, values: Array) -> Array:
        values = values * np.float32(self.gain)
        nearest = values.astype(self.dtype)
        pattern = nearest.view(f"u{nearest.itemsize}")
        beyond = self.truncates & (np.abs(nearest.astype(np.float32)) > np.abs(values))
        return (pattern - beyond).view(self.dtype)


HONEST = {
    "pairwise sums": Way(),
    "sums in turn": Way(_in_turn),
    "sums in tiles, other formulas": Way(_in_tiles, other_formula=True),
    "16-bit intermediates": Way(narrow=True),
    "16-bit intermediates, other formulas": Way(_in_turn, narrow=True, other_formula=True),
}
BUGS = {
    "zeros": Way(gain=0),
    "gain of 2%": Way(gain=1.02),
    "first term dropped": Way(dropped=slice(1)),
    "last term dropped": Way(dropped=slice(-1, None)),
    "last tile dropped": Way(dropped=slice(-TILE, None)),
}
SUBTLE_BUGS = {"gain of 1%": Way(gain=1.01), "output truncated": Way(truncates=True)}


def fully_connected(way: Way, op: Any, input: Array, weights: Array, bias: Array) -> Array:
    return way.held(way.dot(input, weights)) + bias


def matmul(way: Way, op: Any, input: Array, other: Array) -> Array:
    return way.dot(input, other.mT)


def convolution(way: Way, op: Any, input: Array, weights: Array, bias: Array) -> Array:
    """Any that has no groups: the operator lays its input out in patches."""
    patches = op.patches(input)
    rows = patches.reshape(*patches.shape[: input.ndim - 1], -1)
    return fully_connected(way, op, rows, weights.reshape(len(weights), -1), bias)


def depthwise_conv2d(way: Way, op: Any, input: Array, weights: Array, bias: Array) -> Array:
    products = np.moveaxis(op.patches(input) * weights, -1, 3)
    return way.held(way.sum(products.reshape(*products.shape[:4], -1))[..., 0]) + bias


def pool2d(way: Way, op: Any, input: Array) -> Array:
    rows = input.reshape(len(input), 1, 1, -1, input.shape[-1]).mT
    return reduce_mean(way, op, rows)


def _gate_sums(way: Way, given: dict[str, Array]) -> Array:
    rows = np.hstack([given["input"], given["hidden_state"]])
    weights = np.hstack([given["weights"], given["recurrent_weights"]])
    return way.dot(rows, weights) + given["bias"]


def rnn(way: Way, op: Any, **given: Array) -> Array:
    return np.maximum(_gate_sums(way, given), 0)


def lstm(way: Way, op: Any, **given: Array) -> tuple[Array, Array]:
    admit, keep, candidate, emit = np.hsplit(way.held(_gate_sums(way, given)), 4)
    admit, keep, emit = (way.held(1 / (1 + np.exp(-gate))) for gate in (admit, keep, emit))
    cell = way.held(keep * given["cell_state"]) + way.held(admit * way.held(np.tanh(candidate)))
    return emit * way.held(np.tanh(way.held(cell))), cell


def reduce_sum(way: Way, op: Any, input: Array) -> Array:
    return way.sum(input)[..., 0]


def reduce_mean(way: Way, op: Any, input: Array) -> Array:
    return way.over(way.sum(input)[..., 0], np.float32(input.shape[-1]))


def cumsum(way: Way, op: Any, input: Array) -> Array:
    return np.add.accumulate(way.kept(input), -1)


def softmax(way: Way, op: Any, input: Array) -> Array:
    peak = input.max(-1, keepdims=True)
    powers = way.held(np.exp(below := way.held(input - peak)))
    total = way.held(way.sum(powers))
    if op.log:
        return below - way.held(np.log(total))
    if way.other_formula and not way.narrow:
        log2e = np.float32(np.log2(np.e))
        return np.exp2(input * log2e - (peak + np.log(total)) * log2e)
    return way.over(powers, total)


def _normalized(way: Way, op: Any, rows: Array) -> Array:
    length = np.float32(rows.shape[-1])
    mean = way.sum(rows) / length if op.centres else np.float32(0)
    centred = rows - mean
    if op.name == "l2_norm":
        radicand = np.maximum(way.sum(rows * rows), op.epsilon)
    elif way.other_formula:
        radicand = np.maximum(way.sum(rows * rows) / length - mean * mean, 0) + op.epsilon
    else:
        radicand = way.sum(centred * centred) / length + op.epsilon
    return way.held(way.over(centred, way.held(np.sqrt(radicand))))


def row_norm(way: Way, op: Any, input: Array, gamma: Any = 1, beta: Any = 0) -> Array:
    return _normalized(way, op, input) * gamma + beta


def image_norm(way: Way, op: Any, input: Array, gamma: Array, beta: Array) -> Array:
    count, pixels, channels = input.shape
    groups = getattr(op, "groups", channels)
    by_group = input.reshape(count, pixels, groups, -1).swapaxes(1, 2)
    rows = _normalized(way, op, by_group.reshape(count, groups, -1))
    return rows.reshape(by_group.shape).swapaxes(1, 2).reshape(input.shape) * gamma + beta


def attention(way: Way, op: Any, input: Array, key: Array, value: Array) -> Array:
    scale = np.float32(op.scale)
    scores = way.held(input * scale) @ key.mT if way.other_formula else input @ key.mT * scale
    scores = way.kept(way.held(scores), instead=-np.inf)
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    total = way.order(powers)[..., np.newaxis]
    if way.other_formula:
        return way.held(powers / total) @ value
    return way.held(powers) @ value / total


class Layer(NamedTuple):
    kernel: Callable[..., Any]
    fields: Callable[[int], dict[str, Any]]  # of a case whose sums have about so many terms


def _window(terms: int) -> list[int]:
    height = 2 ** (terms.bit_length() // 2)
    return [height, terms // height]


def _rows(op: str, **more: Any) -> Callable[[int], dict[str, Any]]:
    return lambda k: {"op": op, "shape": [8, k], **more}


def _spatial(op: str, sizes: list[int], **more: Any) -> Callable[[int], dict[str, Any]]:
    taps = 2 ** len(sizes)
    return lambda k: {"op": op, "shape": [1, *sizes, k // taps], "kernel": 2, "filters": 8, **more}


def _whole_image(op: str, **more: Any) -> Callable[[int], dict[str, Any]]:
    return lambda k: {"op": op, "shape": [2, *_window(k), 16], "kernel": _window(k), **more}


LAYERS = {
    "fully_connected": Layer(fully_connected, _rows("fully_connected", units=8)),
    "matmul": Layer(matmul, _rows("matmul")),
    "conv2d": Layer(convolution, _spatial("conv2d", [4, 4])),
    "conv3d": Layer(convolution, _spatial("conv3d", [3, 3, 3])),
    "transposed_conv2d": Layer(convolution, _spatial("transposed_conv2d", [2, 2])),
    "depthwise_conv2d": Layer(depthwise_conv2d, _whole_image("depthwise_conv2d")),
    "pool2d": Layer(pool2d, _whole_image("pool2d", function="avg")),
    "rnn": Layer(rnn, lambda k: {"op": "rnn", "shape": [4, k - 16], "units": 16}),
    "lstm": Layer(lstm, lambda k: {"op": "lstm", "shape": [4, k - 16], "units": 16}),
    "reduce_sum": Layer(reduce_sum, _rows("reduce_sum")),
    "reduce_mean": Layer(reduce_mean, _rows("reduce_mean")),
    "cumsum": Layer(cumsum, _rows("cumsum")),
    "softmax": Layer(softmax, _rows("softmax")),
    "log_softmax": Layer(softmax, _rows("softmax", log=True)),
    "layer_norm": Layer(row_norm, _rows("layer_norm")),
    "rms_norm": Layer(row_norm, _rows("rms_norm")),
    "l2_norm": Layer(row_norm, _rows("l2_norm")),
    "instance_norm": Layer(image_norm, lambda k: {"op": "instance_norm", "shape": [2, k, 4]}),
    "group_norm": Layer(
        image_norm, lambda k: {"op": "group_norm", "shape": [2, k // 2, 8], "groups": 4}
    ),
    "attention": Layer(
        attention, lambda k: {"op": "attention", "shape": {"input": [2, 8, 32], "key": [2, k, 32]}}
    ),
}
