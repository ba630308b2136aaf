"""What a worker notes about the code that it runs, so that a resumed run can tell if it changed."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

from qvalidate.judge.judgement import Judgement
from qvalidate.records.entry import Witness
from qvalidate.targets.declines import is_installed

# Of a large library only the ends are read. They hold its build id and its tables.
_END_BYTES = 4 << 20
_CODE = re.compile(rb" ..x. [^/\n]*(/.*)")  # an executable mapping, and its file
_NOT_THE_TARGETS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]) + os.sep)


def fingerprint(path: str) -> str:
    """Empty for a file that cannot be read."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            digest = blake2b(file.read(_END_BYTES), digest_size=8)
            file.seek(max(size - _END_BYTES, _END_BYTES))
            digest.update(file.read() + str(size).encode())
            return digest.hexdigest()
    except OSError:
        return ""


def _modules() -> set[str]:
    files = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    return {
        file
        for file in files
        if isinstance(file, str) and (is_installed(file) or not file.startswith(_NOT_THE_TARGETS))
    }


def _mapped(process: int) -> Iterator[str]:
    """The programs and shared libraries of a process and its descendants, where /proc tells."""
    with suppress(OSError):
        for path in _CODE.findall(Path(f"/proc/{process}/maps").read_bytes()):
            yield os.fsdecode(path)
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            yield from _mapped(int(child))


class Witnesser:
    """Make it before the target starts: the libraries that are loaded by then are qvalidate's."""

    def __init__(self) -> None:
        self._seen = {*_mapped(os.getpid()), *filter(is_installed, _modules())}
        self._surveyed: set[tuple[object, ...]] = set()
        self._imported = 0

    def of(self, judgement: Judgement) -> Witness:
        checksum = 0
        for values in judgement.answer.outputs.values() if judgement.answer else ():
            checksum = crc32(values.ravel().view("u1").data, checksum)
        case, loaded = judgement.trial.case, set[str]()
        # A look takes milliseconds, and a library is seldom loaded but by a new kind of case.
        kind = case.op.name, case.tensors["input"].type, judgement.answer is None
        if has_imported := len(sys.modules) != self._imported:
            self._imported, loaded = len(sys.modules), _modules()
        if has_imported or kind not in self._surveyed:
            self._surveyed.add(kind)
            loaded.update(_mapped(os.getpid()))
        self._seen |= (new := loaded - self._seen)
        return Witness(checksum, {path: fingerprint(path) for path in sorted(new)})
