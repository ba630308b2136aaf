"""Generates the tables of the manual that follow from the code and the examples.

Each generator is a module whose `files()` gives the right text of the files that it keeps current.
"""

from importlib import import_module
from pathlib import Path

GENERATORS = ("defects", "faults", "operators", "targets")


def files_of(generator: str) -> dict[Path, str]:
    return import_module(f"{__name__}.{generator}").files()
