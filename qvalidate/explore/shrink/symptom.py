"""The kind of a failure, which shrinking keeps and by which defects are told apart."""

import math
import re
from typing import NamedTuple

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.records.entry import Entry

_SLIGHT_STEPS = 2
_SLIGHT_SHARE = 4  # of the tolerance


class Symptom(NamedTuple):
    status: str
    problem: str  # how wrong the values are, or else the message without its numbers
    cause: str = ""

    @classmethod
    def of(cls, entry: Entry) -> "Symptom":
        cause = entry.causes[0].fault if entry.causes else ""
        if not entry.evidence:
            return cls(entry.status, re.sub(r"\d+", "#", entry.message), cause)
        # Or shrinking would drift to the logarithm of 0, which is another matter.
        if not math.isfinite(entry.evidence[0].worst[0].expected):
            return cls(entry.status, "wrong at a singularity", cause)
        integers = not DTYPES[entry.evidence[0].dtype].is_float
        near = integers and entry.max_abs_error <= _SLIGHT_STEPS
        slight = near or entry.tolerance_used <= _SLIGHT_SHARE
        return cls(entry.status, "slightly wrong" if slight else "wrong", cause)

    def shows_in(self, entry: Entry) -> bool:
        return entry.status == self.status and Symptom.of(entry) == self
