"""From what a user types after --target to a running back end."""

import re
import shlex
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from qvalidate.records.errors import InputError, unknown
from qvalidate.targets.base import Target


class Kind(NamedTuple):
    location: str  # module:class; imported only when it is used
    usage: str
    summary: str
    variants: tuple[str, ...] | None = ()  # what may follow the colon; None for anything
    needs: tuple[str, ...] = ()  # modules, which this package's extra of the kind's name installs
    jobs: int | None = None  # how many processes run it unless a config says otherwise
    # Makes a variant that a config in some folder states valid in the working folder.
    rebase: Callable[[str, Path], str] = lambda variant, folder: variant

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.needs))


def _path_from(variant: str, folder: Path) -> str:
    return variant and str(folder / variant)


def _source_from(variant: str, folder: Path) -> str:
    options, colon, file = variant.rpartition(":")
    return f"{options}{colon}{folder / file}" if file.endswith(".cl") else variant


def _command_from(variant: str, folder: Path) -> str:
    return variant if folder == Path() else f"cd {shlex.quote(str(folder))} && {variant}"


KINDS = {
    "builtin": Kind("builtin:Builtin", "builtin", "qvalidate's own model kernels"),
    "python": Kind(
        "python:PythonFile", "FILE.py", "your Python functions", None, rebase=_path_from
    ),
    "exec": Kind(
        "external:External",
        "exec:COMMAND",
        "your program, over a pipe",
        None,
        jobs=1,
        rebase=_command_from,
    ),
    "recorded": Kind(
        "recorded:Recorded", "recorded[:DIR]", "outputs saved earlier", None, rebase=_path_from
    ),
    "opencl": Kind(
        "opencl:OpenCl",
        "opencl[:oclgrind][:FILE.cl]",
        "OpenCL C kernels",
        None,
        ("pyopencl",),
        rebase=_source_from,
    ),
    "litert": Kind(
        "litert:LiteRt",
        "litert:RESOLVER",
        "LiteRT: reference, optimized or xnnpack",
        ("reference", "optimized", "xnnpack"),
        ("ai_edge_litert",),
    ),
    "onnxruntime": Kind(
        "onnxruntime:OnnxRuntime", "onnxruntime", "ONNX Runtime", needs=("onnx", "onnxruntime")
    ),
    "torch": Kind(
        "torch:Torch",
        "torch[:ENGINE]",
        "PyTorch: x86, fbgemm, onednn, qnnpack or cuda",
        ("x86", "fbgemm", "onednn", "qnnpack", "cuda"),
        ("torch",),
    ),
    "ggml": Kind("ggml:Ggml", "ggml:DIR", "your build of libggml", None, rebase=_path_from),
    "opencv": Kind("opencv:OpenCv", "opencv", "OpenCV's image operators", needs=("cv2",)),
}


def how_to_install(kind: str) -> str:
    return f"pip install 'path/to/qvalidate[{kind}]'"


class TargetSpec(NamedTuple):
    name: str  # as reports show it
    kind: str
    variant: str = ""  # the argument of the target's constructor
    jobs: int | None = None
    inject: str = ""
    rejudge: bool = False  # a board's old answers count

    @classmethod
    def parse(cls, text: str) -> "TargetSpec":
        """KIND, KIND:VARIANT or FILE.py, any of them after an optional NAME=."""
        named = re.fullmatch(r"([\w.+-]+)=(.+)", text, re.DOTALL)
        name, text = named.groups() if named and not Path(text).is_file() else (text, text)
        kind, _, variant = text.partition(":")
        if kind not in KINDS and text.endswith(".py"):
            kind, variant = "python", text
        if kind not in KINDS:
            raise InputError(unknown("target", text, KINDS))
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
        # With no variant, a runtime runs the first that it lists.
        variants = () if self.variant else KINDS[self.kind].variants or ()
        default = (f"{self.kind}:{variant}" for variant in variants[:1])
        return (self.name, self.text, self.kind, *file_name, *default)

    @property
    def answers_folder(self) -> Path | None:
        """The export whose answers it judges, if it is a board."""
        return Path(self.variant) if self.kind == "recorded" and self.variant else None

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
        if not kind.is_installed:
            raise InputError(f"it is not installed: {how_to_install(self.kind)}")
        target = getattr(import_module(f"{__package__}.{module}"), class_name)
        if self.answers_folder:
            return target(self.variant, self.rejudge)
        return target(argument) if (argument := self.inject or self.variant) else target()
