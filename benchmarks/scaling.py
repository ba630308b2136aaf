"""Times each operator, with its built-in kernel, on about 1M elements and on ten times as many.

Usage: python benchmarks/scaling.py [OPERATOR...]
"""

import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from qvalidate.records.errors import InputError
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.suite.build import spec_of
from qvalidate.suite.load import load_suites
from qvalidate.suite.write import fields_of
from qvalidate.targets.registry import TargetSpec

USUAL_ELEMENTS = 1_000_000


def elements(spec):
    return sum(tensor.size for tensor in spec.tensors.values())


def enlarged(spec, factor):
    """With a longer first axis, or None if the operator's parameters do not allow one."""
    fields = fields_of(spec)
    if isinstance(fields["shape"], list):
        fields["shape"][0] *= factor
        with suppress(InputError):
            return spec_of(fields)
    return None


def pairs(specs):
    """For each operator, its largest integer and float cases that can grow, at both sizes."""
    found = {}
    for spec in sorted(specs, key=elements):
        if spec.fills or elements(spec) > 2 * USUAL_ELEMENTS or not (twice := enlarged(spec, 2)):
            continue
        if growth := elements(twice) - elements(spec):
            factor = max(1, USUAL_ELEMENTS // growth)
            key = spec.op.name, spec.tensors["input"].type.is_float
            found[key] = enlarged(spec, factor), enlarged(spec, 10 * factor)
    return [found[key] for key in sorted(found) if all(found[key])]


def measure(session, spec):
    """(CPU seconds, peak bytes)"""
    tracemalloc.start()
    start = time.process_time()
    assert not execute(session, Job(spec, 0)).status.is_failure, spec
    seconds, (_, peak) = time.process_time() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak


def main(names):
    threadpool_limits(1)
    session = Session(Setup(TargetSpec.parse("builtin")))
    specs = load_suites([Path(__file__).parent.parent / "suites"])
    ratios = []
    print(f"{'':42}seconds      time ×   peak / (6 × tensors + 200 MB)")
    for usual, large in pairs(s for s in specs if not names or s.op.name in names):
        (short, _), (long, peak) = (measure(session, spec) for spec in (usual, large))
        size = sum(tensor.nbytes for tensor in large.tensors.values())
        ratios.append((long / short, peak / (6 * size + 200e6)))
        name = f"{usual.op.name} {usual.tensors['input'].type}"
        print(
            f"{name:38}{short:6.2f}{long:6.2f}{ratios[-1][0]:10.1f}{ratios[-1][1]:10.2f}",
            flush=True,
        )
    print(
        f"{len(ratios)} pairs; median", np.median(ratios, axis=0), "largest", np.max(ratios, axis=0)
    )


if __name__ == "__main__":
    main(sys.argv[1:])
