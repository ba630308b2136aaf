"""Domains for operators whose bugs hide at particular values, which uniform data rarely hits."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.operator import Domain, Sampler
from qvalidate.records.tensor import TensorInfo


def drawn_by(values: Sampler) -> Domain:
    """For an unquantized tensor. On the range from 0 to 1, a position is the value itself."""
    return Domain(0, 1, integers=(0, 1), sampler=values, in_parts=True)


def _around_zero(tensor: TensorInfo) -> tuple[Domain, float]:
    """A domain for floats or codes, and the position of real 0 in it."""
    if tensor.scale is None:
        return Domain(balanced=True), 0.5
    dtype = tensor.type
    return Domain(), (tensor.offset - dtype.lowest) / (dtype.highest - dtype.lowest)


def divisors(tensor: TensorInfo) -> Domain:
    """Values of both signs that keep clear of 0."""
    if not (tensor.type.quantized or tensor.type.is_float):
        # Not −1 either: the lowest integer over −1 traps.
        small = [n for n in range(-12, 13) if n >= tensor.type.lowest and n not in (-1, 0)]
        return drawn_by(lambda random, shape: random.choice(small, shape))
    domain, zero = _around_zero(tensor)
    below, above = max(0, zero - 0.1), max(0, 0.9 - zero)

    def positions(random: Generator, shape: Shape) -> Array:
        draws = random.uniform(0, below + above, shape)
        return np.where(draws < below, draws, draws + 1 - below - above)

    return domain._replace(sampler=positions, in_parts=True)


def often_tied(tensor: TensorInfo, first: Sequence[float]) -> Domain:
    """Starts at the positions `first`; then over half the values are one number, or next to it.

    Under different scales, the only number that two quantized operands share is 0.
    """
    dtype = tensor.type
    domain, tie = _around_zero(tensor) if dtype.quantized else (Domain(), 13 / 16)
    step = dtype.unit_roundoff / 2 if dtype.is_float else 1 / (dtype.highest - dtype.lowest)

    def positions(random: Generator, shape: Shape) -> Array:
        near = tie + step * random.choice([-1, 0, 0, 0, 0, 1], shape)
        draws = np.where(random.random(shape) < 0.6, near, random.random(shape))
        draws.flat[: len(first)] = first
        draws.flat[-1] = tie
        return draws

    return domain._replace(sampler=positions, in_parts=True)
