"""What `audit` prints."""

from collections import defaultdict
from collections.abc import Sequence

from rich.console import Console

from qvalidate.assess.audit.result import AuditResult, Coverage
from qvalidate.kernels.fault import FAULTS, Injection
from qvalidate.report.console import labelled, say, table
from qvalidate.report.wording import counted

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
    missed, total = len(findings.missed), counted(len(findings.faults), "fault")
    verdict = ("FAIL", "bold red") if missed else ("PASS", "bold green")
    count = f"{missed:,} of {total} missed" if missed else f"{total} caught and none missed"
    say(console, verdict, f"  {count}, under the rules for {', '.join(targets)}")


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
