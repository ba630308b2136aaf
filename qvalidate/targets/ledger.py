"""Which of a board's answers are old. A board that dies leaves those of an earlier build."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from qvalidate.suite.files import check_writable, write_atomically
from qvalidate.targets.exchange import JUDGED, MANIFEST, RESULTS, read_manifest

_CLOCK_SLACK = 2  # seconds; FAT keeps times no finer


def _stamp(answer: Path) -> str:
    status = answer.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def why_old(folder: Path, answer: Path) -> str | None:
    with suppress(FileNotFoundError):
        stamp, _, reason = (folder / JUDGED / answer.name).read_text().partition("\n")
        if stamp == _stamp(answer):
            return reason
    is_older = answer.stat().st_mtime < (folder / MANIFEST).stat().st_mtime - _CLOCK_SLACK
    return "is older than the last export" if is_older else None


def _note(folder: Path, answers: Collection[Path], reason: str) -> None:
    """One file for each, so that shards which end together lose none of each other's notes."""
    if answers:
        check_writable(folder / JUDGED / MANIFEST)
    for answer in answers:
        write_atomically(folder / JUDGED / answer.name, [f"{_stamp(answer)}\n{reason}".encode()])


def _answers(folder: Path) -> list[Path]:
    return [file for file in (folder / RESULTS).glob("*") if file.is_file()]


def note_export(folder: Path) -> int:
    """Returns how many answers there are already. A board's clock cannot be trusted to tell."""
    _note(folder, answers := _answers(folder), "is older than the last export")
    return len(answers)


def note_judged(folder: Path, cases: Collection[tuple[str, int]]) -> None:
    """`cases` are by id and seed."""
    names = {case.name for case in read_manifest(folder).cases if (case.id, case.seed) in cases}
    judged = [file for file in _answers(folder) if file.name.partition(".")[0] in names]
    fresh = [file for file in judged if not why_old(folder, file)]
    _note(folder, fresh, "was judged before, and has not been written since")
