"""Honest kernels that compute in unusual ways, or overflow on the way."""

import numpy as np
import pytest

import qvalidate
from qvalidate.numerics.dtypes import BF16, F16, F32
from tests.support import judged, run_case, solved, spec

CONVOLUTION = {"op": "conv2d", "shape": [1, 8, 8, 1], "kernel": 3, "filters": 32, "bias": False}


def winograd(input, weights):
    """F(6×6, 3×3) on one tile, from the points 0, ±1, ±2, ±1/2 and infinity."""
    points = [0, 1, -1, 2, -2, 0.5, -0.5]

    def evaluation(size):
        return np.vstack([np.vander(points, size, increasing=True), np.eye(size)[-1]])

    matrices = evaluation(6).T, evaluation(3), np.linalg.inv(evaluation(8)).T
    back, of_filter, of_tile = (matrix.astype(np.float32) for matrix in matrices)
    tile = of_tile @ input[0, :, :, 0] @ of_tile.T
    filters = of_filter @ weights[..., 0] @ of_filter.T
    return (back @ (filters * tile) @ back.T).transpose(1, 2, 0)[np.newaxis]


def test_winograd_passes_only_where_it_is_declared():
    passes = []
    for seed in range(5):
        for algorithm in ("direct", "winograd"):
            trial, references = solved(spec(**CONVOLUTION, dtype="f32", algorithm=algorithm), seed)
            got = winograd(**trial.stored_inputs)
            passes.append(judged(got, references["output"]).passed)
        assert not judged(got * 1.001, references["output"]).passed
    assert all(passes[1::2])
    assert not all(passes[0::2])


def test_undeclared_winograd_is_named_as_no_bug():
    trial, _ = solved(spec(**CONVOLUTION, dtype="f32"))
    verdict = qvalidate.check("conv2d", trial.stored_inputs, kernel=winograd)
    assert "algorithm: winograd" in verdict.causes[0].fix


def test_an_algorithm_matters_only_to_float_convolutions():
    for fields in ({"dtype": "qasymm8"}, {"dtype": "f32", "kernel": 1}):
        assert run_case(spec(**CONVOLUTION | fields, algorithm="fft")).tolerance == "auto"


@pytest.mark.parametrize("length", [2, 13, 1000])
def test_softmax_by_log_sum_exp_and_by_powers_of_two(length):
    log2e = np.float32(np.log2(np.e))
    for seed in range(10):
        trial, references = solved(spec(op="softmax", shape=[4, length], dtype="f32"), seed)
        x = trial.inputs["input"].stored
        peak = x.max(-1, keepdims=True)
        by_sum = np.exp(x - (peak + np.log(np.exp(x - peak).sum(-1, keepdims=True))))
        powers = np.exp2(x * log2e - peak * log2e)
        for got in (by_sum, powers / powers.sum(-1, keepdims=True)):
            assert judged(got, references["output"]).passed


def test_a_log_sum_exp_that_loses_the_sum_fails():
    x = np.full((1, 8), -1e9, np.float32)
    assert qvalidate.check("softmax", {"input": x}, output=np.ones_like(x)).status == "failed"


@pytest.mark.parametrize(
    ("op", "got", "passed"),
    [("mul", np.inf, True), ("mul", 65504, True), ("mul", 65472, False), ("mul", -65504, False)],
)
def test_a_result_that_overflows_may_saturate(op, got, passed):
    fields = {"shape": [1], "dtype": "f16", "fill": {"constant": 300}}
    assert judged([got], solved(spec(op=op, **fields))[1]["output"]).passed == passed


def test_a_conversion_may_not_saturate():
    fields = {"shape": [1], "dtype": {"input": "f32", "output": "f16"}, "fill": {"constant": 1e5}}
    reference = solved(spec(op="cast", **fields))[1]["output"]
    assert [judged([got], reference).passed for got in (np.inf, 65504)] == [True, False]


def test_an_honest_error_may_decide_whether_a_result_overflows():
    def passes(op, other):
        fill = {"input": {"constant": F16.highest}, "other": {"constant": other}}
        reference = solved(spec(op=op, shape=[1], dtype="f16", fill=fill))[1]["output"]
        return judged([np.inf], reference).passed

    assert passes("div", 1)
    assert not passes("div", 1.01)
    assert not passes("mul", 1)  # which has no error but its rounding


@pytest.mark.parametrize(
    ("fields", "kernel"),
    [
        ({"function": "hard_swish"}, lambda x: x * np.clip(x + 3, 0, 6) / 6),
        ({"function": "linear", "a": 2, "b": -F32.highest}, lambda x: 2 * x - F32.highest),
    ],
)
def test_an_intermediate_value_may_overflow(fields, kernel):
    case = spec(op="activation", shape=[36], dtype="f32", fill="boundary", **fields)
    trial, references = solved(case)
    with np.errstate(over="ignore"):
        assert judged(kernel(trial.inputs["input"].stored), references["output"]).passed


@pytest.mark.parametrize(("accumulator", "passed"), [("f16", True), ("f32", False)])
def test_squares_may_overflow_f16_only_if_it_is_declared(accumulator, passed):
    case = spec(op="rms_norm", shape=[4, 64], dtype="f16", accumulator=accumulator)
    trial, references = solved(case)
    x, gamma = (operand.centred for operand in trial.inputs.values())
    with np.errstate(over="ignore"):
        squares = (x * x).astype(np.float16).astype(np.float32)
    got = x / np.sqrt(squares.mean(-1, keepdims=True) + 1e-5) * gamma
    assert judged(got, references["output"]).passed == passed


@pytest.mark.parametrize(("nudge", "status"), [(0, "passed"), (2**-12, "failed")])
def test_a_recorded_bf16_output_may_be_saved_as_float32(tmp_path, nudge, status):
    x = np.linspace(-3, 3, 32).astype(BF16.storage).astype(np.float32)
    np.savez(tmp_path / "d.npz", input=x, output=-x * np.float32(1 + nudge))
    case = spec(op="neg", shape=[32], dtype="bf16", data=str(tmp_path / "d.npz"))
    assert run_case(case, target="recorded").status == status
