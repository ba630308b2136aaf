import os
import re
import shutil

import pytest

from docs.generate.defects import ACL, RUNNER
from qvalidate.ops import OPERATORS
from qvalidate.runner.execute import Job, run_job
from qvalidate.suite.known import expected_by, load_known
from tests.support import ROOT, explained, needs, session, shipped

KNOWN = ROOT / "configs/acl-known-failures.yaml"


@pytest.fixture(scope="module")
def acl():
    needs(shutil.which("qemu-aarch64") and RUNNER.exists(), "qemu-user and `make acl`")
    yield session(ACL)
    session(ACL).close()


def test_the_shipped_suites_fail_only_as_known(acl):
    """On one seed, unless QVALIDATE_SEEDS asks for more."""
    known, used, ran = load_known(KNOWN), set(), set()
    for case in shipped():
        for seed in range(int(os.environ.get("QVALIDATE_SEEDS", 1))):
            entry, _ = run_job(acl, Job(case, seed), diagnosed=False)
            if entry.status == "unsupported":
                break
            # Diagnosis is slow, and only some entries need a cause.
            if entry.status.is_failure and not expected_by(known, case, entry, acl.names):
                entry = explained(case, seed, ACL)
            ran.add(case.op.name)
            if entry.status.is_failure:
                used.add(excuse := expected_by(known, case, entry, acl.names))
                assert excuse, entry.reproduce
    assert [failure.place for failure in known if not (failure.flaky or failure in used)] == []
    sources = "".join(path.read_text() for path in RUNNER.parent.parent.glob("*.cpp"))
    assert ran == set(re.findall(r"^OPERATOR\((\w+)\)", sources, re.MULTILINE)) <= set(OPERATORS)
