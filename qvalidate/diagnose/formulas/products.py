"""Sums of products: the corrections for offsets, partial sums, the bias and the multiplier."""

from functools import partial, reduce
from itertools import permutations
from typing import Any

import numpy as np

from qvalidate.diagnose.factors import (
    MOST_TERMS,
    factors,
    offsets_of,
    plain_sum,
    stored_factors,
    sums_integers,
)
from qvalidate.diagnose.families.operands import wrapped
from qvalidate.diagnose.families.steps import EPILOGUE, Alternatives, Formula, Steps
from qvalidate.diagnose.families.terms import likeliest_selections
from qvalidate.diagnose.formulas.elementwise import activated
from qvalidate.diagnose.hypothesis import TILES, tiles_below
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BF16, F16, F32
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.products import Weighted
from qvalidate.ops.sums import product_unit
from qvalidate.records.activation import Activation

_ACCUMULATOR = "the accumulator"


def _corrected(observed: Observation, total: Array, step: Steps) -> Array:
    """Σ (x − zx)(w − zw) as kernels expand it: Σ xw − zw Σ x − zx Σ w + K zx zw."""
    zx, zw = offsets_of(observed.reading)
    x, w = observed.remembered(stored_factors)
    inputs, weights = observed.remembered(_sums_of_sides)
    constant = np.array(float(x.shape[-1] * zx * zw))
    total = step(
        "the sum of raw products", total + zw * inputs + zx * weights - constant, is_integer=True
    )
    for offset, own, side, sums, summed, whose in (
        (zw, zx, x, inputs, "inputs", "the weights'"),
        (zx, zw, w, weights, "weights", "the input's"),
    ):
        name = f"the sum of {summed} that corrects for {whose} offset"
        if offset:
            # A kernel may have taken this side's own offset off before it sums.
            others = {
                text.format(f"terms of {name}") + note: partial(_sum_of, side, at, own * centred)
                for text, at in likeliest_selections(side.shape[-1] * step.needs(name))
                for centred, note in ((0, ""), (1, ", less their own offset"))[: 1 + bool(own)]
            }
            sums = step(name, sums, others, is_integer=True)
            if middle := own * side.shape[-1]:
                sums = step(name.replace(" of ", " of centred "), sums - middle, is_integer=True)
            correction = offset * (sums + middle)
            total = total - step(f"the correction for {whose} offset", correction, is_integer=True)
    if zx and zw:
        total = total + step(
            "the correction K × input offset × weight offset", constant, is_integer=True
        )
    return total


def _sums_of_sides(observed: Observation) -> list[Array]:
    return [side.sum(-1) for side in observed.remembered(stored_factors)]


def _sum_of(side: Array, indices: Array, offset: int) -> Array:
    return (side[..., indices] - offset).sum(-1) + offset * side.shape[-1]


def _product(observed: Observation, step: Steps) -> Array:
    reading, total = observed.reading, observed.remembered(plain_sum)
    x, w = (reading.inputs[name].tensor for name in ("input", reading.op.second))
    is_integer, unit = sums_integers(reading), 1.0
    if (
        is_integer
        and (x.offset or w.offset)
        and total.size * reading.op.terms(observed.case.tensors) <= 4 * MOST_TERMS
    ):
        total = _corrected(observed, total, step)
    if is_integer and observed.tensor.type.quantized:
        unit = product_unit(x, w)
    others = _in_parts(observed, total, is_integer, unit) if step.needs(_ACCUMULATOR) else {}
    total = step(_ACCUMULATOR, total, others, is_integer=is_integer, terms=1)
    bias: Any = reading.inputs["bias"].stored.astype(float) if "bias" in reading.inputs else 0
    if "bias" in reading.inputs:
        total = step("the accumulator with its bias", total + bias, is_integer=is_integer, terms=1)
    if is_integer and observed.tensor.type.quantized:
        unit = _multiplier(unit / observed.tensor.step, step) * observed.tensor.step
    activation = getattr(reading.op, "activation", None)
    result, others = activated(activation, total * unit, observed, step), Alternatives()
    if activation and "bias" in reading.inputs:
        text = "The bias is added after the activation"
        others[text] = lambda: activation((total - bias) * unit) + bias * unit
    if activation and step.needs(EPILOGUE):
        others |= _activated_early(observed, activation, bias, unit)
    if is_integer and "bias" in reading.inputs:
        text = "The bias is added after the requantization, in output steps"
        others[text] = lambda: (activation or np.positive)(
            (total - bias) * unit + bias * observed.tensor.step
        )
    return step(EPILOGUE, result, others, is_final=True)


def _activated_early(
    observed: Observation, activation: Activation, bias: Any, unit: Any
) -> Alternatives:
    count = observed.reading.op.terms(observed.case.tensors)

    def running(tile: int, is_bias_first: bool) -> Array:
        parts = _partial_sums(observed, tile)
        parts[..., 0 if is_bias_first else -1] += bias
        steps = np.moveaxis(parts, -1, 0) * unit
        return reduce(lambda total, part: activation(total + part), steps, np.zeros(1))

    text = "The activation is applied to the running sum after each tile, not once at the end"
    return {
        f"{text}: tiles of {tile}{note}": partial(running, tile, is_bias_first)
        for tile in (tiles_below(count) if count * observed.got.size <= MOST_TERMS else ())
        for is_bias_first, note in ((True, ""), (False, ", with the bias added last"))
    }


def _centred_terms(observed: Observation) -> Array:
    return np.multiply(*observed.remembered(factors))


def _partial_sums(observed: Observation, tile: int) -> Array:
    terms = observed.remembered(_centred_terms)
    return np.add.reduceat(terms, range(0, terms.shape[-1], tile), -1)


def _stored_terms(observed: Observation) -> Array:
    return np.multiply(*observed.remembered(stored_factors))


def _in_parts(observed: Observation, total: Array, is_integer: bool, unit: Any) -> Alternatives:
    """Sums whose products, or whose partial sums of a tile, are each narrowed."""
    reading, others = observed.reading, Alternatives()
    count = reading.op.terms(observed.case.tensors)
    if count * total.size > MOST_TERMS:
        return others

    def narrowed(terms: Any, tile: int, apart: int, narrow: Any) -> Array:
        products = observed.remembered(terms)
        products = np.pad(products, [(0, 0)] * total.ndim + [(0, -count % (tile * apart))])
        parts = products.reshape(*total.shape, -1, tile, apart).sum(-2)
        return total + (narrow(parts) - parts).sum((-2, -1))

    def to_steps(parts: Array) -> Array:
        size = np.reshape(observed.tensor.step / unit, (-1, 1, 1))
        return np.rint(parts / size) * size

    def running(tile: int, dtype: Any) -> Array:
        parts = _partial_sums(observed, tile)
        sums = np.zeros(total.shape)
        for part in np.moveaxis(parts, -1, 0):
            sums = (sums + part).astype(dtype).astype(float)
        return sums

    def unnegated(name: str) -> Array:
        """Unsigned multipliers take one side's size, and move its sign to the other side."""
        sides = observed.remembered(stored_factors if is_integer else factors)
        own, other = sides[:: 1 if name == "input" else -1]
        tensor = observed.reading.inputs[name].tensor
        lowest = tensor.type.lowest * (1 if is_integer else tensor.step)
        return total - 2 * (own * other * np.isclose(own, lowest, atol=0) * (other < 0)).sum(-1)

    tiles = [tile for tile in TILES if tile < count]
    ways: dict[str, Any] = {
        f"is rounded to {t}": lambda x, t=t: x.astype(t.storage).astype(float) for t in (F16, BF16)
    }
    if is_integer:
        ways = {
            "wraps in an int16": partial(wrapped, bits=16),
            "saturates in an int16": partial(np.clip, min=-(2**15), max=2**15 - 1),
        }
    groups = {"Each product {}": (1, 1), "The sum of two products {}: 8 apart": (2, 8)}
    groups |= {f"Each tile's partial sum {{}}: tiles of {tile}": (tile, 1) for tile in tiles}
    has_offsets = is_integer and any(x.tensor.offset for x in reading.inputs.values())
    for how, narrow in ways.items():
        for text, group in groups.items():
            others[text.format(how)] = partial(narrowed, _centred_terms, *group, narrow)
            if has_offsets:
                raw = text.format(f"of stored values {how}")
                others[raw] = partial(narrowed, _stored_terms, *group, narrow)
    for tile in tiles:
        for dtype in (F32,) if is_integer else (F16, BF16):
            text = f"The running sum is rounded to {dtype} after each tile: tiles of {tile}"
            others[text] = partial(running, tile, dtype.storage)
        if observed.tensor.type.quantized:
            text = f"Each tile's partial sum is rounded to a step of the output: tiles of {tile}"
            others[text] = partial(narrowed, _centred_terms, tile, 1, to_steps)
    for name, other in permutations(("input", reading.op.second)):
        dtype = reading.inputs[name].tensor.type
        if dtype.quantized and dtype.lowest < 0:
            text = f"The lowest code of `{name}` keeps its sign where `{other}` is negative"
            others[f"{text}, as when {dtype.lowest:,.0f} is negated"] = partial(unnegated, name)
    if is_integer:
        text = "The integer sum is held in too few bits: it is rounded to f32"
        others[text] = lambda: total.astype(np.float32).astype(float)
    return others


def _multiplier(exact: Any, step: Steps) -> Array:
    mantissa, exponent = np.frexp(exact)
    others: Alternatives = {}
    if np.size(exact) > 1:  # kernels keep these in two arrays, each with an index of its own
        mantissa = step("the multiplier's mantissa", mantissa)
        exact = mantissa * 2.0 ** step("the multiplier's shift", exponent.astype(float))
    if not step.needs("the multiplier"):
        return np.asarray(exact)
    for bits in range(3, 17):
        for how, rule in (("rounded", np.rint), ("cut", np.floor)):
            kept = partial(
                lambda rule, n: np.ldexp(rule(mantissa * n) / n, exponent), rule, 2**bits
            )
            others[f"The multiplier's mantissa is {how} to too few bits: {bits}"] = kept
    for bits in (7, 8, 12, 14, 15, 16):
        fixed = partial(lambda n: np.rint(exact * n) / n, 2**bits)
        others[f"The multiplier is held with too few fractional bits: {bits}"] = fixed
    others["The multiplier's shift has the wrong sign"] = lambda: np.ldexp(mantissa, -exponent)
    text = "A mantissa that rounds up to 2^31 overflows, and makes the multiplier negative"
    others[text] = lambda: np.where(np.rint(mantissa * 2**31) == 2**31, -exact, exact)
    others["The multiplier lacks its mantissa"] = lambda: np.ldexp(1.0, exponent)
    if np.size(exact) > 1:
        others["Every channel uses the shift of channel 0"] = lambda: np.ldexp(
            mantissa, exponent[0]
        )
        others["Every channel uses the mantissa of channel 0"] = lambda: np.ldexp(
            mantissa[0], exponent
        )
        others["Every channel uses the largest multiplier"] = lambda: np.max(exact)
    return step("the multiplier", np.asarray(exact), others, is_final=True)


FORMULAS: dict[type, Formula] = {Weighted: _product, Matmul: _product}
