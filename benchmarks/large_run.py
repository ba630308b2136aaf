"""The parent's peak memory in a run of 200,000 cases that writes every report. Needs Linux.

python benchmarks/large_run.py [OPTION...]    # such as --inject truncation, to make cases fail
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT_MB = 500
SUITE = f"""
tests:
  - name: tiny
    op: add
    dtype: qasymm8
    matrix:
      shape: {[[rows, columns] for rows in range(1, 21) for columns in range(17, 37)]}
      quantization: [{", ".join(f"{{input: {{scale: {n}/512}}}}" for n in range(1, 501))}]
"""
# RUSAGE_SELF leaves out the workers.
MEASURED = f"""
import resource
from qvalidate.cli.main import main
try:
    main()
except SystemExit as exit:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"parent's peak: {{peak:.0f}} MB")
    raise SystemExit(exit.code not in (0, 1) or peak > {LIMIT_MB})
"""


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "large.yaml").write_text(SUITE)
        reports = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html", "--markdown", "r.md"]
        command = [sys.executable, "-c", MEASURED, "run", "large.yaml", *reports, *sys.argv[1:]]
        start = time.monotonic()
        status = subprocess.run(command, cwd=folder).returncode
        sizes = (f"{p.name} {p.stat().st_size / 1e6:.0f} MB" for p in Path(folder).glob("r.*"))
        print(f"{time.monotonic() - start:.0f} s; {', '.join(sizes)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
