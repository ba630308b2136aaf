"""Times qvalidate beside its peers, and prints the tables of docs/speed.md.

Usage: python benchmarks/speed.py [references|comparison|check|processes|memory]...
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # the TOSA reference model reads it when it is loaded

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest_peer
import tosa_peer
from ai_edge_litert.interpreter import Interpreter
from threadpoolctl import threadpool_limits
from timing import REPEATS, fastest, heading, row

import qvalidate
from qvalidate.judge.compare import compare
from qvalidate.judge.trial import prepare
from qvalidate.runner.execute import Job, execute, run_job
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import keep_freed_memory
from qvalidate.suite.build import spec_of
from qvalidate.suite.load import load_suites
from qvalidate.targets.registry import TargetSpec

HERE = Path(__file__).parent
RUN = [sys.executable, "-m", "qvalidate", "run"]
_NOT_INHERITED = ("OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")


def process(*command, repeats=3):
    environment = {k: v for k, v in os.environ.items() if k not in _NOT_INHERITED}
    options = {"check": True, "capture_output": True, "env": environment}
    return fastest(lambda: subprocess.run(command, **options), repeats)


def litert_seconds(session, job):
    """Only `invoke`: not building the model, nor copying tensors."""
    invoke, times = Interpreter.invoke, []
    with mock.patch.object(
        Interpreter, "invoke", lambda i: times.append(fastest(lambda: invoke(i)))
    ):
        assert execute(session, job).status == "passed"
    return times[0]


def references():
    litert, builtin = (Session(Setup(TargetSpec.parse(t))) for t in ("litert:reference", "builtin"))
    heading("int8 layer", "Ours (ms)", "LiteRT (ms)", "Ratio", "TOSA (ms)", "Ratio")
    ratios = [], []
    for spec in load_suites([HERE / "layers.yaml"]):
        job = Job(spec, 0)
        ours = min(execute(builtin, job).seconds.reference for _ in range(REPEATS))
        peers = [litert_seconds(litert, job)]
        if tosa := tosa_peer.runner(trial := prepare(*job)):
            assert compare(tosa(), trial.references["output"]).passed
            peers.append(fastest(tosa, 2))
        cells = []
        for seconds, kept in zip(peers, ratios, strict=False):
            kept.append(seconds / ours)
            cells += [f"{seconds * 1e3:.1f}", f"{seconds / ours:.1f}×"]
        row(spec.origin.test, f"{ours * 1e3:.1f}", *[*cells, "", ""][:4])
    means = [f"**{statistics.geometric_mean(kept):.1f}×**" for kept in ratios]
    row("**geometric mean**", "", "", means[0], "", means[1])


def comparison():
    heading("4M matching elements", "Ours (ms)", "`assert_allclose` (ms)", "Ratio")
    builtin = Session(Setup(TargetSpec.parse("builtin")))
    for label, function, dtype in (
        ("int8, equal", "relu", "qasymm8_signed"),
        ("f32, equal", "relu", "f32"),
        ("f32, within the bound", "logistic", "f32"),
    ):
        job = Job(
            spec_of({"op": "activation", "function": function, "dtype": dtype, "shape": [1 << 22]}),
            0,
        )
        ours = min(execute(builtin, job).seconds.compare for _ in range(REPEATS))
        _, (_, trial, answer, *_) = run_job(builtin, job)
        solved = trial.references
        pair = answer.outputs["output"], solved["output"].expected
        theirs = fastest(lambda pair=pair: np.testing.assert_allclose(*pair, 1e-5, 1e-6))
        row(label, f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / ours:.1f}×")


def check():
    """A user of `assert_allclose` must compute the reference too, so it is timed both ways."""
    peers = "With a float64 reference (ms)", "Ratio", "`assert_allclose` alone (ms)", "Ratio"
    heading("`check`, 1M f32", "Ours (ms)", *peers)
    x, y = np.random.default_rng(0).uniform(-4, 4, (2, 1 << 20)).astype(np.float32)
    for op, inputs in (("add", {"input": x, "other": y}), ("exp", {"input": x})):
        formula = partial(getattr(np, op), *inputs.values())
        ours = fastest(partial(qvalidate.assert_correct, op, inputs, output=formula()))
        reference = partial(formula, dtype=np.float64)
        alone = fastest(partial(np.testing.assert_allclose, formula(), reference(), 1e-5, 1e-6))
        both = alone + fastest(reference)
        cells = [text for s in (both, alone) for text in (f"{s * 1e3:.1f}", f"{s / ours:.1f}×")]
        row(op, f"{ours * 1e3:.1f}", *cells)


def suite_file(folder, tests):
    (path := Path(folder) / "suite.yaml").write_text(json.dumps({"tests": tests}))
    return path


def processes():
    heading("Whole process", "Ours (s)", "Against", "Theirs (s)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        ours = process(*RUN, suite_file(folder, pytest_peer.small_suite()))
        peer = "-m", "pytest", "-q", "-p", "no:cacheprovider", HERE / "pytest_peer.py"
        theirs = process(sys.executable, *peer)
        row(
            "6,000 small cases",
            f"{ours:.2f}",
            "pytest",
            f"{theirs:.2f}",
            f"{theirs / ours:.1f}× faster",
        )
        one = {
            "name": "t",
            "op": "activation",
            "function": "relu",
            "shape": [33],
            "dtype": "qasymm8",
        }
        ours = process(*RUN, suite_file(folder, [one]), repeats=10)
        theirs = process(sys.executable, "-c", "import numpy", repeats=10)
        row(
            "one case",
            f"{ours:.2f}",
            "`import numpy`",
            f"{theirs:.2f}",
            f"{ours / theirs:.1f}× as long",
        )
    nightly = *RUN, HERE.parent / "suites", "--tier", "nightly", "--jobs"
    ours, theirs = (process(*nightly, jobs, repeats=2) for jobs in "21")
    row(
        "nightly tier, `--jobs 2`",
        f"{ours:.1f}",
        "`--jobs 1`",
        f"{theirs:.1f}",
        f"{theirs / ours:.2f}× faster",
    )


LARGE = [
    {"op": "add", "dtype": "qasymm8", "shape": [4, 400, 400, 64]},
    {"op": "softmax", "dtype": "f16", "shape": [20_000, 1000]},
    {"op": "conv2d", "dtype": "qasymm8", "shape": [8, 224, 224, 64], "kernel": 3, "filters": 64},
    {"op": "depthwise_conv2d", "dtype": "qasymm8", "shape": [8, 224, 224, 96], "kernel": 3},
    {"op": "fully_connected", "dtype": "qasymm8_signed", "shape": [8, 8192], "units": 8192},
]


def peak_bytes(*command):
    """Of the largest process that the command starts."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    assert usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, (
        "measure this first"
    )
    return usage.ru_maxrss * 1024


def memory():
    heading("Worker's memory", "Tensors (MB)", "Peak (MB)", "6 × tensors + 200")
    for fields in LARGE:
        size = sum(tensor.nbytes for tensor in spec_of(fields).tensors.values()) / 1e6
        with tempfile.TemporaryDirectory() as folder:
            peak = peak_bytes(*RUN, suite_file(folder, [{"name": "t", **fields}])) / 1e6
        row(
            f"{fields['op']}, {fields['dtype']}",
            f"{size:.0f}",
            f"{peak:.0f}",
            f"{6 * size + 200:.0f}",
        )


if __name__ == "__main__":
    threadpool_limits(1)
    np.seterr(all="ignore")
    keep_freed_memory()
    for part in sys.argv[1:] or ["memory", "references", "comparison", "check", "processes"]:
        globals()[part]()
