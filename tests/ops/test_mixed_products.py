"""Mixed products against a slow twin, and their contracts against kernels written apart from ours."""

from fractions import Fraction
from itertools import product

import ml_dtypes
import numpy as np
import pytest

from qvalidate.numerics.dtypes import LOW_BIT
from tests.diagnose.planted_low_bit import Q8, fp8_sums, layer
from tests.diagnose.trials import live
from tests.support import judged, run_case, solved, spec


def real(operand, at):
    tensor, code = operand.tensor, float(operand.stored[at])
    code = tensor.type.format.levels[int(code)] if tensor.type.format.levels else code
    if not tensor.quantization:
        return Fraction(code)
    block = tuple(index // size for index, size in zip(at, tensor.block, strict=True))
    scale, offset = (
        part[block] if np.ndim(part) else part
        for part in (tensor.quantization.scale, tensor.quantization.offset)
    )
    return Fraction(float(scale)) * (Fraction(code) - Fraction(float(offset)))


@pytest.mark.parametrize("weights", LOW_BIT, ids=str)
@pytest.mark.parametrize("input", ["bf16", "qasymm8", "mxfp4"])
def test_every_type_of_weights_sums_as_its_twin_does(input, weights):
    terms = (weights.scheme and weights.scheme.packed_block) or 40
    blocks = {} if weights.scheme or weights.per_channel else {"weights": {"block": [2, 12]}}
    types = {"input": input, "weights": weights.name, "output": "f32"}
    case = spec(
        op="fully_connected", shape=[1, terms], units=3, dtype=types, quantization=blocks or "auto"
    )
    trial, references = solved(case)
    x, w, bias = trial.inputs.values()
    twin = [
        sum(real(x, (0, k)) * real(w, (n, k)) for k in range(terms)) + real(bias, (n,))
        for n in range(3)
    ]
    np.testing.assert_allclose(
        references["output"].bound(()).exact[0], np.array(twin, float), rtol=1e-11, atol=1e-12
    )
    assert run_case(case).passed


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "conv2d", "shape": [2, 5, 4, 20], "filters": 4, "groups": 2, "kernel": 3, "padding": 1},
        {"op": "depthwise_conv2d", "shape": [1, 5, 5, 6], "kernel": 3, "multiplier": 2},
        {"op": "transposed_conv2d", "shape": [1, 3, 3, 9], "filters": 4, "kernel": 2, "stride": 2},
        {"op": "matmul", "shape": {"input": [2, 21, 5], "other": [21, 9]}, "transpose_input": True},
    ],
    ids=lambda fields: fields["op"],
)  # fmt: skip
def test_a_mixed_product_is_the_float_one_of_its_decoded_weights(fields):
    second = "other" if fields["op"] == "matmul" else "weights"
    case = spec(
        **fields,
        dtype={"input": "f32", second: "qasymm4"},
        quantization={"block": 2, "scale_dtype": "f16"},
    )
    trial, references = solved(case)
    decoded = {name: operand.real.astype(np.float32) for name, operand in trial.inputs.items()}
    plain = solved(spec(**fields, dtype="f32")._replace(arrays=decoded))[1]
    np.testing.assert_allclose(references["output"].expected, plain["output"].expected, rtol=1e-6)
    assert run_case(case).passed


@pytest.mark.parametrize("output", ["f8_e4m3", "f8_e5m2", "f8_e4m3fnuz"])
def test_an_fp8_output_is_rounded_under_its_scale_and_may_saturate_or_overflow(output):
    case = spec(
        op="fully_connected",
        shape=[8, 64],
        units=32,
        activation="gelu",
        dtype={"input": "f8_e4m3", "output": output},
        quantization={"output": {"scale": 2.0**-7}},
    )
    trial, references = solved(case)
    x, w, bias = (operand.real for operand in trial.inputs.values())
    steps, highest = case.op.activation(x @ w.T + bias) * 128, case.tensors["output"].type.highest
    assert judged(steps, references["output"]).passed
    assert judged(steps.clip(-highest, highest), references["output"]).passed
    assert not judged((steps * 1.02).clip(-highest, highest), references["output"]).passed
    assert run_case(case).passed


def dense(prepare_input=lambda x: x, prepare_weights=lambda w: w):
    def run(case, inputs, _):
        w = case.tensors["weights"].decode(inputs["weights"]).astype(np.float32)
        x = prepare_input(inputs["input"].astype(np.float32))
        return (x.astype(np.float32) @ prepare_weights(w).T).astype(case.tensors["output"].dtype)

    return live(run)


def by_32(codes):
    def prepare(x):
        blocks = x.reshape(len(x), -1, 32)
        peak = np.maximum(abs(blocks).max(-1, keepdims=True), np.float32(1e-30))
        return (codes(blocks, peak) * (peak / 127).astype(np.float16).astype(np.float32)).reshape(
            x.shape
        )

    return prepare


HONEST_CODES = {
    "times the inverse": lambda x, peak: np.rint(x * (127 / peak)),
    "ties away": lambda x, peak: np.trunc(x * (1 / (peak / 127)) + np.copysign(0.5, x)),
    "by the stored scale": lambda x, peak: np.nan_to_num(
        np.rint(x / (peak / 127).astype(np.float16))
    ).clip(-128, 127),
}
WRONG_CODES = {
    "truncated": lambda x, peak: np.trunc(x * (127 / peak)),
    "divided by 128": lambda x, peak: np.rint(x * (128 / peak)).clip(-128, 127),
    "two blocks unquantized": lambda x, peak: np.where(np.arange(x.shape[1])[:, None] < 8, x * (127 / peak), np.rint(x * (127 / peak))),
}  # fmt: skip


def q8_layer(input):
    types = {"input": input, "weights": "q4_0", "output": "f32"}
    return spec(
        op="fully_connected", shape=[8, 1024], units=24, bias=False, dtype=types, dynamic=Q8
    )


@pytest.mark.parametrize(("formula", "input"), list(product(HONEST_CODES, ["f32", "bf16"])))
def test_honest_ways_to_quantize_an_input_pass(formula, input):
    assert all(
        dense(by_32(HONEST_CODES[formula]))(q8_layer(input), seed).passed for seed in range(3)
    )


@pytest.mark.parametrize("formula", WRONG_CODES)
def test_errors_within_the_noise_of_quantizing_fail(formula):
    assert dense(by_32(WRONG_CODES[formula]))(q8_layer("f32")).status == "failed"


def test_quantizing_is_allowed_only_if_declared_and_is_never_required():
    assert dense(by_32(HONEST_CODES["ties away"]))(layer("f32", "q4_0", 1024)).status == "failed"
    assert dense()(q8_layer("f32")).passed


def _tf32(values):
    return (values.view(np.int32) & -(2**13)).view(np.float32)


def _bf16(values):
    return values.astype(ml_dtypes.bfloat16).astype(np.float32)


@pytest.mark.parametrize("fill", ["auto", {"input": {"constant": 0.7}}], ids=["mixed", "one sign"])
@pytest.mark.parametrize(("operands", "narrowed"), [("tf32", _tf32), ("bf16", _bf16)])
def test_rounded_operands_pass_only_if_declared(operands, narrowed, fill):
    kernel, fields = (
        dense(narrowed, narrowed),
        {"quantization": {"block": "row"}, "fill": fill, "allow_weak": True},
    )
    assert kernel(layer("f32", "qasymm4", 512, operands=operands, **fields)).passed
    assert kernel(layer("f32", "qasymm4", 512, **fields)).status == "failed"
    assert (
        dense(_bf16, _bf16)(layer("f32", "qasymm4", 512, operands="f16", **fields)).status
        == "failed"
    )


@pytest.mark.parametrize(
    "fill",
    [
        "auto",
        {"uniform": [0, 1]},
        {"input": {"values": [448, *[0.9] * 127]}, "weights": {"uniform": [0.5, 1]}},
    ],
)
def test_the_sums_of_a_tensor_core_are_within_their_bounds(fill):
    def core(run):
        return live(
            lambda _, given, __: fp8_sums(*(x.astype(float) for x in given.values()), run).astype(
                "f4"
            )
        )

    def case(terms, accumulator):
        return layer(
            "f8_e4m3", "f8_e4m3", terms, fill=fill, accumulator=accumulator, allow_weak=True
        )

    assert core(128)(case(128, "f22")).passed
    assert core(128)(case(2048, "f22")).passed
    assert core(2048)(case(2048, "f22_fast")).passed
    assert core(128)(case(128, "f32")).status == "failed"
