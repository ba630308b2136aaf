"""What the tests of the runtimes' adapters share."""

from functools import cache

from docs.generate.targets import operators_of
from qvalidate.runner.plan import runs_on
from qvalidate.suite.known import expected_by, load_known, mark_known
from qvalidate.targets.registry import KINDS
from tests.support import ROOT, explained, needs, run_case, session, shipped

KNOWN = ROOT / "configs/runtimes-known-failures.yaml"


def installed(target):
    kind = target.partition(":")[0]
    needs(KINDS[kind].is_installed, kind)
    return KINDS[kind]


def started(target):
    installed(target)
    return session(target)


@cache
def _known():
    return load_known(KNOWN)


def run_knowingly(case, target):
    """An entry that is `known` if the shipped list says so."""
    entry, names = run_case(case, target=target), started(target).names
    # Diagnosis is slow, and only some known failures name a cause.
    if entry.status.is_failure and not expected_by(_known(), case, entry, names):
        entry = explained(case, target=target)
    mark_known(_known(), case, entry, names)
    return entry


@cache
def sampled(target):
    """Entries of the shipped cases, until one passes of each test, operator and type."""
    live, known = started(target), _known()
    operators = operators_of(live.setup.target.kind)
    entries, settled = [], set()
    for case in reversed(shipped()):  # the later cases of a test are the harder ones
        kind = case.origin, case.op.name, case.tensors["input"].type
        # These run in this process, which a known crash could end.
        is_safe = runs_on(case, live.setup.target) and not any(
            failure.status != "failed" and case.matches(failure.when, live.names)
            for failure in known
        )
        if kind not in settled and case.op.name in operators and is_safe:
            entries.append(entry := run_knowingly(case, target))
            if entry.status == "passed":
                settled.add(kind)
    return entries


def passing(target):
    """The operators of which the target gets at least one case right."""
    return {entry.op for entry in sampled(target) if entry.status == "passed"}


def check_adapter(target, every_operator=True):
    failures = [(e.id, e.message) for e in sampled(target) if e.status.is_failure]
    assert not failures, failures
    if every_operator:
        idle = operators_of(started(target).setup.target.kind) - passing(target)
        assert not idle, idle
