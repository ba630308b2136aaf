"""What `audit` prints."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

from rich.console import Console

from qvalidate.assess.audit.result import AuditResult, Coverage, UncoveredPairs
from qvalidate.kernels.fault import FAULTS, Injection
from qvalidate.report.console import labelled, say, table
from qvalidate.report.wording import counted, first_few

_TESTS_NAMED = 3


def print_audit(console: Console, findings: AuditResult, targets: Sequence[str]) -> None:
    def on(target: str) -> str:
        return f"  under the rules for {target}" if len(targets) > 1 else ""

    groups: dict[tuple[str, str, str], list[Coverage]] = defaultdict(list)
    for miss in findings.missed:
        groups[miss.target, miss.op, miss.forgiving_rule + miss.edit].append(miss)
    for (target, op, _), misses in groups.items():
        say(console, ("MISSED    ", "bold red"), (op, "bold"), on(target))
        _print_misses(console, misses)
    _print_uncovered(console, findings.uncovered, on)
    for label, remarks in (("WEAK", findings.weak), ("LOOSE", findings.loose)):
        for remark in remarks:
            say(console, (f"{label:<10}", "bold yellow"), (remark.test, "bold"), on(remark.target))
            labelled(console, "", remark.message)
        if remarks:
            console.print()
    _print_operators(console, findings.faults)
    for op in dict.fromkeys(findings.without_kernel):
        say(console, (f"{op} is not audited: it has no built-in kernel to inject into", "yellow"))
    for fault, advice in {c.fault: c.advice for c in findings.faults if c.caught}.items():
        if advice:
            say(console, f"{fault}: {advice}")
    _print_targets(console, findings)
    missed, total = len(findings.missed), counted(len(findings.faults), "fault")
    verdict = ("PASS", "bold green") if findings.passes else ("FAIL", "bold red")
    count = f"{missed:,} of {total} missed" if missed else f"{total} caught and none missed"
    pairs = sum(len(gap.pairs) for gap in findings.uncovered)
    more = f"; {counted(pairs, 'pair')} of traits uncovered" if findings.asked else ""
    more += f"; no case of {first_few(findings.untested)} runs" * bool(findings.untested)
    say(console, verdict, f"  {count}, under the rules for {', '.join(targets)}{more}")


def _print_targets(console: Console, findings: AuditResult) -> None:
    for asked in findings.asked:
        idle = f", and none of {first_few(asked.idle)}" if asked.idle else ""
        say(
            console, f"{asked.target} takes {asked.taken:,} of {counted(asked.cases, 'case')}{idle}"
        )
    for reason in findings.not_asked:
        say(console, (f"No target was asked, so every case counts: {reason}", "yellow"))


def _print_uncovered(
    console: Console, uncovered: Sequence[UncoveredPairs], on: Callable[[str], str]
) -> None:
    for (target, op), group in groupby(uncovered, lambda gap: (gap.target, gap.op)):
        gaps = sorted(group, key=lambda gap: -len(gap.pairs))
        pairs = counted(sum(len(gap.pairs) for gap in gaps), "pair")
        say(
            console, ("UNCOVERED ", "bold yellow"), (op, "bold"), f"  {pairs} of traits", on(target)
        )
        for gap in gaps[:_TESTS_NAMED]:
            named = [" with ".join(map(" ".join, pair.items())) for pair in gap.pairs]
            labelled(console, "Pairs", first_few(named))
            labelled(console, "Add", gap.test, wrap=False)
        if rest := len(gaps[_TESTS_NAMED:]):
            advice = f"--json lists them, and `qvalidate cover --op {op}` writes a whole suite."
            labelled(console, "More", f"The other pairs take {counted(rest, 'test')}. {advice}")
        console.print()


def _name(miss: Coverage) -> str:
    return str(Injection(miss.fault, miss.region))


def _print_misses(console: Console, misses: list[Coverage]) -> None:
    """Faults that one edit would catch."""
    tests = list(dict.fromkeys(test for miss in misses for test in miss.tests))
    more = f" and {len(tests) - _TESTS_NAMED} more" if len(tests) > _TESTS_NAMED else ""
    labelled(console, "Tests", ", ".join(tests[:_TESTS_NAMED]) + more)
    if rule := misses[0].forgiving_rule:
        faults = ", ".join(map(_name, misses))
        labelled(console, "Why", f"The tolerance {rule} forgives {faults}.")
    else:
        labelled(console, "Why", "The data never exposes")
        for miss in misses:
            labelled(console, "", f"{_name(miss)}: it takes {FAULTS[miss.fault][0].shows_with}")
    labelled(console, "Edit" if misses[0].verified else "Try", misses[0].edit)
    console.print()


def _print_operators(console: Console, faults: list[Coverage]) -> None:
    verdicts: dict[str, list[bool]] = defaultdict(list)
    for coverage in faults:
        verdicts[coverage.op].append(coverage.caught)
    rows = [[op, str(sum(c)), str(c.count(False) or "")] for op, c in verdicts.items()]
    if rows:
        styles = ["" if all(caught) else "red" for caught in verdicts.values()]
        table(console, [["Operator", "Caught", "Missed"], *rows], "<>>", styles)
        console.print()
