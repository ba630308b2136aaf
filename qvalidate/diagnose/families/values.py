"""Outputs that are a simple function of the right value: a constant, a copy, a clamp or a gain."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from qvalidate.diagnose.families.catalogue import takes_extremes
from qvalidate.diagnose.fitting import Residuals, fitted, recognized, simplest
from qvalidate.diagnose.hypothesis import Hypothesis, afterwards
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.wording import number
from qvalidate.kernels.faults.writing import OutputUnwritten
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.rounding import round_half_away
from qvalidate.records.verdict import VALUE_REPLACED

_FEWEST_HOLES = 4
_UNLIMITED = (-np.inf, np.inf)
_FIX_LIMITS = "Check how the limits of the clamp are computed and passed, and their type."
_FIX_WRITING = "Check the loop that should write these elements, and what is done in its place."


def values(series: Series) -> Iterator[Hypothesis]:
    yield from _constants(series)
    yield from _holes(series)
    yield from _copies(series.first)
    yield from _clamps(series)
    # Within a narrow range, a gain can pass for the one value that all the wrong outputs hold.
    got, exact = (np.unique(series.gathered(of)) for of in (lambda o: o.got, lambda o: o.right.raw))
    if len(got) > 1 or (len(exact) == 1 and series.gathered(lambda o: o.is_free).all()):
        yield from _affine(series)


def _as_given(observed: Observation, values: Array | float) -> Prediction:
    raw = np.broadcast_to(values, observed.shape).astype(np.float64)
    return Prediction(raw, lambda: (raw, raw), observed.tensor.type, _UNLIMITED)


def _constants(series: Series) -> Iterator[Hypothesis]:
    got, tensor = np.unique(series.gathered(lambda o: o.got)), series.first.tensor
    if len(got) > 1:
        if not np.isfinite(got).any():
            yield _not_finite()
        return
    source = series.first.case.tensors["input"]
    named: dict[str, Callable[[Observation], float]] = {"0": lambda _: 0}
    if tensor.is_uniform and tensor.type.quantized:
        named["the output's offset, which is real 0"] = lambda o: o.tensor.offset
    if source.is_uniform and source.type.quantized:
        named["the input's offset"] = lambda o: o.case.tensors["input"].offset
    named |= _mistaken_bounds(series.first)
    named["the type's lowest value"] = lambda o: o.tensor.type.lowest
    named["the type's highest value"] = lambda o: o.tensor.type.highest
    known = next((text for text, value in named.items() if value(series.first) == got[0]), "")
    if not np.isfinite(got[0]):
        known = "NaN" if np.isnan(got[0]) else "infinite"
    if series.is_slight and not known:
        return
    value = named.get(known, lambda _: got[0])

    def claim(observed: Observation) -> str:
        stored = value(observed)
        figures = f": {number(stored)}" * (known not in ("0", "NaN", "infinite"))
        if not known and tensor.type.quantized:
            figures += f", which is real {number(observed.real(stored))}"
        return f"The output is {known or 'a constant'}{figures}"

    fix = _FIX_OVERFLOW if known in ("NaN", "infinite") else _FIX_WRITING
    if "bound" in known:
        fix = _FIX_LIMITS
    bits = 3 if known else 5.5
    yield Hypothesis(
        VALUE_REPLACED,
        claim,
        fix,
        bits,
        lambda o: _as_given(o, value(o)),
        is_literal=True,
        is_constant=True,
    )


def _mistaken_bounds(observed: Observation) -> dict[str, Callable[[Observation], float]]:
    """What a slip makes of the bounds of a clamp. With crossed bounds, all outputs are one."""
    op, tensor = observed.case.op, observed.tensor
    bounds = getattr(getattr(op, "activation", op), "bounds", None) or ()
    ways: dict[str, Callable[[Any, Observation], Any]] = {"": lambda x, o: o.stored(x)}
    if tensor.type.quantized:
        ways[", quantized without the output's offset"] = lambda x, o: x / o.tensor.step
        ways[", not divided by the output's scale"] = lambda x, o: x + o.tensor.offset
        ways[", not quantized"] = lambda x, o: x

    def stored(bound: float, way: Callable[..., Any], observed: Observation) -> float:
        value = way(bound, observed)
        return float(np.array(value, tensor.dtype) if observed.is_float else round_half_away(value))

    return {
        f"the activation's {side} bound{how}": partial(stored, bound, way)
        for how, way in ways.items()
        for side, bound in zip(("lower", "upper"), bounds, strict=False)
        if bound and np.isfinite(bound) and tensor.is_uniform
    }


_FIX_OVERFLOW = "Look for an overflow, 0 / 0, or a root or logarithm of a negative number."


def _not_finite() -> Hypothesis:
    def predict(observed: Observation) -> Prediction:
        return _as_given(observed, np.where(np.isfinite(observed.got), np.inf, observed.got))

    claim = "The output is infinite or NaN"
    return Hypothesis(
        VALUE_REPLACED, claim, _FIX_OVERFLOW, 4, predict, is_literal=True, is_constant=True
    )


def _holes(series: Series) -> Iterator[Hypothesis]:
    """A loop that ends early, in a buffer that holds zeros or the input in place of poison."""

    def predict(observed: Observation) -> Prediction:
        old = observed.trial.inputs["input"].stored.view(observed.output.dtype) if in_place else 0
        return _as_given(observed, np.asarray(old, float))

    in_place, wrong = series.first.case.in_place, np.any([o.wrong for o in series.all], axis=0)
    starts = [at.min() / size for at, size in zip(wrong.nonzero(), wrong.shape, strict=True)]
    if max(*starts, wrong.argmax() / wrong.size) >= 1 / 2 and (
        in_place or wrong.sum() >= _FEWEST_HOLES
    ):
        claim = f"The output is {'its input' if in_place else '0'}, as if it were never written"
        yield Hypothesis(
            OutputUnwritten.name,
            claim,
            OutputUnwritten.fix,
            2.9,
            predict,
            is_literal=True,
            is_constant=not in_place,
        )


def _copies(observed: Observation) -> Iterator[Hypothesis]:
    def stored(name: str, observed: Observation) -> Prediction:
        return _as_given(observed, laid(observed.reading.inputs[name].stored.astype(float)))

    def real(name: str, observed: Observation) -> Prediction:
        return observed.right.moved_to(observed.stored(laid(observed.reading.inputs[name].real)))

    def laid(values: Array) -> Array:
        same_size = values.size == observed.got.size
        return (
            values.reshape(observed.shape) if same_size else np.broadcast_to(values, observed.shape)
        )

    fix = "Check the branch or shortcut that skips the operation."
    for name, operand in observed.reading.inputs.items():
        if operand.stored.size == observed.got.size or observed.case.op.broadcasts:
            claim = f"The output is a copy of `{name}`"
            yield Hypothesis(VALUE_REPLACED, claim, fix, 5, partial(stored, name))
            # An error of one step is a rounding's doing, even where the operation is a conversion.
            if not operand.tensor.encodes_like(observed.tensor) and (
                observed.is_float or observed.errors.max() > 1
            ):
                claim = f"The output is `{name}`, converted to the output's type and scale"
                yield Hypothesis(VALUE_REPLACED, claim, fix, 6, partial(real, name))


def _clamps(series: Series) -> Iterator[Hypothesis]:
    """A limit is a value that wrong elements share where their exact values lie beyond it."""
    got, raw = series.gathered(lambda o: o.got), series.gathered(lambda o: o.right.raw)
    right, width = series.gathered(lambda o: o.expected), series.gathered(lambda o: o.width)
    limits, dtype = {}, series.first.tensor.type
    for side, sign in enumerate((-1, 1)):
        held = got[sign * (raw - got) > width]
        if held.size and (held == held[0]).all():
            limits[side] = float(held[0])
        elif (
            not held.size
            and (sign * (got - right) > 0).any()
            and (sign * (raw - right) > width).any()
        ):
            limits[side] = sign * np.inf if dtype.is_float else (dtype.lowest, dtype.highest)[side]

    def clamped(chosen: dict[int, float]) -> Hypothesis:
        def predict(observed: Observation) -> Prediction:
            low, high = (chosen.get(side, observed.right.limits[side]) for side in (0, 1))
            return replace(observed.right, limits=(low, high))

        def claim(observed: Observation) -> str:
            ends = " and ".join(("lower", "upper")[side] for side in chosen)
            told = "; ".join(
                f"{_limit(value, observed)} in place of "
                + _limit(observed.right.limits[side], observed)
                for side, value in chosen.items()
            )
            if takes_extremes(observed.case) and not getattr(observed.case.op, "activation", None):
                return f"The search for the extreme starts from another {ends} limit: {told}"
            named = _mistaken_bounds(observed).items()
            like = [text for text, value in named if value(observed) in chosen.values()]
            told += f". That equals {like[0]}" if like else ""
            return f"The result is clamped at another {ends} limit: {told}"

        bits = 4 + 2 * len(chosen)
        return Hypothesis(VALUE_REPLACED, claim, _FIX_LIMITS, bits, predict, is_literal=True)

    if len(np.unique(np.concatenate([o.got[o.valid] for o in series.all]))) > len(limits):
        yield from (clamped({side: value}) for side, value in limits.items())
        if len(limits) == 2:
            yield clamped(limits)


def _limit(stored: float, observed: Observation) -> str:
    stored = float(np.ravel(stored)[0])
    if not observed.tensor.type.quantized:
        return number(stored) if np.isfinite(stored) else "none"
    return f"{number(float(round_half_away(stored)))} (real {observed.real(stored):.4g})"


def _linear(gain: float, shift: float) -> Hypothesis:
    def claim(observed: Observation) -> str:
        steps = " steps" * observed.tensor.type.quantized
        added = f"{shift:+.6g}{steps}"
        if gain == 1:
            return f"The result is off by a constant: {added}"
        times = f"The result is multiplied by a constant: {recognized(gain, observed)}"
        return f"{times}, and then off by {added}" if shift else times

    def change(raw: Array, observed: Observation) -> Array:
        zero = observed.tensor.zero_point
        return (raw - zero) * gain + zero + shift

    fix = "Check the multiplier, its shift, and any scale or divisor that goes into it."
    if gain == 1:
        fix = "Check the output's offset, and each constant that is added on the way."
    return afterwards(VALUE_REPLACED, claim, fix, 4 + 8 * (gain != 1 and shift != 0), change)


def _affine(series: Series) -> Iterator[Hypothesis]:
    yield from fitted(series, partial(_linear, shift=0), 1, 1)
    # Half a step is what a rounding in one direction amounts to.
    shifts = fitted(series, partial(_linear, 1), 0, 1)
    yield from (replace(shift, bits=shift.bits + 2) for shift in shifts)
    if not series.first.is_float and not series.gathered(lambda o: o.is_free).any():
        claim = "The result is clamped at the wrong end, as when an overflow changes its sign"
        fix = "Check the width of the sum, and of each product on the way to the clamp."
        yield replace(_linear(-1, 0), claim=claim, fix=fix, bits=6.9)
    for gain in (-1, 2, 0.5):  # these may leave nothing unclamped to fit on
        yield replace(_linear(gain, 0), bits=8)
    residuals = Residuals(series)
    columns = [
        residuals.of(lambda o, h=h: h.predict(o).raw) for h in (_linear(2, 0), _linear(1, 1))
    ]
    (gain, shift), left = residuals.regressed(columns)
    if left < 0.1:
        yield replace(
            _linear(simplest(1 + gain, abs(gain) / 1000), simplest(shift, abs(shift) / 1000)),
            bits=22,
        )
    yield afterwards(
        VALUE_REPLACED,
        "The result loses its sign",
        "Check for an unsigned type or an absolute value on the way.",
        8,
        lambda raw, o: np.abs(raw - o.tensor.zero_point) + o.tensor.zero_point,
    )
