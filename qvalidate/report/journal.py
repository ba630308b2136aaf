"""Each entry, written down as it ends, so that a run that is killed can be resumed.

The journal lies beside the JSON report until that is written. Its first line is a report with no
entries, and each other line is one entry.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.records.run import Run
from qvalidate.report.json_file import empty_report, entry_line, parsed, read_json, run_of
from qvalidate.suite.files import real, write_atomically

# A killed process loses nothing, and a machine that loses power about this much.
_SYNC_SECONDS = 5


def journal_of(report: Path | None) -> Path | None:
    if report is None or (report.exists() and not report.is_file()):
        return None
    return Path(f"{real(report)}.journal")


@contextmanager
def journaling(path: Path | None, run: Run) -> Iterator[Callable[[Entry], None]]:
    """Start the journal with what `run` holds. Gives the function that adds an entry."""
    if path is None:
        yield lambda entry: None
        return
    lines = chain([empty_report(replace(run, interrupted=True))], map(entry_line, run.entries))
    write_atomically(path, (line + b"\n" for line in lines))
    synced = time.monotonic()

    def add(entry: Entry) -> None:
        nonlocal synced
        try:
            file.write(entry_line(entry) + b"\n")
            if time.monotonic() > synced + _SYNC_SECONDS:
                os.fsync(file)
                synced = time.monotonic()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None

    with path.open("ab", buffering=0) as file:
        yield add


def earlier_run(report: Path | None) -> Run | None:
    """What there is of the run that was to write `report`."""
    if not (report and (path := journal_of(report))):
        raise InputError("--resume needs --json FILE, beside which a run keeps its progress")
    if not path.exists():
        return read_json(report) if report.exists() else None
    try:
        with path.open("rb") as file:
            run = run_of(parsed(file.readline()), path)
            for line in file:
                with suppress(ValueError):  # a line was torn, so its case runs again
                    if isinstance(entry := parsed(line), Entry):
                        run.entries.append(entry)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"cannot resume: {path} is damaged; run without --resume") from None
    return run


def check_resumable(earlier: Run, run: Run) -> None:
    """Refuse to mix entries of different runs. The targets' details count once they are known."""
    old, new = earlier.identity, run.identity
    if not (old and new):
        raise InputError("cannot resume: that report was not written by `qvalidate run`")
    changed = old.differences(new)
    if earlier.shard != run.shard:
        changed.append("shards")
    details, before = run.environment["targets"], earlier.environment["targets"]
    if not changed and (old.programs != new.programs or (details and before and details != before)):
        changed.append("builds or versions of the targets")
    if changed:
        raise InputError(
            f"cannot resume: this run and the earlier one have different {', '.join(changed)};"
            " run without --resume to start again"
        )
