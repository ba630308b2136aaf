"""What `tune` prints."""

import math
from collections.abc import Iterator

from rich.console import Console

from qvalidate.assess.tune.choose import Choice
from qvalidate.assess.tune.evidence import ZERO, Errors
from qvalidate.assess.tune.tuning import CONFIDENCE, Tuning
from qvalidate.report.console import aligned, labelled, say
from qvalidate.report.wording import counted, share
from qvalidate.suite.edit import Revision

_MOST_BARS = 7
_BAR_WIDTH = 32
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_tuning(console: Console, tuning: Tuning, force: bool) -> None:
    origin, refused = tuning.origin, tuning.is_refused(force)
    verdict = ("CHANGE", "bold yellow") if tuning.rules else ("KEEP", "bold green")
    if refused or not tuning.cases:
        verdict = ("REFUSED", "bold red") if refused else ("SKIPPED", "bold yellow")
    heading = (f"{verdict[0]:<10}", verdict[1]), (f"{origin.suite}/{origin.test}", "bold")
    say(console, *heading, f"  {tuning.dtype} on {tuning.target.name}")
    if tuning.choices:
        labelled(console, "Fitted", f"{counted(tuning.cases, 'case')}, {_seeds(tuning.fitted_on)}")
    if tuning.unsupported:
        declined = counted(len(tuning.specs) - tuning.cases, "unsupported case")
        labelled(console, "Without", f"{declined}: {tuning.unsupported}")
    for output, choice in tuning.choices.items():
        if len(tuning.choices) > 1:
            console.print()
            labelled(console, "Output", output)
        present = " or ".join(sorted(map(str, tuning.present(output))))
        _print_choice(console, choice, present, refused)
    if len(tuning.choices) > 1:
        console.print()
    if tuning.checked_on:
        if tuning.rules:
            labelled(console, "Hides", ", ".join(tuning.hidden.newly) or "no further known fault")
        labelled(console, "Checked", _flake_rate(tuning))
    for objection in tuning.objections:
        labelled(console, "Forced" if force else "Refused", objection)
    if tuning.problem:
        labelled(console, "Refused", f"{tuning.problem} No tolerance can cure that.")
    console.print()


def _seeds(seeds: range) -> str:
    return f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"


def _flake_rate(tuning: Tuning) -> str:
    rate, clean = tuning.flake_bound, f"No failure on the unfitted {_seeds(tuning.checked_on)}"
    bound = (
        f"1 run in {math.floor(1 / rate):,}" if rate < 0.1 else f"{math.ceil(100 * rate)}% of runs"
    )
    return f"{clean}, so a case flakes in less than {bound} ({CONFIDENCE:.0%} confidence)."


def _print_choice(console: Console, choice: Choice, present: str, refused: bool) -> None:
    errors = choice.errors
    if errors.largest:
        labelled(console, "Errors", "\n".join(_histogram(errors)), wrap=False)
        labelled(console, "Largest", f"{errors.largest:.3g}; with a margin, {choice.tightest}")
    else:
        labelled(console, "Errors", f"none in {counted(errors.gaps.total(), 'element')}")
    fails = f"fails {errors.present.failures:,} of {counted(errors.runs, 'run')}"
    used = "" if errors.present.failures else f", {share(errors.present.used)} used"
    labelled(console, "Present", f"{present}: {fails}{used if errors.largest else ''}")
    if choice.rule:
        labelled(console, "Needs" if refused else "Propose", f"{choice.rule}: {choice.reason}")
    elif not refused:
        labelled(console, "Keep", choice.reason)


def _histogram(errors: Errors) -> list[str]:
    bins = list(_bins(errors))
    tallest = max(count for _, count in bins)
    rows = [
        [label, "█" * round(_BAR_WIDTH * count / tallest) or "▏" * bool(count), f"{count:,}"]
        for label, count in bins
    ]
    return aligned(rows, "<<>")


def _bins(errors: Errors) -> Iterator[tuple[str, int]]:
    """Each reaches twice as far as the one before; the lowest takes in all that is smaller."""
    exponents = errors.gaps.keys() - {ZERO}
    first = max(min(exponents), max(exponents) - _MOST_BARS + 1)
    yield "0", errors.gaps[ZERO]
    for top in range(first, max(exponents) + 1):
        count = sum(errors.gaps[e] for e in exponents if e == top or e < top == first)
        limit = f"{2.0**top:.3g}" if errors.is_float else f"{2**top:,}"
        yield limit if top in (0, 1) and first == 0 and not errors.is_float else f"≤ {limit}", count


def print_diff(console: Console, revision: Revision) -> None:
    for line in revision.diff():
        say(console, (line, _DIFF_STYLES.get(line[:1], "")))
    console.print()
