"""How often the diagnosis is right about bugs that were written without sight of it.

    python -m benchmarks.unseen_causes [--show] [--only REGEX] [SET.yaml ...]

Each bug's example is diagnosed, and its first cause is looked up in benchmarks/unseen/labels. A
label holds only for the very cause that it was given for, so a cause that has changed since is
counted as unlabelled, and printed beside the truth.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.unseen.plant import LIBRARY, plant
from qvalidate.records.entry import Entry
from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.suite.build import spec_of
from qvalidate.targets.registry import TargetSpec

HERE = Path(__file__).parent / "unseen"
SEEDS = range(4)  # a bug that keeps state shows only on a later one


def first_failure(bug: dict) -> Entry | None:
    # Every copy of the library has modules of the same names, which must be imported anew.
    files = {file.name for file in LIBRARY.glob("*.py")}
    for name, module in list(sys.modules.items()):
        if name.startswith("qvalidate_user_") or f"{name}.py" in files:
            del sys.modules[module.__name__]
    with TemporaryDirectory() as folder:
        session = Session(Setup(TargetSpec.parse(str(plant(bug, Path(folder))))))
        entries = (execute(session, Job(spec_of(bug["example"]), seed)) for seed in SEEDS)
        return next((entry for entry in entries if entry.status.is_failure), None)


def claim_of(entry: Entry) -> str:
    """The first cause, without the counts of outputs that follow it."""
    cause = entry.causes[0]
    return f"{cause.fault}: {re.split(r'[.] That (?:reproduces|was found)', cause.explanation)[0]}"


def label_of(entry: Entry | None, labelled: dict) -> str:
    if not entry:
        return "passes"
    if not entry.causes:
        return "none" if entry.evidence else "not about values"
    return labelled["label"] if labelled.get("cause") == claim_of(entry) else "unlabelled"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    labelled = [HERE / file.name for file in sorted(HERE.glob("labels/*.yaml"))]
    parser.add_argument("sets", nargs="*", type=Path, default=labelled)
    parser.add_argument("--show", action="store_true", help="print all that is not right")
    parser.add_argument("--only", default="", help="the bugs whose names match")
    options = parser.parse_args()
    for path in options.sets:
        file, counts = HERE / "labels" / path.name, Counter()
        labels = yaml.safe_load(file.read_text(encoding="utf-8")) if file.exists() else {}
        for bug in yaml.safe_load(path.read_text(encoding="utf-8")):
            if not re.search(options.only, bug["name"]):
                continue
            entry = first_failure(bug)
            counts[label := label_of(entry, labels.get(bug["name"], {}))] += 1
            if label == "unlabelled" or (options.show and label != "right"):
                print(f"{bug['name']} ({label})\n  truth: {bug['truth']}")
                if entry:
                    said = claim_of(entry) if entry.causes else entry.diagnosis or entry.message
                    print(f"  cause: {said}\n  trigger: {'; '.join(entry.trigger)}", flush=True)
        print(f"{path.name}: {', '.join(f'{n} {label}' for label, n in counts.most_common())}")


if __name__ == "__main__":
    main()
