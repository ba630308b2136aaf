"""From what a user types after --target to a running back end."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from qvalidate.model.errors import InputError, unknown
from qvalidate.targets.base import Target


class Kind(NamedTuple):
    location: str  # module:class; imported only when it is used
    usage: str
    summary: str
    variants: tuple[str, ...] | None = ()  # what may follow the colon; None for anything
    extra: str = ""  # of this package, which installs what the target needs
    jobs: int | None = None  # how many processes run it unless a config says otherwise
    rebase: Callable[[str, Path], str] = lambda variant, folder: variant


def _path_from(variant: str, folder: Path) -> str:
    return str(folder / variant)


KINDS = {
    "builtin": Kind("builtin:Builtin", "builtin", "qvalidate's own model kernels"),
    "recorded": Kind("recorded:Recorded", "recorded", "outputs saved in the suites' data files"),
    "python": Kind(
        "python:PythonFile", "FILE.py", "your kernels, as Python functions", None, rebase=_path_from
    ),
}


class TargetSpec(NamedTuple):
    name: str  # as reports show it
    kind: str
    variant: str = ""  # the argument of the target's constructor
    jobs: int | None = None
    inject: str = ""

    @classmethod
    def parse(cls, text: str) -> "TargetSpec":
        """KIND, KIND:VARIANT or FILE.py, any of them after an optional NAME=."""
        named = re.fullmatch(r"([\w.+-]+)=(.+)", text, re.DOTALL)
        name, text = named.groups() if named and not Path(text).is_file() else (text, text)
        kind, _, variant = text.partition(":")
        if kind not in KINDS and text.endswith(".py"):
            kind, variant = "python", text
        if kind not in KINDS:
            raise InputError(unknown("target", text, [known.usage for known in KINDS.values()]))
        variants = KINDS[kind].variants
        if variant and variants is not None and variant not in variants:
            raise InputError(unknown("target", text, [kind, *(f"{kind}:{v}" for v in variants)]))
        return cls(name, kind, variant, KINDS[kind].jobs)

    @property
    def text(self) -> str:
        """The target without its name."""
        if self.kind == "python" and self.variant.endswith(".py"):
            return self.variant
        return f"{self.kind}:{self.variant}" if self.variant else self.kind

    @property
    def names(self) -> tuple[str, ...]:
        """Everything that a selector may call this target."""
        file_name = (Path(self.variant).name,) if self.kind == "python" else ()
        return (self.name, self.text, self.kind, *file_name)

    @property
    def arguments(self) -> list[str]:
        """The command-line words that ask for this target, with no need of a config."""
        words = ["--target", self.text if self.name == self.text else f"{self.name}={self.text}"]
        return [*words, "--inject", self.inject] if self.inject else words

    def seen_from(self, folder: Path) -> "TargetSpec":
        """This target as a config in `folder` means it: its paths start there."""
        return self._replace(variant=KINDS[self.kind].rebase(self.variant, folder))

    def start(self) -> Target:
        kind = KINDS[self.kind]
        module, _, class_name = kind.location.partition(":")
        try:
            target = getattr(import_module(f"{__package__}.{module}"), class_name)
        except ImportError as error:
            raise InputError(f"{error}; install qvalidate with its [{kind.extra}] extra") from None
        return target(argument) if (argument := self.inject or self.variant) else target()
