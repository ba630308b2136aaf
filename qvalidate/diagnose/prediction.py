"""What a hypothesis expects of one output, and how far honest rounding may move that."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.rounding import round_half_away, spacing

# Rounding twice moves a quantized result by up to this many steps before its last rounding.
LEAN = 0.25


@dataclass(frozen=True)
class Prediction:
    """In stored values, as float64."""

    raw: Array  # before the last rounding and any clamp
    span: Callable[[], tuple[Array, Array]]  # how low and high an honest kernel may have `raw`
    dtype: DType
    limits: tuple[Any, Any]  # of the type, or of a fused activation
    known: Array | None = None  # False where the value would come from memory out of bounds

    @classmethod
    def of(cls, reference: Reference) -> "Prediction":
        tensor, dtype = reference.tensor, reference.tensor.type
        raw, bounds = np.empty(tensor.shape), (-np.inf, np.inf)
        for at in reference.blocks():
            exact = reference.result.at(at)
            clamps = exact.activation and exact.activation.bounds
            raw[at], bounds = (exact.before_activation, clamps) if clamps else (exact.real, bounds)
        raw = raw / tensor.step + tensor.zero_point
        low, high = (bound / tensor.step + tensor.zero_point for bound in bounds)
        if not dtype.is_float:
            low, high = np.maximum(low, dtype.lowest), np.minimum(high, dtype.highest)

        def span() -> tuple[Array, Array]:
            stray = np.empty(tensor.shape)
            for at in reference.blocks():
                stray[at] = reference.bound(at).allowed
            stray = np.where(np.isfinite(stray), stray, 0)
            if not dtype.is_float:
                stray = np.maximum(stray - 0.5, LEAN * dtype.quantized)
            # The bound vanishes behind a clamp, but the value before it strays like the others.
            stray = np.where((raw < low) | (raw > high), stray.max(), stray)
            return raw - stray, raw + stray

        return cls(raw, span, dtype, (low, high))

    @classmethod
    def finished(
        cls, values: Array, span: Callable[[], tuple[Array, Array]], dtype: DType
    ) -> "Prediction":
        """Of values that are rounded and clamped already, which spares doing so again."""
        prediction = cls(values, span, dtype, (-np.inf, np.inf))
        vars(prediction)["value"] = values
        return prediction

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        return self.span()

    @cached_property
    def value(self) -> Array:
        return self._finished(self.raw)

    def _finished(self, raw: Array) -> Array:
        clamped = np.minimum(np.maximum(raw, self.limits[0]), self.limits[1])
        if not self.dtype.is_float:
            return round_half_away(clamped)
        return clamped.astype(self.dtype.storage).astype(np.float64)

    def admits(self, got: Array) -> Array:
        """Where `got` is an honest rounding of this prediction."""
        value, (low, high) = self.value, map(self._finished, self.ends)
        if self.dtype.is_float:
            low, high = np.minimum(low, high), np.maximum(low, high)
        # A wrap may put the ends in the wrong order, and then only they themselves will do.
        fits = (distance(got, value) == 0) | (got == low) | (got == high)
        return fits | ((low < got) & (got < high))

    def excess(self, got: Array) -> Array:
        """How much further `got` is than the last rounding alone would take it."""
        gaps = distance(got, np.minimum(np.maximum(self.raw, self.limits[0]), self.limits[1]))
        rounding = spacing(np.abs(got), self.dtype) / 2 if self.dtype.is_float else 0.5
        return np.where(distance(got, self.value) == 0, 0, np.fmax(gaps - rounding, 0))

    def mapped(self, function: Callable[[Array], Array], **changes: Any) -> "Prediction":
        """With `function` applied just before the last rounding."""

        def span() -> tuple[Array, Array]:
            return function(self.ends[0]), function(self.ends[1])

        return replace(self, raw=function(self.raw), span=span, **changes)

    def moved_to(self, raw: Array) -> "Prediction":
        """Other values, from arithmetic like that which gave these."""

        def span() -> tuple[Array, Array]:
            stray = np.nan_to_num((self.ends[1] - self.ends[0]) / 2, posinf=0)
            if self.dtype.is_float:
                # The bound is that of the right value, and the other value's follows its size.
                new, old = (np.nan_to_num(np.abs(x), posinf=0) for x in (raw, self.raw))
                change = np.nan_to_num(np.abs(raw - self.raw), posinf=0)
                # A sum that cancels still errs like the others, unless they are all smaller too.
                usual = np.median(stray) * _share(new.mean(), old.mean())
                stray = 2 * np.maximum(stray * _share(new, old), usual)
                stray += np.minimum(change, np.maximum(new, np.median(new))) / 256
            return raw - stray, raw + stray

        return replace(self, raw=raw, span=span)

    def unclamped(self) -> "Prediction":
        """But by its type."""
        dtype = self.dtype
        return replace(
            self, limits=(-np.inf, np.inf) if dtype.is_float else (dtype.lowest, dtype.highest)
        )

    def within(self, region: Array, elsewhere: "Prediction") -> "Prediction":
        def both(own: Any, other: Any) -> tuple[Array, Array]:
            return np.where(region, own[0], other[0]), np.where(region, own[1], other[1])

        return Prediction(
            np.where(region, self.raw, elsewhere.raw),
            lambda: both(self.ends, elsewhere.ends),
            self.dtype,
            both(self.limits, elsewhere.limits),
        )


def _share(part: Array, whole: Array) -> Array:
    return np.where(part < whole, part / np.where(whole, whole, 1), 1)


def distance(a: Array, b: Array) -> Array:
    """Infinite where only one is NaN, and 0 where both are."""
    gap = np.abs(a - b)
    if math.isfinite(np.maximum.reduce(gap, None, initial=0)):
        return gap
    alike = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(alike, 0, np.where(np.isnan(gap), np.inf, gap))
