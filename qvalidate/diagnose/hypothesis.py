"""A claim about a kernel, from which its output follows."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.reading import Edit
from qvalidate.numerics.arrays import Array
from qvalidate.records.symptom import without_numbers
from qvalidate.records.verdict import OTHER_CASE

# The sizes of vectors and tiles, the commonest first.
TILES = (16, 8, 4, 32, 64, 128, 256, 2, 512, 1024, 2048, 4096, 32768, 65536)


def tiles_below(length: int) -> list[int]:
    return [tile for tile in TILES if 2 < tile < length]


def lanes_left_over(length: int) -> list[int]:
    """How many lanes may follow a row: up to a whole tile, or to a power of two, as in Triton."""
    tiles = (*TILES[:8], 1 << (length - 1).bit_length())
    return [*dict.fromkeys(-length % tile for tile in tiles if length % tile)]


# A sentence without its full stop. It is a function where its numbers vary with the seed.
Claim = str | Callable[[Observation], str]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    fault: str
    claim: Claim
    fix: str
    bits: float  # how much it assumes: it is about one of 2^bits that are as likely
    predict: Callable[[Observation], Prediction]
    edit: Edit | None = None  # if it claims no more than that the kernel misreads the case
    # It only says what the output is, so that zeros and clamped values are evidence for it too.
    is_literal: bool = False
    is_constant: bool = False  # that it is one value, whatever the inputs
    reads_beyond: bool = False  # some outputs depend on memory that it cannot know
    is_passed_once: bool = False  # what it gets wrong, so that is seldom wrong in just one place

    def stated(self, observed: Observation) -> str:
        return self.claim if isinstance(self.claim, str) else self.claim(observed)

    @property
    def has_fixed_figures(self) -> bool:
        """Whether its claim gives the figures of its own case, even when it is put to another."""
        return isinstance(self.claim, str) and ": " in self.claim

    def mechanism(self, observed: Observation) -> str:
        """The claim up to its colon, after which come the case's own figures."""
        words = self.stated(observed).partition(": ")[0].removeprefix(_RIGHT_ANSWER)
        parts = _TYPE.split(words)
        parts[::2] = map(without_numbers, parts[::2])
        return "".join(parts)


Family = Callable[[Series], Iterable[Hypothesis]]

_RIGHT_ANSWER = "This is the right answer "
_TYPE = re.compile(r"\b((?:[bt]?f|u?int)\d+)\b")  # whose digits are no figure of the case


def misreading(
    how: Claim, fix: str, bits: float, edit: Edit, fault: str = OTHER_CASE, **traits: Any
) -> Hypothesis:
    """That the output is the reference's answer to an edited case."""

    claim = _RIGHT_ANSWER + how if isinstance(how, str) else lambda o: _RIGHT_ANSWER + how(o)
    return edited(fault, claim, fix, bits, edit, **traits)


def edited(
    fault: str, claim: Claim, fix: str, bits: float, edit: Edit, **traits: Any
) -> Hypothesis:
    def predict(observed: Observation) -> Prediction:
        return edit(observed.reading).answer(observed.name, observed.shape)

    return Hypothesis(fault, claim, fix, bits, predict, edit, **traits)


def afterwards(
    fault: str,
    claim: Claim,
    fix: str,
    bits: float,
    change: Callable[..., Array],
    **traits: Any,
) -> Hypothesis:
    """That the right value is changed just before it is rounded and clamped."""

    def predict(observed: Observation) -> Prediction:
        return observed.right.mapped(lambda raw: change(raw, observed))

    return Hypothesis(fault, claim, fix, bits, predict, **traits)
