"""What every form of the report says about a run."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from qvalidate.records.entry import Entry
from qvalidate.records.run import Run
from qvalidate.records.verdict import Status
from qvalidate.report import wording
from qvalidate.report.changes import Changes
from qvalidate.report.declines import Declines, declines
from qvalidate.report.groups import alike


@dataclass
class Overview:
    run: Run
    changes: Changes | None = None  # since a baseline

    @cached_property
    def exit_status(self) -> int:
        status = self.run.exit_status
        if self.changes is None or self.run.interrupted:
            return status
        return 1 if self.changes.news else 0 if status == 1 else status

    @property
    def verdict(self) -> str:
        if self.run.interrupted:
            return "INTERRUPTED"
        if self.exit_status:
            return "FAIL"
        return "NO NEWS" if self.changes and self.run.exit_status else "PASS"

    @cached_property
    def totals(self) -> str:
        counts: dict[str, Counter[Status]] = defaultdict(Counter)
        counts.update({name: Counter() for name in self.run.environment["targets"]})
        for entry in self.run.entries:
            counts[entry.target][entry.status] += 1
        text = "; ".join(f"{wording.statuses(c) or 'nothing'} on {t}" for t, c in counts.items())
        return f"{text} (shard {self.run.shard})" if self.run.shard else text

    @cached_property
    def failures(self) -> list[list[Entry]]:
        """In groups. Against a baseline, the new ones come first and are grouped apart."""
        failing = [entry for entry in self.run.entries if entry.status.is_failure]
        return self.new_failures + alike(e for e in failing if not self._is_news(e))

    @cached_property
    def new_failures(self) -> list[list[Entry]]:
        return alike(e for e in self.run.entries if e.status.is_failure and self._is_news(e))

    @cached_property
    def _news(self) -> set[tuple[str, str]]:
        return {(c.entry.id, c.entry.target) for c in self.changes.news} if self.changes else set()

    def _is_news(self, entry: Entry) -> bool:
        return (entry.id, entry.target) in self._news

    @cached_property
    def declines(self) -> list[Declines]:
        return declines(self.run.entries)

    @cached_property
    def objections(self) -> list[str]:
        return self.run.objections()

    @property
    def stale(self) -> list[str]:
        return [
            f"{known.place} matches only passing cases, so remove or narrow it: {known.reason}"
            for known in self.run.stale()
        ]


def notes(group: list[Entry]) -> list[tuple[str, str]]:
    """Labelled lines on a group's first entry: which case it is, and why and how it failed."""
    entry, lines = group[0], []
    if fields := wording.fields(entry.id, f"{entry.suite}/{entry.test}"):
        lines.append(("Case", fields))
    if len(group) > 1:
        tests = len({(other.suite, other.test) for other in group})
        spread = f", in {tests} tests of {wording.operators(group, 8)}" if tests > 1 else ""
        lines.append(("Also", f"{len(group) - 1:,} more like it{spread}"))
    for cause in entry.causes[:1]:
        confined = " (in the tail only)" if cause.region == "tail" else ""
        lines += [("Cause", f"{cause.fault}{confined}: {cause.explanation}"), ("Fix", cause.fix)]
    if others := [cause.mechanism or cause.fault for cause in entry.causes[1:]]:
        lines.append(("Or", f"{', '.join(others)}: the same outputs on this data"))
    if entry.diagnosis:
        lines.append(("Cause", entry.diagnosis))
    if entry.trigger:
        lines.append(("When", "; ".join(entry.trigger)))
    if not entry.evidence:
        lines.append(("Problem", entry.message))
    for evidence in entry.evidence:
        named = "" if evidence.output == "output" else f"{evidence.output}: "
        lines += [("Wrong", f"{named}{wording.extent(evidence)}"), ("", wording.severity(evidence))]
    return lines
