"""The bytes that docs/exec.md describes. examples/c/qvalidate.h is the other end."""

import re
import struct
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import (
    GuardOverwritten,
    InputChanged,
    KernelCrash,
    KernelFailure,
    Unsupported,
)

VERSION = 1
GREETING = b"\x89QVH" + struct.pack("<I", VERSION)
REPLY_MAGIC = b"\x89QVR"
CHECKSUM = struct.Struct("<I")
_REQUEST = struct.Struct("<4sIQ")
_REPLY = struct.Struct("<4sII496s")
REPLY_BYTES = _REPLY.size + CHECKSUM.size

_GUARD_TEXT = r"guard bytes (past the end|before the start) of (.+) were overwritten"
# A type travels as its place here, so new ones go last.
TYPES = (
    "qasymm8", "qasymm8_signed", "qsymm8", "qsymm8_per_channel", "qsymm16", "qasymm16",
    "u8", "s8", "u16", "s16", "u32", "s32", "f16", "bf16", "f32", "bool",
)  # fmt: skip


class Role(IntEnum):
    INPUT = 0
    OUTPUT = 1
    OUTPUT_OVER_INPUT = 2


class ReplyCode(IntEnum):
    DONE = 0
    DECLINED = 1
    FAILED = 2
    READY = 3


class Reply(NamedTuple):
    number: int  # of the request; the version of the protocol if READY
    verdict: ReplyCode
    text: str


def raw(values: Array) -> memoryview:
    """An array's bytes in row-major order, which are its own if it is contiguous."""
    return values.ravel().view(np.uint8).data


def _text(text: str) -> bytes:
    encoded = text.encode()
    return struct.pack("<I", len(encoded)) + encoded


def _list(code: str, items: Any) -> bytes:
    return struct.pack(f"<I{len(items)}{code}", len(items), *items)


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]


def _parameters(name: str, value: Any) -> Iterator[bytes]:
    """Nested lists of numbers are flattened, and anything else nested gets a dotted name."""
    if all(isinstance(leaf, int | float) for leaf in _leaves(value)):
        yield _text(name) + _text("") + _list("d", _leaves(value))
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _parameters(f"{name}.{key}", item)
    elif value is not None:
        yield _text(name) + _text(str(value)) + _list("d", ())


def _tensor(case: Case, name: str, role: Role) -> bytes:
    tensor = case.tensors[name]
    if tensor.type.name not in TYPES:
        raise Unsupported(f"the exec protocol has no type {tensor.type}")
    rank = len(tensor.shape)
    nchw = case.layout == "nchw" and rank == 4
    fields = role, TYPES.index(tensor.type.name), nchw, tensor.offset, tensor.axis % max(rank, 1)
    scales = () if tensor.scale is None else _leaves(tensor.scale)
    head = _text(name) + struct.pack("<IIIiI", *fields)
    return head + _list("I", tensor.shape) + _list("f", scales)


def request(
    number: int, case: Case, inputs: Mapping[str, Array], outputs: Mapping[str, Array]
) -> list[memoryview]:
    """One case, in pieces so that no tensor is copied. `outputs` hold their poison."""
    roles = dict.fromkeys(inputs, Role.INPUT) | dict.fromkeys(outputs, Role.OUTPUT)
    if case.in_place:
        roles[case.op.outputs[0]] = Role.OUTPUT_OVER_INPUT
    params = [param for item in case.params.items() for param in _parameters(*item)]
    description = [
        *map(_text, (case.op.name, case.id, case.rounding or "", case.accumulator)),
        struct.pack("<II", len(params), len(roles)),
        *params,
        *(_tensor(case, name, role) for name, role in roles.items()),
    ]
    arrays = {**inputs, **outputs}
    body = [memoryview(b"".join(description))]
    body += [raw(arrays[name]) for name, role in roles.items() if role != Role.OUTPUT_OVER_INPUT]
    checksum = 0
    for piece in body:
        checksum = crc32(piece, checksum)
    head = _REQUEST.pack(b"\x89QVC", number, sum(map(len, body)))
    return [memoryview(head), *body, memoryview(CHECKSUM.pack(checksum))]


def verify(data: bytes | memoryview, checksum: bytes) -> None:
    if CHECKSUM.pack(crc32(data)) != checksum:
        raise KernelCrash("a checksum is wrong")


def failure(text: str) -> KernelFailure:
    """A reply has only a text, so the header's own checks are known by their exact words."""
    if guard := re.fullmatch(_GUARD_TEXT, text):
        return GuardOverwritten(guard[2], past_end=guard[1] == "past the end")
    if changed := re.fullmatch(r"the kernel changed its input `(\w+)`", text):
        return InputChanged(changed[1])
    return KernelFailure(text or "the program reported a failure")


def parse_reply(frame: bytes) -> Reply:
    verify(frame[: _REPLY.size], frame[_REPLY.size :])
    _, number, verdict, text = _REPLY.unpack_from(frame)
    if verdict > max(ReplyCode):
        raise KernelCrash(f"there is no verdict {verdict}")
    return Reply(number, ReplyCode(verdict), text.partition(b"\0")[0].decode(errors="replace"))
