"""Errors that go the same way on every seed, which no tolerance should cover."""

import math
from dataclasses import dataclass, field

import numpy as np

from qvalidate.judge.lean import student
from qvalidate.judge.reference import Reference
from qvalidate.judge.sample import drift_of
from qvalidate.numerics.arrays import Array, Index

# A bias counts from this share of the usual bound, or of a step where that is exact.
_NEGLIGIBLE = 1 / 8
# What each kind of bias is called when it is positive, and when it is negative.
_KINDS = (("too large", "too small"), ("too high", "too low"))
_PLACES = ("results", "results in the last channel")


def _by_place_and_kind() -> Array:
    return np.zeros((len(_PLACES), len(_KINDS)))


@dataclass
class Bias:
    """Sums over runs of their mean errors, as shares of the bound. Each run is one observation."""

    runs: int = 0
    total: Array = field(default_factory=_by_place_and_kind)
    squares: Array = field(default_factory=_by_place_and_kind)
    honest: Array = field(default_factory=_by_place_and_kind)  # what `auto` allows to be one-sided

    @classmethod
    def of(cls, got: Array, auto: Reference) -> "Bias":
        sums = np.zeros((len(_PLACES), 4))
        is_last = np.broadcast_to(np.arange(got.shape[-1]) == got.shape[-1] - 1, got.shape)
        for at in auto.blocks():
            exact, _, allowed = auto.bound(at)
            error = got[at].astype(np.float64) - auto.expected[at].astype(np.float64)
            shares = error / np.where(allowed > 0, allowed, 1)
            outward = shares * np.sign(exact - auto.tensor.part(at).zero_point)
            columns = np.stack([outward, shares, _honest_shares(auto, at), np.ones_like(shares)])
            kept = np.isfinite(columns).all(0) & (True if auto.valid is None else auto.valid[at])
            sums += [columns[:, among].sum(1) for among in (kept, kept & is_last[at])]
        means = sums / np.maximum(sums[:, -1:], 1)
        return cls(1, means[:, :2], means[:, :2] ** 2, means[:, [2, 2]])

    def add(self, other: "Bias") -> None:
        self.runs += other.runs
        self.total += other.total
        self.squares += other.squares
        self.honest += other.honest

    def in_words(self, within_auto: bool) -> str:
        """The first bias that is neither chance nor negligible, or nothing.

        Errors that stay `within_auto` may lean as far as an honest kernel's do.
        """
        reach = student(self.runs)
        for at, total in np.ndenumerate(self.total) if math.isfinite(reach) else ():
            mean, honest = total / self.runs, within_auto * self.honest[at] / self.runs
            variance = max(self.squares[at] / self.runs - mean**2, 0)
            chance = reach * math.sqrt(variance / (self.runs - 1))
            if abs(mean) > max(_NEGLIGIBLE, honest + chance):
                place, direction = _PLACES[at[0]], _KINDS[at[1]][int(mean < 0)]
                return f"{place} are {direction}, on average by {abs(mean):.0%} of the `auto` bound"
        return ""


def _honest_shares(auto: Reference, at: Index) -> Array:
    """Only in a 16-bit float is the bound loose enough for a bias to hide under it."""
    (exact, _, allowed), dtype = auto.bound(at), auto.tensor.type
    if not (dtype.is_float and dtype.bits == 16):
        return np.ones(exact.shape)
    return np.divide(drift_of(auto, at).size, allowed)
