"""Times large float cases beside PyTorch's float64, and prints their tables of docs/speed.md.

Usage: python benchmarks/large_floats.py [references|fills|cores]... [--target TARGET]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import fastest, heading, row

from qvalidate.data.draw import draw
from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.trial import trial_of
from qvalidate.runner.worker import keep_freed_memory
from qvalidate.suite.build import spec_of
from qvalidate.targets.foreign import to_numpy, to_torch

on_one_thread = partial(fastest, clock=time.process_time)


def matmul(rows, terms, columns, dtype="bf16"):
    shape = {"input": [rows, terms], "other": [terms, columns]}
    return f"{dtype} matmul {rows}×{terms}×{columns}", {
        "op": "matmul",
        "shape": shape,
        "dtype": dtype,
    }


def attention(*shape, dtype="bf16"):
    fields = {"op": "attention", "shape": list(shape), "dtype": dtype, "causal": True}
    return f"{dtype} causal attention {list(shape)}", fields


PEERS = {
    "matmul": torch.matmul,
    "attention": partial(torch.nn.functional.scaled_dot_product_attention, is_causal=True),
}


def references(_):
    heading("One thread", "Ours (ms)", "PyTorch in float64 (ms)", "Ratio")
    for label, fields in (
        matmul(1536, 4096, 2048),
        matmul(16, 4096, 14336, "f16"),
        attention(1, 6, 2048, 128),
        attention(2, 8, 1000, 64, dtype="f16"),
    ):
        inputs, peer = draw(spec := spec_of(fields), 0), PEERS[fields["op"]]
        tensors = [to_torch(x.stored, "cpu") for x in inputs.values()]
        # Its own f16 product is slow on most processors, and rounds like this one.
        is_product = fields["op"] == "matmul"
        output = peer(*(x.float() if is_product else x for x in tensors)).to(tensors[0].dtype)
        answer = Answer({"output": to_numpy(output)})

        def judged(spec=spec, inputs=inputs, answer=answer):
            assert judge(trial_of(spec, 0, inputs), answer).verdict.status == "passed"

        ours, theirs = (
            on_one_thread(judged),
            on_one_thread(partial(peer, *(x.double() for x in tensors))),
        )
        row(label, f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.1f}×")


def fills(_):
    heading("Filling", "Ours (ms)", "`torch.rand` (ms)", "Ratio")
    spec = spec_of(matmul(1, 14336, 4096)[1])
    ours = on_one_thread(lambda: draw(spec, 0))
    theirs = on_one_thread(lambda: torch.rand(14336, 4096, dtype=torch.bfloat16))
    row("14336×4096 bf16", f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.1f}×")


def case_seconds(fields, target, jobs):
    """By phase, as the report gives them."""
    with tempfile.TemporaryDirectory() as folder:
        suite, report = Path(folder, "suite.yaml"), Path(folder, "report.json")
        suite.write_text(json.dumps({"tests": [{"name": "t", **fields}]}))
        options = "--target", target, "--jobs", str(jobs), "--json", report
        run = sys.executable, "-m", "qvalidate", "run", suite, *options
        subprocess.run(run, check=True, capture_output=True)
        return json.loads(report.read_text())["cases"][0]["seconds"]


def cores(target):
    count = os.cpu_count()
    heading(
        f"One case on `{target}`", "1 core (s)", f"{count} cores (s)", "Of which the kernel (s)"
    )
    for label, fields in (matmul(4096, 4096, 4096), attention(1, 8, 2048, 128)):
        one, every = (case_seconds(fields, target, jobs) for jobs in (1, count))
        row(label, *(f"{sum(s.values()):.2f}" for s in (one, every)), f"{every['target']:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["references", "fills", "cores"])
    parser.add_argument("--target", default="torch")
    arguments = parser.parse_args()
    threadpool_limits(1)
    torch.set_num_threads(1)
    np.seterr(all="ignore")
    keep_freed_memory()
    for part in arguments.parts:
        globals()[part](arguments.target)
