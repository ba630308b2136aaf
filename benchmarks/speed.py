"""Times int8 references and `check` beside their peers, for the speed page of the manual.

Usage: python benchmarks/speed.py [references|check]...
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # the TOSA reference model reads it when it is loaded

import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from unittest import mock

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from threadpoolctl import threadpool_limits
from timing import REPEATS, fastest, heading, row

import qvalidate
from qvalidate.judge.compare import compare
from qvalidate.judge.trial import prepare
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import keep_freed_memory
from qvalidate.suite.load import load_suites
from qvalidate.targets.registry import TargetSpec

# Each case's fields, and its formula in float64.
CHECKED = {
    "add": ({"op": "add"}, np.add),
    "relu": ({"op": "activation", "function": "relu"}, lambda x: np.maximum(x, 0)),
    "exp": ({"op": "exp"}, np.exp),
    "logistic": ({"op": "activation", "function": "logistic"}, lambda x: 1 / (1 + np.exp(-x))),
    "SwiGLU": (
        {"op": "gated_activation", "function": "swish"},
        lambda x, y: x / (1 + np.exp(-x)) * y,
    ),
    "softmax": ({"op": "softmax"}, lambda x: (y := np.exp(x)) / y.sum(-1, keepdims=True)),
}


def litert_seconds(session, job):
    """Only `invoke`: not building the model, nor copying tensors."""
    invoke, times = Interpreter.invoke, []
    with mock.patch.object(
        Interpreter, "invoke", lambda i: times.append(fastest(lambda: invoke(i)))
    ):
        assert execute(session, job).status == "passed"
    return times[0]


def tosa_seconds(job):
    """None where it lacks the operator."""
    import tosa_peer

    if not (run := tosa_peer.runner(trial := prepare(*job))):
        return None
    assert compare(run(), trial.references["output"]).passed
    return fastest(run, 2)


def references():
    litert, builtin = (Session(Setup(TargetSpec.parse(t))) for t in ("litert:reference", "builtin"))
    jobs = [Job(spec, 0) for spec in load_suites([Path(__file__).with_name("layers.yaml")])]
    own = [min(execute(builtin, job).seconds.reference for _ in range(REPEATS)) for job in jobs]

    def table(peer, seconds_of, each_target, mean_target):
        heading("int8 layer", "Ours (ms)", f"{peer} (ms)", "Ratio", "Target")
        ratios = []
        for job, ours in zip(jobs, own, strict=True):
            if theirs := seconds_of(job):
                ratios.append(theirs / ours)
                times = f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}"
                row(job.spec.origin.test, *times, f"{ratios[-1]:.1f}×", each_target)
        row("**geometric mean**", "", "", f"**{geometric_mean(ratios):.1f}×**", mean_target)

    table("LiteRT", partial(litert_seconds, litert), "1×", "5×")
    if find_spec("tosa_tools"):
        table("TOSA", tosa_seconds, "1×", "2×")
    else:
        print("\nThe TOSA reference model is skipped: `make build/tosa` installs it.")


def check():
    """A user of `assert_allclose` must compute the reference too, so it is timed both ways."""
    peers = "`assert_allclose` (ms)", "Ratio", "Target", "With its reference (ms)", "Ratio"
    heading("`check`, 1M f32", "Ours (ms)", *peers)
    x, y = np.random.default_rng(0).uniform(-4, 4, (2, 1024, 1024)).astype(np.float32)
    for label, (fields, formula) in CHECKED.items():
        inputs = {"input": x, "other": y} if label in ("add", "SwiGLU") else {"input": x}

        def reference(formula=formula, inputs=inputs):
            return formula(*(values.astype(np.float64) for values in inputs.values()))

        # Rounded from float64, it differs from the draft as an independent kernel's output would.
        output = reference().astype(np.float32)
        ours = fastest(
            partial(qvalidate.assert_correct, **fields, inputs=inputs, output=output), 20
        )
        alone = fastest(partial(np.testing.assert_allclose, output, reference(), 1e-5, 1e-6), 20)
        both = alone + fastest(reference)
        cells = [text for s in (alone, both) for text in (f"{s * 1e3:.1f}", f"{s / ours:.1f}×")]
        row(label, f"{ours * 1e3:.1f}", *cells[:2], "4×", *cells[2:])


if __name__ == "__main__":
    threadpool_limits(1)
    np.seterr(all="ignore")
    keep_freed_memory()
    for part in sys.argv[1:] or ["references", "check"]:
        globals()[part]()
