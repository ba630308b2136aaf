"""Weights that are unpacked wrongly, in ways that no fitted hypothesis foresees."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from qvalidate.diagnose.questions import MOST_CALLS
from tests.diagnose.trials import live
from tests.support import spec

PROBED = "one-hot rows"


def kernel(bug, late=lambda y: y):
    """A product in which `bug` edits the parts of the weights [units, terms], or the input."""

    def run(case, inputs, _):
        name = "weights" if "weights" in inputs else "other"
        w, source, output = (case.tensors[n] for n in (name, "input", "output"))
        parts = np.broadcast_arrays(w.quantized(None).decode(inputs[name]), w.step, w.zero_point)
        code, scale, offset = (np.array(p.mT if name == "other" else p, float) for p in parts)
        p = SimpleNamespace(code=code, scale=scale, offset=offset, minimum=0 * scale)
        if w.has_fractional_offsets:
            p.offset, p.minimum = 0 * scale, -offset * scale
        p.x, (p.n, p.k) = source.decode(inputs["input"]), np.indices(code.shape[-2:])
        if case.contract.dynamic:
            blocks = p.x.reshape(-1, 32)
            step = np.abs(blocks).max(1, keepdims=True) / 127
            rounded = np.rint(blocks / np.where(step, step, 1)) * step.astype(np.float16)
            p.x = rounded.reshape(p.x.shape)
        vars(p).update(bug(p))
        y = p.x @ (p.scale * (p.code - p.offset) + p.minimum).mT
        y = late(y + case.tensors["bias"].decode(inputs["bias"]) if "bias" in inputs else y)
        if output.type.name == "s32":
            return np.rint(y / source.step / w.step).astype(np.int32)
        return output.encode(np.maximum(y, 0) if case.params.get("activation") else y)

    return run


def layer(weights, input="f32", block=None, shape=(4, 256), **fields):
    blocks = {"quantization": {"weights": {"block": block}}} if block else {}
    dtype = {"input": input, "weights": weights}
    return spec(op="fully_connected", shape=list(shape), units=16, dtype=dtype, **blocks, **fields)


def minus_eight(p):
    return {"code": np.where(p.code == -8, 8, p.code)}


def fifth_bit(p):
    code = p.code.astype(int)
    return {"code": np.where(p.k % 32 < 16, code, code & 15 | np.roll(code, -4, 1) & 16)}


def shuffled(index):
    return index // 8 * 8 + np.array([0, 1, 4, 5, 2, 3, 7, 6])[index % 8]


INT4 = layer("qsymm4", block=32)
Q8 = {"dtype": "qsymm8", "block": 32, "scale_dtype": "f16"}
BATCHES = spec(
    op="matmul",
    shape={"input": [2, 3, 64], "other": [2, 64, 8]},
    dtype={"input": "f32", "other": "qsymm4"},
    quantization={"other": {"block": 32}},
)
EIGHT = "some codes are read as other numbers: -8 as 8[.]"

BUGS = {
    "minus_eight": (INT4, minus_eight, EIGHT),
    "in_batches": (BATCHES, minus_eight, EIGHT),
    "behind_relu": (layer("qsymm4", "bf16", 32, activation="relu"), minus_eight, EIGHT),
    "of_8_bit_input": (layer("qsymm4_per_channel", "qasymm8_signed"), minus_eight, EIGHT),
    "for_one_row_only": (
        layer("qsymm4", block=32, shape=(1, 64)),
        lambda p: minus_eight(p) if len(p.x) == 1 else {},
        EIGHT,
    ),
    "high_nibble_unsigned": (
        layer("qsymm4", "f16", 32),
        lambda p: {"code": np.where(p.k % 2, p.code % 16, p.code)},
        "in terms 1 of each 2: -8 as 8; -7 as 9; .* -1 as 15",
    ),
    "fifth_bit": (
        layer("q5_0"),
        fifth_bit,
        "bit 4 of the code is wrong in terms 16 to 31 of each 32",
    ),
    "fifth_bit_dynamic": (layer("q5_1", dynamic=Q8), fifth_bit, "bit 4 of the code is wrong"),
    "q6_k_top_bit": (
        layer("q6_k"),
        lambda p: {"code": np.where(p.k % 128 >= 96, p.code % 32, p.code)},
        "in terms 96 to 127 of each 128",
    ),
    "fp4_subnormal": (
        layer("mxfp4"),
        lambda p: {"code": np.where(abs(p.code) == 0.5, 1.5 * p.code, p.code)},
        "-0.5 as -0.75; 0.5 as 0.75",
    ),
    "fp8_flushed": (
        layer("f8_e4m3", block=32, fill={"weights": {"uniform": [-0.2, 0.2]}}),
        lambda p: {"code": np.where(abs(p.code) < 2**-6, 0, p.code)},
        "-0.0136719 as 0; .* 0.0136719 as 0",
    ),
    "nf4_entry": (
        layer("nf4"),
        lambda p: {"code": np.where(abs(p.code - 0.44) < 0.01, 0.40625, p.code)},
        "0.44071 as 0.40625",
    ),
    "awq_order": (
        layer("qasymm4", "f16", 64),
        lambda p: {"code": p.code[shuffled(p.n), p.k]},
        "units get the codes of other units: of each 8, they come in the order 0, 1, 4, 5, 2, 3",
    ),
    "awq_order_of_zeros": (
        layer("qasymm4", "f16", 64),
        lambda p: {"offset": p.offset[shuffled(p.n), p.k]},
        "units get the offsets of other units",
    ),
    "marlin_order": (
        INT4,
        lambda p: {"code": p.code[p.n, shuffled(p.k)]},
        "terms get the codes of other terms: of each 8, they come in the order 0, 1, 4, 5, .* An input in another order",
    ),
    "pointer_not_advanced": (
        layer("q4_k", shape=(2, 512)),
        lambda p: {"code": p.code[p.n, np.where(p.k % 256 < 192, p.k, p.k - 64)]},
        "of each 256, terms 192 to 255 get those of 128 to 191",
    ),
    "group_local_to_tile": (
        layer("qsymm4", block=48, shape=(4, 192)),
        lambda p: {"scale": p.scale[p.n, (p.k // 128 * 128 // 48 + p.k % 128 // 48) * 48]},
        "terms 144 to 175 get those of block 2, not 3",
    ),
    "minimum_added": (
        layer("q4_k"),
        lambda p: {"minimum": np.where(p.k & 32, -p.minimum, p.minimum)},
        "minimum has the wrong sign in terms 32 to 63 of each 64",
    ),
    "minimum_of_upper_half": (
        layer("q4_1"),
        lambda p: {"minimum": p.minimum * (p.k % 32 < 16)},
        "minimum is left out in terms 16 to 31 of each 32",
    ),
    "six_bit_scales": (
        layer("q4_k"),
        lambda p: {
            "scale": np.where(p.k < 128, p.scale, p.scale % (p.scale.max(1)[:, None] / 3.9))
        },
        "their scale is wrong in terms 128 to 255 of 256",
    ),
    "gptq_zero_wraps": (
        layer("qasymm4", block=32),
        lambda p: {"offset": p.offset.astype(int) & 7},
        "their offset is wrong",
    ),
    "scale_unsigned": (
        layer("q4_0"),
        lambda p: {"scale": abs(p.scale)},
        "sign of the scale is lost",
    ),
    "int2_mask": (
        layer("qasymm2", block=32),
        lambda p: {"code": np.where(p.k % 4 == 3, p.code % 2, p.code)},
        "in terms 3 of each 4",
    ),
    "odd_rows_start_mid_byte": (
        layer("qsymm4_per_channel", shape=(4, 67)),
        lambda p: {"code": p.code.flat[p.n * 67 // 2 * 2 + p.k]},
        "in units 1 of each 2",
    ),
    "int8_read_as_magnitude": (
        layer("q8_0"),
        lambda p: {"code": np.where(p.code < 0, -128 - p.code, p.code)},
        "codes are read as other numbers: -128 as 0; -127 as -1",
    ),
    "int8_sign_overflows": (
        layer("qsymm8_per_channel", "qasymm8_signed"),
        lambda p: {"code": np.where(p.code == -128, 127, p.code)},
        ": -128 as 127[.]",
    ),
    "into_an_accumulator": (
        spec(
            op="fully_connected",
            shape=[4, 64],
            units=8,
            dtype={"input": "qasymm8", "weights": "qsymm4", "output": "s32"},
        ),
        minus_eight,
        EIGHT,
    ),
    "of_fp8_input": (layer("qsymm4", "mxfp8", 32), minus_eight, EIGHT),
    "of_a_vector": (layer("qsymm4", block=32, shape=[128]), minus_eight, EIGHT),
    "long_rows": (layer("q5_0", shape=(1, 4096)), fifth_bit, "bit 4 of the code is wrong"),
    "scale_rows_at_half_stride": (
        layer("qsymm4", block=32, shape=(4, 200)),
        lambda p: {"scale": p.scale[:, ::32].flat[p.n * 7 // 2 + p.k // 32]},
        "their scale is wrong in units 1 to 15 of 16",
    ),
    "fp4_as_integers": (
        layer("nvfp4"),
        lambda p: {
            "code": np.sign(p.code) * np.searchsorted([0, 0.5, 1, 1.5, 2, 3, 4, 6], abs(p.code)) / 2
        },
        "codes are read as other numbers: -6 as -3.5; -4 as -3",
    ),
}


@pytest.mark.parametrize("name", BUGS)
def test_the_cause_says_how_the_weights_are_read(name):
    case, bug, words = BUGS[name]
    entry = live(kernel(bug))(case)
    assert entry.causes, entry.diagnosis
    assert re.search(words, entry.causes[0].explanation)


ELSEWHERE = {
    "input_clamped": kernel(lambda p: {"x": np.where(p.k[0] % 3, p.x, np.minimum(p.x, 0.3))}),
    "input_scaled": kernel(lambda p: {"x": p.x * (1 + p.k[0] % 7 / 8)}),
    "input_repeated": kernel(lambda p: {"x": p.x[:, p.k[0] - (p.k[0] % 7 == 3)]}),
    "input_blurred": kernel(lambda p: {"x": p.x + np.roll(p.x, 1, 1) * (p.k[0] % 8 == 3)}),
    "terms_dropped": kernel(lambda p: {"scale": p.scale * ((p.k % 7 > 1) | (p.n % 4 > 0))}),
    "outputs_scaled": kernel(lambda p: {}, lambda y: y * (1 + np.arange(y.shape[1]) % 5 / 7)),
    "outputs_mixed": kernel(lambda p: {}, lambda y: y + np.roll(y, 1, 1) / 3),
    "also_a_wrong_bias": kernel(minus_eight, lambda y: y + np.cos(np.arange(y.shape[1]))),
    "also_wrong_large_sums": kernel(minus_eight, lambda y: y + np.sin(y) * (abs(y) > 1.5)),
}


@pytest.mark.parametrize("case", [INT4, layer("qsymm4_per_channel")], ids=["blocks", "channels"])
@pytest.mark.parametrize("name", ELSEWHERE)
def test_other_bugs_are_not_blamed_on_the_weights(name, case):
    entry = live(ELSEWHERE[name])(case)
    assert entry.status.is_failure
    assert not any(PROBED in cause.explanation for cause in entry.causes)


def test_an_input_in_another_order_is_not_taken_for_wrong_bits():
    # With two units, many terms have equal weights, so the order cannot be learnt.
    dtype = {"input": "f32", "weights": "q4_0"}
    case = spec(op="fully_connected", shape=[4, 256], units=2, dtype=dtype)
    for seed in range(3):
        entry = live(kernel(lambda p: {"x": p.x[:, shuffled(p.k[0])]}))(case, seed)
        assert entry.status.is_failure
        assert not any("of the code" in cause.explanation for cause in entry.causes)


def test_doubled_terms_do_not_get_a_scale_that_happens_to_be_double():
    def doubled(p):
        return {"x": p.x * (1 + np.isin(p.k[0], [5, 19, 20]))}

    case = spec(
        op="fully_connected", shape=[4, 512], units=1, dtype={"input": "f32", "weights": "mxfp4"}
    )
    entries = [live(kernel(doubled))(case, seed) for seed in range(3)]
    assert not any(PROBED in cause.explanation for entry in entries for cause in entry.causes)


@pytest.mark.parametrize(("case", "bug"), [(INT4, minus_eight), (layer("q5_0"), fifth_bit)])
def test_later_seeds_get_the_cause_with_no_more_questions(case, bug):
    calls, faulty = [], kernel(bug)
    run = live(lambda *arguments: calls.append(1) or faulty(*arguments))
    first, asked = run(case), len(calls)
    later = [run(case, seed) for seed in range(1, 9)]
    assert len(calls) - len(later) == asked <= 1 + MOST_CALLS
    assert {entry.causes[0].key for entry in later} == {first.causes[0].key}


def test_a_later_seed_that_fails_otherwise_does_not_inherit_the_cause():
    kernels = [kernel(minus_eight), ELSEWHERE["outputs_mixed"]]
    run = live(lambda *arguments: kernels[0](*arguments))
    assert PROBED in run(INT4).causes[0].explanation
    del kernels[0]
    assert not any(PROBED in cause.explanation for cause in run(INT4, 1).causes)


def test_a_kernel_that_takes_only_arrays_is_probed_too():
    assert re.search(EIGHT, live(kernel(minus_eight), "arrays")(INT4).causes[0].explanation)
