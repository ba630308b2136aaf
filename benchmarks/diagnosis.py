"""The tables of docs/diagnosis.md: `python -m benchmarks.diagnosis [TABLE...]`."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from qvalidate.report.catalogue import describe_faults
from tests.diagnose import trials
from tests.support import ENVIRONMENT, QVALIDATE

SEEDS = range(10)
FAILURES = 5000
CONVOLUTION = "op: conv2d, shape: [1, 9, 8, 5], kernel: 3, filters: 4, padding: 1"
TIMED = [
    (CONVOLUTION, "pad_with_zero"),
    (CONVOLUTION, "bias_dropped"),
    ("op: pad, shape: [5, 6], paddings: [[1, 2], [0, 3]]", "pad_with_zero"),
    ("op: activation, function: relu, shape: [4, 37]", "narrow_before_clamp@tail"),
]


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def catalogue():
    rows = [(f"`{f.name}`", f.summary, f.shows_with) for f in describe_faults()]
    return table(["Name", "What happens", "Shows only with"], rows)


def planted():
    tallies = {f"`{plant}`": trials.tally(plant, SEEDS) for plant in trials.PLANTS}
    tallies["All"] = sum(tallies.values(), Counter())
    rows = [
        (name, t.total(), f"{t['right'] / t.total():.1%}", t["wrong"], t["none"])
        for name, t in tallies.items()
    ]
    return table(["Planted", "Failing cases", "Right cause first", "Another first", "None"], rows)


def damage():
    runs = {name: trials.damaged(name, trials.DAMAGED, SEEDS) for name in trials.DAMAGE}
    rows = [(name, len(run), sum(bool(e.causes) for e in run)) for name, run in runs.items()]
    return table(["Damage", "Failing cases", "Given a cause"], rows)


def _seconds(fields, *options):
    """Of a whole run on default options."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.yaml").write_text(f"tests: [{{name: t, dtype: qasymm8, {fields}}}]")
        command = [*QVALIDATE, "run", "s.yaml", "--seeds", str(FAILURES), *options]
        before = time.perf_counter()
        subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True)
        return time.perf_counter() - before


def cost():
    rows = []
    for fields, fault in TIMED:
        clean, failing = _seconds(fields), _seconds(fields, "--inject", fault)
        figures = f"{clean:.1f} s", f"{failing:.1f} s", f"{failing / clean:.1f}"
        rows.append((f"`{fields}`", f"`{fault}`", *figures))
    return table(["Case", "Injected", "Clean", "Failing", "Ratio"], rows)


if __name__ == "__main__":
    for make in (catalogue, planted, damage, cost):
        if make.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(make(), end="\n\n", flush=True)
