"""Numbers and phrases that every kind of report shares."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.records.entry import Entry
from qvalidate.records.verdict import Element, Evidence, Status

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_AXES = {4: "[n, h, w, c]", 2: "[row, col]"}


def printable(text: str) -> str:
    """Control characters made visible, so that no terminal or parser acts on them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str], most: int = 4) -> str:
    rest = f" +{len(names) - most:,}" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def operators(entries: Iterable[Entry], most: int = 1) -> str:
    return first_few(list(dict.fromkeys(entry.op for entry in entries)), most)


def cut(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def statuses(counts: Counter[Status]) -> str:
    return ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])


def stored_value(value: float, dtype: str, unrounded: bool = False) -> str:
    """With enough digits to tell neighbours of the type apart."""
    if precision := DTYPES[dtype].precision:
        return f"{value:.{math.ceil(precision * math.log10(2)) + 1}g}"
    return f"{value:.2f}" if unrounded else f"{value:.0f}"


def share(ratio: float) -> str:
    """How much of a tolerance was used."""
    if ratio < 10:
        return f"{ratio:.0%}"
    return f"{ratio:,.0f}×" if ratio < 1e5 else "over"


def extent(evidence: Evidence) -> str:
    """How many elements are wrong, and where."""
    portion = evidence.mismatches / evidence.compared
    text = f"{evidence.mismatches:,} of {evidence.compared:,} ({100 * portion:.3g}%)"
    return f"{text}, all {' and '.join(evidence.where)}" if evidence.where else text


def severity(evidence: Evidence) -> str:
    """The largest error against what was allowed."""
    worst = evidence.worst[0]
    if lean := evidence.lean:
        return f"each is within its bound ({evidence.tolerance}), but {lean.description}"
    if not math.isfinite(worst.error):
        return f"{worst.got:g} where {worst.expected:g} is expected, which no tolerance allows"
    unit = "" if DTYPES[evidence.dtype].is_float else " step" if worst.error == 1 else " steps"
    allowed = f"allowed {worst.allowed:.3g} ({evidence.tolerance})"
    return f"largest error {worst.error:.4g}{unit}, {allowed}"


def fields(id: str, test: str) -> str:
    """What tells a case from the others of its suite/test."""
    return id.removeprefix(test).removeprefix("/").replace(",", " ")


def headline(entry: Entry) -> str:
    return f"{entry.causes[0].fault}: {entry.message}" if entry.causes else entry.message


def gist(entry: Entry) -> str:
    """A failure in one sentence: its cause, or else how bad it is."""
    if entry.causes:
        cause = entry.causes[0]
        claim = cause.mechanism or cause.explanation.partition(". ")[0].removesuffix(".")
        return f"{cause.fault}: {claim}"
    if entry.evidence:
        portion = entry.mismatches / entry.compared
        return f"{100 * portion:.3g}% wrong; {severity(entry.evidence[0])}"
    return f"{entry.status}: {entry.message}"


def worst_elements(evidence: Evidence) -> list[list[str]]:
    """A table, with its heading."""

    def row(element: Element) -> list[str]:
        exact = stored_value(element.exact, evidence.dtype, unrounded=True)
        rounded = (stored_value(v, evidence.dtype) for v in (element.expected, element.got))
        return [str(list(element.index)), exact, *rounded]

    heading = [_AXES.get(len(evidence.shape), "index"), "exact", "expected", "got"]
    return [heading, *map(row, evidence.worst)]
