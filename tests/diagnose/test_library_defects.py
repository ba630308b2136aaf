"""Kinds of defect that shipped libraries have, rebuilt in NumPy."""

import numpy as np

from tests.diagnose.trials import live
from tests.support import spec


def explanation(kernel, /, **fields):
    causes = live(lambda case, inputs, _: kernel(case, **inputs))(spec(**fields)).causes
    return causes[0].explanation if causes else ""


def test_one_wrong_value_is_traced_to_where_the_failure_begins():
    def exp(case, input):
        return np.where(input > 88.376, np.inf, np.exp(np.minimum(input, 88.376)))

    told = explanation(exp, op="exp", shape=[4], dtype="f32", fill={"constant": 88.5})
    assert told.startswith("Where `input` is above about 88.4, the output is infinite")


def rsqrt_through(change):
    def rsqrt(case, input):
        x, y = case.tensors["input"], case.tensors["output"]
        return y.encode(change(input.astype(float), lambda codes: (codes * x.step) ** -0.5))

    quantization = {"input": {"scale": 1 / 1024}, "output": {"scale": 1 / 1024}}
    fill = {"uniform": [130, 250]}
    return explanation(
        rsqrt, op="rsqrt", shape=[32], dtype="qsymm16", quantization=quantization, fill=fill
    )


def test_a_table_is_told_from_another_wrong_function():
    knots = np.arange(128, 2**15 + 1, 128)
    assert "too far apart: 128 codes" in rsqrt_through(lambda x, f: np.interp(x, knots, f(knots)))
    assert "function is" in (told := rsqrt_through(lambda x, f: f(x) + np.sin(x / 9) / 16))
    assert "table" not in told


def test_a_border_of_stray_memory():
    def max_pool(case, input):
        batch, rows, columns, channels = input.shape
        stray = np.random.default_rng(0).uniform(50, 99, (batch, rows, columns % 2, channels))
        wide = np.concatenate([input, stray.astype(input.dtype)], axis=2)
        return wide.reshape(batch, rows, -1, 2, channels).max(3)

    window = {"kernel": [1, 2], "stride": [1, 2], "ceil_mode": True}
    told = explanation(
        max_pool, op="pool2d", function="max", shape=[1, 4, 7, 3], dtype="f32", **window
    )
    assert "cells outside the input take part, and are not filled" in told


def test_a_product_whose_unused_lanes_cannot_hold_one():
    def product(case, input):
        x = case.tensors["input"]
        one = x.decode(x.encode(np.ones(1)))
        result = x.decode(input).prod(-1) * one ** (-input.shape[-1] % 8)
        return case.tensors["output"].encode(result)

    quantization = {"input": {"scale": 0.3}, "output": {"scale": 0.3}}
    fields = {"shape": [32, 2], "quantization": quantization, "fill": {"uniform": [5, 25]}}
    told = explanation(product, op="reduce_prod", dtype="qasymm8", **fields)
    assert "unused lanes, which hold the code nearest to 1: 6 that are 0.9" in told


def test_the_lowest_code_cannot_be_negated():
    def matmul(case, input, other):
        signed = other * np.sign(input)[..., np.newaxis]
        return (np.abs(input.astype(np.int32))[..., np.newaxis] * signed).sum(1, np.int32)

    told = explanation(
        matmul,
        op="matmul",
        shape={"input": [6, 8], "other": [8, 6]},
        dtype={"input": "qasymm8_signed", "other": "qasymm8_signed", "output": "s32"},
        quantization={"input": {"scale": 1}, "other": {"scale": 1}},
        fill={"input": {"uniform": [-99, 99]}, "other": {"uniform": [-128, -120]}},
    )
    assert "The lowest code of `other` keeps its sign where `input` is negative" in told


def test_lanes_that_wrap_are_counted_on_data_that_tells_their_number():
    def total(case, input):
        lanes = np.pad(input, (0, -input.size % 32)).reshape(-1, 32).sum(0, np.int16)
        x, y = case.tensors["input"], case.tensors["output"]
        return y.encode((lanes.sum(keepdims=True) - input.size * x.offset) * x.step).reshape(
            y.shape
        )

    # On these equal values, 16 lanes would give the same sum.
    quantization = {"input": {"scale": 1}, "output": {"scale": 128}}
    fields = {"shape": [128], "quantization": quantization, "fill": {"constant": 12800}}
    told = explanation(total, op="reduce_sum", dtype="qsymm16", **fields)
    assert "each lane of a vector wraps in an int16: 32 lanes" in told
