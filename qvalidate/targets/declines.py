"""Telling a kernel's own NotImplementedError, which declines a case, from a library's crash."""

import dis
import re
import sys
from traceback import walk_tb
from types import FrameType

from qvalidate.records.case import Case
from qvalidate.records.errors import Unsupported


def is_installed(file: str) -> bool:
    return bool(re.search(r"[/\\](site|dist)-packages[/\\]", file))


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_decline(error: BaseException) -> bool:
    if isinstance(error, Unsupported):
        return True
    if not isinstance(error, NotImplementedError) or not (step := error.__traceback__):
        return False
    while step.tb_next:
        step = step.tb_next
    code, package = step.tb_frame.f_code, _package(step.tb_frame)
    # Native code has no frame, so its errors seem to come from the line that called it.
    if step.tb_lasti < 0 or dis.opname[code.co_code[step.tb_lasti]] != "RAISE_VARARGS":
        return False
    if not (is_installed(code.co_filename) or package in sys.stdlib_module_names):
        return True
    # An installed package that is handed the case was written for qvalidate.
    return any(
        _package(frame) == package and Case in map(type, frame.f_locals.values())
        for frame, _ in walk_tb(error.__traceback__)
    )
