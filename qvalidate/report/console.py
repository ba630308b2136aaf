"""The terminal, on which users' text is never read as markup."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from qvalidate.report.wording import printable

_LABEL_WIDTH = 10
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


def new_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(console: Console, *parts: str | tuple[str, str]) -> None:
    """One line of text and (text, style) parts, never wrapped, so that it can be copied."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    line = Text.assemble(*((printable(text), style) for text, style in styled))
    line.rstrip()
    console.print(line, soft_wrap=True)


def labelled(console: Console, label: str, text: str, wrap: bool = True) -> None:
    """A paragraph, indented behind its label."""
    width = max(20, console.width - _LABEL_WIDTH)
    lines = [line.plain for line in Text(text).wrap(console, width)] if wrap else text.split("\n")
    for line in lines:
        say(console, (f"  {label}".ljust(_LABEL_WIDTH), "bold"), line)
        label = ""


def aligned(rows: Sequence[Sequence[str]], alignments: str, gap: int = 2) -> list[str]:
    """Rows as lines of equal width. `alignments` has < or > for each column."""
    cells = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def fitted(cell: str, width: int, alignment: str) -> str:
        room = " " * (width - cell_len(cell))
        return cell + room if alignment == "<" else room + cell

    return [(" " * gap).join(map(fitted, row, widths, alignments)) for row in cells]


def table(
    console: Console, rows: Sequence[Sequence[str]], alignments: str, styles: Sequence[str] = ()
) -> None:
    """The first row is the heading. Laid out here, since rich takes a millisecond for each row."""
    rest = cell_len(aligned([["", *row[1:]] for row in rows], alignments)[0])
    room = max(_LABEL_WIDTH, console.width - rest)
    # A name that is too long gets a line to itself, so that it does not push the columns out.
    above = [f"{printable(row[0])}\n" * (cell_len(row[0]) > room) for row in rows]
    rows = [["", *row[1:]] if name else row for name, row in zip(above, rows, strict=True)]
    lines = [
        name + line.rstrip() for name, line in zip(above, aligned(rows, alignments), strict=True)
    ]
    row_styles = ["bold", *styles, *[""] * len(rows)]
    styled = ((f"{line}\n", style) for line, style in zip(lines, row_styles, strict=False))
    console.print(Text.assemble(*styled), soft_wrap=True, end="")


@contextmanager
def progress(total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Gives `advance(amount, note)`. The bar appears only on a terminal, and only in a long run."""
    due, done, bar = time.monotonic() + _QUIET_SECONDS, 0.0, None
    on_terminal = sys.stderr.isatty()

    def advance(amount: float, note: str) -> None:
        nonlocal due, done, bar
        done += amount
        if not on_terminal or time.monotonic() < due:
            return
        if bar is None:
            from rich.progress import Progress  # slow to import, and short runs never show it

            # No refresh thread, because workers are forked.
            bar = Progress(console=new_console(stderr=True), auto_refresh=False, transient=True)
            stack.enter_context(bar).add_task("", total=total)
        bar.update(bar.task_ids[0], completed=done, description=note, refresh=True)
        due = time.monotonic() + _REFRESH_SECONDS

    with ExitStack() as stack:
        yield advance
