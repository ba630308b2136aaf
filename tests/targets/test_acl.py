import os
import re
import shutil

import numpy as np
import pytest

from qvalidate.numerics.arrays import poison
from qvalidate.ops import OPERATORS
from qvalidate.runner.execute import Job, examine
from qvalidate.suite.known import expected_by, load_known
from qvalidate.suite.load import load_suites
from tests.support import ROOT, needs, run_case, session

RUNNER = ROOT / "examples/acl/build/runner"
ACL = f"acl=exec:qemu-aarch64 -cpu cortex-a72 {RUNNER}"
DEFECTS = ROOT / "examples/defects/acl.yaml"
KNOWN = ROOT / "configs/acl-known-failures.yaml"
# From each defect's name to the last line of its comment.
CLAIMS = {name: line for line, name in re.findall(r"# (.*)\n  - name: (\w+)", DEFECTS.read_text())}


@pytest.fixture(scope="module")
def acl():
    needs(shutil.which("qemu-aarch64") and RUNNER.exists(), "qemu-user and `make acl`")
    yield session(ACL)
    session(ACL).close()


@pytest.mark.parametrize("case", load_suites([DEFECTS]), ids=lambda case: case.origin.test)
def test_each_defect_is_as_its_comment_says(acl, case):
    assert run_case(case).status == "passed"
    claim, (entry, _, references, answer) = CLAIMS[case.origin.test], examine(acl, Job(case, 0))
    assert entry.status.is_failure
    if claim.startswith("problem: "):
        assert claim.removeprefix("problem: ") in entry.message
        return
    index, right, wrong = re.fullmatch(r"output\[(\d+)\]: right (\S+), got (\S+)", claim).groups()
    expected, got = references["output"].expected, answer.outputs["output"]
    assert expected.flat[int(index)] == np.float32(right)
    wrong = poison(expected).flat[int(index)] if wrong == "unwritten" else np.float32(wrong)
    assert got.flat[int(index)] == wrong


def test_each_known_failure_names_its_minimal_case():
    for failure in load_known(KNOWN):
        assert set(re.search(r"\(([\w, ]+)\)$", failure.reason)[1].split(", ")) <= set(CLAIMS)


def test_the_shipped_suites_fail_only_as_known(acl):
    """On one seed, unless QVALIDATE_SEEDS asks for more."""
    known, used, ran = load_known(KNOWN), set(), set()
    cases = [case for case in load_suites([ROOT / "suites"]) if case.tier == "precommit"]
    for case in cases:
        for seed in range(int(os.environ.get("QVALIDATE_SEEDS", 1))):
            entry = run_case(case, seed, ACL)
            if entry.status == "unsupported":
                break
            ran.add(case.op.name)
            if entry.status.is_failure:
                used.add(excuse := expected_by(known, case, entry, acl.names))
                assert excuse, entry.reproduce
    assert [failure.place for failure in known if not (failure.flaky or failure in used)] == []
    sources = "".join(path.read_text() for path in RUNNER.parent.parent.glob("*.cpp"))
    assert ran == set(re.findall(r"^OPERATOR\((\w+)\)", sources, re.MULTILINE)) <= set(OPERATORS)
