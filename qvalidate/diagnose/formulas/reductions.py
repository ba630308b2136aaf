"""Sums, means, products and the index of an extreme."""

from functools import partial

import numpy as np

from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.hypothesis import TILES, lanes_left_over, tiles_below
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.wording import lowered, number
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.ops.reduction import ExtremeIndex, ReduceProd, Summing
from qvalidate.ops.rows import row_length, to_rows


def _extreme_index(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"].real
    rows = to_rows(x if op.largest else -x, op.reduced(x.shape))
    is_best, length = rows == rows.max(1, keepdims=True), rows.shape[1]
    first, last = is_best.argmax(1), length - 1 - is_best[:, ::-1].argmax(1)
    others: Alternatives = {"Among equal values the last index wins, not the first": lambda: last}

    def in_later_tile(tile: int) -> Array:
        return (is_best & (np.arange(length) // tile == last[:, np.newaxis] // tile)).argmax(1)

    def in_first_lane(tile: int) -> Array:
        lanes = np.where(is_best, np.arange(length) % tile, tile)
        return lanes.argmin(1)

    for tile in tiles_below(length):
        others[f"Among equal values a later tile wins: tiles of {tile}"] = partial(
            in_later_tile, tile
        )
        others[f"Among equal values the first lane wins: vectors of {tile}"] = partial(
            in_first_lane, tile
        )
        others[f"The index counts from its tile's start, or wraps: at {tile}"] = partial(
            np.mod, first, tile
        )
    return step("the index", first, others, is_final=True).reshape(observed.shape).astype(float)


def padded_counts(length: int) -> Alternatives:
    text = "The sum is divided by the padded length: {:,}, not {:,}"
    sizes = {length + extra for extra in lanes_left_over(length)}
    return {text.format(size, length): partial(np.array, size) for size in sorted(sizes)}


def by_reciprocal(count: Array) -> Alternatives:
    """Divisors that stand for a multiplication in fixed point."""
    text = "The division uses a reciprocal that is {} to too few fractional bits: {}"
    return {
        text.format(how, bits): partial(lambda rule, n: n / rule(n / count), rule, 2.0**bits)
        for bits in (7, 8, 12, 14, 15, 16)
        for how, rule in (("cut", np.floor), ("rounded", np.rint), ("raised", np.ceil))
    }


def _sum(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"]
    axes, is_integer = op.reduced(x.stored.shape), not x.tensor.type.is_float
    length = row_length(x.stored.shape, axes)
    first = tuple(slice(1) if axis in axes else slice(None) for axis in range(x.stored.ndim))
    total = step.over("the sum", np.sum, x.stored.astype(float), axes, is_integer=is_integer)[first]
    if x.tensor.offset:
        once = {"The offset is taken off once, not for each term": lambda: x.tensor.offset}
        total = total - step("the offsets' sum", np.array(x.tensor.offset * length), once)
        total = step("the sum less its offsets", total, is_integer=True)
    if op.averages:
        count = np.array(float(length))
        others = padded_counts(length) | by_reciprocal(count)
        for axis in axes[::-1] if len(axes) > 1 else ():
            text = f"The sum is divided by the size of only one reduced axis: axis {axis}"
            others[text] = partial(np.array, x.stored.shape[axis])
        count = step("the count", count, others)
        stored = total + x.tensor.offset * length
        others = {
            f"On the stored values, {lowered(text)}": partial(
                lambda n: stored / n() - x.tensor.offset, n
            )
            for text, n in by_reciprocal(count).items()
            if x.tensor.offset
        }
        total = step("the mean in input steps", total / count, others)
    return (total * x.tensor.step).reshape(observed.shape)


def _product(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"]
    axes = op.reduced(x.stored.shape)
    first = tuple(slice(1) if axis in axes else slice(None) for axis in range(x.stored.ndim))
    others = _in_codes(observed, axes) if x.tensor.type.quantized else {}
    return step.over("the product", np.prod, x.real, axes, others)[first].reshape(observed.shape)


def _in_codes(observed: Observation, axes: Shape) -> Alternatives:
    """Products whose unused lanes or partial results have to be whole numbers of steps."""
    x, unit = observed.reading.inputs["input"], observed.tensor.step
    product, rows = x.real.prod(axes, keepdims=True), to_rows(x.centred.astype(float), axes)
    one, length = x.tensor.decode(x.tensor.encode(np.ones(1))).item(), rows.shape[1]

    def running(gain: float, last_gain: float) -> Array:
        total = rows[:, 0]
        for factor in rows.T[1:]:
            total = np.floor((total * factor * gain).round(9) + 0.5)
        return (total * last_gain).reshape(product.shape)

    text = "The product takes in unused lanes, which hold the code nearest to 1: {} that are {}"
    others: Alternatives = {
        text.format(extra, number(one)): partial(np.multiply, product, one**extra)
        for extra in sorted({-length % tile for tile in TILES[:5]} - {0})
    }
    # Kernels spread the rescaling evenly over the factors, so that no partial product overflows.
    even = x.tensor.step / unit ** (1 / length)
    text = "The product is rescaled and rounded to a whole number after each factor"
    return others | {text: partial(running, even, even * unit)}


FORMULAS: dict[type, Formula] = {Summing: _sum, ExtremeIndex: _extreme_index, ReduceProd: _product}
