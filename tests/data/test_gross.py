"""Automatic data holds the kinds of row on which small bugs are gross."""

import ml_dtypes
import numpy as np
import pytest

from qvalidate.ops.landmarks import landmarks
from tests.support import judged, run_case, solved, spec


def test_landmarks_hold_both_ends_and_edges_of_tiles():
    places = landmarks(np.random.default_rng(0), 50, 4000, 16)
    assert (places[:, [0, -1]] == [0, 3999]).all()
    assert set((places[:, 1:-1] % 64).ravel()) <= {0, 63, 3999 % 64}
    assert np.diff(places).max() < 4000 / 6


def test_a_sparse_row_is_summed_exactly_in_any_accumulator():
    trial, _ = solved(spec(op="reduce_sum", shape=[4, 4096], dtype="bf16"))
    row = trial.inputs["input"].stored[2]
    assert row[0] != 0 != row[-1]
    assert np.add.accumulate(row)[-1] == row.astype(float).sum()


@pytest.mark.parametrize("op", ["fully_connected", "reduce_sum", "rms_norm", "softmax"])
def test_a_declared_f16_accumulator_hides_no_term_of_4096(op):
    fields = {"units": 4} if op == "fully_connected" else {}
    case = spec(op=op, shape=[8, 4096], dtype="f16", accumulator="f16", **fields)
    for seed in range(3):
        trial, references = solved(case, seed)
        x = trial.inputs["input"]
        lowest = -np.inf if op == "softmax" else 0
        shorter = x.holding(np.where(np.arange(4096) < 4095, x.stored, lowest).astype(np.float16))
        got = case.op.exact({**trial.inputs, "input": shorter}, trial.tensors).at(()).real
        if got.shape == x.stored.shape:  # only the sum has lost the term
            got[:, -1] = references["output"].expected[:, -1]
        assert not judged(got, references["output"]).passed
    assert run_case(case).passed


@pytest.mark.parametrize("hidden_score", [0, -10_000])
def test_padded_keys_with_a_finite_score_fail(hidden_score):
    shape = {"input": [2, 8, 32], "key": [2, 4090, 32]}
    trial, references = solved(spec(op="attention", shape=shape, dtype="bf16"))
    q, k, v = (x.real for x in trial.inputs.values())
    scores = np.pad(q @ k.mT / 32**0.5, [(0, 0), (0, 0), (0, 6)], constant_values=hidden_score)
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    got = powers[..., :-6] @ v / powers.sum(-1, keepdims=True)
    assert judged(got, references["output"]).tolerance_used > 20


@pytest.mark.parametrize("transposed", [False, True])
def test_one_integer_sum_passes_what_float32_holds(transposed):
    shape = {"input": [8, 8192], "other": [8, 8192] if transposed else [8192, 8]}
    dtype = {"input": "qasymm8_signed", "output": "s32"}
    _, references = solved(spec(op="matmul", shape=shape, dtype=dtype, transpose_other=transposed))
    assert np.count_nonzero(np.abs(references["output"].expected) > 2**24) == 1


def test_a_saturated_channel_sets_no_scale_where_all_results_have_one_sign():
    case = spec(op="conv2d", shape=[3, 4, 5, 20], kernel=[4, 5], filters=17, dtype="qasymm8_signed")
    for seed in range(8):
        assert len(np.unique(solved(case, seed)[1]["output"].expected)) > 30


def test_one_channel_lies_far_past_saturation_and_sets_no_scale():
    case = spec(op="fully_connected", shape=[16, 64], units=32, dtype="qasymm8")
    for seed in range(5):
        trial, references = solved(case, seed)
        steps = references["output"].result.at(()).real / trial.tensors["output"].scale
        assert np.count_nonzero((steps > 2**15).all(0)) == 1
        assert len(np.unique(references["output"].expected)) > 150


def test_no_two_columns_of_block_scales_are_alike():
    trial, _ = solved(spec(op="dequantize", shape=[16, 512], dtype="mxfp4"))
    scales = trial.tensors["input"].scale
    assert np.unique(scales, axis=1).shape == scales.shape
    assert np.diff(scales, axis=0).all()
    assert np.diff(scales, axis=1).all()


def flushed(values):
    wide = values.astype(np.float32)
    return np.where(abs(wide) < float(ml_dtypes.finfo(values.dtype).smallest_normal), 0, wide)


@pytest.mark.parametrize("dtype", ["mxfp8", "f8_e5m2"])
def test_a_product_that_flushes_subnormal_fp8_weights_fails(dtype):
    fields = {"units": 8, "bias": False, "quantization": {"block": 32}}
    trial, references = solved(spec(op="fully_connected", shape=[1, 256], dtype=dtype, **fields))
    x, w = trial.inputs.values()
    assert judged(x.real @ w.real.T, references["output"]).passed
    assert not judged(x.real @ (flushed(w.stored) * w.tensor.step).T, references["output"]).passed


@pytest.mark.parametrize("to", ["mxfp8", "f8_e5m2"])
def test_a_dynamic_quantizer_must_give_subnormal_codes(to):
    _, references = solved(spec(op="dynamic_quantize", shape=[8, 128], dtype="f32", to=to))
    assert not judged(flushed(references["output"].expected), references["output"]).passed


def test_top_k_has_values_that_16_bits_cannot_tell_apart():
    trial, references = solved(spec(op="top_k", shape=[4, 100], dtype="f32", k=4))
    halves = trial.inputs["input"].stored.astype(np.float16)
    assert (np.argsort(-halves, kind="stable")[:, :4] != references["indices"].expected).any()
