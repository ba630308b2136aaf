"""A known-failures file: the ways in which cases are expected to go wrong."""

import math
import shlex
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from qvalidate.kernels.fault import Injection
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.records.params import NonNegative, Record
from qvalidate.records.run import KnownTally
from qvalidate.records.selector import Selector
from qvalidate.records.verdict import FAMILIES, Status, Verdict
from qvalidate.suite.document import read_document
from qvalidate.suite.fields import Name, listed
from qvalidate.suite.problems import INVALID, Place, Problems, place_of
from qvalidate.suite.selectors import SelectorField


def _fault(text: str) -> str:
    try:
        return text if text.removesuffix("@tail") in FAMILIES else str(Injection.parse(text))
    except InputError as error:
        raise ValueError(*error.args) from None


_Kind = Literal["values", "form", "guard", "input_changed", "reported", "differs"]
# An entry that was written for wrong values must not hide a wrong shape, or damaged memory.
_USUAL_KINDS: tuple[_Kind, ...] = ("values", "reported", "differs")


class _Fields(Record):
    when: SelectorField
    reason: Name
    status: Literal["failed", "crashed", "timeout"] = "failed"
    cause: Annotated[str, AfterValidator(_fault)] | None = None
    flaky: bool = False
    failure: Annotated[tuple[_Kind, ...], BeforeValidator(listed)] = _USUAL_KINDS
    max_wrong: NonNegative | None = None
    max_error: NonNegative | None = None


class KnownFailure(NamedTuple):
    place: Place
    when: Selector
    reason: str
    status: str
    cause: str | None  # FAULT in any region, or FAULT@tail
    flaky: bool
    failure: tuple[str, ...] = _USUAL_KINDS
    max_wrong: float | None = None  # elements, or a share of them if it is under 1
    max_error: float | None = None  # in stored values

    def describes(self, entry: Verdict) -> bool:
        """Whether `entry` went wrong in this way, whatever its case."""
        causes = {name for c in entry.causes for name in (c.fault, f"{c.fault}@{c.region}")}
        if entry.status != self.status or (self.cause and self.cause not in causes):
            return False
        # A cause that matches says what kind of failure this is.
        return bool(self.cause or entry.failure in (None, *self.failure)) and self._allows(entry)

    def _allows(self, entry: Verdict) -> bool:
        most = math.inf if self.max_wrong is None else self.max_wrong
        largest = math.inf if self.max_error is None else self.max_error
        is_few = entry.mismatches <= (most * entry.compared if most < 1 else most)
        return is_few and entry.max_abs_error <= largest


def load_known(path: Path) -> list[KnownFailure]:
    """Raises InputError with all that is wrong."""
    problems, start, known = Problems(), Place(path, 1), []
    document = read_document(path, problems)
    problems.raise_any()
    if not isinstance(document, list | None):
        raise InputError(f"{start}: known failures are a list of {{when: selector, reason: text}}")
    for index, item in enumerate(document or []):
        place = place_of(document, start, [index])
        if (fields := problems.parse(_Fields, item, place)) is not INVALID:
            known.append(KnownFailure(place, **vars(fields)))
    problems.raise_any()
    return known


def expected_by(
    known: Sequence[KnownFailure], spec: Spec, entry: Verdict, target: Collection[str]
) -> KnownFailure | None:
    """What makes `entry` known, if anything does. `target` holds every name of its target."""
    alike = [failure for failure in known if failure.describes(entry)]
    # Every wrong output needs an excuse, or one known bug would hide a new one beside it.
    excuses = [
        next((failure for failure in alike if spec.matches(failure.when, target, output)), None)
        for output in [evidence.output for evidence in entry.evidence] or [""]
    ]
    return excuses[0] if all(excuses) else None


def mark_known(
    known: Sequence[KnownFailure], spec: Spec, entry: Entry, target: Collection[str]
) -> None:
    """Make `entry` `known` if it is, with a command that brings it back as such."""
    if entry.status.is_failure and (failure := expected_by(known, spec, entry, target)):
        entry.message = f"{failure.reason} ({entry.status}: {entry.message})"
        entry.status = Status.KNOWN
        entry.reproduce += option_for(known)


def option_for(known: Sequence[KnownFailure]) -> str:
    return f" --known-failures {shlex.quote(str(known[0].place.file))}" if known else ""


def tally_known(
    known: Sequence[KnownFailure], outcomes: Iterable[tuple[Spec, Collection[str], Status]]
) -> list[KnownTally]:
    """An outcome is a case, its target's names, and its status."""
    tallies = [KnownTally(str(failure.place), failure.reason, failure.flaky) for failure in known]
    for spec, target, status in outcomes if known else ():
        passing = status in (Status.PASSED, Status.WEAK)
        for failure, tally in zip(known, tallies, strict=True):
            if status is not Status.UNSUPPORTED and spec.matches(failure.when, target):
                tally.passing += passing
                tally.failing += not passing
    return tallies
