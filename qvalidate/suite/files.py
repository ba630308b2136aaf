"""Writing a file so that readers see the old one or the new one, never a part."""

import os
from collections.abc import Iterable
from pathlib import Path

from qvalidate.records.errors import InputError


def real(path: Path) -> Path:
    """Like `resolve`, but a loop of links is left for the open to report."""
    return Path(os.path.realpath(path))


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.tmp")


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which can be written to but must not be replaced."""
    return path.exists() and not path.is_file()


def check_writable(path: Path) -> None:
    """Refuse a bad path before the work whose result would be lost."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    try:
        if not _is_stream(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            _draft(real(path)).touch()
            _draft(real(path)).unlink()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    in_place = _is_stream(path)
    draft = path if in_place else _draft(real(path))
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            if not in_place:
                os.fsync(file.fileno())
        if not in_place:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(real(path))
    except BrokenPipeError:  # its reader has had enough
        pass
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
