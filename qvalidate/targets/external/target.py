"""The conversation with a program: a greeting, then one request and one reply for each case."""

import time
from collections.abc import Mapping

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.records.errors import InputError, KernelCrash, Unsupported
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.external import protocol
from qvalidate.targets.external.parcel import Abilities, Parcel
from qvalidate.targets.external.program import Program
from qvalidate.targets.external.protocol import REPLY_MAGIC, Reply, ReplyCode, Role

# Seconds for the greeting, and for a pause within a reply. Only the kernel gets the run's timeout.
PATIENCE = 15.0
_BANNER_BYTES = 1 << 20


class External(Target):
    copies_inputs = True

    def __init__(self, command: str = "") -> None:
        if not command.strip():
            raise InputError("give the command after the colon, as in exec:./kernels")
        self._command = command
        self._program: Program | None = None
        self._number = 0
        try:
            self._start()
        except KernelCrash as crash:
            raise InputError(str(crash)) from None

    def _start(self) -> Program:
        program = Program(self._command)
        try:
            ready = _greet(program)
        except KernelCrash as crash:
            program.stop()
            printed = (program.unread[-200:] + program.tail).decode(errors="replace")
            # Whatever it is, it must not drive the user's terminal.
            shown = "".join(c if c.isprintable() or c == "\n" else "?" for c in printed)
            problem = f"{crash}, with no answer to the greeting of the exec protocol"
            raise KernelCrash("\n".join([problem, *shown.splitlines()[-10:]])) from None
        self._program, self._abilities = program, Abilities.parse(ready.abilities)
        self.details = ready.text or self._command
        self.lends_memory = self._abilities.placement
        self.takes_strides = self._abilities.strides != "none"
        return program

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        program = self._program or self._start()
        parcel = Parcel(case, inputs, buffers, self._abilities)
        outputs = [sent.values for sent in parcel.tensors.values() if sent.role != Role.INPUT]
        self._number += 1
        program.send(protocol.request(self._number, case, parcel.parameters, parcel.tensors))
        try:
            reply = _answer(program, self._number, outputs)
            if reply.verdict is ReplyCode.FAILED:
                raise protocol.failure(reply.text)
        except BaseException:  # the stream may be out of step, or the program's memory damaged
            self._stop(patience=0)
            raise
        if reply.verdict is ReplyCode.DECLINED:
            raise Unsupported(reply.text)
        return parcel.outputs()

    def close(self) -> None:
        self._stop(patience=1.5)

    def _stop(self, patience: float) -> None:
        if self._program:
            self._program.stop(patience)
        self._program = None


def _greet(program: Program) -> Reply:
    """How the program describes itself. What comes first, such as a login banner, is skipped."""
    program.send([memoryview(protocol.GREETING)])
    deadline = time.monotonic() + PATIENCE
    while (start := program.unread.find(REPLY_MAGIC)) < 0:
        if protocol.GREETING[:4] in program.unread:
            raise KernelCrash("the program, or a terminal on the way, echoes its input")
        if len(program.unread) > _BANNER_BYTES:
            raise KernelCrash(f"the program printed over {_BANNER_BYTES >> 20} MiB")
        if time.monotonic() > deadline or not program.receive(deadline):
            raise KernelCrash(f"{PATIENCE:g} s went by")
    del program.unread[:start]
    reply = protocol.parse_reply(_read(program, protocol.REPLY_BYTES))
    if reply.verdict is not ReplyCode.READY:
        raise KernelCrash("the program replied to a case before it had one")
    if reply.number != protocol.VERSION:
        raise KernelCrash(f"the program speaks version {reply.number}, not {protocol.VERSION}")
    return reply


def _read(program: Program, count: int) -> bytes:
    room = memoryview(bytearray(count))
    program.read_into(room, PATIENCE)
    return bytes(room)


def _answer(program: Program, number: int, outputs: list[Array]) -> Reply:
    """The reply to request `number`, with `outputs` filled if there are any."""
    if not program.unread:
        program.receive()
    if not REPLY_MAGIC.startswith(program.unread[: len(REPLY_MAGIC)]):
        raise KernelCrash(f"the program sent {bytes(program.unread[:24])!r} in place of a reply")
    try:
        reply = protocol.parse_reply(_read(program, protocol.REPLY_BYTES))
        if reply.number != number or reply.verdict is ReplyCode.READY:
            raise KernelCrash("the program answered another request")
        for values in outputs if reply.verdict is ReplyCode.DONE else ():
            program.read_into(room := protocol.raw(values), PATIENCE)
            protocol.verify(room, _read(program, protocol.CHECKSUM.size))
    except KernelCrash as crash:
        raise KernelCrash(f"broken reply: {crash}") from None
    program.finish()
    return reply
