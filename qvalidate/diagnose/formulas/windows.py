"""Pooling, image filters and resizing."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.formulas.reductions import by_reciprocal
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.wording import lowered
from qvalidate.numerics.arrays import Array
from qvalidate.ops.filters import Box, Dilate, Erode, Median, Sobel
from qvalidate.ops.image import Gaussian5x5
from qvalidate.ops.pooling import Pool2d
from qvalidate.ops.resize import Resize
from qvalidate.ops.window import windows


def _pool(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"]
    slides, is_integer = op.slides(x.stored.shape), not x.tensor.type.is_float
    cells = windows(x.centred.astype(float), slides, -np.inf if op.function == "max" else 0)
    if op.function == "max":
        start = {
            "The maximum starts from stored 0": lambda: np.maximum(
                cells.max((3, 4), keepdims=True), -x.tensor.offset
            )
        }
        return (
            step.over("the window's maximum", np.max, cells, (3, 4), start)[:, :, :, 0, 0]
            * x.tensor.step
        )
    power = 2 if op.function == "l2" else 1
    total = step.over("the window's sum", np.sum, cells**power, (3, 4), is_integer=is_integer)
    if is_integer and x.tensor.offset and power == 1:
        inside = np.outer(*(s.cells(False) for s in slides))[
            ..., np.newaxis, np.newaxis, np.newaxis
        ]
        total = (
            step(
                "the window's sum of stored values",
                total + inside * x.tensor.offset,
                is_integer=True,
            )
            - inside * x.tensor.offset
        )
    rows, columns = (s.cells(op.count_padding) for s in slides)
    counts = np.outer(rows, columns)[..., np.newaxis].astype(float)
    others: Alternatives = {
        "The divisor counts the padding in rows only": lambda: np.outer(
            slides[0].cells(True), columns
        )[..., np.newaxis],
        "The divisor counts the padding in columns only": lambda: np.outer(
            rows, slides[1].cells(True)
        )[..., np.newaxis],
        "The divisor is the window's height squared": lambda: np.outer(rows, rows[:1])[
            ..., np.newaxis
        ],
        "The divisor is the window's width squared": lambda: (columns**2)[:, np.newaxis],
        "The divisor is the whole window's area": lambda: np.array(math.prod(op.kernel)),
    }
    total, counts = (
        total[:, :, :, 0, 0],
        step("the divisor", counts, others | by_reciprocal(counts)),
    )
    if power == 1:
        return step("the mean in input steps", total / counts) * x.tensor.step
    others = {
        "The mean square lacks its root": lambda: total / counts * x.tensor.step,
        "The sum of squares is divided after its root is taken": lambda: np.sqrt(total) / counts,
    }
    return step("the root mean square", np.sqrt(total / counts), others) * x.tensor.step


def _cells(observed: Observation) -> Array:
    op, image = observed.reading.op, observed.reading.inputs["input"].stored
    kernel = getattr(op, "kernel", (5, 5))
    return sliding_window_view(op.extended(image, kernel), kernel).astype(float)


def _extreme(reduce: Any, observed: Observation, step: Steps) -> Array:
    cells = _cells(observed)
    height, width = cells.shape[2:]
    cross = (np.arange(height)[:, np.newaxis] == height // 2) | (np.arange(width) == width // 2)
    others: Alternatives = {
        "The window is a cross, without its corners": lambda: reduce(cells[..., cross], -1)[
            ..., None, None
        ],
        "Each row of the window is reduced first, and then the results": lambda: reduce(
            reduce(cells, 3, keepdims=True), 2, keepdims=True
        ),
        "Each column of the window is reduced first, and then the results": lambda: reduce(
            reduce(cells, 2, keepdims=True), 3, keepdims=True
        ),
    }
    ranked = np.sort(cells.reshape(*cells.shape[:2], 1, -1))
    for rank in (height * width // 2 + d for d in (-1, 1) if reduce is np.median):
        text = f"Another rank of the sorted window is taken: {rank}, not {height * width // 2}"
        others[text] = partial(ranked.take, [rank], -1)
    return step.over("the window", reduce, cells, (2, 3), others)[..., 0, 0]


def _binomial(taps: int) -> Array:
    return np.array([math.comb(taps - 1, k) for k in range(taps)], float)


def _linear(observed: Observation, step: Steps) -> Array:
    op, cells = observed.reading.op, _cells(observed)
    height, width = cells.shape[2:]
    down, across = _binomial(height), _binomial(width)
    if isinstance(op, Box):
        down, across = np.ones(height), np.ones(width)
    elif isinstance(op, Sobel):
        slope = np.convolve(_binomial(height - 1), [-1, 1])
        down, across = (down, slope) if observed.name == "gradient_x" else (slope, across)
    first = step("the sum along each row", cells @ across, is_integer=True)
    total = step("the window's sum", first @ down, is_integer=True)
    if isinstance(op, Sobel):
        return total
    divisor, whole = down.sum() * across.sum(), np.floor if isinstance(op, Gaussian5x5) else np.rint
    others: Alternatives = {
        "The result is rounded down, not to nearest": lambda: np.floor(total / divisor),
        "The result is rounded to nearest, where it should be rounded down": lambda: np.floor(
            total / divisor + 0.5
        ),
    }
    for how, rule in (("cut", np.floor), ("rounded", lambda y: np.floor(y + 0.5))):
        for rows, a, b in ((cells, across, down), (cells.mT, down, across)):
            which = "rows" if a is across else "columns"
            text = f"The result of the first pass is {how} to 8 bits: {which} first"
            for last, more in ((whole, ""), (rule, ", and so is the second")):
                others[text + more] = partial(_in_passes, rows, a, b, rule, last)
    for text, near in by_reciprocal(divisor).items():
        others[f"After half the divisor is added, {lowered(text)}"] = partial(
            lambda near: np.floor((total + divisor // 2) / near()), near
        )
    quotient = total / step("the divisor", divisor, by_reciprocal(divisor))
    return step("the division", whole(quotient), others, is_final=True)


def _in_passes(cells: Array, first: Array, second: Array, rule: Any, last: Any) -> Array:
    return last(rule(cells @ first / first.sum()) @ second / second.sum())


def _positions(op: Resize, old: int, new: int) -> tuple[Array, Alternatives]:
    i = np.arange(new, dtype=float)
    half = 0.5 * (op.coordinates == "half_pixel")
    aligned = op.coordinates == "align_corners"
    ratio = (old - aligned) / max(new - aligned, 1)
    others: Alternatives = {
        "uses a ratio that is inverted": lambda: (i + half) / ratio - half,
        "uses a ratio that is cut to a whole number": lambda: (i + half) * math.floor(ratio) - half,
        "adds half a pixel, but does not take it off again": lambda: (i + 0.5) * ratio,
        "takes off half a pixel that was not added": lambda: i * ratio - 0.5,
        "uses the ratio (n − 1) / (m − 1)": lambda: (i + half) * (old - 1) / (new - 1) - half,
        "uses the ratio (n − 1) / m": lambda: (i + half) * (old - 1) / new - half,
        "uses the ratio n / (m − 1)": lambda: (i + half) * old / (new - 1) - half,
    }
    for bits in (4, 6, 7, 8, 10, 11, 12, 16):
        for how, rule in (("rounded", round), ("cut", math.floor)):
            coarse = rule(ratio * 2**bits) / 2**bits
            text = f"uses a ratio that is {how} to too few fractional bits: {bits}"
            others[text] = lambda coarse=coarse: (i + half) * coarse - half
    return (i + half) * ratio - half, others


def _resize(observed: Observation, step: Steps) -> Array:
    op, x = observed.reading.op, observed.reading.inputs["input"]
    values, sizes = x.centred.astype(float), list(zip(x.stored.shape[1:3], op.size, strict=True))
    (rows, down), (columns, across) = (_positions(op, *pair) for pair in sizes)
    others: Alternatives = {
        f"The source position {text}": lambda text=text: np.append(down[text](), across[text]())
        for text in down
    }
    others["Rows and columns use each other's ratio"] = lambda: np.concatenate(
        [
            _positions(op, *pair)[0][0] + np.arange(new) * np.diff(_positions(op, *pair)[0][:2])
            for pair, new in zip(sizes[::-1], op.size, strict=True)
        ]
    )
    both = np.split(step("the source position", np.append(rows, columns), others), [len(rows)])
    both = [
        step(f"the source {noun}", at) for noun, at in zip(("row", "column"), both, strict=True)
    ]
    if op.mode == "nearest":
        nudge, places = 0.5 * (op.coordinates != "asymmetric") + 1e-9, np.concatenate(both)
        rules: dict[str, Callable[..., Array]] = {
            "rounded down": np.floor,
            "rounded up": np.ceil,
            "rounded with ties to even": np.rint,
        }
        rules["rounded to nearest"] = lambda p: np.floor(p + 0.5)
        rules["rounded with ties downward"] = lambda p: np.ceil(p - 0.5)
        others = {
            f"The source position is {how}": partial(r, places.round(9)) for how, r in rules.items()
        }
        whole = step("the source index", np.floor(places + nudge), others, is_final=True).astype(
            int
        )
        values = values.take(whole[: len(rows)], 1, mode="clip").take(
            whole[len(rows) :], 2, mode="clip"
        )
        return values * x.tensor.step
    for axis, noun in ((2, "column"), (1, "row")):
        values = _blended(values, both[axis - 1], axis, noun, step)
    return values * x.tensor.step


def _blended(values: Array, places: Array, axis: int, noun: str, step: Steps) -> Array:
    last = values.shape[axis] - 1
    low = np.floor(places.clip(0, last)).astype(int)
    share = places.clip(0, last) - low
    others: Alternatives = {
        "The two weights of the blend are exchanged": lambda: 1 - share,
        "The position is not clamped to the image, so the blend extrapolates": lambda: places - low,
        "The weight comes from the position before it is clamped": lambda: places % 1,
    }
    for bits in (2, 3, 4, 5, 6, 7, 8):
        for how, rule in (("rounded", np.rint), ("cut", np.floor)):
            text = f"The weights of the blend are {how} to too few bits: {bits}"
            others[text] = partial(lambda rule, n: rule(share * n) / n, rule, 2**bits)
    # A kernel that has such a slip on both axes gets it here once for each.
    share = step("the weight of the blend", share, others)
    share = step(
        f"the weight of the next {noun}",
        share,
        {f"{k}, between {noun}s": v for k, v in others.items()},
    )
    share = share.reshape(-1, *[1] * (3 - axis))
    following = step(
        "the second pixel of the blend",
        values.take(low + 1, axis, mode="clip"),
        {
            "The pixel after the last is the first one": lambda: values.take(
                low + 1, axis, mode="wrap"
            )
        },
        is_final=True,
    )
    return step(
        f"the blend between {noun}s", values.take(low, axis) * (1 - share) + following * share
    )


FORMULAS: dict[type, Formula] = {
    Pool2d: _pool,
    Resize: _resize,
    Erode: partial(_extreme, np.min),
    Dilate: partial(_extreme, np.max),
    Median: partial(_extreme, np.median),
    **dict.fromkeys((Box, Gaussian5x5, Sobel), _linear),
}
