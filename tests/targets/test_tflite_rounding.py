"""`rounding: tflite` against its oracle, LiteRT's reference kernels."""

from importlib.util import find_spec

import numpy as np
import pytest

from tests.support import explained, needs, run_case, spec

BYTES, WORDS = ("qasymm8", "qasymm8_signed"), ("qsymm16",)
INT8 = ("qasymm8_signed",)
SIGNED = ("qasymm8_signed", "qsymm16")
IMAGE = {"shape": [1, 9, 9, 4], "kernel": 2}
PER_CHANNEL = {"input": "qasymm8_signed", "weights": "qsymm8_per_channel"}
LAYER_TYPES = (
    "qasymm8",
    {"input": "qasymm8_signed", "weights": "qsymm8"},
    {"input": "qsymm16", "bias": "s32"},
    {"input": "qsymm16", "bias": "s64"},
)


def function(name, **constants):
    return {"op": "activation", "function": name, "shape": [4, 256], **constants}


# Each is rescaled by the product of these tensors' scales, over its output's.
RESCALED = [
    ({"op": "conv2d", "filters": 5, **IMAGE}, ("input", "weights"), LAYER_TYPES),
    ({"op": "depthwise_conv2d", "multiplier": 2, **IMAGE}, ("input", "weights"), LAYER_TYPES),
    ({"op": "transposed_conv2d", "filters": 3, **IMAGE}, ("input", "weights"), LAYER_TYPES),
    ({"op": "fully_connected", "shape": [30, 4], "units": 9}, ("input", "weights"), LAYER_TYPES),
    ({"op": "matmul", "shape": [2, 16, 4]}, ("input", "other"), SIGNED),
    ({"op": "mul", "shape": [400]}, ("input", "other"), BYTES + WORDS),
    ({"op": "prelu", "shape": [20, 20]}, ("input", "alpha"), BYTES),
    ({"op": "add", "shape": [400]}, ("input",), BYTES + WORDS),
    ({"op": "sub", "shape": [400]}, ("other",), BYTES + WORDS),
    ({"op": "squared_difference", "shape": [400]}, ("input", "input"), INT8),
    ({"op": "requantize", "shape": [400]}, ("input",), BYTES + WORDS),
    ({"op": "reduce_sum", "shape": [300, 3]}, ("input",), BYTES + WORDS),
    ({"op": "reduce_mean", "shape": [300, 6]}, ("input",), BYTES + WORDS),
    ({"op": "svdf", "shape": [30, 4], "units": 9, "memory": 2}, ("input", "weights"), INT8),
    (function("relu"), ("input",), BYTES + WORDS),
    (function("abs"), ("input",), SIGNED),
    (function("leaky_relu", a=0.3), ("input",), BYTES + WORDS),
]
ORDINARY = [
    ({"op": "conv2d", "filters": 5, "activation": "bounded_relu", **IMAGE}, (PER_CHANNEL,)),
    ({"op": "add", "shape": [400], "activation": "lu_bounded_relu"}, BYTES + WORDS),
    ({"op": "pool2d", "function": "avg", "padding": "same", **IMAGE}, BYTES + WORDS),
    ({"op": "softmax", "shape": [40, 10], "beta": 0.7}, BYTES + WORDS),
    ({"op": "l2_norm", "shape": [40, 10]}, BYTES),
    ({"op": "rsqrt", "shape": [400]}, INT8),
    (function("logistic"), BYTES + WORDS),
    (function("tanh"), BYTES + WORDS),
    (function("hard_swish"), BYTES),
    (function("elu"), INT8),
    ({"op": "svdf", "shape": [9, 20], "units": 8, "rank": 2, "memory": 5}, INT8),
    ({"op": "lstm_sequence", "shape": [3, 9, 7], "units": 8, "cell_clip": 2}, INT8),
    (
        {"op": "lstm", "shape": [9, 7], "units": 8, "quantization": {"cell_state": {"scale": 2**-11}}},
        INT8,
    ),
]  # fmt: skip


def each_type(table):
    rows = [
        ({**fields, "dtype": dtype}, *rest) for fields, *rest, types in table for dtype in types
    ]
    names = [f"{fields.get('function', fields['op'])}-{fields['dtype']}" for fields, *_ in rows]
    return [pytest.param(*row, id=name) for row, name in zip(rows, names, strict=True)]


def assert_bit_exact(fields, seed):
    needs(find_spec("ai_edge_litert"), "LiteRT")
    case = spec(**fields, rounding="tflite", allow_weak=True)
    for target in ("litert:reference", "builtin"):
        entry = run_case(case, seed, target)
        assert entry.passed, (target, entry.message, entry.quantization)
        assert entry.tolerance == "auto, rounding tflite"


@pytest.mark.parametrize(("fields", "factors"), each_type(RESCALED))
def test_multipliers_within_a_rounding_of_ties(fields, factors):
    """Such a multiplier falls on either side of a power of two, by the precision that it is given."""
    random, tensors = np.random.default_rng(0), spec(**fields).tensors
    for seed in range(8):
        scales = {name: float(np.float32(random.uniform(0.01, 0.02))) for name in factors}
        scales["output"] = 2 ** (seed % 3 + 1) * np.prod([scales[name] for name in factors]).item()
        scales["state"] = scales["state_output"] = scales["output"]
        scales["time_weights"] = 0.25
        inputs = [name for name in tensors if not name.endswith("output")]
        near_zero = {"uniform": [0, 12] if fields["dtype"] == "qasymm8" else [-9, 9]}
        pinned = {
            name: {"scale": scales.get(name, 0.01), "offset": 5 * (tensor.type.name == "qasymm8")}
            for name, tensor in tensors.items()
            if name != "bias"
        }
        assert_bit_exact(
            {**fields, "quantization": pinned, "fill": dict.fromkeys(inputs, near_zero)}, seed
        )


@pytest.mark.parametrize("fields", each_type(ORDINARY + [(f, types) for f, _, types in RESCALED]))
def test_automatic_data(fields):
    for seed in range(3):
        assert_bit_exact(fields, seed)


def test_gates_whose_multiplier_is_within_a_rounding_of_ties():
    dtype = {"input": "qasymm8_signed", "weights": "qsymm8"}
    for seed in range(8):
        scale = 0.01 + seed / 997
        pinned = {"input": {"scale": scale}, "weights": {"scale": 2**-14 / scale}}
        fields = {"op": "lstm_sequence", "shape": [9, 2, 7], "units": 9, "dtype": dtype}
        assert_bit_exact({**fields, "quantization": pinned}, seed)


def test_a_clamp_that_only_float32_puts_on_a_tie():
    """6 / 0.8 is just below 7.5, for the float32 nearest to 0.8."""
    fields = {"op": "add", "shape": [400], "dtype": "qasymm8_signed", "activation": "bounded_relu"}
    assert_bit_exact({**fields, "quantization": {"output": {"scale": 0.8}}}, 0)


def test_a_multiplier_below_31_bits_of_shift_is_zero():
    tiny = {"input": {"scale": 1e-6}, "weights": {"scale": 1e-6}, "output": {"scale": 1}}
    fields = {"op": "conv2d", "filters": 5, **IMAGE, "dtype": LAYER_TYPES[-1], "quantization": tiny}
    assert_bit_exact({**fields, "fill": {"bias": {"constant": 2**45}}}, 0)


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "add", "dtype": "qasymm16"},
        {"op": "quantize", "dtype": {"input": "f32", "output": "qsymm4"}},
    ],
)
def test_a_case_that_tflite_lacks_is_judged_by_its_bound(fields):
    entry = run_case(spec(**fields, shape=[99], rounding="tflite"))
    assert (entry.passed, entry.tolerance) == (True, "auto")


def test_a_fault_shows_under_it_and_spares_other_operators():
    def status(**fields):
        return explained(
            spec(**fields, dtype="qasymm8_signed", rounding="tflite"), inject="activation_dropped"
        )

    assert status(op="add", shape=[999], activation="relu").causes[0].fault == "activation_dropped"
    assert status(op="softmax", shape=[99, 10]).passed


def test_the_diagnosis_says_how_to_declare_tflites_own_approximation():
    needs(find_spec("ai_edge_litert"), "LiteRT")
    entry = explained(spec(op="softmax", shape=[8, 40], dtype="qsymm16"), target="litert:reference")
    assert entry.causes[0].fault == "tflite"
    assert "rounding: tflite" in entry.causes[0].fix
