"""Plants one bug in a copy of the library: python plant.py a/bugs.yaml NAME FOLDER"""

import shutil
import sys
from pathlib import Path

import yaml

LIBRARY = Path(__file__).resolve().parent / "library"


def plant(bug: dict, folder: Path) -> Path:
    """Copies the library to `folder`, applies the bug's edits and returns its target.py."""
    shutil.copytree(
        LIBRARY, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__", ".*")
    )
    for edit in bug["edits"]:
        path = folder / edit["file"]
        text = path.read_text()
        if (count := text.count(edit["old"])) != 1:
            raise ValueError(f"{bug['name']}: {edit['old']!r} occurs {count} times in {path.name}")
        path.write_text(text.replace(edit["old"], edit["new"]))
    return folder / "target.py"


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    listing, name, folder = sys.argv[1:]
    bugs = {bug["name"]: bug for bug in yaml.safe_load(Path(listing).read_text())}
    if name not in bugs:
        sys.exit(f"{listing} has no bug named {name}")
    print(plant(bugs[name], Path(folder)))


if __name__ == "__main__":
    main()
