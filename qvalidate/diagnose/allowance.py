"""How much the searches for one failure's cause may do."""

import math
from contextvars import ContextVar
from dataclasses import dataclass

# Work is counted in passes over one element, so that a search repeats on any machine.
_MOST_WORK = 4e8
# That count is a guess, which the hypotheses about an odd case can exceed many times over.
_MOST_SECONDS, _LEAST_SECONDS = 10, 1


@dataclass
class Allowance:
    work: float = _MOST_WORK  # of each search
    seconds: float = math.inf  # of processor time, left for them all

    @classmethod
    def share(cls, share: float) -> "Allowance":
        return cls(_MOST_WORK * share, max(_MOST_SECONDS * share, _LEAST_SECONDS))


ALLOWANCE = ContextVar("allowance", default=Allowance())  # noqa: B039 (infinity does not run out)
