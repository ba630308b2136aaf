"""The distribution of an output's errors."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Histogram:
    """Of the finite values of got − expected. Bin i is centred on (first + i) × width."""

    first: int
    width: float
    counts: tuple[int, ...]
