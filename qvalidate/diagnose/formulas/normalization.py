"""Normalization, by given statistics or by those of each row."""

from functools import partial
from itertools import combinations

import numpy as np

from qvalidate.diagnose.families.steps import (
    EPILOGUE,
    Alternatives,
    Formula,
    Steps,
    split_into_tiles,
)
from qvalidate.diagnose.formulas.elementwise import activated
from qvalidate.diagnose.formulas.reductions import padded_counts
from qvalidate.diagnose.hypothesis import lanes_left_over, tiles_below
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.ops.group_norm import GroupNorm
from qvalidate.ops.normalization import BatchNorm, L2Norm, RowNormalization
from qvalidate.ops.rows import from_rows, row_length, to_rows


def _inverse_root(variance: Array, epsilon: float, step: Steps) -> Array:
    return step(
        "the reciprocal of the deviation",
        1 / np.sqrt(variance + epsilon),
        {
            "Epsilon is added outside the square root": lambda: 1 / (np.sqrt(variance) + epsilon),
            "Epsilon is a lower limit of the variance, and is not added to it": lambda: (
                1 / np.sqrt(np.maximum(variance, epsilon))
            ),
            "Epsilon is subtracted from the variance": lambda: 1 / np.sqrt(variance - epsilon),
            "The variance is used without its square root": lambda: 1 / (variance + epsilon),
            "The input is multiplied by the deviation, not divided": lambda: np.sqrt(
                variance + epsilon
            ),
        },
    )


def _affine(observed: Observation, x: Array, mean: Array, inverse: Array, step: Steps) -> Array:
    op, inputs = observed.reading.op, observed.reading.inputs
    gamma, beta = (op.spread(inputs, name) for name in ("gamma", "beta"))
    normal = step("the normalized value", (x - mean) * inverse)
    return step(
        "the scaled and shifted value",
        normal * gamma + beta,
        {
            "Beta is added before gamma is applied": lambda: (normal + beta) * gamma,
            "The mean is in the variance, but is not subtracted from the input": lambda: (
                x * inverse * gamma + beta
            ),
            "The folded shift lacks gamma: it is beta − mean / deviation": lambda: (
                x * inverse * gamma + beta - mean * inverse
            ),
            "The folded shift lacks the deviation: it is beta − mean × gamma": lambda: (
                x * inverse * gamma + beta - mean * gamma
            ),
            "The mean is subtracted after the scaling, not before": lambda: (
                x * inverse * gamma + beta - mean
            ),
        },
    )


def _batch_norm(observed: Observation, step: Steps) -> Array:
    op, inputs = observed.reading.op, observed.reading.inputs
    mean, variance = (op.spread(inputs, name) for name in ("mean", "variance"))
    x, inverse = inputs["input"].real, _inverse_root(variance, op.epsilon, step)
    shifted, beta = _affine(observed, x, mean, inverse, step), op.spread(inputs, "beta")
    early = {
        "The activation is applied before beta is added": lambda: (
            op.activation(shifted - beta) + beta
        )
    }
    return step(EPILOGUE, activated(op.activation, shifted, observed, step), early, is_final=True)


def _row_norm(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"].real
    own = op.row_axes(x.shape)
    if isinstance(op, GroupNorm):
        x, own = _grouped(op, x, step), (1, 3)
    sets = (axes for n in range(x.ndim) for axes in combinations(range(x.ndim), n + 1))
    text = "The statistics are taken over other axes: {} in place of {}"
    choices = {text.format(list(a), list(own)): partial(np.array, a) for a in sets if a != own}
    axes = tuple(step("the axes of a row", np.array(own), choices, is_final=True).tolist())
    length = row_length(x.shape, axes)

    def average(values: Array) -> Array:
        return values.mean(axes, keepdims=True)

    def one_pass(dtype: str) -> Array:
        narrow = x.astype(dtype)
        return (average(narrow * narrow) - average(narrow) ** 2).astype(float)

    count = step("the count that divides the sums", np.array(float(length)), padded_counts(length))
    mean, others = np.zeros(1), Alternatives()
    if op.centres:
        mean = step("the mean", step.over("the sum for the mean", np.sum, x, axes) / count)
        others["The variance is the mean square, with no mean subtracted"] = lambda: average(x * x)
        others["The variance is E[x²] − mean, where the mean lacks its square"] = lambda: (
            average(x * x) - mean
        )
        for dtype in ("float32", "float16"):
            text = f"The variance is E[x²] − mean² in {dtype}, which cancels to too few bits"
            others[text] = partial(one_pass, dtype)
    else:
        others["The mean is subtracted before the squares are summed"] = lambda: x.var(
            axes, keepdims=True
        )
    squares = step(
        "each square", (x - mean) ** 2, {"Sizes are summed, not squares": lambda: np.abs(x - mean)}
    )
    total = step.over("the sum of squares", np.sum, squares, axes)
    if isinstance(op, L2Norm):
        floor = op.epsilon
        return x / step(
            "the norm",
            np.sqrt(np.maximum(total, floor)),
            {
                "Epsilon is added to the sum of squares, and is not its lower limit": lambda: (
                    np.sqrt(total + floor)
                ),
                "Epsilon limits the norm, not the sum of squares": lambda: np.maximum(
                    np.sqrt(total), floor
                ),
                "Epsilon is added outside the square root": lambda: np.sqrt(total) + floor,
                "The sum of squares is used without its square root": lambda: np.maximum(
                    total, floor
                ),
                "The input is divided by the sum of its sizes": lambda: average(np.abs(x)) * length,
            },
        )
    others["The variance divides by one less than the count"] = lambda: total / (length - 1)
    others["The sum of squares is not divided by the count"] = lambda: total
    for extra in lanes_left_over(length):
        text = f"Lanes of zeros past the row's end each add mean² to the variance's sum: {extra}"
        others[text] = partial(lambda extra: (total + extra * mean**2) / count, extra)
    for tile in tiles_below(length) if op.centres else ():
        text = "The variances of tiles are merged without the differences between their means"
        others[f"{text}: tiles of {tile}"] = partial(_within_tiles, x, axes, tile)
    inverse = _inverse_root(step("the variance", total / count, others), op.epsilon, step)
    if isinstance(op, GroupNorm):
        parts = (np.broadcast_to(part, x.shape) for part in (x, mean, inverse))
        x, mean, inverse = (_ungrouped(part, observed.shape, step) for part in parts)
    return _affine(observed, x, mean, inverse, step)


def _within_tiles(x: Array, axes: Shape, tile: int) -> Array:
    rows = to_rows(x, axes)
    tiles = split_into_tiles(rows, tile)
    total = sum(part.var(1, keepdims=True) * part.shape[1] for part in tiles)
    return from_rows(np.broadcast_to(total, rows.shape), x.shape, axes) / rows.shape[1]


def _grouped(op: GroupNorm, x: Array, step: Steps) -> Array:
    return x[..., _channel_order(op.groups, x.shape[-1], step)].reshape(op.by_group(x.shape))


def _ungrouped(values: Array, shape: Shape, step: Steps) -> Array:
    order = _channel_order(values.shape[2], shape[-1], step)
    return values.reshape(shape)[..., np.argsort(order)]


def _channel_order(groups: int, channels: int, step: Steps) -> Array:
    order = np.arange(channels)
    text = "Channels are dealt to the groups in turn, not in consecutive runs"
    dealt = {text: lambda: order.reshape(-1, groups).T.ravel()}
    return step("the channels of a group", order, dealt, is_final=True)


FORMULAS: dict[type, Formula] = {BatchNorm: _batch_norm, RowNormalization: _row_norm}
