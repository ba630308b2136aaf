"""Times large float cases beside PyTorch's float64, for the speed page of the manual.

Usage: python benchmarks/large_floats.py [references|fills|gpu]...
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timing import QVALIDATE, fastest, heading, row, suite_file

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


def references():
    heading("One thread", "Ours (ms)", "PyTorch in float64 (ms)", "Ratio", "Target")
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
        times = f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}"
        row(label, *times, f"{theirs / ours:.1f}×", "1.5×" if is_product else "1×")


def fills():
    heading("Filling", "Ours (ms)", "`torch.rand` (ms)", "Ratio")
    spec = spec_of(matmul(1, 14336, 4096)[1])
    ours = on_one_thread(lambda: draw(spec, 0))
    theirs = on_one_thread(lambda: torch.rand(14336, 4096, dtype=torch.bfloat16))
    row("14336×4096 bf16", f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.1f}×")


def gpu():
    if not torch.cuda.is_available():
        print("\nWhole cases on a GPU are skipped: PyTorch finds none.")
        return
    heading("One case on `torch:cuda`", "The kernel (s)", "The whole case (s)", "Target")
    for label, fields in (matmul(4096, 4096, 4096), attention(1, 8, 2048, 128)):
        with tempfile.TemporaryDirectory() as folder:
            suite, report = suite_file(Path(folder), fields), Path(folder, "report.json")
            run = *QVALIDATE, "run", suite, "--target", "torch:cuda", "--json", report
            subprocess.run(run, check=True, capture_output=True)
            seconds = json.loads(report.read_text())["cases"][0]["seconds"]
        row(label, f"{seconds['target']:.2f}", f"{sum(seconds.values()):.2f}", "2")


if __name__ == "__main__":
    threadpool_limits(1)
    torch.set_num_threads(1)
    np.seterr(all="ignore")
    keep_freed_memory()
    for part in sys.argv[1:] or ["references", "fills", "gpu"]:
        globals()[part]()
