"""Bugs in one step of an operator's formula, each in a kernel that is written out here."""

from functools import partial

import numpy as np
import pytest

from tests.diagnose.trials import PER_CHANNEL, U8, live
from tests.support import spec


def rotary(op, input, is_in_place=False):
    half, over = op.rotary_dim // 2, op.rotary_dim if is_in_place else input.shape[-1]
    angles = np.arange(input.shape[-2])[:, None] * op.base ** (-2 * np.arange(half) / over)
    y, a, b = input.astype(float), input[..., :half], input[..., half : 2 * half]
    y[..., :half] = a * np.cos(angles) - b * np.sin(angles)
    a = y[..., :half] if is_in_place else a
    y[..., half : 2 * half] = a * np.sin(angles) + b * np.cos(angles)
    return y


def gelu_with_a_typo(_, input):
    gate, other = np.split(input.astype(float), 2, -1)
    return gate * (1 + np.tanh((2 / np.pi) ** 0.5 * (gate + 0.047415 * gate**3))) / 2 * other


def normalized(variance):
    def run(op, input, gamma, beta):
        centred = input.astype(float) - input.mean(-1, keepdims=True, dtype=float)
        return centred / np.sqrt(variance(input)[..., None] + op.epsilon) * gamma + beta

    return run


def groups_in_turn(op, input, gamma, beta):
    x = input.astype(float).reshape(len(input), -1, op.groups)
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + op.epsilon)
    return normal.reshape(input.shape) * gamma + beta


def clamped_in_each_tile(_, input, weights, bias):
    total = bias.astype(float)
    for at in range(0, input.shape[1], 32):
        total = np.maximum(total + input[:, at : at + 32] @ weights[:, at : at + 32].T, 0)
    return total


def unguarded_window(op, input, key, value):
    i, j = np.indices((len(input), len(key)))
    scores = input.astype(float) @ key.T * op.scale
    scores[(j > i) | (j <= i - op.window)] = -np.inf
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    powers[np.isinf(scores[:, :16]).all(-1)] = np.nan
    return powers @ value / powers.sum(-1, keepdims=True)


def maximum_from_zero(op, input):
    powers = np.exp(op.beta * (input - input.max(-1, keepdims=True, initial=0)))
    return powers / powers.sum(-1, keepdims=True)


def channels_tiled(op, input, weights, bias):
    if (op.kernel, op.stride, op.padding) != ((1, 1), (1, 1), (0, 0, 0, 0)):
        raise NotImplementedError
    return np.tile(input, op.multiplier) * weights.reshape(-1) + bias


ROPE = {"op": "rotary_embedding", "shape": [2, 9, 24], "rotary_dim": 8}
NORM = {"op": "layer_norm", "shape": [4, 96]}
BUGS = [
    (ROPE, rotary, "divided by the whole depth"),
    (ROPE, partial(rotary, is_in_place=True), "after that has been rotated"),
    ({"op": "gated_activation", "function": "gelu_tanh", "gate": "first_half", "shape": [4, 64]},
     gelu_with_a_typo, "cubic term is off by a constant: 0.0027"),
    (NORM, normalized(lambda x: np.median(x.astype(float) ** 2, -1)), "by a wrong variance"),
    ({**NORM, "fill": {"input": {"normal": [3000, 4]}}},
     normalized(lambda x: (x * x).cumsum(-1)[..., -1] / x.shape[-1] - x.mean(-1) ** 2), "which cancels"),
    ({"op": "group_norm", "shape": [2, 5, 12], "groups": 3}, groups_in_turn, "to the groups in turn"),
    ({"op": "fully_connected", "shape": [4, 100], "units": 16, "activation": "relu"},
     clamped_in_each_tile, "after each tile, not once at the end: tiles of 32"),
    ({"op": "attention", "shape": [40, 16], "causal": True, "window": 4},
     unguarded_window, "first keys are all masked gives NaN"),
    ({"op": "softmax", "shape": [4, 50], "fill": {"uniform": [-130, -110]}},
     maximum_from_zero, "maximum starts from 0"),
    ({"op": "depthwise_conv2d", "shape": [1, 5, 4, 3], "kernel": 1, "multiplier": 2},
     channels_tiled, "reading input channel i mod C"),
    ({"op": "activation", "function": "logistic", "shape": [4, 37]},
     lambda _, input: 1 / (1 + np.exp(-1 / (1 + np.exp(-input.astype(float))))), "applied twice"),
    ({"op": "reduce_mean", "shape": [3, 5, 7, 4], "axes": [1, 2]},
     lambda _, input: input.sum((1, 2), float) / input.shape[2], "only one reduced axis: axis 2"),
]  # fmt: skip


@pytest.mark.parametrize(("fields", "kernel", "claim"), BUGS)
def test_a_slip_in_a_formula_is_named(fields, kernel, claim):
    def run(case, inputs, _):
        return kernel(case.op, **inputs).astype("f4").reshape(case.tensors["output"].shape)

    assert claim in live(run)(spec(**fields, dtype="f32")).causes[0].explanation


def test_a_bound_that_lacks_the_offset_is_named():
    def run(case, inputs, _):
        x, y = case.tensors["input"], case.tensors["output"]
        return np.minimum(y.encode(x.decode(inputs["input"]).clip(0, 6)), round(6 / y.scale))

    scales = {"scale": 0.05, "offset": 30}
    case = spec(
        op="activation", function="bounded_relu", shape=[4, 64], dtype=U8, quantization=scales
    )
    explanation = live(run)(case).causes[0].explanation
    assert "upper bound, quantized without the output's offset" in explanation


def test_variants_that_pass_tell_a_rounding_from_another_mode():
    def run(case, inputs, _):
        x = inputs["input"]
        for axis, new in enumerate(case.params["size"], 1):
            places = (np.arange(new) + 0.5) * x.shape[axis] / new - 0.5
            x = x.take(np.rint(places).astype(int), axis, mode="clip")
        return x

    case = spec(op="resize", mode="nearest", shape=[1, 8, 8, 3], size=[4, 4], dtype="f32")
    assert "The source position is rounded with ties" in live(run)(case).causes[0].explanation


def test_a_slip_in_the_last_terms_of_a_sum_is_found():
    def run(case, inputs, _):
        x, w, y = (case.tensors[name] for name in ("input", "weights", "output"))
        rows = inputs["input"].astype(int) - x.offset
        whole = rows.shape[1] // 8 * 8
        rows[:, whole:] = np.roll(rows, 1, 0)[:, whole:]
        return y.encode(rows @ (inputs["weights"].astype(int) - w.offset).T * x.scale * w.scale)

    case = spec(op="fully_connected", shape=[6, 37], units=9, bias=False, dtype=U8)
    explanation = live(run)(case).causes[0].explanation
    assert "that of the previous output position: terms 32 to 36 of 37" in explanation


def test_a_shift_from_another_channel_is_told_from_a_scale():
    def run(case, inputs, _):
        x, w, y = (case.tensors[name] for name in ("input", "weights", "output"))
        mantissa, shift = np.frexp(x.scale * np.array(w.scale) / y.scale)
        total = (inputs["input"].astype(int) - x.offset) @ inputs["weights"].astype(int).T
        return y.encode(total * np.ldexp(mantissa, shift[np.arange(len(shift)) % 4]) * y.scale)

    case = spec(op="fully_connected", shape=[6, 37], units=16, bias=False, dtype=PER_CHANNEL)
    explanation = live(run)(case).causes[0].explanation
    assert "multiplier's shift, x, is taken from the wrong place, with x[i mod 4]" in explanation


def test_one_wrong_entry_of_a_table_is_not_called_an_overflow():
    def run(case, inputs, _):
        x = case.tensors["input"].decode(inputs["input"])
        y = case.tensors["output"].encode(x * (x + 3).clip(0, 6) / 6)
        return y * (inputs["input"] < 255)

    case = spec(op="activation", function="hard_swish", shape=[1, 12, 12, 8], dtype=U8)
    for seed in range(4):
        assert "the output is 0" in live(run)(case, seed).causes[0].explanation


@pytest.mark.parametrize(
    ("fields", "kernel"),
    [
        (
            {"op": "softmax", "log": True, "shape": [8, 40]},
            lambda x: np.log((e := np.exp(x - x.max(-1, keepdims=True))) / e.sum(-1, keepdims=True)),
        ),
        (
            {"op": "gated_activation", "function": "logistic", "gate": "first_half", "shape": [8, 64]},
            lambda x: (e := np.exp(x[:, : x.shape[1] // 2])) / (1 + e) * x[:, x.shape[1] // 2 :],
        ),
    ],
)  # fmt: skip
def test_automatic_data_takes_an_exponential_out_of_range(fields, kernel):
    run = live(lambda _, inputs, __: kernel(inputs["input"]), questions="none")
    assert run(spec(**fields, dtype="f32", fill={"uniform": [-4, 4]})).passed
    assert run(spec(**fields, dtype="f32")).failure == "values"
