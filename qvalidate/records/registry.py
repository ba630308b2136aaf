"""A table that a package's modules fill as they are imported, and that imports them on demand."""

from collections.abc import Callable, Iterator, MutableMapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Registry(MutableMapping[Key, Value]):
    """Looking up one key imports little. Listing the keys imports the whole package."""

    def __init__(
        self, package: str, mention: Callable[[Key], str] | None = None, in_order: bool = False
    ) -> None:
        """The modules whose source holds a key's `mention` are tried first, and then all others.

        `in_order` lists the keys sorted, and not as they happened to be loaded.
        """
        self.loaded: dict[Key, Value] = {}  # what the modules write to
        self._package, self._mention, self._in_order = package, mention, in_order
        self._is_whole = False

    @cached_property
    def _files(self) -> list[Path]:
        return sorted(Path(import_module(self._package).__path__[0]).glob("[!_]*.py"))

    def _load_all(self) -> None:
        for file in () if self._is_whole else self._files:
            import_module(f"{self._package}.{file.stem}")
        self._is_whole = True

    def __getitem__(self, key: Key) -> Value:
        if key not in self.loaded and not self._is_whole:
            mention = self._mention(key).encode(errors="replace") if self._mention else b""
            for file in self._files if mention else ():
                if mention in file.read_bytes():
                    import_module(f"{self._package}.{file.stem}")
                    if key in self.loaded:
                        return self.loaded[key]
            self._load_all()
        return self.loaded[key]

    def __setitem__(self, key: Key, value: Value) -> None:
        self.loaded[key] = value

    def __delitem__(self, key: Key) -> None:
        del self.loaded[key]

    def __iter__(self) -> Iterator[Key]:
        self._load_all()
        keys: list[Any] = list(self.loaded)
        return iter(sorted(keys) if self._in_order else keys)

    def __len__(self) -> int:
        self._load_all()
        return len(self.loaded)
