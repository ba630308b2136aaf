"""The geometry of the page's plots, in shares of a plot's width and height."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from qvalidate.records.verdict import Evidence

_WIDEST_LINEAR = 100


class Bar(NamedTuple):
    error: str
    elements: int
    height: float


class Axis(NamedTuple):
    low: float
    high: float
    linear_within: float = math.inf  # beyond this magnitude it is logarithmic

    @classmethod
    def over(cls, *series: Sequence[float]) -> "Axis":
        values = [value for each in series for value in each if math.isfinite(value)]
        low, high = min(values, default=0), max(values, default=0)
        return cls(low, high) if low < high else cls(low - (abs(low) or 1), high + (abs(low) or 1))

    @classmethod
    def over_magnitudes(cls, values: Sequence[float]) -> "Axis":
        """Logarithmic where a few huge values would press all the others into one point."""
        axis, typical = cls.over(values), median(map(abs, values))
        if max(-axis.low, axis.high) > _WIDEST_LINEAR * typical > 0:
            return axis._replace(linear_within=min(abs(value) for value in values if value))
        return axis

    def share(self, value: float) -> float:
        low, high, at = map(self._placed, (self.low, self.high, value))
        return (at - low) / (high - low or 1)

    def _placed(self, value: float) -> float:
        return value if math.isinf(self.linear_within) else math.asinh(value / self.linear_within)


class Scatter(NamedTuple):
    caption: str
    x: Axis
    y: Axis
    points: list[tuple[float, float, bool]]  # each with whether it is wrong; the wrong ones last
    ideal: tuple[float, float]  # the heights between which a perfect kernel's line runs


def bars(evidence: Evidence) -> list[Bar]:
    """Heights are logarithmic, so that one wrong element shows beside a million right ones."""
    if not (histogram := evidence.histogram):
        return []
    top = math.log1p(max(1, *histogram.counts))
    return [
        Bar(f"{step * histogram.width:+.3g}" if step else "0", count, math.log1p(count) / top)
        for step, count in enumerate(histogram.counts, histogram.first)
    ]


def scatters(evidence: Evidence) -> list[Scatter]:
    """Got against exact, and for an elementwise operator the error against the input."""
    if not (sample := evidence.points) or not sample.exact:
        return []

    def points(
        x: Axis, xs: Sequence[float], y: Axis, ys: Sequence[float]
    ) -> list[tuple[float, float, bool]]:
        pairs = enumerate(zip(xs, ys, strict=False))
        finite = ((n, a, b) for n, (a, b) in pairs if math.isfinite(a + b))
        return [(x.share(a), y.share(b), n < sample.wrong) for n, a, b in finite][::-1]

    got = [exact + error for exact, error in zip(sample.exact, sample.error, strict=False)]
    x, y = Axis.over(sample.exact), Axis.over(sample.exact, got)
    diagonal = y.share(x.low), y.share(x.high)
    plots = [Scatter("Got against exact", x, y, points(x, sample.exact, y, got), diagonal)]
    if sample.input:
        x, y = Axis.over_magnitudes(sample.input), Axis.over(sample.error, [0])
        drawn = points(x, sample.input, y, sample.error)
        caption = "Got − exact against the input" + " (log scale)" * (x.linear_within < math.inf)
        plots.append(Scatter(caption, x, y, drawn, (y.share(0),) * 2))
    return plots
