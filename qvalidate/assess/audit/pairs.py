"""Asking a target which of a suite's cases it takes, and which pairs of traits those leave out."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from qvalidate.assess.audit.result import AskedTarget, AuditResult, UncoveredPairs
from qvalidate.explore.survey import Survey, ask, pairs_in, survey
from qvalidate.records.case import Spec
from qvalidate.records.verdict import Status
from qvalidate.runner.plan import runs_on
from qvalidate.runner.pool import Pool
from qvalidate.suite.traits.covering import Pair
from qvalidate.suite.traits.draw import values_in
from qvalidate.suite.write import flow


class Answers(NamedTuple):
    taken: list[Spec]  # of the suites' cases
    possible: dict[str, list[Spec]]  # by operator, a covering of all that the target takes
    findings: AuditResult


def ask_target(pool: Pool, specs: Sequence[Spec], on_done: Callable[[str], None]) -> Answers:
    target = pool.setup.target
    offered = [spec for spec in specs if runs_on(spec, target)]
    declined = {spec.id for spec, status, _ in ask(pool, offered) if status is Status.UNSUPPORTED}
    taken = [spec for spec in offered if spec.id not in declined]
    covered: dict[str, set[Pair]] = defaultdict(set)
    for spec in taken:
        covered[spec.op.name] |= pairs_in(values_in(spec))
    ops = list(dict.fromkeys(spec.op.name for spec in offered))
    idle = tuple(op for op in ops if op not in covered)
    surveys = dict(zip(ops, survey(pool, ops, on_done), strict=True))
    gaps = [gap for op, one in surveys.items() for gap in _gaps(one, covered[op], target.name)]
    possible = {
        op: [drawn.spec for drawn, _ in one.taken] for op, one in surveys.items() if one.taken
    }
    asked = AskedTarget(target.name, len(offered), len(taken), idle)
    return Answers(taken, possible, AuditResult(asked=[asked], uncovered=gaps))


def _gaps(found: Survey, covered: set[Pair], target: str) -> Iterator[UncoveredPairs]:
    op, taken = found.kind.name, found.experience.taken
    counts: dict[str, int] = defaultdict(int)
    for trait, _ in filter(taken.get, list(taken)):
        counts[trait] += 1
    number = 0
    for drawn, _, added in found.fewest(covered):
        # A trait that can have only one value is in every case, and pairs with nothing.
        if pairs := [
            dict((a, b)) for a, b in sorted(added) if a != b and counts[a[0]] > 1 < counts[b[0]]
        ]:
            number += 1
            test = flow({"name": f"{op}_pairs_{number}", "op": op, **drawn.fields})
            yield UncoveredPairs(op, target, tuple(pairs), test)
