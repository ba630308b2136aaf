"""The tables of docs/results/evidence.md: `python -m benchmarks.low_bit [SEEDS]`."""

import sys
from collections.abc import Callable
from functools import cache

import numpy as np

from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.trial import Trial, prepare
from qvalidate.kernels.registry import run_kernel
from qvalidate.kernels.stages import Stages
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.suite.build import spec_of
from qvalidate.targets.registry import TargetSpec

TERMS, ROWS, UNITS = 4096, 8, 64
GGML_LIMIT = 5e-4  # on the normalized mean squared error, in its tests of ggml_mul_mat
Q8 = {"dtype": "q8_0"}
ZERO_POINTS = {"quantization": {"block": 32, "scale_dtype": "f16"}}
KERNELS = {
    "f16 × qasymm4": {"dtype": {"input": "f16", "weights": "qasymm4"}, **ZERO_POINTS},
    "bf16 × qasymm4, bf16 operands": {
        "dtype": {"input": "bf16", "weights": "qasymm4"},
        "operands": "bf16",
        **ZERO_POINTS,
    },
    "f32 × q4_1, dynamic": {"dtype": {"input": "f32", "weights": "q4_1"}, "dynamic": Q8},
}
UNPACKING = ("nibbles_swapped", "neighbour_scale", "default_zero_point", "last_block_dropped")
PLANTED = [
    *((fault, kernel, fields) for fault in UNPACKING for kernel, fields in KERNELS.items()),
    (
        "block_sum_overflow",
        "f32 × q8_0, dynamic",
        {"dtype": {"input": "f32", "weights": "q8_0"}, "dynamic": Q8},
    ),
    ("fast_accumulation", "f8_e4m3, f22", {"dtype": "f8_e4m3", "accumulator": "f22"}),
]


def layer(fields: dict, seed: int, outliers: bool):
    """With outliers, every 128th channel is 100 times the rest."""
    spec = spec_of(
        {"op": "fully_connected", "shape": [ROWS, TERMS], "units": UNITS, "bias": False, **fields}
    )
    if not outliers:
        return spec
    x = np.random.default_rng(seed).normal(size=(ROWS, TERMS))
    x[:, 77::128] *= 100
    return spec._replace(arrays={"input": spec.tensors["input"].encode(x)})


def planted(seeds: range) -> None:
    print("| Fault | Kernel | Fails | With its cause | With outliers | With its cause |")
    print("|---|---|--:|--:|--:|--:|")
    for fault, kernel, fields in PLANTED:
        session = Session(Setup(TargetSpec.parse("builtin")._replace(inject=fault)))
        counts = []
        for outliers in (False, True):
            entries = [execute(session, Job(layer(fields, s, outliers), s)) for s in seeds]
            counts.append(sum(entry.status == "failed" for entry in entries))
            counts.append(sum([c.fault for c in entry.causes[:1]] == [fault] for entry in entries))
        print(f"| `{fault}` | {kernel} | {' | '.join(map(str, counts))} |", flush=True)


@cache
def q4_0(seed: int, outliers: bool) -> Trial:
    fields = {"dtype": {"input": "f32", "weights": "q4_0"}, "dynamic": Q8}
    # ggml's tests draw their inputs like this.
    return prepare(layer(fields | {"fill": {"input": {"uniform": [-1, 1]}}}, seed, outliers), seed)


def output(trial: Trial, **changed: np.ndarray) -> np.ndarray:
    return run_kernel(Stages(trial.case, trial.stored_inputs | changed, {}))["output"]


def scaled(trial: Trial, size: float) -> np.ndarray:
    return output(trial) * np.float32(1 + size)


def dropped(trial: Trial, count: int) -> np.ndarray:
    weights = trial.inputs["weights"].stored.copy()
    weights[:, TERMS - count :] = 8
    return output(trial, weights=weights)


def misread(trial: Trial, count: int) -> np.ndarray:
    weights = trial.inputs["weights"].stored.copy()
    weights.flat[np.random.default_rng(0).permutation(weights.size)[:count]] ^= 1
    return output(trial, weights=weights)


FAULTS = {
    "every output too large by this share": (
        scaled,
        [float(f"{2 ** (e / 2):.2g}") for e in range(-32, 0)],
    ),
    "terms dropped from the end of each sum": (dropped, [2**e for e in range(13)]),
    f"weights that are off by one code, of {UNITS * TERMS:,}": (misread, [2**e for e in range(19)]),
}


def we_catch(trial: Trial, got: np.ndarray) -> bool:
    return not judge(trial, Answer({"output": got})).verdict.passed


def ggml_catches(trial: Trial, got: np.ndarray) -> bool:
    right = output(trial).astype(np.float64)
    return np.sum((got - right) ** 2) / np.sum(right**2) > GGML_LIMIT


def smallest(fault: Callable, sizes: list, catches: Callable, trials: list[Trial]) -> str:
    caught = (s for s in sizes if all(catches(trial, fault(trial, s)) for trial in trials))
    return f"{next(caught):,}"


def sharpness(seeds: range) -> None:
    print("| Smallest fault caught on every seed | qvalidate | ggml | With outliers | ggml |")
    print("|---|--:|--:|--:|--:|")
    data = [[q4_0(seed, outliers) for seed in seeds] for outliers in (False, True)]
    assert not any(we_catch(trial, output(trial)) for trials in data for trial in trials)
    for name, (fault, sizes) in FAULTS.items():
        cells = [
            smallest(fault, sizes, c, trials) for trials in data for c in (we_catch, ggml_catches)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    chosen = range(int(sys.argv[1]) if sys.argv[1:] else 20)
    with np.errstate(all="ignore"):
        sharpness(chosen)
        print()
        planted(chosen)
