"""The protocol of docs/reference/c-programs.md. examples/c/qvalidate.h is the other end."""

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
    GuardRead,
    InputChanged,
    KernelCrash,
    KernelFailure,
)
from qvalidate.records.tensor import TensorInfo

VERSION = 1
GREETING = b"\x89QVH" + struct.pack("<I", VERSION)
REPLY_MAGIC = b"\x89QVR"
CHECKSUM = struct.Struct("<I")
_REQUEST = struct.Struct("<4sIQ")
_REPLY = struct.Struct("<4sII496s")
REPLY_BYTES = _REPLY.size + CHECKSUM.size

_SIDE = "(?P<side>past the end|before the start) of (?P<buffer>.+)"
_GUARD_TEXT = f"guard bytes {_SIDE} were overwritten"
_ACCESS_TEXT = rf"the kernel (?P<verb>read|wrote) (?P<distance>\d+) bytes? {_SIDE}"
# A type travels as its place here, so new ones go last. Every program knows the first ones.
FIRST_TYPES = (
    "qasymm8", "qasymm8_signed", "qsymm8", "qsymm8_per_channel", "qsymm16", "qasymm16",
    "u8", "s8", "u16", "s16", "u32", "s32", "f16", "bf16", "f32", "bool",
)  # fmt: skip
TYPES = (
    *FIRST_TYPES,
    "s64", "qsymm4", "qasymm4", "qasymm4_signed", "qsymm2", "qasymm2", "qsymm4_per_channel",
    "f8_e4m3", "f8_e5m2", "f8_e4m3fnuz", "f8_e5m2fnuz", "f6_e2m3", "f6_e3m2", "f4_e2m1", "f8_e8m0",
    "mxfp8", "mxfp6", "mxfp4", "mxint8", "nvfp4", "nf4",
    "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q4_k", "q6_k",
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
    abilities: str  # words that follow the text of READY


class Sent(NamedTuple):
    """One tensor of a request."""

    role: Role
    tensor: TensorInfo
    values: Array  # an output's poison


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
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if all(isinstance(leaf, int | float) for leaf in _leaves(value)):
        yield _text(name) + _text("") + _list("d", _leaves(value))
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _parameters(f"{name}.{key}", item)
    elif value is not None:
        yield _text(name) + _text(str(value)) + _list("d", ())


def _tensor(name: str, sent: Sent, layout: str) -> bytes:
    tensor, rank = sent.tensor, len(sent.tensor.shape)
    nchw, offset = layout == "nchw" and rank == 4, 0 if tensor.has_blocks else tensor.offset
    fields = sent.role, TYPES.index(tensor.type.name), nchw, offset, tensor.axis % max(rank, 1)
    scales = () if tensor.scale is None or tensor.has_blocks else _leaves(tensor.scale)
    head = _text(name) + struct.pack("<IIIiI", *fields)
    return head + _list("I", tensor.shape) + _list("f", scales)


def request(
    number: int, case: Case, parameters: Mapping[str, Any], tensors: Mapping[str, Sent]
) -> list[memoryview]:
    """One case, in pieces so that no tensor is copied."""
    params = [param for item in parameters.items() for param in _parameters(*item)]
    description = [
        *map(_text, (case.op.name, case.id, case.rounding or "", case.accumulator)),
        struct.pack("<II", len(params), len(tensors)),
        *params,
        *(_tensor(name, sent, case.layout) for name, sent in tensors.items()),
    ]
    body = [memoryview(b"".join(description))]
    body += [raw(sent.values) for sent in tensors.values() if sent.role != Role.OUTPUT_OVER_INPUT]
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
        return GuardOverwritten(guard["buffer"], guard["side"] == "past the end")
    if access := re.fullmatch(_ACCESS_TEXT, text):
        kind = GuardOverwritten if access["verb"] == "wrote" else GuardRead
        return kind(access["buffer"], access["side"] == "past the end", int(access["distance"]))
    if changed := re.fullmatch(r"the kernel changed its input `([\w.]+)`", text):
        return InputChanged(changed[1])
    return KernelFailure(text or "the program reported a failure")


def parse_reply(frame: bytes) -> Reply:
    verify(frame[: _REPLY.size], frame[_REPLY.size :])
    _, number, verdict, text = _REPLY.unpack_from(frame)
    if verdict > max(ReplyCode):
        raise KernelCrash(f"there is no verdict {verdict}")
    said, _, abilities = text.decode(errors="replace").partition("\0")
    return Reply(number, ReplyCode(verdict), said, abilities.rstrip("\0"))
