"""The minimal cases of examples/defects."""

import math
import re

import pytest

from qvalidate.suite.known import load_known
from tests.support import ROOT, solved
from tests.targets.runtimes import KNOWN, defects, skip_other_versions

# Worked out from each case's definition, without the references.
RIGHT = {
    "litert": {
        "softmax_long_row": [-128 + 256 / 512] * 512,
        "comparison_large_scale": [1 < 2],
        "comparison_small_scale": [1 < 2],
        "comparison_16_bit": [100 / 2 > 100 / 4],
        "div_small_quotient": [1 / 64],
        "quantize_huge_value": [255],
        "sqrt_truncates": [math.sqrt(8)],
        "product_of_one": [48 / 16 * 32],
        "product_rounds_each_factor": [104 / 8],
        "resize_positions": [0, 1000, 5000, 9000, 10000],
        "softmax_16_bit": [32768 / (1 + math.exp(16)), 32767],
        "table_16_bit": [256 / math.sqrt(64 / 1024)],
        "mean_of_an_image": [(6 + 11 - 6) / 3 * 0.75],
        "exp_half_underflow": [0],
        "gelu_half": [-3.248046875 * math.erfc(3.248046875 / math.sqrt(2)) / 2],
    },
    "onnxruntime": {
        "average_pool_ceil_mode": [100] * 4,
        "resize_truncates": [0, 0.9, 4.5, 8.1, 9],
        "pair_saturation": [2 * 255 * 127 / 256],
    },
    "torch": {
        "average_pool_padding": [90] * 4,
        "pool_of_one": [7],
        "clamp_channels_last": [1, 2, 3, 4],
        "transposed_convolution_channels": [1 + 2 * 4, 2 + 2 * 5, 3 + 2 * 6],
        "prelu_positive_values": [100],
        "resize_rounds_twice": [1, 1.2, 2, 2.8, 3],
        "transposed_convolution_bf16": [1024 + 1 - 1024] * 3,
        "product_bf16": [17 * 17 * 7],
    },
}


@pytest.mark.parametrize("runtime", RIGHT)
def test_the_references_are_right(runtime):
    assert RIGHT[runtime].keys() == defects(runtime).keys()
    for name, case in defects(runtime).items():
        output = solved(case)[1]["output"]
        dtype = output.tensor.type
        rounding = {"rel": dtype.unit_roundoff} if dtype.is_float else {"abs": 0.5}
        expected = output.expected.astype(float).ravel().tolist()
        assert expected == pytest.approx(list(map(float, RIGHT[runtime][name])), **rounding), name


def test_every_known_failure_has_a_minimal_case():
    named = {re.search(r"\((\w+)\)$", failure.reason)[1] for failure in load_known(KNOWN)}
    assert named <= {name for cases in RIGHT.values() for name in cases}


@pytest.mark.parametrize(
    ("runtime", "targets"),
    [("litert", ["litert:reference", "litert:optimized"]), ("onnxruntime", ["onnxruntime"])],
)
def test_the_defects_are_caught(cli, runtime, targets):
    skip_other_versions(runtime)
    options = [word for target in targets for word in ("--target", target)]
    suite = ROOT / f"examples/defects/{runtime}.yaml"
    outcome, report = cli.json("run", suite, *options, "--jobs", 1)
    assert outcome.code == 1
    caught = {
        e["test"]: e["status"] for e in report["cases"] if e["status"] in ("failed", "crashed")
    }
    by_processor = {"pair_saturation", "exp_half_underflow", "gelu_half"}
    aborts = ("softmax_long_row", "comparison_large_scale")
    for name in RIGHT[runtime].keys() - by_processor:
        assert caught.get(name) == ("crashed" if name in aborts else "failed"), name
