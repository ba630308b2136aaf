import numpy as np
import pytest

from tests.support import run_case, solved, spec

CONV = {"op": "conv2d", "shape": [1, 8, 9, 5], "kernel": 3, "padding": 1, "filters": 6}
DENSE = {"op": "fully_connected", "shape": [4, 600], "units": 17}
RELU = {"op": "activation", "function": "relu", "shape": [33]}
SEEDS = range(40)


def inputs(seed=0, **fields):
    trial, _ = solved(spec(**fields), seed)
    return [operand.stored.tolist() for operand in trial.inputs.values()]


def test_data_depends_only_on_what_defines_it():
    case = {**CONV, "dtype": "qasymm8"}
    judged_otherwise = {
        "name": "other",
        "tolerance": "exact",
        "layout": "nchw",
        "rounding": "single",
    }
    assert inputs(**case) == inputs(**case | judged_otherwise)
    assert inputs(**case) == inputs(**case | {"kernel": [3, 3], "dtype": "QASYMM8", "stride": 1})
    assert inputs(**case) != inputs(seed=1, **case)


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed"])
def test_quantization_is_distinct_and_some_results_clamp(dtype):
    for seed in SEEDS:
        trial, references = solved(spec(**CONV, dtype=dtype), seed)
        x, w, _, y = trial.tensors.values()
        assert len({x.scale, w.scale, y.scale}) == len({0, x.offset, w.offset}) == 3
        assert all(64 <= t.offset - t.type.lowest + 1 <= 192 for t in (x, w))
        for limit in (y.type.lowest, y.type.highest):
            assert 0.005 < (references["output"].expected == limit).mean() < 0.08


@pytest.mark.parametrize(
    ("fault", "fields"),
    [
        ("narrow_before_clamp@tail", {**RELU, "dtype": "qasymm8"}),
        ("narrow_before_clamp@tail", {**RELU, "dtype": "qasymm8_signed", "fill": "exhaustive"}),
        ("activation_dropped", {**CONV, "dtype": "qasymm8", "activation": "relu"}),
        ("activation_dropped", {**DENSE, "dtype": "qasymm8", "activation": "relu", "bias": False}),
        ("pad_with_zero", {**CONV, "dtype": "qasymm8_signed"}),
        ("bias_dropped", {**DENSE, "dtype": "qasymm8"}),
        ("bias_narrowed", {**DENSE, "dtype": "qsymm16"}),
        ("output_offset_dropped", {**DENSE, "dtype": "qasymm8_signed"}),
        ("narrow_range_clamp", {**DENSE, "dtype": "qasymm8_signed"}),
        ("exp_overflow", {"op": "softmax", "shape": [1, 20], "dtype": "f32"}),
        ("exp_overflow", {**RELU, "function": "soft_relu", "dtype": "f16"}),
        ("float_to_int_overflow", {"op": "quantize", "shape": [33], "dtype": "f32"}),
    ],
    ids=str,
)
def test_a_bare_test_catches_the_fault_on_every_seed(fault, fields):
    case = spec(**fields)
    assert {run_case(case, seed).status for seed in SEEDS} == {"passed"}
    assert {run_case(case, seed, inject=fault).status for seed in SEEDS} == {"failed"}


@pytest.mark.parametrize("dtype", ["qasymm8", "f32"])
def test_sums_cross_both_bounds_of_relu6(dtype):
    for seed in SEEDS:
        trial, _ = solved(spec(**CONV, dtype=dtype, activation="bounded_relu"), seed)
        sums = trial.references["output"].result.at(()).before_activation
        assert sums.min() < 0
        assert sums.max() > 6


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "softmax", "shape": [2, 1000]},
        {"op": "softmax", "shape": [1, 30_000]},
        {"op": "pool2d", "function": "max", "shape": [1, 64, 64, 32], "kernel": 64},
        {"op": "pool2d", "function": "avg", "shape": [1, 200, 200, 16], "kernel": 200},
        {**DENSE, "shape": [2, 4096], "bias": False, "activation": "relu"},
        {"op": "quantize", "shape": [8, 4], "dtype": "f32"},
        {"op": "mul", "shape": [40], "dtype": "u8"},
    ],
    ids=str,
)
def test_automatic_data_is_not_weak(fields):
    case = spec(**{"dtype": "qasymm8", **fields})
    assert {run_case(case, seed).status for seed in range(5)} == {"passed"}


def test_a_tiny_output_is_fitted_to_what_the_inputs_allow():
    for seed in SEEDS:
        x, _, y = solved(spec(op="sub", shape=[1], dtype="qasymm8"), seed)[0].tensors.values()
        assert y.scale > x.scale / 2


@pytest.mark.parametrize(
    ("fill", "dtype", "holds"),
    [
        ({"uniform": [3, 5]}, "u8", lambda v: set(v) == {3, 4, 5}),
        ({"constant": -2}, "s16", lambda v: set(v) == {-2}),
        ({"values": [1, 2, 3]}, "f16", lambda v: v[:5] == [1, 2, 3, 1, 2]),
        ({"normal": [250, 30]}, "u8", lambda v: min(v) > 100 and v.count(255) > 50),
        ("exhaustive", "s8", lambda v: len(set(v)) == 256),
        ("boundary", "s8", lambda v: set(v) == {-128, -127, -1, 0, 1, 126, 127}),
        ("boundary", "f16", lambda v: np.isfinite(v).all() and {65504, 2**-24} < set(v)),
        ("special", "bf16", lambda v: np.isnan(v).any() and np.isinf(v).any()),
    ],
)
def test_fills(fill, dtype, holds):
    (values,) = inputs(op="pad", paddings=[[0, 0]], shape=[300], dtype=dtype, fill=fill)
    assert holds(values)


def test_vanishing_results_still_get_a_usable_scale():
    quantization = {"input": {"scale": 1, "offset": 255}}
    case = spec(
        op="exp", shape=[40], dtype="qasymm8", quantization=quantization, fill={"uniform": [0, 9]}
    )
    assert solved(case)[0].tensors["output"].scale > 1e-30
