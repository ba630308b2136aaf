"""The bounds of whole layers pass honest kernels and fail slightly wrong ones.

QVALIDATE_SEEDS sets how many seeds are tried.
"""

import os
from importlib.util import find_spec

import numpy as np
import pytest

from tests.judge.test_power import pairwise, sequential
from tests.support import judged, needs, run_case, solved, spec

SEEDS = range(int(os.environ.get("QVALIDATE_SEEDS", "3")))
FLOATS = ["f32", "f16", "bf16"]
ROWS = [[8, 1], [8, 2], [8, 67], [4, 4096]]
LAYERS = {
    "layer_norm": [{"shape": shape} for shape in ROWS],
    "rms_norm": [{"shape": shape} for shape in ROWS],
    "l2_norm": [{"shape": shape} for shape in ROWS],
    "reduce_sum": [{"shape": shape} for shape in ROWS],
    "reduce_mean": [{"shape": shape} for shape in ROWS],
    "reduce_prod": [{"shape": shape} for shape in ROWS],
    "instance_norm": [{"shape": [2, n, 5]} for n in (2, 67, 4096)],
    "batch_norm": [{"shape": [3, 1]}, {"shape": [9, 67]}],
    "matmul": [{"shape": [2, 5, k]} for k in (1, 2, 67, 4096)],
    "lstm": [{"shape": [3, k], "units": n} for k, n in [(1, 1), (33, 17), (512, 32)]],
    "attention": [
        {"shape": {"input": [1, 2, 5, depth], "key": [1, 2, keys, depth]}, "causal": keys == 7}
        for keys, depth in [(1, 1), (2, 64), (7, 2), (67, 32), (1024, 16)]
    ],
}


def assert_passes(kernels, seeds=SEEDS, **fields):
    case = spec(**fields)
    for seed in seeds:
        trial, references = solved(case, seed)
        inputs = {name: x.stored.astype(np.float32) for name, x in trial.inputs.items()}
        for number, results in enumerate(kernels(case.op, **inputs)):
            results = results if isinstance(results, tuple) else (results,)
            for got, reference in zip(results, references.values(), strict=True):
                verdict = judged(got, reference)
                assert verdict.passed, (fields, seed, number, verdict.tolerance_used)


def torch_layer(torch, op, x, *rest):
    functional = torch.nn.functional
    return {
        "layer_norm": lambda: functional.layer_norm(x, x.shape[-1:], *rest, op.epsilon),
        "rms_norm": lambda: functional.rms_norm(x, x.shape[-1:], *rest, op.epsilon),
        "l2_norm": lambda: functional.normalize(x, dim=-1, eps=op.epsilon**0.5),
        "reduce_sum": lambda: x.sum(-1),
        "reduce_mean": lambda: x.mean(-1),
        "reduce_prod": lambda: x.float().prod(-1),  # its own accumulator would be bf16
        "instance_norm": lambda: functional.instance_norm(x.mT, None, None, *rest).mT,
        "batch_norm": lambda: functional.batch_norm(x, *rest),
        "matmul": lambda: x @ rest[0],
        "lstm": lambda: torch.lstm_cell(x, rest[3:], *rest[:3], torch.zeros_like(rest[2])),
        "attention": lambda: functional.scaled_dot_product_attention(x, *rest, is_causal=op.causal),
    }[op.name]()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", LAYERS)
def test_pytorch_passes(name, dtype):
    needs(find_spec("torch"), "torch")
    import torch

    kind = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}[dtype]

    def kernels(op, **inputs):
        got = torch_layer(torch, op, *(torch.from_numpy(x).to(kind) for x in inputs.values()))
        yield tuple(y.float().numpy() for y in (got if isinstance(got, tuple) else [got]))

    for fields in LAYERS[name]:
        assert_passes(kernels, op=name, dtype=dtype, **fields)


def layer_norms(op, input, gamma, beta):
    """Two passes, one pass, and one pass folded into a gain and shift, in two orders of summing."""
    for total in (sequential, pairwise):
        mean, square = (total(x)[:, None] / input.shape[-1] for x in (input, input * input))
        variance = total((input - mean) ** 2)[:, None] / input.shape[-1]
        yield (input - mean) / np.sqrt(variance + op.epsilon) * gamma + beta
        gain = gamma / np.sqrt(np.maximum(square - mean * mean, 0) + op.epsilon)
        yield (input - mean) * gain + beta
        yield input * gain + (beta - mean * gain)


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_honest_variance_passes(dtype):
    for shape in ROWS:
        assert_passes(layer_norms, op="layer_norm", shape=shape, dtype=dtype)


def test_one_pass_fails_where_it_cancels():
    fill = {"input": {"normal": [3000, 1]}}
    trial, references = solved(spec(op="layer_norm", shape=[8, 16], dtype="f32", fill=fill))
    results = layer_norms(trial.spec.op, *(x.stored for x in trial.inputs.values()))
    assert [judged(y, references["output"]).passed for y in results] == [True, False, False] * 2


@pytest.mark.parametrize("dtype", ["qasymm8", "f32", "f16"])
@pytest.mark.parametrize("mistake", ["unbiased variance", "epsilon outside the root"])
def test_other_formulas_fail(dtype, mistake):
    case = spec(
        op="layer_norm", shape=[8, 67], dtype=dtype, epsilon=1e-5 if dtype[0] == "f" else 1e-2
    )
    for seed in SEEDS:
        trial, references = solved(case, seed)
        x, gamma, beta = (operand.real for operand in trial.inputs.values())
        if mistake == "unbiased variance":
            root = np.sqrt(x.var(-1, ddof=1, keepdims=True) + case.op.epsilon)
        else:
            root = x.std(-1, keepdims=True) + case.op.epsilon
        y, output = (x - x.mean(-1, keepdims=True)) / root * gamma + beta, trial.tensors["output"]
        if output.scale:
            y = (np.rint(y / output.scale) + output.offset).clip(0, 255)
        assert not judged(y, references["output"]).passed, seed


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", [name for name in LAYERS if name != "batch_norm"])
def test_a_dropped_term_fails(name, dtype):
    for fields in LAYERS[name]:
        case = spec(op=name, dtype=dtype, **fields)
        length = max(max(tensor.shape) for tensor in case.tensors.values())
        if length > 16 and (length < 100 or dtype == "f32"):
            for seed in SEEDS:
                assert run_case(case, seed, inject="last_term_dropped").status == "failed", case


@pytest.mark.parametrize("name", LAYERS)
def test_a_declared_f16_accumulator_passes(name):
    for fields in LAYERS[name]:
        case = spec(op=name, dtype="f16", accumulator="f16", **fields)
        if max(max(tensor.shape) for tensor in case.tensors.values()) < 1000:
            for seed in SEEDS:
                assert not run_case(case, seed).status.is_failure, (case, seed)


def fixed_point_lstm(trial, to_whole):
    """Gate sums in Q3.12 and gates in Q0.15, as integer kernels hold them."""

    def held(real, bits):
        return to_whole(real * 2**bits).clip(-(2**15), 2**15 - 1) / 2**bits

    x, w, r, bias, hidden, before = (operand.real for operand in trial.inputs.values())
    i, f, g, o = np.hsplit(held(held(x @ w.T + bias, 12) + held(hidden @ r.T, 12), 12), 4)
    i, f, o = (held(1 / (1 + np.exp(-gate)), 15) for gate in (i, f, o))
    cell = held(f * before, 11) + held(i * held(np.tanh(g), 15), 11)
    output = trial.tensors["output"]
    codes = to_whole(o * held(np.tanh(cell), 15) / output.scale) + output.offset
    return codes.clip(output.type.lowest, output.type.highest), cell * 2**11


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed"])
@pytest.mark.parametrize(
    "quantization", ["auto", {"weights": {"scale": 0.02}}], ids=["auto", "saturating"]
)
def test_a_fixed_point_lstm_passes_unless_it_truncates(dtype, quantization):
    case = spec(op="lstm", shape=[8, 33], units=17, dtype=dtype, quantization=quantization)
    for seed in SEEDS:
        trial, references = solved(case, seed)
        for to_whole in (np.rint, np.floor):
            results = zip(fixed_point_lstm(trial, to_whole), references.values(), strict=True)
            assert all(judged(*pair).passed for pair in results) == (to_whole is np.rint), seed
