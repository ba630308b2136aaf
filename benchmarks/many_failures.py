"""How much longer a run takes if its 5,000 cases fail alike: `python -m benchmarks.many_failures`.

Each run is a whole command on default options, and the faster of two counts. Further arguments,
such as `--json report.json`, are passed on to it.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.timing import QVALIDATE, fastest, heading, row, suite_file
from benchmarks.unseen.plant import plant

FAILURES = 5000
ROWS = [[rows, length] for rows, length in product(range(2, 52), range(17, 117))]
IMAGES = [[1, *sizes] for sizes in product(range(4, 24), range(4, 29), range(2, 12))]
PRODUCTS = [
    {"input": [m, k], "other": [k, n]}
    for m, k, n in product(range(2, 12), range(260, 310), range(3, 13))
]
CONVOLUTION = {"op": "conv2d", "shape": [1, 9, 8, 5], "kernel": 3, "filters": 4, "padding": 1}
# A fault of the catalogue, its case, and other shapes for that.
INJECTED = [
    ("pad_with_zero", CONVOLUTION, IMAGES),
    ("truncation", {"op": "add", "shape": [4, 37]}, ROWS),
    ("truncation@tail", {"op": "add", "shape": [4, 37]}, ROWS),
    ("narrow_before_clamp@tail", {"op": "activation", "function": "relu", "shape": [4, 37]}, ROWS),
]
# Bugs of benchmarks/unseen/f.yaml, each with other shapes for its example.
PLANTED = {
    "matmul_k_tail_dropped": PRODUCTS,
    "depthwise_weight_offset_dropped": IMAGES,
    "fc_missing_zero_point_cross_term": ROWS,
    "layer_norm_unbiased_variance": ROWS,
    "add_scalar_tail_does_not_saturate": ROWS,
    "softmax_beta_lost_when_quantized": ROWS,
}


def _seconds(*arguments):
    command = [*QVALIDATE, "run", *map(str, arguments), *sys.argv[1:]]
    return fastest(lambda: subprocess.run(command, capture_output=True), repeats=2)


def _ratios(folder, case, shapes, sound, faulty):
    """On many seeds of one case, and on one seed of many shapes."""
    many = {key: value for key, value in case.items() if key != "shape"}
    for test, seeds in ((case, FAILURES), ({**many, "matrix": {"shape": shapes}}, 1)):
        suite = suite_file(folder, test)
        clean, failing = (_seconds(suite, "--seeds", seeds, *kernel) for kernel in (sound, faulty))
        yield f"{failing / clean:.2f} ({clean:.1f} s)"


def main(folder):
    heading("Fault", "Seeds of one case", "Distinct shapes")
    for fault, case, shapes in INJECTED:
        case = {**case, "dtype": "qasymm8"}
        # Any fault `@tail` makes the kernel run twice, so the clean run gets one with no effect.
        sound = ["--inject", "bias_dropped@tail"] * fault.endswith("@tail")
        row(f"`{fault}`", *_ratios(folder, case, shapes, sound, ["--inject", fault]))
    bugs = yaml.safe_load((Path(__file__).parent / "unseen/f.yaml").read_text(encoding="utf-8"))
    sound = ["--target", plant({"edits": []}, folder / "sound")]
    for bug in (bug for bug in bugs if bug["name"] in PLANTED):
        name = bug["name"]
        faulty = ["--target", plant(bug, folder / name)]
        row(f"`{name}`", *_ratios(folder, bug["example"], PLANTED[name], sound, faulty))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
