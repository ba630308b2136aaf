"""Injects each fault and fuzzes for it: `python -m benchmarks.fuzzing [FUZZ_OPTION...]`.

The options go to `qvalidate fuzz`, as in `--cases 300 --op conv2d`. FAULTS in the environment
picks some faults by name.
"""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from qvalidate.report.catalogue import describe_faults
from qvalidate.suite.load import load_suites

QVALIDATE = [sys.executable, "-m", "qvalidate"]
SMALL = 64  # output elements


def findings(fault, options):
    """The number of output elements of each finding, by its name."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "found.yaml")
        command = [*QVALIDATE, "fuzz", "--inject", fault, "--jobs", "1", "--out", out, *options]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != out.exists() or done.stderr:
            sys.exit(f"{fault}: {done.stderr}")
        return {
            case.origin.test: sum(math.prod(case.tensors[name].shape) for name in case.op.outputs)
            for case in (load_suites([out]) if out.exists() else [])
        }


def processor_seconds():
    times = os.times()
    return times.children_user + times.children_system


def main(options):
    faults = os.environ.get("FAULTS", "").split()
    faults = faults or [fault.name for fault in describe_faults() if not fault.variation]
    found = []
    for fault in faults:
        start = processor_seconds()
        found.append(sizes := findings(fault, options))
        listed = ", ".join(f"{name} ({size})" for name, size in sizes.items())
        print(
            f"{fault:28}{processor_seconds() - start:5.1f} s  {listed or 'NOT FOUND'}", flush=True
        )
    sizes = [size for each in found for size in each.values()]
    print(
        f"{sum(map(bool, found))} of {len(faults)} faults found,",
        f"{sum(len(each) == 1 for each in found)} as one finding;",
        f"{sum(size <= SMALL for size in sizes)} of {len(sizes)} findings have at most {SMALL}",
        f"output elements; {processor_seconds():.0f} s of processor time",
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ["--cases", "2000"])
