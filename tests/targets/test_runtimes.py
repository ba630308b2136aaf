"""LiteRT, ONNX Runtime and OpenCV. PyTorch is slow to import, so it has a file of its own."""

import pytest

from qvalidate.numerics.requantize import RULES
from qvalidate.ops import OPERATORS
from tests.support import run_case, spec
from tests.targets.runtimes import check_adapter, passing, started


@pytest.mark.parametrize("target", ["litert", "onnxruntime", "opencv"])
def test_every_mapping_works_and_raises_no_false_alarm(target):
    check_adapter(target)


@pytest.mark.parametrize("target", ["litert:optimized", "litert:xnnpack"])
def test_the_other_resolvers_raise_no_false_alarm(target):
    check_adapter(target, every_operator=False)
    assert {"conv2d", "add", "softmax"} <= passing(target)


def test_every_operator_agrees_with_code_that_is_not_ours():
    ours = {name for name, op in OPERATORS.items() if op.__module__.startswith("qvalidate.")}
    assert ours == set().union(*map(passing, ["litert", "onnxruntime", "opencv", "torch"]))


LAYERS = {
    "conv2d": {"shape": [1, 8, 9, 3], "kernel": 2, "filters": 17},
    "fully_connected": {"shape": [30, 10], "units": 33},
    "depthwise_conv2d": {"shape": [1, 10, 11, 16], "kernel": 3},
}
# The first multiplier is 1/8. The second is 3/4 in float32, but a little more in float64.
SCALES = [(1 / 16, 1 / 64), (0.3, 0.0125)]


def full_of_ties(op, dtype, scales, rule):
    zero = 120 if dtype == "qasymm8" else 0
    return spec(
        op=op,
        **LAYERS[op],
        dtype=dtype,
        rounding=rule,
        quantization={
            "input": {"scale": scales[0], "offset": zero - 7},
            "weights": {"scale": 1 / 32, "offset": zero},
            "output": {"scale": scales[1], "offset": zero + 5},
        },
        fill={
            "input": {"uniform": [zero - 14, zero]},
            "weights": {"uniform": [zero - 5, zero + 5]},
            "bias": {"uniform": [-100, 100]},
        },
    )


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed"])
@pytest.mark.parametrize(
    ("target", "op", "rule"),
    [
        ("litert:reference", "conv2d", "double"),
        ("litert:reference", "depthwise_conv2d", "double"),
        ("litert:reference", "fully_connected", "float_away"),
        ("litert:optimized", "conv2d", "double_up"),
        ("litert:optimized", "fully_connected", "double_up"),
        *(
            (target, op, "float_even")
            for target in ("litert:xnnpack", "onnxruntime")
            for op in LAYERS
        ),
    ],
)
def test_a_runtime_matches_its_rounding_rule_and_no_other(target, op, rule, dtype):
    started(target)

    def matches(rule):
        cases = (full_of_ties(op, dtype, scales, rule) for scales in SCALES)
        return all(run_case(case, target=target).status == "passed" for case in cases)

    assert list(filter(matches, RULES)) == [rule]


@pytest.mark.parametrize(
    ("target", "fields", "reason"),
    [
        ("opencv", {"op": "add", "dtype": "f32"}, "it has no add"),
        ("litert", {"op": "add", "dtype": "s32"}, "does not saturate"),
        ("litert", {"op": "exp", "dtype": "bf16"}, "LiteRT refuses it: Type"),
        ("onnxruntime", {"op": "exp", "dtype": "bf16"}, "ONNX Runtime refuses it: Could not find"),
        # Without XNNPACK, LiteRT's other kernels would answer in its name.
        ("litert:xnnpack", {"op": "argmax", "dtype": "f32"}, "XNNPACK does not take it"),
        ("litert:xnnpack", {"op": "pad", "paddings": [[1, 1]] * 2, "value": 1, "dtype": "s32"}, "XNNPACK"),
        ("litert", {"op": "fully_connected", "units": 3, "activation": "tanh", "dtype": "qasymm8"}, "rounding twice"),
    ],
)  # fmt: skip
def test_a_decline_gives_its_reason(target, fields, reason):
    started(target)
    entry = run_case(spec(shape=[4, 9], **fields), target=target)
    assert entry.status == "unsupported"
    assert reason in entry.message


def test_bare_litert_is_the_reference():
    assert started("litert").details == started("litert:reference").details
