"""Bugs that only the placement of tensors exposes, in C, Python and OpenCL kernels."""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.targets.registry import TargetSpec
from tests.support import ROOT, needs, spec

INT4 = {
    "op": "fully_connected",
    "shape": [3, 80],
    "units": 4,
    "bias": False,
    "dtype": {"input": "f32", "weights": "qasymm4"},
    "quantization": {"weights": {"block": 32}},
}
PYTHON = """
import ctypes
import numpy as np
STRIDES = "any"
kept = {}

def fully_connected(case, input, weights, bias):
    return input @ kept.setdefault(weights.ctypes.data, weights.copy()).T + bias

def neg(case, input, out):
    at = lambda array, index: ctypes.c_float.from_address(array.ctypes.data + 4 * index)
    if "addresses" in case.id:
        raise NotImplementedError(f"{input.ctypes.data % 128} {out.ctypes.data % 128}")
    if "cache" in case.id:
        input = kept.setdefault(input.ctypes.data, input.copy())
    if "dense" in case.id:
        input = np.lib.stride_tricks.as_strided(input, input.shape, (4 * input.shape[1], 4))
    out[...] = -input
    if "gap" in case.id and not out.flags.c_contiguous:
        at(out, 1).value = 0
    if input.flags.c_contiguous and "read_past" in case.id:
        at(input, input.size + 15).value
    if "read_before" in case.id:
        at(input, -16).value
    if "write_far" in case.id:
        at(out, out.size + 200).value = 1
"""
STRAYS = [
    ("sound", {}, ""),
    ("sound", {"in_place": True, "alignment": 1}, ""),
    ("read_past", {}, "read 60 bytes past the end of input"),
    ("read_past", {"overread": 64}, ""),
    ("read_before", {}, "read 64 bytes before the start of input"),
    ("write_far", {}, "wrote 800 bytes past the end of output"),
    ("gap", {}, "wrote between the elements of output"),
    ("dense", {}, "elements are wrong"),
    ("cache", {}, "elements are wrong"),
]


def neg(name, **fields):
    return spec(name=name, op="neg", shape=[3, 11], dtype="f32", **fields)


def run(target, case):
    session = Session(Setup(TargetSpec.parse(str(target))))
    try:
        return execute(session, Job(case, 0))
    finally:
        session.close()


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    needs(shutil.which("cc"), "a C compiler")
    folder = tmp_path_factory.mktemp("memory")
    (folder / "straying.py").write_text(PYTHON)
    found = {"python": folder / "straying.py"}
    builds = {"c": [], "sanitized": ["-g", "-fsanitize=address"], "bare": ["-DQV_GUARD_PAGES=0"]}
    for name, options in builds.items():
        strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{ROOT}/examples/c"]
        source = Path(__file__).with_name("straying.c")
        subprocess.run(["cc", *strict, *options, "-o", folder / name, source], check=True)
        found[name] = f"exec:{folder / name}"
    return found


@pytest.mark.parametrize("target", ["python", "c", "sanitized"])
@pytest.mark.parametrize(("way", "fields", "words"), STRAYS)
def test_a_stray_access_is_named(targets, target, way, fields, words):
    entry = run(targets[target], neg(way, **fields))
    assert (entry.status, words in entry.message) == ("failed" if words else "passed", True), entry


@pytest.mark.parametrize("target", ["python", "c", "bare"])
@pytest.mark.parametrize(("declared", "given"), [(None, 16), (1, 4), (64, 64)])
def test_buffers_are_no_better_aligned_than_declared(targets, target, declared, given):
    entry = run(targets[target], neg("addresses", alignment=declared))
    assert [int(address) % (2 * given) for address in entry.message.split()] == [given, given]


def test_what_is_cached_by_address_is_diagnosed(targets):
    case = spec(op="fully_connected", shape=[3, 17], units=5, dtype="f32")
    assert run(targets["python"], case).causes[0].fault == "stale_state"


def test_a_sanitizer_sees_the_very_next_byte(targets):
    entry = run(targets["sanitized"], neg("read_next"))
    assert (entry.failure, entry.message) == (
        "guard",
        "the kernel read 1 byte past the end of input",
    )


def test_without_guard_pages_a_far_write_still_shows(targets):
    assert "800 bytes past the end of output" in run(targets["bare"], neg("write_far")).message


@pytest.mark.parametrize("target", ["c", "bare"])
@pytest.mark.parametrize(
    ("way", "status", "words"),
    [
        ("scratch", "passed", ""),
        ("scratch_short", "failed", "wrote 1 byte past the end of the partial sums"),
        ("scratch_dirty", "failed", "33 of 33"),
        ("scratch_huge", "unsupported", "QV_ARENA_BYTES"),
    ],
)
def test_scratch_memory(targets, target, way, status, words):
    entry = run(targets[target], neg(way))
    assert (entry.status, words in entry.message) == (status, True), entry


def test_a_c_program_gets_int4_blocks_in_both_forms(targets):
    ways = ("packed", "unpacked", "neighbour")
    statuses = [run(targets["c"], spec(name=way, **INT4)).status for way in ways]
    assert statuses == ["passed", "passed", "failed"]


def test_a_program_on_the_first_header_is_not_sent_what_it_cannot_read(tmp_path):
    needs(shutil.which("cc"), "a C compiler")
    source = ROOT / "tests/compatibility/written_by_0_1_0/kernels.c"
    subprocess.run(["cc", "-o", tmp_path / "old", source], check=True)
    unreadable = {
        "the type qasymm4": INT4,
        "block scales": INT4 | {"dtype": {"input": "f32", "weights": "qsymm8"}},
        "`activation`": {"op": "add", "shape": [9], "dtype": "f32", "activation": "relu"},
    }
    for words, fields in unreadable.items():
        entry = run(f"exec:{tmp_path}/old", spec(**fields))
        assert (entry.status, words in entry.message) == ("unsupported", True)


OPENCL = """
__kernel void neg(__global const float *input, __global float *output, int input_size,
                  __constant int *input_shape, __constant int *input_strides, int input_rank) {
    int i = get_global_id(0), width = input_shape[1];
    output[i] = -input[i / width * input_strides[0] + i % width * (width == 5 ? 1 : input_strides[1])];
    if (width == 7 && i == 0) ((__global volatile const float *)input)[input_size + 15];
    if (width == 9 && i == 0) output[input_size + 200] = 1;
}
__kernel void fully_connected_qasymm4(__global const float *input, __global const uchar *weights_packed,
        __global float *output, __constant int *weights_shape, __constant int *weights_block,
        __constant float *weights_scale, __constant int *weights_offset) {
    int i = get_global_id(0), units = weights_shape[0], depth = weights_shape[1], size = weights_block[1];
    float sum = 0;
    for (int k = 0; k < depth; k++) {
        int at = i % units * depth + k, block = i % units * ((depth + size - 1) / size) + k / size;
        int code = weights_packed[at / 2] >> at % 2 * 4 & 15;
        sum += input[i / units * depth + k] * weights_scale[block] * (code - weights_offset[block]);
    }
    output[i] = sum;
}
"""


def test_opencl_kernels(cli):
    needs(find_spec("pyopencl"), "pyopencl")
    cli.write("k.cl", OPENCL)
    widths = "".join(
        f"  - {{name: n{w}, op: neg, shape: [3, {w}], dtype: f32}}\n" for w in (11, 5, 7, 9)
    )
    cli.write("s.yaml", f"tests:\n{widths}  - {INT4 | {'name': 'int4'}}\n")
    _, report = cli.json("run", "s.yaml", "--target", "opencl:k.cl", "--jobs", "1")
    sound, dense, read, written, int4 = report["cases"]
    assert (sound["status"], dense["status"], int4["status"]) == ("passed", "failed", "passed")
    assert read["message"] == "the kernel read 60 bytes past the end of input"
    assert written["message"] == "the kernel wrote 800 bytes past the end of output"
