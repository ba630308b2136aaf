"""What the tests of the runtimes' adapters share."""

import re
from functools import cache

from qvalidate.suite.known import load_known, mark_known
from qvalidate.suite.load import load_suites
from qvalidate.targets.registry import KINDS
from tests.support import ROOT, needs, run_case, session

KNOWN = ROOT / "configs/runtimes-known-failures.yaml"


def started(target):
    kind = target.partition(":")[0]
    needs(KINDS[kind].is_installed, kind)
    return session(target)


@cache
def shipped():
    return [case for case in load_suites([ROOT / "suites"]) if case.tier == "precommit"]


@cache
def defects(runtime):
    suite = load_suites([ROOT / f"examples/defects/{runtime}.yaml"])
    return {case.origin.test: case for case in suite}


@cache
def sampled(target):
    """The entries of a few shipped cases of each operator, test and type that the target has."""
    live, known = started(target), load_known(KNOWN)
    operators = live._target.operators
    kinds = {
        (case.op.name, case.origin.test, case.tensors["input"].type): case
        for case in shipped()
        if case.op.name in operators
    }
    entries = [run_case(case, target=target) for case in kinds.values()]
    for case, entry in zip(kinds.values(), entries, strict=True):
        mark_known(known, case, entry, live.names)
    return entries


def passing(target):
    """The operators of which the target gets at least one case right."""
    return {entry.op for entry in sampled(target) if entry.status == "passed"}


def check_adapter(target, every_operator=True):
    assert not [(e.id, e.message) for e in sampled(target) if e.status.is_failure]
    if every_operator:
        assert passing(target) == set(session(target)._target.operators)


def is_the_version_of(runtime, target):
    """Whether the installed runtime is the one in which the defects were found."""
    heading = (ROOT / f"examples/defects/{runtime}.yaml").read_text()
    return re.search(r"\d+\.\d+\.\d+", heading)[0] in started(target).details
