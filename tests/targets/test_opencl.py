"""Through the command line, because a process can load only one set of OpenCL drivers."""

import shutil
from importlib.util import find_spec

import pytest
import yaml

from qvalidate.numerics.requantize import RULES
from tests.support import ROOT, needs

RELU = {"op": "activation", "function": "relu", "shape": [33], "dtype": "f32"}
CONV = {"op": "conv2d", "shape": [1, 6, 7, 4], "kernel": 2, "filters": 6, "padding": "same"}
SOUND = "output[i] = fmax(input[i], 0.0f);"

# Each is the body of a kernel for `relu`, chosen by the input's length.
TEMPLATE = """
__kernel void activation_f32(__global float *input, __global float *output, int input_size,
                             __global int *unsupported) {
    int i = get_global_id(0);
    float unset;
    switch (input_size - 33) {
%s
    }
}
"""


@pytest.fixture(autouse=True)
def _pyopencl():
    needs(find_spec("pyopencl"), "pyopencl")


def entries(cli, target, tests, *options):
    cli.write("s.yaml", yaml.dump({"tests": [{"name": n, **t} for n, t in tests.items()]}))
    outcome, run = cli.json("run", "s.yaml", "--target", target, "--jobs", 1, *options)
    assert run["cases"], outcome
    return run["cases"]


def verdicts(cli, target, bodies):
    lines = [f"case {k}: {body} break;" for k, body in enumerate(bodies)]
    cli.write("my kernels/k.cl", TEMPLATE % "\n".join(lines))
    tests = {f"t{k}": RELU | {"shape": [33 + k]} for k in range(len(bodies))}
    found = entries(cli, f"{target}:my kernels/k.cl", tests)
    return [(entry["status"], entry["message"]) for entry in found]


def test_our_kernels_pass_the_shipped_suites(cli):
    names = ("activation", "convolution", "image", "incidents", "pad", "dense")
    suites = [ROOT / "suites" / f"{name}.yaml" for name in names]
    outcome, run = cli.json("run", *suites, "--target", "opencl", "--jobs", 1)
    assert outcome.code == 0, outcome.out
    ours = {"activation", "conv2d", "gaussian5x5", "laplacian_pyramid", "pad", "rnn"}
    assert {entry["status"] for entry in run["cases"] if entry["op"] in ours} == {"passed"}
    assert "driver" in run["environment"]["targets"]["opencl"]


def test_our_kernels_follow_every_rule_type_and_layout(cli):
    small = {"input": {"uniform": [0, 9]}, "weights": {"uniform": [0, 5]}, "bias": {"constant": -3}}
    scales = [
        {"input": {"scale": 1, "offset": 4}, "weights": {"scale": 1, "offset": 2}, "output": {"scale": s, "offset": 128}}
        for s in (8, 2.7, 2, 0.8, 0.25)
    ]  # fmt: skip
    rules = {"rounding": list(RULES)}
    per_channel = {"input": "qasymm8_signed", "weights": "qsymm8_per_channel"}
    types = {"dtype": [per_channel, "qsymm16", "qasymm16", "f16", "bf16"]}
    variety = {"layout": ["nhwc", "nchw"], "activation": ["bounded_relu", "tanh"], "groups": [1, 2]}
    tests = {
        "ties": CONV | {"dtype": "qasymm8", "fill": small, "matrix": rules | {"quantization": scales}},
        "types": CONV | {"matrix": types | rules | variety | {"bias": [True, False]}},
        "special": {
            "op": "activation", "shape": [64], "fill": "special", "allow_weak": True,
            "matrix": {"dtype": ["f16", "f32"], "function": ["relu", "hard_swish", "gelu", "swish", "elu", "soft_relu"]},
        },
        "mirrors": {
            "op": "pad", "shape": [1, 3], "paddings": [[2, 1], [7, 8]], "allow_weak": True,
            "matrix": {"mode": ["reflect", "symmetric"], "dtype": ["u32", {"input": "qasymm8", "output": "qsymm16"}]},
        },
    }  # fmt: skip
    assert [e["id"] for e in entries(cli, "opencl", tests) if e["status"] != "passed"] == []


def test_a_users_misbehaving_kernels_fail(cli):
    expected = {
        SOUND: ("passed", ""),
        f"if (i) {SOUND}": ("failed", "1 of 34 elements"),
        f"{SOUND} output[input_size] = 0;": ("failed", "past the end of output"),
        f"{SOUND} output[-1] = 0;": ("failed", "before the start of output"),
        f"{SOUND} input[i] = 0;": ("failed", "changed its input"),
        "*unsupported = 1;": ("unsupported", "activation_f32 declines"),
    }
    found = verdicts(cli, "opencl", expected)
    for (status, message), (wanted, part) in zip(found, expected.values(), strict=True):
        assert (status, part in message) == (wanted, True), message


def test_kernels_are_matched_by_type_and_arguments_by_name(cli):
    cli.write("body.h", f"int i = get_global_id(0); if (i < output_size) {SOUND}")
    cli.write(
        "k.cl",
        """
        __attribute__((reqd_work_group_size(8, 1, 1)))
        __kernel void activation(long output_size, __global float *output, __global float *input) {
            #include "body.h"
        }
        __kernel void activation_a(__global char *input, __global char *output) {}
        __kernel void activation_b(__global char *input, __global char *output) {}
        __kernel void activation_u8(__global uchar *input, __global uchar *output, int input_ofset) {}
        __attribute__((reqd_work_group_size(1 << 20, 1, 1)))
        __kernel void neg(__global float *input, __global float *output) {}
        __kernel void conv2d(__global float *input, __global float *weights, __global float *output) {}
        """,
    )
    tests = {name: RELU | {"dtype": name} for name in ("f32", "f16", "qasymm8_signed", "qasymm8")}
    tests |= {"in_place": RELU | {"in_place": True}, "conv": CONV | {"dtype": "f32"}}
    tests |= {"huge_group": {"op": "neg", "shape": [9999], "dtype": "f32"}}  # it runs first
    found = {e["test"]: f"{e['status']} {e['message']}" for e in entries(cli, "opencl:k.cl", tests)}
    assert found["f32"] == found["in_place"] == "passed "
    assert "unsupported activation takes `input` as float32, not float16" in found["f16"]
    assert "failed activation_a and activation_b take the same case" in found["qasymm8_signed"]
    assert "did you mean 'input_offset'" in found["qasymm8"]
    assert found["huge_group"].startswith("crashed neg: clEnqueueNDRangeKernel")
    assert found["conv"] == "unsupported conv2d takes no pointer named `bias`"


@pytest.mark.parametrize(
    ("target", "environment", "message"),
    [
        ("opencl:broken.cl", {}, "broken.cl:2:"),
        ("opencl:absent.cl", {}, "cannot read absent.cl"),
        ("opencl:gpu", {}, "neither `oclgrind` nor"),
        ("opencl", {"PYOPENCL_CTX": "no such platform"}, "no OpenCL device"),
    ],
)
def test_a_target_that_cannot_start(cli, target, environment, message):
    cli.write("broken.cl", "__kernel void pad(__global int *output) {\n output[0] = missing; }")
    outcome = cli("run", ROOT / "suites/pad.yaml", "--target", target, "--jobs", 1, **environment)
    assert outcome.code == 2
    assert message in outcome.err


def test_oclgrind_reports_what_values_do_not_show(cli):
    needs(shutil.which("oclgrind"), "oclgrind")
    flood = f"for (int k = 0; k < 40; k++) unset = input[input_size]; {SOUND}"
    expected = {
        flood: "Invalid read of size 4, at k.cl:7",
        "output[i] = 0; output[i] += fmax(input[i], 0.0f);": "",
        f"{SOUND} if (!i) output[input_size] = 0;": "Invalid write of size 4, at k.cl:9",
        f"if (unset > 0) {SOUND} {SOUND}": "uninitialized value, at k.cl:10",
        "output[i] += input[i];": "Uninitialized value written, at k.cl:11",
        f"{SOUND} output[0] = input[i];": "data race",
        SOUND: "",
    }
    found = verdicts(cli, "opencl:oclgrind", expected)
    for (status, message), part in zip(found, expected.values(), strict=True):
        assert (status, part in message) == ("failed" if part else "passed", True), message


def test_our_kernels_are_clean_under_oclgrind(cli):
    needs(shutil.which("oclgrind"), "oclgrind")
    tests = {
        "conv": CONV | {"shape": [1, 3, 4, 2], "bias": False, "matrix": {"dtype": ["qasymm8", "f16"]}},
        "rnn": {"op": "rnn", "shape": [2, 5], "units": 3, "dtype": "f16", "accumulator": "f16"},
        "pyramid": {"op": "laplacian_pyramid", "shape": [9, 12], "levels": 3, "dtype": "u8"},
        "large": RELU | {"shape": [100_000]},
    }  # fmt: skip
    statuses = [entry["status"] for entry in entries(cli, "opencl:oclgrind", tests)]
    assert statuses == ["passed"] * 4 + ["unsupported"]
