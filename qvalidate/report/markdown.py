"""A short summary for a CI job's page."""

import html
import re
from collections.abc import Iterator, Sequence

from qvalidate.report import wording
from qvalidate.report.overview import Overview, notes

_GROUPS_SHOWN = 5
_LINES_SHOWN = 20
_LONGEST_TEXT = 400
# An underscore within a word is safe. The last three would make links, emoji and mentions.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|@")


def _text(text: str) -> str:
    line = " ".join(wording.printable(text).split())
    if len(line) > _LONGEST_TEXT:
        line = line[:_LONGEST_TEXT] + "..."
    return _MARKUP.sub(r"\\\g<0>", html.escape(line, quote=False))


def _code(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{wording.printable(text)}\n{fence}\n\n"


def _more(items: Sequence[object], shown: int) -> str:
    return f"And {len(items) - shown:,} more in the full report.\n\n" * (len(items) > shown)


def markdown(overview: Overview) -> Iterator[str]:
    """No line starts with a user's text, where it could begin a list or a heading."""
    identity, changes = overview.run.identity, overview.changes
    yield f"## qvalidate: {overview.verdict}\n\n"
    seed = f", from seed {identity.first_seed}" if identity else ""
    yield f"**Results:** {_text(overview.totals)}{seed}\n\n"
    if changes:
        yield f"**Since the baseline:** {changes}\n\n"
    if lines := changes.lines() if changes else []:
        yield "| Change | Test | Target | Detail |\n|---|---|---|---|\n"
        yield from (f"| {' | '.join(map(_text, line[:4]))} |\n" for line in lines[:_LINES_SHOWN])
        yield "\n" + _more(lines, _LINES_SHOWN)
    for label, remarks in (("Problem", overview.objections), ("Stale", overview.stale)):
        yield from (f"**{label}:** {_text(remark)}\n\n" for remark in remarks[:_LINES_SHOWN])
        yield _more(remarks, _LINES_SHOWN)
    for declined in [] if changes else overview.declines:
        yield f"**Declined on** {_text(declined.target)}: {declined.cases:,}\n"
        yield from (f"\n- {label} {_text(text)}" for label, text in declined.lines(_GROUPS_SHOWN))
        yield "\n\n"
    groups = overview.new_failures if changes else overview.failures
    for group in groups[:_GROUPS_SHOWN]:
        entry = group[0]
        yield f"### {entry.status.capitalize()}: "
        yield _text(f"{entry.suite}/{entry.test} on {entry.target}") + "\n"
        for label, text in notes(group):
            yield f"\n- **{label}:** {_text(text)}" if label else f"; {_text(text)}"
        yield "\n\n" + _code(entry.reproduce)
    yield _more(groups, _GROUPS_SHOWN)
