"""What an inquiry has found, in a form that later failures can be checked against."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Protocol

import numpy as np

from qvalidate.diagnose.families.catalogue import catalogue
from qvalidate.diagnose.hypothesis import Family, Hypothesis
from qvalidate.diagnose.match import Match
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.score import Fit, Scorer
from qvalidate.diagnose.search import DESCRIPTIONS, Found, proposed, scored
from qvalidate.diagnose.wording import words_of
from qvalidate.records.verdict import FAMILIES, Cause, Region


class Explanation(Protocol):
    def causes(self, observed: Observation) -> tuple[Cause, ...]:
        """Empty unless it holds for this call of the same case."""

    def adapted(self, observed: Observation) -> "Explanation | None":
        """The same explanation in the numbers of another case, if it holds there."""


@dataclass(frozen=True)
class Shown:
    """A cause that probes have shown, and that predicts no values."""

    told: Callable[[Observation], Iterable[Cause | None]]

    @classmethod
    def one(cls, cause: Callable[[Observation], Cause | None]) -> "Shown":
        return cls(lambda observed: [cause(observed)])

    def causes(self, observed: Observation) -> tuple[Cause, ...]:
        return tuple(filter(None, self.told(observed)))

    def adapted(self, observed: Observation) -> None:
        return None


@dataclass(frozen=True)
class Fitted:
    """The best hypothesis and its rivals."""

    found: list[Found]
    mechanisms: list[str]
    is_confirmed: bool  # on calls that it was not fitted on
    elsewhere: str = ""  # the case that it was found on, if that is another
    is_remnant: bool = False  # what is left to say after other cases have refuted a reason

    @classmethod
    def of(cls, found: list[Found], series: Series, elsewhere: str = "") -> "Fitted":
        mechanisms = [fit.hypothesis.mechanism(series.first) for fit, _ in found]
        return cls(found, mechanisms, len(series.failing) > 1, elsewhere)

    def causes(self, observed: Observation) -> tuple[Cause, ...]:
        return self._causes(lambda fit: self._told(fit, observed))

    def restated(self, observed: Observation) -> tuple[Cause, ...]:
        """The causes of a call whose every output they have just been seen to reproduce."""
        return self._causes(lambda fit: self._told_of_all(fit, fit.sees(observed)))

    @cached_property
    def _keys(self) -> list[tuple[str, str]]:
        """Forms of one fault of the catalogue make one cause."""
        faults = (fit.hypothesis.fault for fit, _ in self.found)
        return [(f, m * (f in FAMILIES)) for f, m in zip(faults, self.mechanisms, strict=True)]

    def only(self, kept: Sequence[object]) -> "Fitted":
        """The hypotheses at whose places `kept` is true."""
        found, mechanisms = compress(self.found, kept), compress(self.mechanisms, kept)
        return replace(self, found=[*found], mechanisms=[*mechanisms])

    def one_of_each(self) -> "Fitted":
        found = [Found(fit, old.family) for fit, old in zip(self._fits, self.found, strict=True)]
        firsts = [self._keys.index(key) == at for at, key in enumerate(self._keys)]
        return replace(self, found=found).only(firsts)

    @cached_property
    def _fits(self) -> list[Fit]:
        """Where rivals differ only in their figures, each claim gives them all."""
        fits = [fit for fit, _ in self.found]
        for at, (fit, key) in enumerate(zip(fits, self._keys, strict=True) if fits[1:] else ()):
            alike = compress(self.found, (other == key for other in self._keys))
            claims = [str(f.hypothesis.claim) for f, _ in alike if f.hypothesis.has_fixed_figures]
            start = str(fit.hypothesis.claim).partition(": ")[0] + ": "
            figures = {claim.removeprefix(start): 0 for claim in claims if claim.startswith(start)}
            # Fractions differ only by the noise of a fit.
            if key[1] and len(figures) > 1 and "." not in "".join(figures):
                claim = start + ", or ".join(figures)
                fits[at] = fit._replace(hypothesis=replace(fit.hypothesis, claim=claim))
        return fits

    def _causes(self, told: Callable[[Fit], str | None]) -> tuple[Cause, ...]:
        causes: dict[tuple[str, str], Cause] = {}
        for fit, key in zip(self._fits, self._keys, strict=True):
            if key not in causes and (text := told(fit)):
                region: Region = "tail" if fit.condition and fit.condition.is_tail else "all"
                causes[key] = Cause(key[0], region, text, fit.hypothesis.fix, key[1])
        return tuple(causes.values())

    def _told(self, fit: Fit, observed: Observation) -> str | None:
        observed = fit.sees(observed)
        # In a long run this is the usual path, so it is first tried where it is stated to hold.
        region = fit.condition.holds(observed) if fit.condition and not self.elsewhere else None
        if region is not None and (observed.wrong & ~region).any():
            region = None
        try:
            match = Match(fit.hypothesis.predict(observed), observed, region)
        except Exception:
            return None
        if match.is_exact and observed.count and (region is not None or not fit.condition):
            return self._told_of_all(fit, observed)
        total = int(np.count_nonzero(observed.valid))
        missed = 0 if match.is_exact else int(np.count_nonzero(observed.wrong & ~match.fits))
        if not observed.count or (fit.is_whole and (missed or match.nearness < 0.4)):
            return None
        if missed > observed.count * 3 // 4:
            return None
        if fit.is_whole and not self.elsewhere and not _is_where_stated(fit, match):
            refitted = Scorer(Series([observed]))(fit.hypothesis)
            if not refitted or refitted.is_scattered:
                return None
            fit = refitted
        if not fit.is_whole and not fit.condition:
            missed += int(np.count_nonzero(match.against))
        return f"{fit.stated(observed)}. {self._evidence(observed, total - missed, total)}"

    def _told_of_all(self, fit: Fit, observed: Observation) -> str:
        total = int(np.count_nonzero(observed.valid))
        return f"{fit.stated(observed)}. {self._evidence(observed, total, total)}"

    def _evidence(self, observed: Observation, count: int, total: int) -> str:
        outputs = (
            "outputs" if len(observed.case.op.outputs) == 1 else f"values of `{observed.name}`"
        )
        share = (
            f"all {total:,} {outputs}" if count == total else f"{count:,} of {total:,} {outputs}"
        )
        if total == 1:
            share = "the one output"
        if observed.whole != observed.shape:
            sides = zip(observed.origin, observed.shape, strict=True)
            share += f" in the part [{', '.join(f'{at}:{at + size}' for at, size in sides)}]"
        share += " but for slight errors" * isinstance(observed.slack, np.ndarray)
        if self.elsewhere:
            return (
                f"That was found on {self.elsewhere}, and it reproduces {share} of this case too."
            )
        return f"That reproduces {share}{', and holds on other data' * self.is_confirmed}."

    def _refitted(self, series: Series) -> Iterator[tuple[Family | None, Iterator[Fit]]]:
        """Each hypothesis in the numbers of another case."""
        score = Scorer(series)
        for (fit, family), mechanism in zip(self.found, self.mechanisms, strict=True):
            candidates: Iterable[Hypothesis] = [fit.hypothesis] if family else []
            if family and family is not catalogue:
                candidates = _alike(family, mechanism, series)
            yield family, scored(score, candidates)

    def fits_to(self, observed: Observation) -> Iterator[Fit]:
        """The best hypothesis in the numbers of another case, however well it does there."""
        observed = self.found[0].fit.sees(observed)
        if observed.count:
            yield from next(self._refitted(Series([observed], repeats=True)))[1]

    def adapted(self, *calls: Observation, like: str = "") -> "Fitted | None":
        """Of forms that fit alike, the one that reads most `like` another claim comes first."""
        is_rough = self.found[0].fit.is_rough
        calls = tuple(self.found[0].fit.sees(observed) for observed in calls)
        if not (observed := calls[0]).count:
            return None

        def rank(fit: Fit) -> tuple[bool, bool, float]:
            claim = like and fit.hypothesis.stated(observed)
            return words_of(claim) != words_of(like), claim != like, fit.cost

        found = list[Found]()
        for family, refitted in self._refitted(Series(calls, repeats=bool(like))):
            fits = (fit for fit in refitted if fit.is_whole and not fit.is_scattered)
            if family and (best := min(fits, key=rank, default=None)):
                found.append(Found(best._replace(is_rough=is_rough), family))
        if not found:
            return None
        mechanisms = [fit.hypothesis.mechanism(observed) for fit, _ in found]
        return Fitted(found, mechanisms, self.is_confirmed)

    def is_refuted_by(self, other: Observation) -> bool:
        """Whether a catalogue fault would have spoiled much that is right in another case."""
        fit, family = self.found[0]
        if family is not catalogue or fit.condition:
            return False
        with suppress(Exception):
            match = Match(fit.hypothesis.predict(other), other)
            return bool(np.mean((match.gaps > 4 * other.width) & ~other.wrong) > 1 / 4)
        return False

    @property
    def is_vague(self) -> bool:
        return self.is_remnant or self.found[0].is_vague

    @property
    def can_travel(self) -> bool:
        """A vague cause fits many defects, and must not stand in the way of a better one."""
        return bool(self.found[0].family) and not self.is_vague

    @property
    def claims_a_reason(self) -> bool:
        """Or else it only says what the outputs are, which other cases cannot make untrue."""
        return self.found[0].family not in DESCRIPTIONS

    @property
    def is_convincing(self) -> bool:
        return self.found[0].fit.is_convincing


def _alike(family: Family, mechanism: str, series: Series) -> Iterator[Hypothesis]:
    return (h for h in proposed(family, series) if h.mechanism(series.first) == mechanism)


def _is_where_stated(fit: Fit, match: Match) -> bool:
    if fit.is_scattered:
        return True
    if not fit.condition:
        return match.is_exact or not match.against.any()
    inside = fit.condition.holds(match.observed)
    return not ((match.observed.wrong & ~inside).any() or (match.against & inside).any())
