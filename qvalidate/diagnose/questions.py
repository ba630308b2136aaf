"""Putting other data and other cases to a live kernel, within a budget."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, cycle, islice
from typing import Protocol

from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.diagnose.observation import Earlier, Observation
from qvalidate.diagnose.recipes import Recipe
from qvalidate.judge.judgement import Judgement
from qvalidate.judge.trial import Trial, prepare
from qvalidate.records.case import Spec
from qvalidate.records.verdict import Status
from qvalidate.targets.base import Questions

# The budget of one inquiry. Calls and work repeat on any machine; the time protects a slow board.
MOST_CALLS = 160
_MOST_WORK = 4e8
_MOST_SECONDS = 20.0
_MOST_CRASHES = 4  # each may cost a restart
# Fixed, so that the questions do not depend on the seed of the run.
_FIRST_SEED = 1_000_003

_MOST_CALLS_OF_A_SERIES = 12
_FEW_OUTPUTS = 8  # a case with fewer gets more calls
_ENOUGH_FAILING, _ENOUGH_WRONG, _MOST_PASSING = 4, 64, 2


class Kernel(Protocol):
    """A started target."""

    questions: Questions

    def ask(self, trial: Trial) -> Judgement | None:
        """None if this call has brought the target down before."""

    def before(self, spec: Spec) -> Mapping[str, tuple[Spec, int]]:
        """The earlier runs that it might take this case for, each under a description."""


@dataclass
class _Earlier:
    """A run that is prepared again only if a hypothesis asks for it."""

    spec: Spec
    seed: int
    trial: Trial | None = None

    def __call__(self) -> Trial:
        self.trial = self.trial or prepare(self.spec, self.seed)
        return self.trial


def earlier_of(runs: Mapping[str, tuple[Spec, int]]) -> Earlier:
    return {when: _Earlier(*run) for when, run in runs.items()}


class Questioner:
    def __init__(self, kernel: Kernel, own: Trial) -> None:
        self._kernel, self._own = kernel, own
        self.takes_fields = kernel.questions == "any"
        self.calls_left = MOST_CALLS * (kernel.questions != "none")
        self._work = self._seconds = self._crashes = 0.0
        self._seeds = count(_FIRST_SEED)

    def ask(self, trial: Trial) -> Judgement | None:
        """None if the budget is spent or the target gave no answer."""
        if not self.can_afford(trial.spec):
            return None
        self.calls_left, self._work = self.calls_left - 1, self._work + trial.spec.work
        start = time.monotonic()
        judgement = self._kernel.ask(trial)
        self._seconds += time.monotonic() - start
        self._crashes += bool(judgement and judgement.verdict.status is Status.CRASHED)
        return judgement

    def can_afford(self, spec: Spec) -> bool:
        in_time = self._seconds < _MOST_SECONDS and self._crashes < _MOST_CRASHES
        return self.calls_left > 0 and in_time and self._work + spec.work < _MOST_WORK

    def put(self, case: Frozen, recipe: Recipe) -> Judgement | None:
        if not self.can_afford(case.spec):
            return None
        seed, own = next(self._seeds), self._own.spec
        spec = recipe(case, seed)
        # A kernel may keep state by the case's id, which must not meet other shapes.
        if case.spec.op != own.op or _forms(case.spec) != _forms(own):
            spec = spec._replace(id=f"{own.id}?{seed}")
        return self.ask(prepare(spec, seed))

    def observe(self, case: Frozen, recipe: Recipe, output: str) -> Observation | None:
        earlier = earlier_of(self._kernel.before(case.spec))
        judgement = self.put(case, recipe)
        return Observation(judgement, output, earlier) if judgement and judgement.answer else None

    def series(
        self, case: Frozen, recipes: list[Recipe], seen: list[Observation], output: str
    ) -> list[Observation]:
        """`seen` and more calls of the case, until enough of them have failed."""
        calls, passing = list(seen), 0
        is_tiny = case.spec.tensors[output].size < _FEW_OUTPUTS
        for recipe in islice(cycle(recipes), _MOST_CALLS_OF_A_SERIES * (1 + is_tiny)):
            wrong = [observed.count for observed in calls if observed.count]
            if len(wrong) >= _ENOUGH_FAILING and sum(wrong) >= _ENOUGH_WRONG:
                break
            if passing >= 2 * len(recipes) + 3 * len(wrong):
                break
            observed = self.observe(case, recipe, output)
            passing += not (observed and observed.count)
            if observed and (observed.count or passing <= _MOST_PASSING or is_tiny):
                calls.append(observed)
        return calls


def _forms(spec: Spec) -> list[object]:
    return [(tensor.shape, tensor.type) for tensor in spec.tensors.values()]
