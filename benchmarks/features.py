"""Times each feature on a usual input and on ten times as much, for the speed page of the manual.

Usage: python benchmarks/features.py [FEATURE...]
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from threadpoolctl import threadpool_limits
from timing import QVALIDATE, fastest, heading, row, suite_file

import qvalidate
from qvalidate.data.draw import draw
from qvalidate.judge.judgement import judge
from qvalidate.judge.trial import trial_of
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import keep_freed_memory
from qvalidate.suite.build import spec_of
from qvalidate.targets.call import call
from qvalidate.targets.registry import TargetSpec


def floats(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def command(*words):
    return partial(subprocess.run, words, check=True, capture_output=True)


def check(size, folder):
    """`check` of an f32 softmax, 32×1,000"""
    powers = np.exp(x := floats(32 * size, 1000))
    output = powers / powers.sum(-1, keepdims=True)
    return partial(qvalidate.assert_correct, "softmax", {"input": x}, output=output)


def questioning(size, folder):
    """`check` that questions a matmul with a dropped term, 32×256×256"""
    inputs = {"input": floats(32 * size, 256), "other": floats(256, 256)}

    def kernel(input, other):
        return input[:, :-1] @ other[:-1]

    def run():
        assert qvalidate.check("matmul", inputs, kernel=kernel).causes

    return run


def low_bit(weights, contract, size, folder):
    types = {"input": "f32", "weights": weights}
    fields = {"op": "fully_connected", "shape": [1, 4096], "units": 1024 * size, "dtype": types}
    inputs = draw(spec := spec_of(fields | contract), 0)
    answer = call(Session(Setup(TargetSpec.parse("builtin"))), trial_of(spec, 0, inputs))

    def run():
        assert judge(trial_of(spec, 0, inputs), answer).verdict.status == "passed"

    return run


def q4_0(size, folder):
    """Reference and verdict of one row by `q4_0` weights, 1,024×4,096"""
    return low_bit("q4_0", {}, size, folder)


def q4_k(size, folder):
    """The same with `q4_k` and a `dynamic` input"""
    return low_bit("q4_k", {"dynamic": {"dtype": "qsymm8", "block": 256}}, size, folder)


def plugin(size, folder):
    """The pytest plug-in, on 200 small cases"""
    shapes = [[length] for length in range(16, 16 + 200 * size)]
    suite = suite_file(folder, {"op": "add", "dtype": "qasymm8", "matrix": {"shape": shapes}})
    options = "-q", "-p", "no:cacheprovider", "--qvalidate-target", "builtin"
    return command(sys.executable, "-m", "pytest", *options, suite)


def cover(size, folder):
    """`cover`, of one unary operator"""
    names = ["exp", "log", "rsqrt", "erf", "sin", "cos", "neg", "floor", "round", "cumsum"]
    options = [f"--op={name}" for name in names[:size]]
    return command(*QVALIDATE, "cover", *options, "--out", folder / f"{size}.yaml")


def trace(size, folder):
    """`trace`, of 10 dense layers and 4 samples"""
    count, make = 10 * size, onnx.helper
    nodes = [make.make_node("MatMul", [f"x{i}", "w"], [f"x{i + 1}"]) for i in range(count)]
    single = onnx.TensorProto.FLOAT
    ends = [[make.make_tensor_value_info(f"x{i}", single, [1, 256])] for i in (0, count)]
    weights = onnx.numpy_helper.from_array(floats(256, 256) / 16, "w")
    onnx.save(make.make_model(make.make_graph(nodes, "", *ends, [weights])), folder / "m.onnx")
    np.save(folder / "x.npy", floats(4, 256))
    return command(*QVALIDATE, "trace", folder / "m.onnx", "--input", folder / "x.npy")


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    threadpool_limits(1)
    keep_freed_memory()
    heading("Feature", "Usual (ms)", "Ten times as much (ms)")
    for feature in (check, questioning, q4_0, q4_k, plugin, cover, trace):
        if feature.__name__ in sys.argv or not sys.argv[1:]:
            with TemporaryDirectory() as name:
                times = [fastest(feature(n, Path(name)), tries) for n, tries in ((1, 2), (10, 1))]
            row(feature.__doc__, *(f"{seconds * 1e3:,.0f}" for seconds in times))
