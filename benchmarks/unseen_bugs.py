"""How many bugs the precommit tier catches, of those that were written without sight of it.

    python -m benchmarks.unseen_bugs [--seed N] [--misses] [SET.yaml ...]

Each bug is an edit to the sound NumPy library in benchmarks/unseen. It is caught if a case of its
operator fails with the edit and passes without it.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.unseen.plant import LIBRARY, plant
from qvalidate.records.case import Spec
from qvalidate.records.verdict import Status
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.plan import select
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Session, Setup
from qvalidate.runner.worker import Lost
from qvalidate.suite.load import load_suites
from qvalidate.targets.registry import TargetSpec

HERE = Path(__file__).parent


def status_of(session: Session, job: Job) -> Status:
    return run_job(session, job, diagnosed=False)[0].status


def outcomes(target: Path, jobs: Sequence[Job]) -> Iterator[tuple[Job, Status]]:
    """In a worker of its own, since every copy of the library has modules of the same names."""
    with Pool(Setup(TargetSpec.parse(str(target)), timeout=20), 1) as pool:
        for job, result, _ in pool.map(status_of, [jobs]):
            yield job, result.status if isinstance(result, Lost) else result


def passing(specs: Sequence[Spec], seed: int) -> dict[str, list[Job]]:
    """By operator, the cases that the sound library passes.

    It was written for the operators of 0.1.0, so it fails later parameters and types.
    """
    jobs = defaultdict(list)
    for job, status in outcomes(LIBRARY / "target.py", [Job(spec, seed) for spec in specs]):
        if status in (Status.PASSED, Status.WEAK):
            jobs[job.spec.op.name].append(job)
    return jobs


def is_caught(bug: dict, jobs: Sequence[Job]) -> bool:
    with TemporaryDirectory() as folder:
        return any(status.is_failure for _, status in outcomes(plant(bug, Path(folder)), jobs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=sorted(HERE.glob("unseen/*.yaml")))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="name the bugs that are missed")
    options = parser.parse_args()
    jobs = passing(select(load_suites([HERE.parent / "suites"]), "precommit", None), options.seed)
    for path in options.sets:
        bugs = yaml.safe_load(path.read_text(encoding="utf-8"))
        missed = [bug["name"] for bug in bugs if not is_caught(bug, jobs[bug["op"]])]
        print(f"{path}: {len(bugs) - len(missed)} of {len(bugs)} caught")
        for name in missed if options.misses else ():
            print(f"  missed {name}")


if __name__ == "__main__":
    main()
