"""Integer results that wrap, saturate early, or are rounded by a biased rule."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from qvalidate.diagnose.families.operands import wrapped
from qvalidate.diagnose.hypothesis import Hypothesis, afterwards, tiles_below
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.kernels.faults.rounding import Truncation
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import VALUE_REPLACED

_FIX_ROUNDING = "Round once, to the nearest step, with an unbiased rule."


def _wraps(observed: Observation) -> Iterator[Hypothesis]:
    dtype = observed.tensor.type

    def narrowed(how: str, bits: float, change: Callable[..., Array]) -> Hypothesis:
        return afterwards(
            VALUE_REPLACED,
            f"The result {how}",
            "Keep the result wide until it has its offset and has been clamped.",
            bits,
            lambda raw, o: change(np.rint(raw - o.tensor.zero_point), o.tensor.zero_point),
        )

    for bits in (b for b in (8, 16, 32) if b >= dtype.bits):
        low, high = -(2.0 ** (bits - 1)), 2.0 ** (bits - 1) - 1
        for signed in (True, False):
            kind, wrap = (
                f"a{'n ' if signed else ' u'}int{bits}",
                partial(wrapped, bits=bits, signed=signed),
            )
            ends = (low, high) if signed else (0, 2 * high + 1)
            yield narrowed(
                f"wraps in {kind} before it is clamped", 6, lambda y, z, w=wrap: w(y + z)
            )
            if np.any(observed.tensor.offset):
                early = "before its offset is added"
                yield narrowed(f"wraps in {kind} {early}", 7, lambda y, z, w=wrap: w(y) + z)
                yield narrowed(
                    f"saturates in {kind} {early}", 5, lambda y, z, e=ends: y.clip(*e) + z
                )
                how = f"saturates in {kind}, and adding its offset then wraps"
                yield narrowed(how, 7, lambda y, z, w=wrap, e=ends: w(y.clip(*e) + z))
    for tile in () if dtype.quantized else tiles_below(int(observed.right.raw.max()) + 1):
        how = f"wraps, as an index does that counts from its tile's start: at {tile:,}"
        yield narrowed(how, 8, lambda y, _, n=tile: y % n)
    for bits in (b for b in range(5, dtype.bits + 5) if dtype.quantized and b % 8):
        how = f"wraps, as when its fixed-point form overflows: beyond ±{2 ** (bits - 1):,} steps"
        yield narrowed(how, 10, lambda y, z, n=bits: wrapped(y, n) + z)
    if np.any(observed.tensor.offset):
        how = "is clamped before its offset is added"
        yield narrowed(how, 5, lambda y, z: y.clip(dtype.lowest, dtype.highest) + z)
    half = 2.0 ** (dtype.bits - 1)
    claim = (
        f"The top bit of the output is inverted, as between int{dtype.bits} and uint{dtype.bits}"
    )

    def inverted(observed: Observation) -> Prediction:
        def flip(raw: Array) -> Array:
            codes = np.rint(raw.clip(*observed.right.limits))
            return (codes - dtype.lowest + half) % (2 * half) + dtype.lowest

        return observed.right.mapped(flip, limits=(-np.inf, np.inf))

    yield Hypothesis(VALUE_REPLACED, claim, "Check the signedness of the output.", 7, inverted)
    if dtype.name == "bool":
        claim, fix = "The output is inverted", "Check the comparison's operator."
        yield afterwards(VALUE_REPLACED, claim, fix, 7, lambda raw, _: 1 - raw)


ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "rounded down": np.floor,
    "rounded toward zero": np.trunc,
    "rounded up": np.ceil,
    "rounded away from zero": lambda y: np.copysign(np.ceil(np.abs(y)), y),
    "given half a step and then cut toward zero, which is wrong below 0": lambda y: np.trunc(
        y + 0.5
    ),
    "given half a step toward zero, not away from it": lambda y: np.trunc(y - np.copysign(0.5, y)),
    "rounded with ties to even": np.rint,
    "rounded with ties upward": lambda y: np.floor(y + 0.5),
    "rounded with ties downward": lambda y: np.ceil(y - 0.5),
}


def _roundings(observed: Observation) -> Iterator[Hypothesis]:
    def before_offset(rule: Callable[[Array], Array], raw: Array, observed: Observation) -> Array:
        return rule((raw - observed.tensor.zero_point).round(9)) + observed.tensor.zero_point

    for how, rule in ROUNDINGS.items():
        claim, fault = (
            f"The result is {how}",
            Truncation.name if rule in (np.floor, np.trunc) else VALUE_REPLACED,
        )
        yield afterwards(fault, claim, _FIX_ROUNDING, 5, partial(before_offset, rule))
        if np.any(observed.tensor.offset) and "zero" in how:
            claim = f"With its offset added, the result is {how}"
            yield afterwards(fault, claim, _FIX_ROUNDING, 6, lambda y, _, r=rule: r(y.round(9)))


def narrowing(series: Series) -> Iterator[Hypothesis]:
    if not series.first.is_float:
        yield from _wraps(series.first)
        yield from _roundings(series.first)
