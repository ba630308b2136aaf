"""The tables of docs/results/evidence.md: `python -m benchmarks.diagnosis [TABLE...]`.

The tables are `defects`, `damage` and `acl`. In the environment, LIBRARIES
picks some for `defects`, and FILTER some cases for `acl`.
"""

import os
import re
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import yaml

from benchmarks.unseen_causes import claim_of, label_of
from qvalidate.runner.execute import Job, execute, run_job
from qvalidate.runner.plan import runs_on, select
from qvalidate.runner.session import Session, Setup
from qvalidate.suite.build import spec_of
from qvalidate.suite.load import load_suites
from qvalidate.targets.builtin import Builtin
from qvalidate.targets.registry import TargetSpec

ROOT = Path(__file__).parent.parent
ACL = f"exec:qemu-aarch64 -cpu cortex-a72 {ROOT}/examples/acl/build/runner"
LIBRARIES = {
    "acl": [ACL],
    "litert": ["litert:reference", "litert:optimized", "litert:xnnpack"],
    "onnxruntime": ["onnxruntime"],
    "torch": ["torch:qnnpack", "torch:onednn"],
}


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _wrong_values(library):
    """Each defect that is about values, on the first of its targets."""
    targets = [TargetSpec.parse(target) for target in LIBRARIES[library]]
    sessions = {}
    for spec in load_suites([ROOT / f"examples/defects/{library}.yaml"]):
        target = next(target for target in targets if runs_on(spec, target))
        session = sessions[target] = sessions.get(target) or Session(Setup(target))
        # Some defects abort the process, and the comment above each gives its problem.
        above = spec.origin.file.read_text(encoding="utf-8").splitlines()[spec.origin.line - 2]
        session.questioning.forget()
        if "problem:" not in above and (entry := execute(session, Job(spec, 0))).evidence:
            yield entry


def defects():
    labels = yaml.safe_load((ROOT / "benchmarks/defect_causes.yaml").read_text(encoding="utf-8"))
    rows = []
    for library in os.environ.get("LIBRARIES", "").split() or LIBRARIES:
        counts = Counter()
        for entry in _wrong_values(library):
            name = f"{library}_{entry.test}"
            counts[label := label_of(entry, labels.get(name, {}))] += 1
            if label in ("unlabelled", "none"):
                said = claim_of(entry) if entry.causes else entry.diagnosis
                print(
                    f"{name} ({label})\n  truth: see examples/defects\n  cause: {said}", flush=True
                )
        kinds = ("right", "vague", "wrong", "none", "unlabelled")
        rows.append((library, counts.total(), *(counts[kind] for kind in kinds)))
    return table(["Library", "Wrong values", "Right", "Vague", "Wrong", "None", "Unlabelled"], rows)


def _random(y, random):
    values = (
        random.integers(0, 256, y.shape) if y.dtype.kind in "iu" else random.normal(size=y.shape)
    )
    return values.astype(y.dtype)


def _plus(y, amount):
    limits = np.iinfo(y.dtype) if y.dtype.kind in "iu" else np.finfo(y.dtype)
    return (y.astype(float) + amount).clip(limits.min, limits.max).astype(y.dtype)


def _one(y, random):
    return np.arange(y.size).reshape(y.shape) == random.integers(y.size)


def _last_bit(y, random):
    unsigned = f"u{y.itemsize}"
    return (y.view(unsigned) ^ random.integers(0, 2, y.shape, unsigned)).view(y.dtype)


DAMAGE = {
    "random values": _random,
    "a tenth at random": lambda y, r: np.where(r.random(y.shape) < 0.1, _random(y, r), y),
    "one element at random": lambda y, r: np.where(_one(y, r), _random(y, r), y),
    "one element + 1": lambda y, r: _plus(y, _one(y, r)),
    "noise of ±1": lambda y, r: _plus(y, r.integers(-1, 2, y.shape)),
    "noise in the last bit": _last_bit,
    "noise of 1%": lambda y, r: _plus(y, np.rint(y * r.normal(0, 0.01, y.shape) * 4096) / 4096),
}
DAMAGED = [
    {"op": "add", "shape": [4, 37], "dtype": "qasymm8"},
    {"op": "fully_connected", "shape": [4, 128], "units": 8, "dtype": "f16"},
    {"op": "pad", "shape": [5, 6], "paddings": [[1, 2], [0, 3]], "dtype": "qasymm8"},
    {"op": "add", "shape": [3], "dtype": "qasymm8_signed"},
    {"op": "conv2d", "shape": [1, 7, 6, 5], "kernel": 3, "filters": 9, "dtype": "qasymm8"},
    {"op": "pool2d", "function": "avg", "shape": [1, 9, 8, 3], "kernel": 3, "dtype": "qasymm8"},
    {"op": "softmax", "shape": [4, 21], "dtype": "f32"},
    {"op": "activation", "function": "tanh", "shape": [4, 37], "dtype": "f32"},
    {"op": "fully_connected", "shape": [1, 9], "units": 1, "dtype": "qasymm8_signed"},
]


class Damaged(Builtin):
    """The damage follows from the seed. Were it new in each call, the kernel would be unstable."""

    def __init__(self, damage, questions):
        super().__init__()
        self._damage, self.questions = DAMAGE[damage], questions

    def run(self, case, inputs, buffers):
        output = super().run(case, inputs, buffers)["output"]
        return self._damage(output, np.random.default_rng(case.seed))


def damaged(damage, questions, cases, seeds):
    """The failing entries, each from an inquiry of its own."""
    session = Session(Setup(TargetSpec.parse("builtin")), target=Damaged(damage, questions))
    for fields in cases:
        for seed in seeds:
            session.questioning.forget()
            if (entry := execute(session, Job(spec_of(fields), seed))).status.is_failure:
                yield entry


def damage():
    rows = []
    for name in DAMAGE:
        runs = [list(damaged(name, questions, DAMAGED, range(1))) for questions in ("any", "none")]
        named = [entry for run in runs for entry in run if entry.causes]
        rows.append((name, *map(len, runs), len(named)))
        for entry in named:
            print(f"{name}, {entry.op}: {claim_of(entry)}", flush=True)
    return table(["Damage", "Failing, live", "Failing, recorded", "Given a cause"], rows)


def acl():
    """With one worker, and with no failure taken as known."""
    target, rows = TargetSpec.parse(ACL), []
    specs = select(
        load_suites([ROOT / "suites"]), "precommit", re.compile(os.environ.get("FILTER", ""))
    )
    for diagnosed in (False, True):
        session, start = Session(Setup(target, plots=False)), time.perf_counter()
        entries = [run_job(session, Job(spec, 0), diagnosed)[0] for spec in specs]
        session.close()
        failed = [entry for entry in entries if entry.evidence]
        named = sum(bool(entry.causes) for entry in failed)
        rows.append(
            (diagnosed, len(entries), len(failed), named, f"{time.perf_counter() - start:.1f} s")
        )
    return table(["Diagnosed", "Cases", "With wrong values", "With a cause", "Time"], rows)


if __name__ == "__main__":
    for make in (defects, damage, acl):
        if make.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(make(), end="\n\n", flush=True)
