"""A worker's side of diagnosis: further calls of the kernel, any of which may kill the process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from qvalidate.judge.judgement import Judgement
from qvalidate.judge.trial import Trial
from qvalidate.records.case import Spec
from qvalidate.records.verdict import Effort, Status, Verdict
from qvalidate.runner.history import History, Runs
from qvalidate.targets.base import Questions

if TYPE_CHECKING:
    from qvalidate.diagnose.explain import Explainer

# After so many questions about one case have each cost a worker, no more are asked.
_MOST_FATAL = 3


class Question(NamedTuple):
    """Sent to the pool before the call, so that a death during it is not taken for the case's."""

    case: tuple[str, int]  # the id and seed of the case that failed
    call: tuple[str, int] | None  # None once the questions are over
    verdict: Verdict  # of that case, which may not fail again in a fresh worker


class Questioning:
    def __init__(self, examine: Callable[[Trial], Judgement], questions: Questions) -> None:
        self._examine, self.questions, self.history = examine, questions, History()
        # A worker sets these two. `fatal` holds the questions that earlier workers died of.
        self.announce: Callable[[Question], None] = lambda _: None
        self.fatal: Sequence[Question] = ()
        # Whether a failure is a known one, whatever its cause.
        self.is_known: Callable[[Judgement], bool] = lambda _: False
        self._effort: Effort | None = None
        self._has_asked, self._thoroughness = False, 1.0

    @cached_property
    def _explainer(self) -> "Explainer":
        from qvalidate.diagnose.explain import Explainer  # a run that passes never needs it

        return Explainer(self, self._thoroughness)

    def forget(self, thoroughness: float = 1) -> None:
        """What has been explained so far. Later searches get this share of their usual work."""
        self._thoroughness = thoroughness
        vars(self).pop("_explainer", None)

    @contextmanager
    def limited_to(self, effort: Effort | None) -> Iterator[None]:
        self._effort = effort
        try:
            yield
        finally:
            self._effort = None

    def conclude(self, judgement: Judgement, diagnosed: bool = True) -> Judgement:
        """Note that the case has run, and explain it if it has failed."""
        spec, seed = judgement.trial.spec, judgement.trial.case.seed
        self._case, self._verdict = (spec.id, seed), judgement.verdict
        has_failed = judgement.verdict.status is Status.FAILED
        before = self.before(spec) if has_failed else {}
        self.history.ran(spec, seed)
        if has_failed and diagnosed:
            effort = self._effort or ("known" if self.is_known(judgement) else "full")
            self._explainer.explain(judgement, before, effort)
            if self._has_asked:
                self._has_asked = False
                self.announce(Question(self._case, None, self._verdict))
        elif diagnosed and (lost := self._lost()):
            return judgement._replace(verdict=lost[0].verdict)
        return judgement

    def _lost(self) -> list[Question]:
        return [question for question in self.fatal if question.case == self._case]

    def before(self, spec: Spec) -> Runs:
        return self.history.before(spec)

    def ask(self, trial: Trial) -> Judgement | None:
        call, lost = (trial.spec.id, trial.case.seed), self._lost()
        if len(lost) >= _MOST_FATAL or any(question.call == call for question in lost):
            return None
        self.announce(Question(self._case, call, self._verdict))
        self._has_asked = True
        self.history.ran(trial.spec, trial.case.seed)
        return self._examine(trial)
