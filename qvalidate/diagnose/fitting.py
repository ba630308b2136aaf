"""Fitting a hypothesis's few numbers by least squares."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.wording import number
from qvalidate.numerics.arrays import Array

_FEWEST, _ENOUGH = 3, 256
_ROUNDS = 6
# What a fitted number assumes, in bits.
_WHOLE_BITS, _ANY_BITS = 4.0, 9.0


def _telling(observed: Observation) -> Array:
    """The elements to fit on. Small errors are wrong only by luck, so their neighbours count."""
    among = observed.wrong
    if np.median((observed.errors / observed.width)[among]) < 4:
        among = observed.around_wrong
    return among & observed.is_free & np.isfinite(observed.right.raw)


class Residuals:
    """The errors of some calls, each in proportion to an honest error."""

    def __init__(self, series: Series) -> None:
        self._calls: list[tuple[Observation, Array]] = []
        for observed in series.fitted:
            self._calls.append((observed, observed.remembered(_telling)))
            if sum(np.count_nonzero(among) for _, among in self._calls) >= _ENOUGH:
                break
        # Any number at all fits a few values, however often they occur.
        if len(np.unique(np.concatenate([o.right.raw[at] for o, at in self._calls]))) < _FEWEST:
            self._calls = [(observed, at & False) for observed, at in self._calls]
        self.errors = self.of(lambda observed: observed.got)

    def of(self, values: Callable[..., Array]) -> Array:
        """How far other values lie from the right ones."""
        return np.concatenate([((values(o) - o.right.raw) / o.width)[at] for o, at in self._calls])

    def regressed(self, columns: Sequence[Array]) -> tuple[Array, float]:
        """How much of each column is in the errors, and the share of their energy that is left."""
        matrix = np.nan_to_num(np.transpose(columns), posinf=0, neginf=0)
        if len(self.errors) <= len(columns) + 1:
            return np.zeros(len(columns)), 1.0
        counts = np.linalg.lstsq(matrix, self.errors)[0]
        left = self.errors - matrix @ counts
        return counts, float(left @ left / (self.errors @ self.errors))


def fitted(
    series: Series, at: Callable[[float], Hypothesis], start: float, step: float
) -> Iterator[Hypothesis]:
    """The hypothesis at its best number, if any fits. At `start` it gives the right answer."""
    residuals = Residuals(series)
    errors = residuals.errors
    if len(errors) < 2:
        return

    def change(value: float) -> Array:
        predict = at(value).predict
        return residuals.of(lambda observed: predict(observed).raw)

    value, here, trial = start, np.zeros_like(errors), start + step
    try:
        there = change(trial)
        for turn in range(_ROUNDS):  # secant steps
            slope = (there - here) / (trial - value)
            if (errors - there) @ (errors - there) < (errors - here) @ (errors - here):
                value, here = trial, there
            move = float((errors - here) @ slope / (slope @ slope))
            left = errors - here - move * slope
            if not left @ left < (0.4 if turn else 0.8) * (errors @ errors) and not (
                turn and series.first.is_subtle
            ):
                return
            # How far the number may move before the fit is plainly worse.
            doubt = math.sqrt((left @ left * max(9 / len(left), 0.02) + 1e-6) / (slope @ slope))
            if abs(move) <= doubt / 4:
                break
            there = change(trial := value + move)
    except Exception:  # the number may leave the range in which the case makes sense
        return
    for choice in dict.fromkeys([simplest(value + move, doubt), simplest(value + move, doubt / 8)]):
        # A number that reads as the right one says nothing, and 0 is a hypothesis of its own.
        if choice and number(choice) != number(start):
            hypothesis = at(choice)
            extra = _WHOLE_BITS if (4 * choice).is_integer() else _ANY_BITS
            yield replace(hypothesis, bits=hypothesis.bits + extra)


def simplest(value: float, doubt: float) -> float:
    """A whole number, a power of two or a short decimal, within `doubt` of `value`."""
    power = math.copysign(2.0 ** round(math.log2(abs(value) or 1)), value)
    short = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    choices = (float(round(value)), power, *short)
    return next((choice for choice in choices if abs(choice - value) <= doubt), value)


def recognized(factor: float, observed: Observation) -> str:
    """The factor, and what it is in terms of the case's own numbers, if anything."""
    if math.frexp(abs(float(f"{factor:.4g}")))[0] in (0, 0.5):
        return number(factor)
    tensors = observed.case.tensors
    sizes = sorted({size for tensor in tensors.values() for size in tensor.shape})
    known = {f"√{size}": math.sqrt(size) for size in sizes if size > 1}
    for size in sizes:
        for other in {*sizes, size - 1, size + 1, *(size + -size % t for t in (4, 8, 16, 32, 64))}:
            if 0 < other != size:
                known[f"{size}/{other}"] = size / other
    scales = {n: t.scale for n, t in tensors.items() if isinstance(t.scale, float)}
    known |= {f"the scale of `{name}`": scale for name, scale in scales.items()}
    known |= {
        f"the ratio of the scales of `{a}` and `{b}`": scales[a] / scales[b]
        for a in scales
        for b in scales
        if a != b
    }
    known |= {f"1 / ({text})": 1 / value for text, value in known.items()}
    text = min(
        known,
        key=lambda text: (round(abs(math.log(known[text] / abs(factor))), 6), len(text)),
        default="",
    )
    is_close = text and abs(known[text] - factor) <= min(abs(factor) / 500, abs(factor - 1) / 30)
    return number(factor) + f", which is about {text}" * bool(is_close)
