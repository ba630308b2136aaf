"""Times whole commands and measures their memory, for the speed page of the manual.

Usage: python benchmarks/whole_runs.py [small|commands|memory|fuzzing]...
"""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest_peer
from timing import QVALIDATE, fastest, heading, row, suite_file

from qvalidate.suite.build import spec_of

ROOT = Path(__file__).parent.parent
ONE_CASE = {"op": "activation", "function": "relu", "shape": [33], "dtype": "qasymm8"}
LARGE = [
    {"op": "add", "dtype": "qasymm8", "shape": [4, 400, 400, 64]},
    {"op": "softmax", "dtype": "f16", "shape": [20_000, 1000]},
    {"op": "conv2d", "dtype": "qasymm8", "shape": [8, 224, 224, 64], "kernel": 3, "filters": 64},
    {"op": "fully_connected", "dtype": "qasymm8_signed", "shape": [8, 8192], "units": 8192},
]
HUGE, WRONG_KERNEL = (
    {"op": "neg", "dtype": "f32", "shape": [16_385, 4096]},
    "def neg(case, input):\n    return input\n",
)


def seconds(*command, repeats=3):
    """With Python's bytecode cached, as it is after an installation."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    options = {"check": True, "capture_output": True, "env": environment}
    return fastest(partial(subprocess.run, command, **options), repeats)


def small(folder):
    heading("Whole process", "Ours (s)", "pytest (s)", "Ratio", "Target")
    ours = seconds(*QVALIDATE, "run", suite_file(folder, *pytest_peer.small_suite()))
    peer = "-m", "pytest", "-q", "-p", "no:cacheprovider", pytest_peer.__file__
    theirs = seconds(sys.executable, *peer, repeats=2)
    row("6,000 small cases", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}×", "5×")


def commands(folder):
    heading("Command", "Seconds", "Target")
    numpy = seconds(sys.executable, "-c", "import numpy", repeats=5)
    row("`python -c 'import numpy'`, for scale", f"{numpy:.2f}", "")
    one = seconds(*QVALIDATE, "run", suite_file(folder, ONE_CASE), repeats=5)
    row("`run`, of one case", f"{one:.2f}", "")
    for words, repeats, target in (
        ("run suites --filter softmax", 3, ""),
        ("list cases suites", 1, ""),
        ("run suites", 1, "10"),
    ):
        row(f"`{words}`", f"{seconds(*QVALIDATE, *words.split(), repeats=repeats):.2f}", target)


def peak_bytes(*arguments, status):
    """Of the largest process that a run starts."""
    child = subprocess.Popen([*QVALIDATE, "run", *arguments], stdout=subprocess.DEVNULL)
    _, ending, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(ending) == status
    return usage.ru_maxrss * 1024


def memory(folder):
    heading("Memory of one case", "Tensors (MB)", "Peak (MB)", "Target")
    (kernel := folder / "wrong.py").write_text(WRONG_KERNEL)
    for fields in [HUGE, *LARGE]:
        size = sum(tensor.nbytes for tensor in spec_of(fields).tensors.values()) / 1e6
        fails = fields is HUGE
        target = "--target", kernel if fails else "builtin"
        peak = peak_bytes(suite_file(folder, fields), *target, status=int(fails)) / 1e6
        label = f"{fields['op']}, {fields['dtype']}{', wrong everywhere' * fails}"
        row(label, f"{size:.0f}", f"{peak:.0f}", f"{2400 if fails else 6 * size + 200:.0f}")


def fuzzing(folder):
    if not (shutil.which("qemu-aarch64") and Path("examples/acl/build/runner").exists()):
        print("\nFuzzing ACL is skipped: it needs qemu-aarch64 and `make acl`.")
        return
    heading("One minute of `fuzz`", "Cases drawn", "Cases taken", "Target")
    options = "--config", "configs/acl.yaml", "--time", "60", "--json", folder / "fuzz.json"
    assert subprocess.run([*QVALIDATE, "fuzz", *options], capture_output=True).returncode in (0, 1)
    statuses = [case["status"] for case in json.loads(options[-1].read_text())["cases"]]
    taken = len(statuses) - statuses.count("unsupported")
    row("ACL under qemu, shrinking included", f"{len(statuses):,}", f"{taken:,}", "10,000")


if __name__ == "__main__":
    os.chdir(ROOT)
    for part in sys.argv[1:] or ["small", "commands", "memory", "fuzzing"]:
        with TemporaryDirectory() as name:
            globals()[part](Path(name))
