"""Softmax, attention, normalization and means."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from qvalidate.diagnose.families.steps import EPILOGUE, Formula, Steps
from qvalidate.diagnose.families.terms import selections
from qvalidate.diagnose.formulas.elementwise import activated
from qvalidate.diagnose.hypothesis import TILES
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.ops.attention import Attention
from qvalidate.ops.normalization import BatchNorm, L2Norm, RowNormalization
from qvalidate.ops.reduction import ExtremeIndex, ReduceProd, Summing
from qvalidate.ops.rows import row_length, to_rows
from qvalidate.ops.softmax import Softmax

Alternatives = dict[str, Callable[[], Array]]


def _tiles(length: int) -> list[int]:
    return [tile for tile in TILES if 2 < tile < length]


def _exp(x: Array) -> Array:
    """With the range of float32, so that a wrong maximum shows as it does in a kernel."""
    powers = np.exp(x)
    return np.where(
        powers > 3.4e38, np.inf, np.where(powers < 1e-37, powers.astype(np.float32), powers)
    )


def _unrescaled(x: Array, axis: int, tile: int) -> Array:
    """The powers of an online softmax, each against the running maximum of its own time."""
    ends = np.minimum((np.arange(x.shape[axis]) // tile + 1) * tile, x.shape[axis]) - 1
    return np.nan_to_num(np.exp(x - np.maximum.accumulate(x, axis).take(ends, axis)))


def _powers(x: Array, axis: int, step: Steps) -> tuple[Array, Array, Array]:
    """x less its row's maximum, e to that power, and the sum of those."""
    below = x - step.over("the row's maximum", np.max, x, (axis,))
    powers = step(
        "the exponential",
        _exp(below),
        {"The exponential has base 2, not e": lambda: 2**below},
    )
    online = "The running sum is not rescaled when the maximum grows: in tiles of {}"
    others: Alternatives = {
        online.format(tile): lambda tile=tile: _unrescaled(x, axis, tile).sum(axis, keepdims=True)
        for tile in _tiles(x.shape[axis])
    }
    return below, powers, step.over("the sum of exponentials", np.sum, powers, (axis,), others)


def _softmax(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"].real
    axis = op.axis % x.ndim
    below, powers, total = _powers(x * op.beta, axis, step)
    if op.log:
        return step("the input less its maximum", below) - step(
            "the logarithm of the sum",
            np.log(total),
            {
                "The logarithm of the sum has base 2": lambda: np.log2(total),
                "The logarithm of the sum has base 10": lambda: np.log10(total),
                "The sum is subtracted in place of its logarithm": lambda: total,
            },
        )
    online = "Earlier exponentials are not rescaled when the maximum grows: in tiles of {}"
    others: Alternatives = {
        online.format(tile): partial(_unrescaled, x * op.beta, axis, tile)
        for tile in _tiles(x.shape[axis])
    }
    return step("the numerator", powers, others) * step("the reciprocal of the sum", 1 / total)


def _visible(observed: Observation) -> tuple[Array, Alternatives]:
    op, tensors = observed.reading.op, observed.reading.spec.tensors
    (first, stop), count = op.key_range(tensors), tensors["key"].shape[-2]
    keys, queries = np.arange(count), np.arange(len(first))[:, np.newaxis]
    band = (first <= keys) & (keys < stop)
    others: Alternatives = {
        text.format("keys"): lambda at=at: band * np.bincount(at, minlength=count)
        for text, bits, at in selections(count)
        if bits <= 4
    }
    if op.causal:
        others["The causal mask hides the diagonal too"] = lambda: band & (keys < stop - 1)
        others["The causal mask shows one key too many"] = lambda: (first <= keys) & (keys <= stop)
        others["The causal mask is transposed"] = lambda: keys >= stop - 1
        for tile in _tiles(max(count, len(queries))):
            for text, mask in {
                "hides only whole tiles, and nothing in the diagonal one": lambda t: (
                    keys // t <= (stop - 1) // t
                ),
                "hides the whole diagonal tile": lambda t: (
                    keys // t < np.maximum((stop - 1) // t, 1)
                ),
                "uses the query's index within its tile": lambda t: keys < stop - queries // t * t,
                "uses the key's index within its tile": lambda t: keys % t < stop,
                "uses both indices within their tiles": lambda t: keys % t <= queries % t,
                "is applied in every tile up to the diagonal one": lambda t: (
                    band & (keys % t <= queries % t)
                ),
            }.items():
                others[f"The causal mask {text}: tiles of {tile}"] = partial(mask, tile)
    return band, others


def _attention(observed: Observation, step: Steps) -> Array:
    op, inputs = observed.reading.op, observed.reading.inputs
    q, k, v = (inputs[name].real for name in ("input", "key", "value"))
    if q.ndim > 2 and k.ndim > 2:
        k, v = (np.repeat(x, max(q.shape[-3] // x.shape[-3], 1), -3) for x in (k, v))
    scores = step("the score", step("the product of query and key", q @ k.mT) * op.scale)
    if op.softcap:
        scores = op.softcap * np.tanh(scores / op.softcap)
    if "mask" in inputs:
        mask = inputs["mask"].real
        scores = scores + (mask if op.mask == "additive" else np.where(mask, 0, -np.inf))
    band, others = _visible(observed)
    counts = step("which keys a query sees", band.astype(float), others)
    masked = step(
        "the masked score",
        scores + np.log(counts),
        {
            f"Masked scores are {text}, in place of minus infinity": partial(
                np.where, band, scores, at
            )
            for text, at in (("0", 0), ("about -10,000", -1e4))
        },
    )
    axis = masked.ndim - 1
    _, powers, total = _powers(masked, axis, step)
    rescaled, both = "The weighted sum of values is", "Neither running sum is"
    online: Alternatives = {}
    for tile in _tiles(masked.shape[-1]):
        stale = partial(_unrescaled, masked, axis, tile)
        when = f"rescaled when the maximum grows: in tiles of {tile}"
        online[f"{rescaled} not {when}"] = lambda s=stale: s() @ v
        online[f"{both} {when}"] = lambda s=stale: (
            s() @ v / s().sum(-1, keepdims=True) * total[..., :1]
        )
    return step("the weighted sum of values", powers @ v, online) / total[..., :1]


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

    count = step("the count that divides the sums", np.array(float(length)), _padded_counts(length))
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
    for extra in {-length % tile for tile in TILES[:7]} - {0}:
        text = f"Lanes of zeros past the row's end each add mean² to the variance's sum: {extra}"
        others[text] = partial(lambda extra: (total + extra * mean**2) / count, extra)
    variance = step("the variance", total / count, others)
    return _affine(observed, x, mean, _inverse_root(variance, op.epsilon, step), step)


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

    for tile in _tiles(length):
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


def _padded_counts(length: int) -> Alternatives:
    text = "The sum is divided by the padded length: {:,}, not {:,}"
    sizes = {length + -length % tile for tile in TILES[:8]} - {length}
    return {text.format(size, length): partial(np.array, size) for size in sorted(sizes)}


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
        count = step("the count", np.array(float(length)), _padded_counts(length))
        total = step("the mean in input steps", total / count)
    return (total * x.tensor.step).reshape(observed.shape)


def _product(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"]
    axes = op.reduced(x.stored.shape)
    first = tuple(slice(1) if axis in axes else slice(None) for axis in range(x.stored.ndim))
    return step.over("the product", np.prod, x.real, axes)[first].reshape(observed.shape)


FORMULAS: dict[type, Formula] = {
    Softmax: _softmax,
    Attention: _attention,
    BatchNorm: _batch_norm,
    RowNormalization: _row_norm,
    Summing: _sum,
    ExtremeIndex: _extreme_index,
    ReduceProd: _product,
}
