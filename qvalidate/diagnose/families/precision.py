"""Inputs or results that pass through a narrower format."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from qvalidate.diagnose.families.narrowing import ROUNDINGS
from qvalidate.diagnose.hypothesis import Hypothesis, afterwards, edited
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.reading import Reading
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BF16, F16, F32, DType
from qvalidate.numerics.rounding import round_half_away, spacing, to_float
from qvalidate.records.verdict import PRECISION_LOST

Rounding = Callable[[Array], Array]
_FIX = "Keep {} in a wider format, or round it only once."


def _through(dtype: DType, values: Array) -> Array:
    return to_float(values, dtype).astype(np.float64)


def _cut_to(dtype: DType, values: Array) -> Array:
    step = spacing(np.ascontiguousarray(values, np.float64), dtype)
    return np.where(np.isfinite(values), np.trunc(values / step) * step, values)


def _flushed(dtype: DType, values: Array) -> Array:
    return np.where(np.abs(values) < dtype.smallest_normal, 0, values)


def formats() -> Iterator[tuple[str, float, Rounding]]:
    """How a value may be narrowed, and what each way assumes."""
    # Where the data cannot tell formats apart, the widest claims the least.
    for rank, dtype in enumerate((F32, F16, BF16)):
        yield f"rounded to {dtype}", rank / 8, partial(_through, dtype)
    for dtype in (F16, BF16):
        yield f"truncated to {dtype}", 1, partial(_cut_to, dtype)
    for dtype in (F16, F32):
        yield f"flushed to 0 below the normal range of {dtype}", 2, partial(_flushed, dtype)


def precision(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    inputs = observed.reading.inputs
    groups = [[name] for name in inputs] + [list(inputs)] * (len(inputs) > 1)
    for how, bits, rounding in formats():
        yield _of_result(how, 6 + bits, partial(_in_real, lambda real, _, r=rounding: r(real)))
        if not observed.is_float:
            steps = partial(_in_steps, rounding)
            yield _of_result(f"{how}, as a number of steps", 7 + bits, steps)
        yield from (
            _of_inputs(names, how, 7 + bits, lambda x, _, r=rounding: r(x)) for names in groups
        )
    whole = {"rounded": round_half_away} | {k: ROUNDINGS[k] for k in list(ROUNDINGS)[:2]}
    for how, rule in whole.items():
        for name, tensor in observed.case.tensors.items():
            if not (tensor.is_uniform and tensor.type.quantized):
                continue
            on_grid, told = partial(_on_grid, name, rule), f"{how} to a step of `{name}`"
            if name != observed.name:
                yield _of_result(f"{told} before it is requantized", 7, partial(_in_real, on_grid))
            yield from (_of_inputs(names, told, 8, on_grid) for names in groups if names != [name])
        for names in groups:
            if all(inputs[name].tensor.type.is_float for name in names):
                yield _of_inputs(names, f"{how} to a whole number", 9, lambda x, _, r=rule: r(x))
    if observed.tensor.type.quantized and observed.tensor.is_uniform:
        for names in groups:
            how = "clamped to the output's range"
            yield _of_inputs(names, how, 8, partial(_in_range_of, observed.name))
            how = "quantized like the output, with saturation,"
            yield _of_inputs(names, how, 8.5, partial(_quantized_like, observed.name))
    if not observed.is_float:
        yield from _coarse_results(series)
        yield from _folded_offsets(observed)
    yield from _coarse_inputs(series)


def _on_grid(name: str, rule: Rounding, real: Array, reading: Reading) -> Array:
    step = reading.spec.tensors[name].step
    return rule((real / step).round(9)) * step


def _in_range_of(name: str, real: Array, reading: Reading) -> Array:
    tensor = reading.spec.tensors[name]
    return real.clip(*tensor.decode(np.array([tensor.type.lowest, tensor.type.highest])))


def _quantized_like(name: str, real: Array, reading: Reading) -> Array:
    tensor = reading.spec.tensors[name]
    return tensor.decode(tensor.encode(real))


def _in_real(change: Callable[..., Array], raw: Array, o: Observation) -> Array:
    return o.stored(change((raw - o.tensor.zero_point) * o.tensor.step, o.reading))


def _in_steps(rounding: Callable[..., Array], raw: Array, observed: Observation) -> Array:
    return rounding(raw - observed.tensor.zero_point) + observed.tensor.zero_point


def _of_result(how: str, bits: float, change: Callable[[Array, Observation], Array]) -> Hypothesis:
    claim = f"The result is {how}"
    return afterwards(PRECISION_LOST, claim, _FIX.format("the result"), bits, change)


def _of_inputs(names: list[str], how: str, bits: float, change: Callable[..., Array]) -> Hypothesis:
    def edit(reading: Reading) -> Reading:
        given = reading
        for name in names:
            reading = reading.with_real(name, lambda _, n=name: change(given.inputs[n].real, given))
        return reading

    subject = f"`{names[0]}`" if len(names) == 1 else "Each input"
    claim = f"{subject} is {how} before it is used"
    return edited(PRECISION_LOST, claim, _FIX.format(subject.lower()), bits, edit)


def _coarse_results(series: Series) -> Iterator[Hypothesis]:
    """The outputs themselves show how many low bits are gone."""
    got = series.gathered(lambda o: np.where(o.is_free, o.got, np.nan))
    got = got[np.isfinite(got)].astype(np.int64)
    if (grid := int(np.gcd.reduce(got - got[:1]))) > 1 and grid & (grid - 1) == 0:
        for how, rule in (("rounded", round_half_away), ("cut", np.floor), ("cut", np.trunc)):
            coarse = partial(_in_steps, lambda y, r=rule: r(y / grid) * grid)
            yield _of_result(f"{how} to a coarser step: multiples of {grid}", 8, coarse)


def _folded_offsets(observed: Observation) -> Iterator[Hypothesis]:
    """Requantizing with one multiplier leaves one constant, which is no whole number."""

    def change(fold: Rounding, last: Rounding, raw: Array, observed: Observation) -> Array:
        source, output = observed.case.tensors["input"], observed.tensor
        moved = source.offset * source.step / output.step
        constant = output.offset - moved
        whole = output.offset - fold(moved) if fold is np.floor else fold(constant)
        return last((raw + whole - constant).round(9))

    if np.any(observed.case.tensors["input"].offset) and len(observed.reading.inputs) == 1:
        claim = "The input's and the output's offsets are folded into one whole number"
        for fold in (np.trunc, np.floor, np.ceil, np.rint):
            for last, more in ((np.positive, ""), (np.floor, ", and the result is rounded down")):
                yield afterwards(
                    PRECISION_LOST,
                    claim + more,
                    _FIX.format("the offset"),
                    7 + bool(more),
                    partial(change, fold, last),
                )


def _coarse_inputs(series: Series) -> Iterator[Hypothesis]:
    """As with a table that has too few entries, or fixed point with too few fractional bits."""
    inputs = series.first.reading.inputs
    if not series.first.case.op.broadcasts:
        return
    for how, rule in (("rounded", round_half_away), ("cut", np.floor)):
        for bits in range(1, 13):
            told = f"{how} to fixed point: multiples of 1/{2**bits}"
            yield _of_inputs(list(inputs), told, 12, lambda x, _, r=rule, n=2**bits: r(x * n) / n)
        for name, (tensor, _) in inputs.items():
            for bits in (
                range(1, min(tensor.type.bits - 3, 10))
                if tensor.type.quantized and len(inputs) == 1
                else ()
            ):
                told = f"{how} to fewer bits: the low {bits} are lost"
                yield _of_inputs([name], told, 11, partial(_without_low, name, rule, 2**bits))


def _without_low(name: str, rule: Rounding, grid: int, _: Array, reading: Reading) -> Array:
    tensor, stored = reading.inputs[name]
    return (rule(stored / grid) * grid - tensor.zero_point) * tensor.step
