"""What one case makes of the built-in kernel, with and without a fault."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from qvalidate.judge.compare import compare
from qvalidate.judge.judgement import Answer
from qvalidate.judge.reference import Reference
from qvalidate.judge.trial import Trial, prepare
from qvalidate.kernels.fault import FAULTS, Injection, applicable_faults, tail
from qvalidate.numerics.arrays import bits, quietly
from qvalidate.records.case import Spec
from qvalidate.records.tolerance import Rule
from qvalidate.targets.builtin import Builtin
from qvalidate.targets.call import call

# Shows only in a kernel that has run another seed of the case before.
STALE = "stale_state"


class Experiment:
    """One seed of one case, under the rules of the target with these names."""

    def __init__(self, spec: Spec, seed: int, target: Collection[str]) -> None:
        self.spec, self.seed, self.target = spec, seed, target
        self.trial: Trial = prepare(spec, seed, target)
        self.references = self.trial.references
        self._answers: dict[Injection, Answer | None] = {}

    @cached_property
    @quietly
    def injections(self) -> list[Injection]:
        """Every bug that a kernel for this case could have. Raises Unsupported without a kernel."""
        case, inputs = self.trial.case, self.trial.stored_inputs
        bugs = [FAULTS[name][0] for name in applicable_faults(case, inputs)]
        bugs = [bug for bug in bugs if not bug.is_variation]
        has_tail = any(tail(r.tensor.shape).any() for r in self.references.values())
        confined = [Injection(bug.name, "tail") for bug in bugs if bug.fits_tail and has_tail]
        return [Injection(bug.name) for bug in bugs] + confined

    @cached_property
    def sound(self) -> Answer:
        return call(Builtin(), self.trial)

    def faulty(self, injection: Injection) -> Answer | None:
        """None if the fault ends the case before its values are compared."""
        if injection not in self._answers:
            kernel = Builtin(str(injection))
            try:
                if injection.fault == STALE:
                    call(kernel, prepare(self.spec, self.seed + 1, self.target))
                self._answers[injection] = call(kernel, self.trial)
            except Exception:  # a run would report it as failed or crashed
                self._answers[injection] = None
        return self._answers[injection]

    def under(self, rules: Mapping[str, Rule]) -> dict[str, Reference]:
        """The references of some outputs under other rules."""
        return {name: self.references[name].under(rule) for name, rule in rules.items()}

    @cached_property
    def under_auto(self) -> dict[str, Reference]:
        return self.under({name: r.rule.automatic for name, r in self.references.items()})

    def passes(self) -> bool:
        return all(compare(self.sound.outputs[n], r).passed for n, r in self.references.items())

    def catches(
        self, injection: Injection, references: Mapping[str, Reference] | None = None
    ) -> bool:
        """Whether the case fails because of the fault, and not only where a sound kernel does."""
        if (answer := self.faulty(injection)) is None:
            return True
        for name, reference in (references or self.references).items():
            got = answer.outputs[name]
            result = compare(got, reference, name in answer.poisoned)
            if not result.passed and result.wrong is not None:
                changed = bits(got) != bits(self.sound.outputs[name])
                if np.any(result.wrong & changed):
                    return True
        return False
