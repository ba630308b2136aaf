"""Rotary embeddings and gated activations."""

from functools import partial

import numpy as np

from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.formulas.elementwise import activated
from qvalidate.diagnose.hypothesis import tiles_below
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.ops.gated import GatedActivation
from qvalidate.ops.rotary import RotaryEmbedding


def _gated(observed: Observation, step: Steps) -> Array:
    op = observed.reading.op
    gate, other = (x.real for x in op.factors(observed.reading.inputs))
    gate, other = step("the gate", gate), step("the other factor", other)
    value = op(gate) if op.bounds else activated(op, gate, observed, step)
    others: Alternatives = {
        "The activation is applied to the product, not to the gate": lambda: op(gate * other),
        "The activation is applied to both factors": lambda: value * op(other),
        "The activated gate is added to the other factor": lambda: value + other,
    }
    return step("the product", step("the activated gate", value) * other, others, is_final=True)


def _positions(observed: Observation, step: Steps) -> Array:
    inputs = observed.reading.inputs
    rows = inputs["input"].stored.shape[:-1]
    given = inputs["positions"].stored if "positions" in inputs else np.arange(rows[-1])
    others: Alternatives = {
        "Positions count from 1, not from 0": lambda: given + 1.0,
        "Positions run on from one head or batch into the next": lambda: np.arange(
            np.prod(rows)
        ).reshape(rows),
    }
    if given.size < np.prod(rows):
        text = "Positions are read in memory order, over and over, whatever their axes are"
        others[text] = lambda: np.resize(given, rows)
    if len(rows) > 1:
        text = "The position is the index on the axis before the sequence's"
        others[text] = lambda: np.arange(rows[-2])[:, np.newaxis]
    return step("the position", given.astype(float), others, is_integer=True)


def _rotations(observed: Observation, step: Steps) -> tuple[Array, Array]:
    op, inputs = observed.reading.op, observed.reading.inputs
    if op.tables:
        cos, sin = inputs["cos"].real, inputs["sin"].real
        if not op.positions:
            return cos, sin
        rows = _positions(observed, step).astype(int)
        return cos.take(rows, 0, mode="clip"), sin.take(rows, 0, mode="clip")
    pair, depth = np.arange(op.pairs), inputs["input"].stored.shape[-1]
    text = "The exponent of the frequencies"
    others: Alternatives = {
        f"{text} is divided by the whole depth, not by `rotary_dim`": lambda: 2 * pair / depth,
        f"{text} is i / `rotary_dim` for pair i, and lacks its factor of 2": lambda: (
            pair / op.pairs / 2
        ),
        f"{text} is divided by one less than the number of pairs": lambda: pair / (op.pairs - 1),
        f"{text} counts the pairs from 1": lambda: (pair + 1) / op.pairs,
    }
    for tile in tiles_below(op.pairs):
        others[f"{text} starts over in each tile: tiles of {tile}"] = partial(
            np.divide, pair % tile, op.pairs
        )
    exponent = step("the exponent of the frequencies", pair / op.pairs, others, is_final=True)
    frequency = step("the frequency", op.base**-exponent)
    angle = step("the angle", _positions(observed, step)[..., np.newaxis] * frequency)
    return np.cos(angle), np.sin(angle)


def _rotary(observed: Observation, step: Steps) -> Array:
    x, (first, second) = observed.reading.inputs["input"].real, observed.reading.op.members()
    cos, sin = _rotations(observed, step)
    exchanged = {"Cosine and sine are exchanged": lambda: np.array([sin, cos])}
    cos, sin = step("the rotation", np.array([cos, sin]), exchanged, is_final=True)
    cos, sin = step("the cosine", cos), step("the sine", sin)
    a, b, y = x[..., first], x[..., second], x.copy()
    added = {"The first value of a pair adds its sine term": lambda: a * cos + b * sin}
    y[..., first] = step("the first value of a pair", a * cos - b * sin, added, is_final=True)
    others: Alternatives = {
        "The second value of a pair uses the first after that has been rotated": lambda: (
            y[..., first] * sin + b * cos
        ),
        "The second value of a pair subtracts its sine term": lambda: b * cos - a * sin,
    }
    y[..., second] = step("the second value of a pair", a * sin + b * cos, others, is_final=True)
    return y


FORMULAS: dict[type, Formula] = {GatedActivation: _gated, RotaryEmbedding: _rotary}
