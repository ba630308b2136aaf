"""The minimal cases of examples/defects."""

import re
import shutil

import numpy as np
import pytest

from docs.generate.defects import (
    CMSIS_NN,
    GGML,
    KNOWN,
    RUNNER,
    TARGETS,
    defects,
    every_defect,
    release_of,
    suite_of,
)
from qvalidate.numerics.arrays import poison
from qvalidate.runner.execute import Job, run_job
from qvalidate.suite.known import load_known
from tests.check_references import oracle_for
from tests.oracle import assert_agrees
from tests.support import ROOT, needs, run_case, session
from tests.targets.runtimes import started


def each(chosen):
    return pytest.mark.parametrize("defect", chosen, ids=lambda d: f"{d.library}-{d.name}")


def live(library, target):
    """A later release may have mended a defect."""
    if library == "acl":
        needs(shutil.which("qemu-aarch64") and RUNNER.exists(), "qemu and `make acl`")
    if library == "cmsis-nn":  # which CI does not have, and which does not say its release
        if not CMSIS_NN.exists():
            pytest.skip("needs examples/cmsis-nn, built")
        return session(target)
    if library == "ggml":
        needs(GGML.exists(), "llama.cpp in build/llama")
    running = session(target) if library == "acl" else started(target)
    if release_of(library) not in running.details:
        pytest.skip(f"the defects are those of {release_of(library)}")
    return running


@each(every_defect())
def test_the_reference_is_right_and_a_sound_kernel_passes(defect):
    assert_agrees(defect.case, oracle_for(defect.case))
    assert run_case(defect.case).status == "passed"


@each([defect for defect in every_defect() if defect.element])
def test_the_values_are_as_the_comment_says(defect):
    name, index, right, wrong = defect.element
    for target in defect.targets:
        running = live(defect.library, target)
        entry, (_, trial, answer, *_) = run_job(running, Job(defect.case, 0), diagnosed=False)
        references = trial.references
        expected = references[name].expected
        claimed = np.float64(right).astype(expected.dtype)
        assert np.array_equal(expected.flat[int(index)], claimed, equal_nan=True)
        if wrong == "anything":  # whatever the memory held
            assert entry.status == "failed", target
            continue
        wrong_value = poison(expected).flat[int(index)] if wrong == "unwritten" else float(wrong)
        got = answer and answer.outputs[name].flat[int(index)]
        as_claimed = entry.status == "failed" and np.array_equal(
            got, np.array(wrong_value).astype(expected.dtype), equal_nan=True
        )
        if defect.depends_on_processor and not as_claimed:
            pytest.skip("this processor gets another kernel")
        assert as_claimed, (target, got)


@pytest.mark.parametrize("library", TARGETS)
def test_every_failure_is_known(cli, library):
    """In processes of their own, since some abort."""
    targets = [target for target in TARGETS[library] if target not in ("torch:x86", "torch:fbgemm")]
    live(library, targets[0])
    options = [word for target in targets for word in ("--target", target)]
    known = "--known-failures", KNOWN
    outcome, report = cli.json("run", suite_of(library), *options, *known, "--jobs", 1)
    assert outcome.code == 0
    assert {entry["test"] for entry in report["cases"]} == set(defects(library))
    for entry in report["cases"]:
        defect = defects(library)[entry["test"]]
        assert entry["status"] == "known" or defect.depends_on_processor, entry
        if not defect.element:
            assert defect.claim.removeprefix("problem: ") in entry["message"].partition(" (")[2]


@pytest.mark.parametrize("file", ["acl", "runtimes"])
def test_known_failures_of_the_shipped_suites_name_their_minimal_cases(file):
    names = {d.name for d in every_defect() if (d.library == "acl") == (file == "acl")}
    for failure in load_known(ROOT / f"configs/{file}-known-failures.yaml"):
        if ("suite", {"nonfinite"}) in failure.when.conditions:
            continue  # a convention, and no defect
        assert set(re.search(r"\(([\w, ]+)\)$", failure.reason)[1].split(", ")) <= names
