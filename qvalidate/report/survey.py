"""What `cover` writes and prints."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console

from qvalidate.explore.survey import Survey
from qvalidate.records.verdict import Status
from qvalidate.report.console import labelled, say
from qvalidate.report.wording import counted, cut
from qvalidate.suite.write import COMMENT, Fields

_PAIRS_SHOWN = 3
_VALUES_NAMED = 6
_LONGEST_REASON = 100


class Covered(NamedTuple):
    """One operator's share of the suite."""

    op: str
    rows: list[Fields]
    failing: int
    values: list[str]  # that the target declines, a line for each trait
    pairs: list[str]  # that it declines, of values that it otherwise takes

    @classmethod
    def of(cls, survey: Survey) -> "Covered":
        cases = sorted(
            survey.fewest(set()), key=lambda c: (str(c[0].fields["dtype"]), c[0].spec.work)
        )
        rows = [
            drawn.fields | ({"allow_weak": True} if status is Status.WEAK else {})
            for drawn, status, _ in cases
        ]
        failing = sum(status.is_failure for _, status, _ in cases)
        return cls(survey.kind.name, rows, failing, *_declines(survey))

    def test(self) -> Fields:
        first, *others = self.rows
        shared = {k: v for k, v in first.items() if others and all(r.get(k) == v for r in others)}
        notes = [f"Declined: {line}" for line in (*self.values, *self.pairs)]
        return {
            COMMENT: "\n".join(textwrap.fill(note, 96, subsequent_indent="  ") for note in notes),
            "name": self.op,
            "op": self.op,
            **shared,
            "dataset": [{k: v for k, v in row.items() if k not in shared} for row in self.rows],
        }


def _declines(survey: Survey) -> tuple[list[str], list[str]]:
    alone, paired, reasons = defaultdict(list), defaultdict(list), {}
    for ((trait, value), other), reason in survey.declined().items():
        if (trait, value) == other:
            alone[trait].append(value)
            reasons[trait] = cut(reason, _LONGEST_REASON)
        else:
            paired[f"{trait} {value} with {other[0]}"].append(other[1])

    def briefly(trait: str, values: list[str]) -> str:
        taken = sorted(
            v for (t, v), beside in survey.experience.taken.items() if t == trait and beside
        )
        is_shorter = len(values) > max(len(taken), _VALUES_NAMED)
        return f"other than {', '.join(taken)}" if is_shorter else ", ".join(values)

    return (
        [f"{trait} {briefly(trait, values)} ({reasons[trait]})" for trait, values in alone.items()],
        [f"{start} {', '.join(values)}" for start, values in paired.items()],
    )


def absent(surveys: Sequence[Survey]) -> Iterator[str]:
    """The operators of which the target takes nothing, a line for each reason."""
    by_reason = defaultdict(list)
    for one in surveys:
        if not one.taken:
            reason = one.first_reason.replace(one.kind.name, "…") or "no valid case was found"
            by_reason[cut(reason, _LONGEST_REASON)].append(one.kind.name)
    return (f"{', '.join(ops)} ({reason})" for reason, ops in by_reason.items())


def print_survey(console: Console, covered: Sequence[Covered], missing: Sequence[str]) -> None:
    for op, rows, failing, values, pairs in covered:
        fails = (f", of which {failing:,} fail", "red") if failing else ""
        say(console, (op, "bold"), f"  {counted(len(rows), 'case')}", fails)
        more = len(pairs) - _PAIRS_SHOWN
        lines = [*values, *pairs[:_PAIRS_SHOWN], *[f"and {more} more in the suite"] * (more > 0)]
        for number, line in enumerate(lines):
            labelled(console, "" if number else "Without", line)
    if missing:
        say(console, ("Declined entirely", "bold yellow"))
    for line in missing:
        labelled(console, "", line)
    console.print()
