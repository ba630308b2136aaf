"""Which faults a test would stop catching under new rules."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qvalidate.assess.experiment import Experiment
from qvalidate.assess.tune.choose import HALF_SUMS, UNDECLARED
from qvalidate.kernels.registry import KERNELS
from qvalidate.records.case import Spec
from qvalidate.runner.session import Session

SEEDS = 4
# These are the size of a rounding, so any room for rounding may hide them. All others are gross.
_SUBTLE = frozenset(("truncation", "half_added_twice", "narrow_range_clamp", *UNDECLARED))


class Attempt(NamedTuple):
    spec: Spec
    proposed: Spec  # the same case under the new rules
    seed: int


class Caught(NamedTuple):
    """The faults that one seed of a test catches, beyond those that the proposal does."""

    present: set[str]
    auto: set[str]


class Hidden(NamedTuple):
    newly: tuple[str, ...] = ()  # the present rules catch them
    gross: tuple[str, ...] = ()  # the present rules or `auto` do


def caught(session: Session, attempts: Sequence[Attempt]) -> Caught:
    found, still, names = Caught(set(), set()), set[str](), session.names
    for spec, proposed, seed in attempts:
        if type(spec.op) not in KERNELS:
            continue
        experiment = Experiment(spec, seed, names)
        rules = {name: proposed.rule(names, name) for name in spec.op.outputs}
        references = experiment.under(rules)
        declared = {HALF_SUMS} if any(r.contract.accumulator for r in rules.values()) else set()
        for injection in experiment.injections:
            fault = injection.fault
            if injection.region == "tail" or fault in still | declared:
                continue
            if experiment.catches(injection, references):
                still.add(fault)
                continue
            if experiment.catches(injection):
                found.present.add(fault)
            if experiment.catches(injection, experiment.under_auto):
                found.auto.add(fault)
    return Caught(found.present - still, found.auto - still)


def hidden(seeds: Sequence[Caught]) -> Hidden:
    def often(lost: Iterable[set[str]]) -> list[str]:
        counts = Counter(fault for faults in lost for fault in faults)
        return sorted(fault for fault, count in counts.items() if 2 * count >= len(seeds))

    forgiven = often(seed.present | seed.auto for seed in seeds)
    gross = tuple(fault for fault in forgiven if fault not in _SUBTLE)
    return Hidden(tuple(often(seed.present for seed in seeds)), gross)
