"""What each target declined, told so that no operator goes unmentioned."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qvalidate.records.entry import Entry
from qvalidate.records.symptom import without_numbers
from qvalidate.records.verdict import Status
from qvalidate.report import wording


class Declines(NamedTuple):
    target: str
    cases: int
    idle: list[str]  # the operators of which nothing ran
    # Grouped by reason. A gap in an operator that ran says more than one that is absent, so
    # those come first, and then the largest.
    reasons: list[list[Entry]]

    def lines(self, most_reasons: int) -> Iterator[tuple[str, str]]:
        """Labelled lines. The reasons that do not fit are counted by operator."""
        if self.idle:
            yield "None of", ", ".join(self.idle)
        for group in self.reasons[:most_reasons]:
            yield f"{len(group):,}", f"{wording.operators(group, 4)}: {group[0].message}"
        if rest := self.reasons[most_reasons:]:
            entries = [entry for group in rest for entry in group]
            counts = Counter(entry.op for entry in entries if entry.op not in self.idle)
            listed = ", ".join(f"{op} {count:,}" for op, count in counts.most_common())
            others = f"for {wording.counted(len(rest), 'other reason')}"
            yield f"{len(entries):,}", f"{others}, among them {listed}" if listed else others


def declines(entries: Sequence[Entry]) -> list[Declines]:
    """For each target that declined anything."""
    ran = {(e.target, e.op) for e in entries if e.status is not Status.UNSUPPORTED}
    groups: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if entry.status is Status.UNSUPPORTED:
            reason = without_numbers(entry.message.replace(entry.op, ""))
            groups[entry.target][reason].append(entry)

    def of(target: str, reasons: list[list[Entry]]) -> Declines:
        idle = {e.op for group in reasons for e in group if (target, e.op) not in ran}
        reasons.sort(key=lambda group: (all(e.op in idle for e in group), -len(group)))
        return Declines(target, sum(map(len, reasons)), sorted(idle), reasons)

    return [of(target, list(reasons.values())) for target, reasons in groups.items()]
