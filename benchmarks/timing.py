"""What the benchmarks share: timing a function, and printing Markdown tables."""

import json
import sys
import time

REPEATS = 5
QVALIDATE = sys.executable, "-m", "qvalidate"


def fastest(function, repeats=REPEATS, clock=time.perf_counter):
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def suite_file(folder, *tests):
    named = [{"name": "t", **test} for test in tests]
    (path := folder / "suite.yaml").write_text(json.dumps({"tests": named}))
    return path


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
