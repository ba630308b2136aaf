"""Judging errors together. Honest roundings have no direction, and bugs do.

A bound on each element must admit the worst honest rounding, so in a narrow float type it admits
small bugs too. docs/reference/arithmetic.md gives the tests and their false alarm rate.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qvalidate.judge.sample import DOUBLE_ROUNDING, Sample
from qvalidate.kernels.stages import VECTOR_WIDTHS
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import Lean

# A normal error strays this many deviations once in 80 million tries.
_DEVIATIONS = 5.7
_FEWEST_ROWS = 3
# Noise puts at most four results in five on one side, so chance does not put this many there.
# Half as many will do if each has a row to itself.
_FEWEST_ROUNDED, _EXCEPTIONS = 100, 0.02
# Each way of rounding, and the sign of its error for a positive and for a negative result.
_DIRECTED = {"toward zero": (-1, 1), "down": (-1, -1), "up": (1, 1), "away from zero": (1, -1)}


class Finding(NamedTuple):
    lean: Lean
    channels: int  # how many of the last ones it holds for


def student(rows: float) -> float:
    """How many standard errors an honest mean may stray, if so few rows estimate that error."""
    if rows < _FEWEST_ROWS:
        return math.inf
    degrees = rows - 1  # Wallace's approximation of Student's distribution
    normal = _DEVIATIONS * (8 * degrees + 3) / (8 * degrees + 1)
    return math.sqrt(degrees * math.expm1(normal**2 / degrees))


def find_lean(sample: Sample, channels: int) -> Finding | None:
    """What the errors have in common, over all channels or over a vector tail of them."""
    tails = {channels % lanes for lanes in VECTOR_WIDTHS} - {0, channels}
    for count in (channels, *sorted(tails, reverse=True)):
        part = sample if count == channels else sample.only(sample.channel >= channels - count)
        # Repeated values repeat their errors. Sorting them out is slow, so it only confirms.
        if part.is_telling and _first(part) and (lean := _first(part.distinct())):
            return Finding(lean if count == channels else lean.in_tail(count), count)
    return None


def _first(sample: Sample) -> Lean | None:
    if not len(sample.error):
        return None
    leans = (lean for lean in _leans(sample) if abs(lean.size) > lean.allowed)
    return _directed_rounding(sample) or max(leans, key=lambda lean: lean.used, default=None)


def _leans(sample: Sample) -> Iterator[Lean]:
    size, allowed, rows = _regression(sample, sample.scaled)
    text = f"results are {abs(size):.2%} too {'large' if size > 0 else 'small'} on average"
    yield Lean("gain", size, allowed, rows, f"{text}; rounding explains {allowed:.2%}")

    size, allowed, rows = _regression(sample, sample.ulp)
    text = f"results are {abs(size):.2f} ULP too {'high' if size > 0 else 'low'} on average"
    yield Lean("offset", size, allowed, rows, f"{text}; rounding explains {allowed:.2f}")

    for name, term in sample.terms.items():
        size, allowed, rows = _regression(sample, term)
        text = f"each sum counts its {name} term {1 + size:.2f} times on average"
        yield Lean("term", size, max(allowed, 1 / 4), rows, text)


def _regression(sample: Sample, pattern: Array) -> tuple[float, float, int]:
    """The multiple of `pattern` in the errors, the most that is honest, and the rows behind it."""
    # Precise elements count for more, but the best quarter count alike, or a few would be all.
    precision = np.abs(pattern) / sample.allowed
    glance = np.sort(precision[:: len(precision) // 1021 + 1])
    cap = glance[len(glance) * 3 // 4] or glance[-1]
    weights = pattern / np.maximum(sample.allowed, np.abs(pattern) / cap) ** 2
    information = weights * pattern
    if not (total := float(information.sum())) > 0:
        return 0.0, math.inf, 0
    size = float(weights @ sample.error) / total
    # Results that lie close together may all be rounded the same way.
    honest = abs(weights @ sample.rounding)
    honest += np.abs(weights) @ sample.drift
    if abs(size) <= honest / total:  # whatever chance may add
        return size, float(honest) / total, 0
    # A row may share a rounding, and so may a channel. Each counts as one observation.
    residuals, chance, fewest = weights * sample.error - size * information, 0.0, math.inf
    for groups in (sample.row, sample.channel)[: 1 + (sample.channel.max() > 0)]:
        count = total**2 / float(np.square(np.bincount(groups, information)).sum())
        spread = math.sqrt(np.square(np.bincount(groups, residuals)).sum())
        if math.isinf(reach := student(count)):
            return size, math.inf, round(count)
        chance = max(chance, reach * spread * math.sqrt(count / (count - 1)))
        fewest = min(fewest, count)
    return size, float(honest + chance) / total, round(fewest)


def _directed_rounding(sample: Sample) -> Lean | None:
    """Nearly every result that needs rounding is the exact value's neighbour on the same side."""
    rounded = np.abs(sample.rounding) > sample.ulp / 64
    count, rows = int(np.count_nonzero(rounded)), np.count_nonzero(np.bincount(sample.row[rounded]))
    if (spare := max(count - _FEWEST_ROUNDED, int(rows) - _FEWEST_ROUNDED // 2)) < 0:
        return None
    adjacent, positive = rounded & (np.abs(sample.error) < sample.ulp), sample.exact > 0
    lies = {1: adjacent & (sample.error > 0), -1: adjacent & (sample.error < 0)}
    for name, signs in _DIRECTED.items():
        agrees = (positive & lies[signs[0]]) | (~positive & lies[signs[1]])
        if count - (agreeing := int(np.count_nonzero(agrees))) > spare * _EXCEPTIONS:
            continue
        size = float((sample.error / sample.ulp * np.where(positive, *signs))[rounded].mean())
        if size > 1.5 * DOUBLE_ROUNDING and not _is_one_gain(sample.only(agrees)):
            text = f"results are rounded {name}, not to nearest: {agreeing:,} of {count:,} are"
            return Lean("rounding", size, DOUBLE_ROUNDING, count, text)
    return None


def _is_one_gain(sample: Sample) -> bool:
    """Whether some factor near 1, such as a rounded constant, and then rounding give them all."""
    gains, room = sample.error / sample.exact, 0.51 * sample.ulp / np.abs(sample.exact)
    return bool((gains - room).max() <= (gains + room).min())
