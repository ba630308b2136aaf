"""Contracts that a kernel may keep without having declared them.

Such a kernel has no bug. A contract is named as the cause only if the output passes under it, no
bug predicts the output more closely, and the same holds on other data.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from qvalidate.kernels.faults.rounding import meaning_of
from qvalidate.records.case import Case


class Declaration(NamedTuple):
    fault: str  # the cause's name: a catalogue fault, or the family `precision_lost`
    terms: dict[str, Any]  # case fields, as a suite spells them
    meaning: str  # a sentence that says what such a kernel does


def declarations(case: Case) -> Iterator[Declaration]:
    """What this case's kernel might be doing. Of one field, the strictest value comes first."""
    for rule in case.op.roundings(case.tensors):
        yield Declaration(rule, {"rounding": rule}, meaning_of(rule))
    if case.tensors["input"].type.is_float:
        meaning = "The running sum is rounded to half precision."
        yield Declaration("f16_accumulation", {"accumulator": "f16"}, meaning)
