"""Replaying the catalogue, and naming the faults that reproduce a target's output."""

import math
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose import signs
from qvalidate.diagnose.chance import CONVINCING, DECISIVE, is_flat, place_bits, value_bits
from qvalidate.diagnose.describe import describe
from qvalidate.diagnose.history import History
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.replay import Fit, Replay, attempt
from qvalidate.diagnose.shortcuts import SampleBlock, StageCalls
from qvalidate.judge.judgement import Judgement
from qvalidate.kernels import FAULTS
from qvalidate.kernels.fault import Fault
from qvalidate.kernels.faults.precision import F16Accumulation
from qvalidate.kernels.faults.reading import StaleState
from qvalidate.kernels.faults.rounding import RoundsWrongly
from qvalidate.kernels.faults.writing import OutputUnwritten, WritePastEnd
from qvalidate.kernels.registry import KERNELS
from qvalidate.numerics.arrays import Array, quietly
from qvalidate.numerics.requantize import RULES
from qvalidate.records.errors import GuardOverwritten
from qvalidate.records.verdict import Cause, Region

# What it is worth that the errors keep to a tail, or to clamped results.
_TAIL_BITS, _LIMIT_BITS = 2, 4
# A lone output offers few bits. It convinces if all the replays together cover 1 in 16 values.
_LONE_BITS = 4


class Match(NamedTuple):
    form: type[Fault]
    fit: Fit
    place: str  # the tail to which it is confined, if any
    bits: float
    figures: str = ""  # in place of the form's own


def _decisive(form: type[Fault]) -> float:
    # Few faults can be wrong only where results are clamped, so less evidence singles one out.
    return CONVINCING if form.at_limits else DECISIVE


@quietly
def explain(judgement: Judgement, history: History) -> None:
    """Add to a failing verdict its causes, or else what can be said without one."""
    verdict, error = judgement.verdict, judgement.error
    if isinstance(error, GuardOverwritten) and error.past_end:
        verdict.causes = (
            _cause(WritePastEnd, "The guard bytes after the output were overwritten."),
        )
    if not verdict.evidence:
        return
    observed = Observation(judgement)
    try:
        verdict.causes = tuple(_causes(observed, _Search(observed, history)))
    except Exception as broke:  # the verdict stands, whatever becomes of its explanation
        verdict.diagnosis = f"The diagnosis broke off with {type(broke).__name__}: {broke}"
    else:
        verdict.diagnosis = "" if verdict.causes else describe(observed, verdict.evidence[0].where)


def _causes(observed: Observation, search: "_Search") -> Iterator[Cause]:
    has_kernel = type(observed.case.op) in KERNELS
    if evidence := signs.poisoned(observed, share=1):
        # An 8-bit poison is 128 from the right value, and so is a result without such an offset.
        if has_kernel and abs(observed.tensor.offset) == 128 and observed.wrong.all():
            yield from search.causes()
        yield _cause(OutputUnwritten, evidence)
    elif not observed.wrong.any():
        yield from _rules(observed)
    elif has_kernel and (replayed := search.causes()):
        yield from replayed
    elif evidence := signs.poisoned(observed, share=1 / 2) or signs.holes(observed):
        yield _cause(OutputUnwritten, evidence)
    elif (
        has_kernel
        and (evidence := signs.half_sums(observed))
        and "accumulator" in search.calls.used
    ):
        yield _cause(F16Accumulation, evidence)


def _cause(form: type[Fault], *evidence: str, region: Region = "all") -> Cause:
    summary = form.__doc__ or FAULTS[form.name][0].__doc__ or ""
    explanation = " ".join(filter(None, (*summary.split(), *evidence)))
    return Cause(form.name, region, explanation, form.fix)


def _rules(observed: Observation) -> Iterator[Cause]:
    """The rounding rules that give an output which is honest, but not the one demanded."""
    case = observed.case
    if not case.op.follows_rounding(case.tensors):
        return
    declared = f"`{case.rounding}` is declared, but this" if case.rounding else "This"
    for rule in RULES:
        form = FAULTS[rule][0]
        outputs = rule != case.rounding and attempt(form, case, observed.inputs)
        if outputs and not observed.distance(observed.numbers(outputs)).any():
            yield _cause(
                form, f"{declared} rule gives all {len(observed.got):,} outputs bit for bit."
            )


class _Search:
    def __init__(self, observed: Observation, history: History) -> None:
        self.observed, self.history = observed, history
        self._rivals = set[float]()  # the values that replays have given for a lone output

    def causes(self) -> tuple[Cause, ...]:
        observed, history = self.observed, self.history
        matches = self._matches(filter(self._is_possible, history.shortlist(observed.spec)))
        if any(match.bits > _decisive(match.form) for match in matches):
            return self._ranked(self._convincing(matches))
        look = (
            observed.largest <= 2,
            observed.only_at_limits,
            round(2 * float(observed.wrong.mean())),
        )
        if (
            not matches and history.is_hopeless(observed.spec, look)
        ) or observed.mirror is not None:
            return ()
        matches = self._matches(self._forms())
        came_close = any(match.bits > CONVINCING / 2 for match in matches)
        matches = self._convincing(matches)
        history.searched(observed.spec, [match.form for match in matches])
        matches = matches or list(self._stale())
        history.concluded(observed.spec, look, came_close or bool(matches))
        return self._ranked(matches)

    def _ranked(self, matches: list[Match]) -> tuple[Cause, ...]:
        best: dict[str, Match] = {}
        for match in sorted(matches, key=lambda match: (bool(match.place), match.fit.residual)):
            best.setdefault(match.form.name, match)
        return tuple(map(self._cause, best.values()))

    def _cause(self, match: Match) -> Cause:
        count, total = int(np.count_nonzero(match.fit.reproduced)), len(self.observed.got)
        share = f"all {total:,}" if count == total else f"{count:,} of {total:,}"
        result = f"{share} outputs" if total > 1 else "the one output"
        evidence = f"Replaying it{match.place and f' in {match.place}'} reproduces {result}."
        figures = match.figures or match.form.figures(self.observed.case)
        return _cause(match.form, figures, evidence, region="tail" if match.place else "all")

    def _convincing(self, matches: list[Match]) -> list[Match]:
        lone = len(self.observed.got) == 1
        needed = _LONE_BITS + math.log2(len(self._rivals) or 1) if lone else CONVINCING
        if not lone and len({match.form.name for match in matches}) == 1 and is_flat(self.observed):
            needed = 0  # no other fault ends at this value, and it is none that chance prefers
        return [match for match in matches if match.bits > needed]

    @cached_property
    def _sample(self) -> SampleBlock:
        return SampleBlock(self.observed)

    @cached_property
    def calls(self) -> StageCalls:
        with self._sample if self.observed.is_large else nullcontext():
            return StageCalls(self.observed)

    def _forms(self) -> Iterator[type[Fault]]:
        """Those that would make any difference to this case."""
        for forms in FAULTS.values():
            for form in forms:
                if self._is_possible(form) and self.calls.changed_by(form):
                    yield form

    def _is_possible(self, form: type[Fault]) -> bool:
        return form.applies(self.observed.case) and form.admits(self.observed)

    def _matches(self, forms: Iterable[type[Fault]]) -> list[Match]:
        observed, matches = self.observed, list[Match]()
        exact = set()
        for form in forms:
            if form is StaleState or form.name in exact:
                continue
            if observed.is_large and self._sample.refutes(form):
                continue
            replay = Replay(observed, form, observed.case, observed.inputs)
            if len(observed.got) == 1:
                self._rivals.add(float(np.nan_to_num(replay.values[0])))
            if match := self._match(replay):
                matches.append(match)
                if match.fit.residual == 0 and not match.place:
                    exact.add(form.name)
        return matches

    def _stale(self) -> Iterator[Match]:
        observed = self.observed
        views = self.history.stale_views(
            observed.spec, observed.case, observed.inputs, self.calls.weights
        )
        for kept, case, inputs in views:
            replay = Replay(observed, StaleState, case, inputs)
            match = self._match(replay, f"The kernel kept the {kept} of an earlier run.")
            if match and match.bits > CONVINCING:
                yield match
                return

    @cached_property
    def _regions(self) -> list[tuple[str, Array]]:
        return list(self.observed.tails())

    def _match(self, replay: Replay, figures: str = "") -> Match | None:
        form = replay.form
        place, region, fit = "", None, replay.fit()
        if not fit:
            fits = [(fit, *tail) for tail in self._regions if (fit := replay.fit(tail[1]))]
            if not fits:
                return None
            fit, place, region = min(fits, key=lambda found: found[0].residual)
        return Match(form, fit, place, self._bits(form, fit, region), figures)

    def _bits(self, form: type[Fault], fit: Fit, region: Array | None) -> float:
        observed = self.observed
        if not fit.reproduced.all():
            return value_bits(observed, observed.wrong & fit.reproduced) - DECISIVE
        telling = observed.wrong
        if issubclass(form, RoundsWrongly):
            # Every rounding leaves some results alone. To move them all is to add a constant.
            free = ~observed.at_limits if region is None else ~observed.at_limits & region
            if np.count_nonzero(observed.errors[free]) >= 0.9 * np.count_nonzero(free):
                return 0.0
            if fit.residual == 0 and region is None:
                telling = observed.errors > 0  # it also foretold those that are still honest
        bits = value_bits(observed, telling)
        bits += _TAIL_BITS * (region is not None) + 2 * CONVINCING * form.flattens
        bits += _LIMIT_BITS * (form.at_limits and len(observed.got) > 1)
        return bits if bits > _decisive(form) else bits + place_bits(observed, telling, region)
