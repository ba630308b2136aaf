"""The kind of a failure, by which reports, baselines, shrinking and fuzzing tell them apart."""

import math
import re
from typing import NamedTuple

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.records.verdict import Verdict

_SLIGHT_STEPS = 2
_SLIGHT_SHARE = 4  # of the tolerance


def without_numbers(text: str) -> str:
    return re.sub(r"-?\d[\d,.]*", "#", text)


class Symptom(NamedTuple):
    status: str
    problem: str  # how wrong the values are, or else the message without its numbers
    cause: str = ""

    @classmethod
    def of(cls, entry: Verdict) -> "Symptom":
        cause = entry.causes[0].key if entry.causes else ""
        if not entry.evidence or entry.failure == "differs":
            return cls(entry.status, without_numbers(entry.message), cause)
        # An error where the right value is infinite is a kind of its own, so that shrinking
        # does not turn an ordinary error into one at the logarithm of 0.
        if not math.isfinite(entry.evidence[0].worst[0].expected):
            return cls(entry.status, "wrong at a singularity", cause)
        integers = not DTYPES[entry.evidence[0].dtype].is_float
        near = integers and entry.max_abs_error <= _SLIGHT_STEPS
        slight = near or entry.tolerance_used <= _SLIGHT_SHARE
        return cls(entry.status, "slightly wrong" if slight else "wrong", cause)

    @classmethod
    def readings(cls, entry: Verdict) -> set["Symptom"]:
        """One for each cause, however large the errors are: those vary with the seed.

        On some data several faults give the same outputs, so one in common is the same failure.
        """
        return {cls(entry.status, "", cause.fault) for cause in entry.causes} or {
            cls(entry.status, "")
        }
