"""What a worker process needs to know, and its live target."""

import shlex
import time
from collections import Counter
from collections.abc import Hashable, Mapping
from ctypes import c_double
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from qvalidate.judge.judgement import Judgement
from qvalidate.judge.trial import Trial
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.requantize import Rounding
from qvalidate.records.case import Case, Spec
from qvalidate.records.errors import InputError
from qvalidate.runner.questioning import Questioning
from qvalidate.runner.repeats import Repeats
from qvalidate.runner.witness import Witnesser
from qvalidate.suite.config import DEFAULT_TIMEOUT
from qvalidate.suite.known import KnownFailure, expected_by
from qvalidate.suite.plugins import import_file
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.call import examine
from qvalidate.targets.registry import TargetSpec

_QUESTION_SECONDS = 10
_TRAITS = (
    *("details", "follows_layout", "takes_plugins"),
    *("copies_inputs", "lends_memory", "takes_strides", "is_harmless"),
)


@cache
def path_argument(path: Path) -> str:
    """As a shell word that no command takes for an option."""
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))


@dataclass(frozen=True)
class Setup:
    target: TargetSpec
    timeout: float = DEFAULT_TIMEOUT
    plugins: tuple[Path, ...] = ()
    known: tuple[KnownFailure, ...] = ()
    against: TargetSpec | None = None  # whose outputs the target's must equal
    rounding: Rounding | None = None  # declared for the cases that state none
    resumable: bool = False  # its entries need a witness
    plots: bool = True  # whether a report will show those of its failures

    @property
    def most_jobs(self) -> int | None:
        limits = (side.jobs for side in (self.target, self.against) if side and side.jobs)
        return min(limits, default=None)

    @cached_property
    def options(self) -> str:
        """The command-line options that recreate this setup."""
        words = self.target.arguments
        if self.against:
            words += ["--against", self.against.arguments[1]]
        if any(side and side.answers_folder for side in (self.target, self.against)):
            words += ["--rejudge"]
        if self.rounding:
            words += ["--rounding", self.rounding]
        for plugin in self.plugins:
            words += ["--plugin", str(plugin)]
        if self.timeout != DEFAULT_TIMEOUT:
            words += ["--timeout", f"{self.timeout:g}"]
        return shlex.join(words)


class Session(Target):
    """A started target, with a clock that another process can read to tell that it hangs."""

    def __init__(
        self, setup: Setup, clock: c_double | None = None, target: Target | None = None
    ) -> None:
        """`clock` holds the monotonic time at which the kernel was entered, or 0 outside it.

        The time is negated while the kernel is that of `setup.against`.
        `target` is used in place of starting the setup's.
        """
        self.repeats = Repeats()
        self.plotted: Counter[Hashable] = Counter()  # failures, by test and symptom
        self.setup = setup
        self.names = setup.target.names
        self.seconds = 0.0  # in the last kernel
        self.returned: Outputs | None = None  # by the last kernel, before any check
        self._clock = c_double() if clock is None else clock
        self.witnesser = Witnesser() if setup.resumable else None
        for plugin in setup.plugins:
            import_file(plugin)
        self._target = target or setup.target.start()
        for trait in _TRAITS:
            setattr(self, trait, getattr(self._target, trait))
        self.questioning = Questioning(self._ask, self._target.questions)
        self.questioning.is_known = self._is_known
        self._sign, self._head_start = 1, 0.0
        self.counterpart = self._start_counterpart(setup.against) if setup.against else None

    def _start_counterpart(self, against: TargetSpec) -> "Session":
        try:
            other = Session(Setup(against), self._clock)
        except InputError as error:
            raise InputError(f"--against {against.name}: {error}") from None
        other._sign, other.questioning.questions = -1, "none"
        self.details += f"; against {against.name}: {other.details}"
        return other

    def pinned(self, spec: Spec, seed: int) -> Spec:
        spec = self._target.pinned(spec, seed)
        return self.counterpart.pinned(spec, seed) if self.counterpart else spec

    def _is_known(self, judgement: Judgement) -> bool:
        return bool(
            expected_by(self.setup.known, judgement.trial.spec, judgement.verdict, self.names)
        )

    def _ask(self, trial: Trial) -> Judgement:
        """A question that hangs is given up on long before a case would be."""
        seconds = self.seconds
        self._head_start = max(self.setup.timeout - _QUESTION_SECONDS - 20 * seconds, 0)
        try:
            return examine(self, trial)
        finally:
            self._head_start, self.seconds = 0.0, seconds

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        self.returned = None
        if not self._target.writes_all_it_allocates:
            buffers.spoil_freed_memory()
        start = time.monotonic()
        self._clock.value = self._sign * max(start - self._head_start, start / 1e6)
        try:
            self.returned = self._target.run(case, inputs, buffers)
            return self.returned
        finally:
            self.seconds = time.monotonic() - start
            self._clock.value = 0

    def close(self) -> None:
        self._target.close()
        if self.counterpart:
            self.counterpart.close()
