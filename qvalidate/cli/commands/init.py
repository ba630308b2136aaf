"""qvalidate init"""

import shlex
import shutil
from pathlib import Path

import click

import qvalidate
from qvalidate.records.errors import InputError

_FOLDERS = ("suites", "configs", "examples")
_BUILD_FOLDERS = {"__pycache__", "build"}


def _shipped_files() -> dict[Path, Path]:
    """From each file's path within the copy to its source, in a wheel or in a checkout."""
    package = Path(qvalidate.__file__).parent
    root = package / "shipped" if (package / "shipped").is_dir() else package.parent
    found = {path.relative_to(root): path for f in _FOLDERS for path in (root / f).rglob("*")}
    return {
        name: path
        for name, path in sorted(found.items())
        if path.is_file() and _BUILD_FOLDERS.isdisjoint(name.parts)
    }


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Copy the shipped suites, configs and examples into FOLDER.

    No file is ever overwritten.
    """
    files = _shipped_files()
    new = {folder / name: source for name, source in files.items() if not (folder / name).exists()}
    try:
        for copy, source in new.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
    kept = f", and kept the {len(files) - len(new)} that were there" * (len(new) < len(files))
    click.echo(f"Copied {len(new)} files to {folder}{kept}.")
    click.echo(f"Next: qvalidate run {shlex.quote(str(folder / 'suites'))}")
