"""How often each way of checking fails wrong kernels, and honest ones.

python -m benchmarks.power --seeds 10 --peers        the table of docs/results/evidence.md
python -m benchmarks.power --honest --terms 64 --seeds 10000
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.sum_kernels import BUGS, HONEST, LAYERS, SUBTLE_BUGS, Way
from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.trial import Trial, prepare
from qvalidate.numerics.arrays import Array, quietly
from qvalidate.records.case import Origin
from qvalidate.records.verdict import Status
from qvalidate.suite.build import spec_of

Outputs = Mapping[str, Array]


class Setting(NamedTuple):
    layer: str
    dtype: str
    terms: int

    def trials(self, seeds: range, normal: bool) -> Iterator[Trial]:
        """With automatic data, or with the normal draws that hand-written tests use."""
        fields = {**LAYERS[self.layer].fields(self.terms), "dtype": self.dtype}
        origin = Origin(Path(__file__), 1, "power", self.layer)
        spec = spec_of(fields, origin)
        if normal:  # weights are scaled as when a layer is initialized
            scaled = {"weights", "recurrent_weights", "other"}
            fills = {
                n: {"normal": [0, self.terms**-0.5 if n in scaled else 1]} for n in spec.inputs
            }
            spec = spec_of({**fields, "fill": fills}, origin)
        return (prepare(spec, seed) for seed in seeds)

    @quietly
    def outputs(self, trial: Trial, way: Way) -> Outputs:
        way = way._replace(dtype=trial.tensors["output"].dtype)
        inputs = {name: x.centred for name, x in trial.inputs.items()}
        results = LAYERS[self.layer].kernel(way, trial.case.op, **inputs)
        results = results if isinstance(results, tuple) else (results,)
        return dict(zip(trial.references, map(way.stored, results), strict=True))


def status(trial: Trial, outputs: Outputs) -> Status:
    return judge(trial, Answer(outputs)).verdict.status


def _fails(trial: Trial, outputs: Outputs) -> bool:
    return status(trial, outputs) is Status.FAILED


def _pairs(trial: Trial, outputs: Outputs) -> Iterator[list[Array]]:
    for name, reference in trial.references.items():
        yield [values.astype(np.float32) for values in (outputs[name], reference.expected)]


def _fails_allclose(trial: Trial, outputs: Outputs) -> bool:
    return not all(np.allclose(*pair, atol=1e-2, rtol=1e-2) for pair in _pairs(trial, outputs))


def _fails_assert_close(trial: Trial, outputs: Outputs) -> bool:
    import torch

    dtype = getattr(torch, trial.tensors["output"].type.storage_name)
    try:
        for pair in _pairs(trial, outputs):
            torch.testing.assert_close(*(torch.from_numpy(values).to(dtype) for values in pair))
    except AssertionError:
        return True
    return False


# Each has a title, and says whether it takes normal data.
CHECKS: list[tuple[str, bool, Callable[[Trial, Outputs], bool]]] = [
    ("qvalidate, its own data", False, _fails),
    ("qvalidate, normal data", True, _fails),
    ("`allclose`, 1e-2", True, _fails_allclose),
    ("`assert_close`", True, _fails_assert_close),
]


def failures(
    setting: Setting, ways: Mapping[str, Way], seeds: range, checks: int
) -> Counter[tuple[str, str]]:
    """By kernel and by check, for the first so many checks."""
    counts: Counter[tuple[str, str]] = Counter()
    for normal in {normal for _, normal, _ in CHECKS[:checks]}:
        for trial, (name, way) in (
            (trial, way) for trial in setting.trials(seeds, normal) for way in ways.items()
        ):
            outputs = setting.outputs(trial, way)
            for title, takes_normal, fails in CHECKS[:checks]:
                counts[name, title] += takes_normal == normal and fails(trial, outputs)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", nargs="+", default=list(LAYERS), choices=list(LAYERS))
    parser.add_argument("--dtypes", nargs="+", default=["f32", "f16", "bf16"])
    parser.add_argument("--terms", nargs="+", type=int, default=[64, 200, 1000, 4096, 16384])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--honest", action="store_true", help="leave the wrong kernels out")
    parser.add_argument("--normal", action="store_true", help="judge on normal data as well")
    parser.add_argument("--peers", action="store_true", help="and with the usual checks")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    ways = HONEST if options.honest else BUGS | SUBTLE_BUGS | HONEST
    checks = len(CHECKS) if options.peers else 1 + options.normal
    titles = [title for title, *_ in CHECKS[:checks]]
    settings = [Setting(*each) for each in product(options.layers, options.dtypes, options.terms)]

    totals, runs = Counter[tuple[str, str]](), Counter[str]()
    count = partial(failures, ways=ways, seeds=range(options.seeds), checks=checks)
    with ProcessPoolExecutor(options.jobs) as pool:
        for setting, counts in zip(settings, pool.map(count, settings), strict=True):
            # A float32 kernel has no wider result to truncate.
            names = [n for n, way in ways.items() if not (way.truncates and setting.dtype == "f32")]
            runs.update(dict.fromkeys(names, options.seeds))
            totals.update({key: n for key, n in counts.items() if key[0] in names})
            misses = [
                (n, titles[0]) for n in BUGS if n in ways and counts[n, titles[0]] < options.seeds
            ]
            for key in misses + [key for key in product(HONEST, titles[:2]) if counts[key]]:
                print(*setting, *key, f"{counts[key]} of {options.seeds} fail", sep=" | ")
    print("| Kernel | Runs |", " | ".join(titles), "|\n|---|---" + "|---" * checks + "|")
    for name in runs:
        shares = (f"{totals[name, title] / runs[name]:.1%}" for title in titles)
        print(f"| {name} | {runs[name]:,} |", " | ".join(shares), "|")


if __name__ == "__main__":
    main()
