"""Compares `rounding: tflite` with LiteRT's reference kernels, on cases that `fuzz` draws.

    python benchmarks/tflite_rounding.py [CASES]

Only cases that have such a rounding, and that LiteRT takes, are counted.
"""

import json
import sys
from collections import Counter, defaultdict

from qvalidate.explore.fuzz.campaign import DrawRequest
from qvalidate.records.emulation import EMULATIONS
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import run_job
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Setup
from qvalidate.runner.worker import Lost
from qvalidate.suite.config import all_cores
from qvalidate.suite.traits.experience import Experience
from qvalidate.targets.registry import TargetSpec

TARGET = TargetSpec.parse("litert:reference")
# LiteRT's own defects (docs/results/defects.md) would hide other differences in the first two. The
# one-step LSTM has this rounding only with a pinned scale, and shares its sequence's arithmetic.
OPERATORS = sorted({kind.name for kind in EMULATIONS} - {"quantize", "div", "lstm"})
CASES_A_ROUND = 50
MOST_WORK = 100_000


def outcome(session, request):
    """The status, None for a case that is too large to be worth its time, and the traits."""
    job, _, traits = request.draw()
    if not job.spec.contract.rounding:
        return Status.UNSUPPORTED, traits
    if job.spec.work > MOST_WORK:
        return None, traits
    return run_job(session, job, diagnosed=False)[0].status, traits


def main(wanted):
    experience, counts = defaultdict(Experience), defaultdict(Counter)
    drawn = 0
    with Pool(Setup(TARGET), all_cores()) as pool:
        while sum(count.total() for count in counts.values()) < wanted:
            numbers, drawn = range(drawn, drawn + CASES_A_ROUND), drawn + CASES_A_ROUND
            lessons = {op: experience[op].lessons() for op in OPERATORS}
            batches = [
                [DrawRequest(op, 0, n, lessons[op], TARGET.names, "tflite") for n in numbers]
                for op in OPERATORS
            ]
            for request, result, _ in pool.map(outcome, batches):
                status, traits = (result.status, {}) if isinstance(result, Lost) else result
                if status is Status.UNSUPPORTED:
                    experience[request.op].decline(traits.items())
                elif status:
                    experience[request.op].accept(traits.items())
                    counts[request.op][str(status) if status.is_failure else "equal"] += 1
                if status and status.is_failure:
                    job, fields, _ = request.draw()
                    print(status, f"--case '{json.dumps(fields)}' --seed {job.seed}", flush=True)
            print(f"{sum(counts.values(), Counter())}", file=sys.stderr, flush=True)
    for op, count in [*counts.items(), ("all", sum(counts.values(), Counter()))]:
        print(op, dict(count))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
