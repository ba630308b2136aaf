"""Softmax and attention."""

from functools import partial

import numpy as np

from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.families.terms import likeliest_selections
from qvalidate.diagnose.hypothesis import lanes_left_over, tiles_below
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.ops.attention import Attention
from qvalidate.ops.softmax import Softmax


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


def _unmasked(length: int, step: Steps) -> Array:
    """How many lanes past the end of a row take part, as zeros."""
    text = "Lanes past the end of a row count as 0, not as minus infinity: {} after the {:,}"
    others = {text.format(n, length): partial(np.array, n) for n in lanes_left_over(length)}
    return step("the mask of a row's last lanes", np.array(0), others, is_final=True)


def _powers(
    x: Array, gain: float, axis: int, unmasked: Array, step: Steps
) -> tuple[Array, Array, Array]:
    """x less its row's maximum, e to that power, and the sum of those. x has its `gain` already."""

    def unscaled() -> Array:
        return (x / gain).max(axis, keepdims=True)

    early: Alternatives = {
        "The maximum is taken before the row is scaled by a negative factor": lambda: (
            unscaled() * gain
        ),
        "The row is scaled, but the maximum that is subtracted from it is not": unscaled,
    }
    peak = step.over("the row's maximum", np.max, x, (axis,), early)
    below = x - peak
    powers = step(
        "the exponential",
        _exp(below),
        {"The exponential has base 2, not e": lambda: 2**below},
    )
    online = "The running sum is not rescaled when the maximum grows: in tiles of {}"
    others: Alternatives = {
        online.format(tile): lambda tile=tile: _unrescaled(x, axis, tile).sum(axis, keepdims=True)
        for tile in tiles_below(x.shape[axis])
    }
    total = step.over("the sum of exponentials", np.sum, powers, (axis,), others)
    return below, powers, total + unmasked * np.exp(-peak) if unmasked else total


def _softmax(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"].real
    axis = op.axis % x.ndim
    text = "All axes from `axis` on are normalized together, as if they were flattened"
    flat = {text: lambda: x.reshape(*x.shape[:axis], -1)} if axis < x.ndim - 1 else {}
    x = step("the values of a row", x, flat, is_final=True)
    return _shares(observed.reading.op, x, axis, step).reshape(observed.shape)


def _shares(op: Softmax, x: Array, axis: int, step: Steps) -> Array:
    below, powers, total = _powers(x * op.beta, op.beta, axis, _unmasked(x.shape[axis], step), step)
    if op.log:
        logarithms = step("the input less its maximum", below) - step(
            "the logarithm of the sum",
            np.log(total),
            {
                "The logarithm of the sum has base 2": lambda: np.log2(total),
                "The logarithm of the sum has base 10": lambda: np.log10(total),
                "The sum is subtracted in place of its logarithm": lambda: total,
            },
        )
        text = "The logarithm is taken of the shares, which underflow in float32"
        late = {text: lambda: np.log((powers / total).astype(np.float32).astype(float))}
        return step("the logarithm", logarithms, late, is_final=True)
    online = "Earlier exponentials are not rescaled when the maximum grows: in tiles of {}"
    others: Alternatives = {
        online.format(tile): partial(_unrescaled, x * op.beta, axis, tile)
        for tile in tiles_below(x.shape[axis])
    }
    text = "`beta` is applied in the sum, but not in the numerator"
    others[text] = lambda: _exp(x - (x * op.beta).max(axis, keepdims=True))
    return step("the numerator", powers, others) * step("the reciprocal of the sum", 1 / total)


def _visible(observed: Observation) -> tuple[Array, Alternatives]:
    op, tensors = observed.reading.op, observed.reading.spec.tensors
    (first, stop), count = op.key_range(tensors), tensors["key"].shape[-2]
    keys, queries = np.arange(count), np.arange(len(first))[:, np.newaxis]
    band = (first <= keys) & (keys < stop)
    others: Alternatives = {
        text.format("keys"): lambda at=at: band * np.bincount(at, minlength=count)
        for text, at in likeliest_selections(count)
    }
    if op.causal:
        others["The causal mask hides the diagonal too"] = lambda: band & (keys < stop - 1)
        others["The causal mask shows one key too many"] = lambda: (first <= keys) & (keys <= stop)
        others["The causal mask is transposed"] = lambda: keys >= stop - 1
        for tile in tiles_below(max(count, len(queries))):
            for text, mask in {
                "hides only whole tiles, and nothing in the diagonal one": lambda t: (
                    keys // t <= (stop - 1) // t
                ),
                "hides the whole diagonal tile": lambda t: keys // t < (stop - 1) // t,
                "uses the query's index within its tile": lambda t: keys < stop - queries // t * t,
                "uses the key's index within its tile": lambda t: keys % t < stop,
                "uses both indices within their tiles": lambda t: keys % t <= queries % t,
                "is applied in every tile up to the diagonal one": lambda t: (
                    band & (keys % t <= queries % t)
                ),
            }.items():
                others[f"The causal mask {text}: tiles of {tile}"] = partial(mask, tile)
    return band, others


def _masked(observed: Observation, raw: Array, step: Steps) -> Array:
    op, inputs = observed.reading.op, observed.reading.inputs

    def capped(scores: Array) -> Array:
        return op.softcap * np.tanh(scores / op.softcap) if op.softcap else scores

    added = inputs["mask"].real if "mask" in inputs else np.zeros(1)
    if "mask" in inputs and op.mask != "additive":
        added = np.where(added, 0, -np.inf)
    band, ways = _visible(observed)
    hidden = np.log(step("which keys a query sees", band.astype(float), ways))
    scores = capped(raw) + added
    others: Alternatives = {
        f"Masked scores are {text}, in place of minus infinity": partial(np.where, band, scores, at)
        for text, at in (
            ("0", 0),
            ("about -10,000", -1e4),
            ("about -10,000 before they are scaled", -1e4 * op.scale),
        )
    }
    for amount in (100, 1000, 10_000):
        text = f"Masked scores are only lowered, not set to minus infinity: by {amount:,}"
        others[text] = partial(np.subtract, scores, amount * ~band)
    others["The mask is added before the scores are scaled"] = lambda: (
        capped(raw) + added * op.scale + hidden
    )
    others["The soft cap is applied after the mask"] = lambda: capped(raw + added + hidden)
    others["The soft cap is applied after the given mask"] = lambda: capped(raw + added) + hidden
    others["The soft cap is applied before the scores are scaled"] = lambda: (
        capped(raw / op.scale) * op.scale + added + hidden
    )
    return step("the masked score", scores + hidden, others)


def _starts_masked(masked: Array, tile: int, queries: int) -> Array:
    """Whether a row sees no key of the first tile that is visited. So many rows skip together."""
    first = (masked > -np.inf).argmax(-1) // tile
    if not queries:
        return first[..., np.newaxis] > 0
    starts = np.minimum.reduceat(first, range(0, first.shape[-1], queries), -1)
    return (first > starts.repeat(queries, -1)[..., : first.shape[-1]])[..., np.newaxis]


def _attention(observed: Observation, step: Steps) -> Array:
    op, inputs = observed.reading.op, observed.reading.inputs
    q, k, v = (inputs[name].real for name in ("input", "key", "value"))
    unmasked = _unmasked(k.shape[-2], step)
    if q.ndim > 2 and k.ndim > 2:
        k, v = (np.repeat(x, max(q.shape[-3] // x.shape[-3], 1), -3) for x in (k, v))
    scores = step("the score", step("the product of query and key", q @ k.mT) * op.scale)
    masked = _masked(observed, scores, step)
    axis = masked.ndim - 1
    _, powers, total = _powers(masked, op.scale, axis, unmasked, step)
    rescaled, both = "The weighted sum of values is", "Neither running sum is"
    online: Alternatives = {}
    for tile in tiles_below(masked.shape[-1]):
        stale = partial(_unrescaled, masked, axis, tile)
        when = f"rescaled when the maximum grows: in tiles of {tile}"
        online[f"{rescaled} not {when}"] = lambda s=stale: s() @ v
        online[f"{both} {when}"] = lambda s=stale: (
            s() @ v / s().sum(-1, keepdims=True) * total[..., :1]
        )
        text = "A row whose first keys are all masked gives NaN, since its running maximum is −inf"
        for queries, note in ((0, ""), (tile, ", from the first that a tile of queries sees")):
            online[f"{text}: in tiles of {tile}{note}"] = lambda t=tile, q=queries: np.where(
                _starts_masked(masked, t, q), np.nan, powers @ v
            )
    return step("the weighted sum of values", powers @ v, online) / total[..., :1]


FORMULAS: dict[type, Formula] = {Softmax: _softmax, Attention: _attention}
