"""What the terminal report puts first, and what it folds."""

import pytest

from qvalidate.report.console import new_console
from qvalidate.report.terminal import print_report
from tests.report.support import entry, run_of
from tests.support import explained, spec


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def printed(*entries, **options):
        print_report(new_console(), run_of(*entries), **options)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize(("test", "target"), [("t" * 70, "board"), ("t", "b" * 70)])
def test_long_names_leave_the_table_within_80_columns(monkeypatch, capsys, test, target):
    monkeypatch.setenv("COLUMNS", "80")
    entries = entry("a", test=test, target=target), entry("b", test="short", target=target)
    print_report(new_console(), run_of(*entries))
    *lines, _ = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert all(name in "\n".join(lines) for name in (test, target, "short"))


def test_a_passing_run_takes_a_few_lines(printed):
    entries = [entry(f"s/{n}", test=f"t{n}") for n in range(100)]
    assert printed(*entries).splitlines() == ["PASS  100 passed on builtin"]
    assert "s/t99" in printed(*entries, verbose=True)


def test_gross_errors_lead_and_one_cause_takes_one_line(printed):
    slight = [
        explained(spec(op=op, shape=[9, 33], dtype="qasymm8"), inject="truncation")
        for op in ("add", "sub", "mul")
    ]
    crash = entry("s/t/b", "crashed", message="signal 11")
    heading, *lines = printed(*slight, crash, entry(status="failed")).splitlines()
    assert heading.startswith("3 kinds of failure")
    for line, words in zip(lines, ["pad_with_zero", "signal 11", "+2  truncation"], strict=False):
        assert words in line


def test_further_failures_are_folded(printed):
    entries = [entry(f"s/{n}", "failed", [f"fault_{n}"]) for n in range(9)]
    out = printed(*entries)
    assert all(f"fault_{n}" in out for n in range(9))
    assert (out.count("Rerun"), printed(*entries, verbose=True).count("Rerun")) == (3, 9)


def test_no_declined_operator_goes_unmentioned(printed):
    absent = [entry(f"a{n}", "unsupported", op=f"absent{n}", message="none") for n in range(30)]
    reasons = [entry(f"r{n}", "unsupported", message="x" * (1 + n // 9)) for n in range(112)]
    rare = [entry(f"m{n}", "unsupported", op="matmul", message="no batch") for n in range(2)]
    out = printed(*absent, entry(), entry("m", op="matmul"), *reasons, *rare)
    assert all(f"absent{n}" in out for n in range(30))
    assert "matmul 2" in " ".join(out.split())


def test_a_known_failure_uses_none_of_the_tolerance(printed):
    out = printed(entry(tolerance_used=0.5), entry("s/t/b", "known", tolerance_used=1e9))
    assert "50%" in out
