"""Windows whose cells outside the input hold something else than they should."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from qvalidate.diagnose.fitting import fitted
from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.reading import Reading
from qvalidate.diagnose.wording import number
from qvalidate.numerics.arrays import Array
from qvalidate.records.verdict import TERMS_MISCOUNTED

Widths = list[tuple[int, int]]
Filler = Callable[..., Array]  # of the input, the widths of its border, and the observation

_FIX = "Check how the border is filled, or the test that keeps a window inside the input."
_MODES = {
    "edge": "the nearest edge cell",
    "reflect": "a mirror image without the edge cell",
    "symmetric": "a mirror image with the edge cell",
    "wrap": "the opposite side of the input",
}


def border_widths(reading: Reading) -> Widths:
    """How far windows reach outside the input, on each axis. Empty if the operator has none."""
    op, shape = reading.op, reading.shapes["input"]
    if hasattr(op, "slides"):
        return [(0, 0), *((s.before, s.overhang) for s in op.slides(shape)), (0, 0)]
    if hasattr(op, "border") and not hasattr(op, "levels"):
        return [(size // 2, size // 2) for size in getattr(op, "kernel", (5, 5))]
    return []


def borders(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    widths = border_widths(observed.reading)
    spatial = [axis for axis, sides in enumerate(widths) if any(sides)]
    if not spatial:
        return
    tensor = observed.case.tensors["input"]
    for axes in [spatial, *([axis] for axis in spatial if len(spatial) > 1)]:
        holding = partial(_holding, axes, axes is not spatial)
        for mode, text in _MODES.items():
            yield holding(text, 7, lambda x, widths, _, mode=mode: np.pad(x, widths, mode))
        yield holding("their neighbours in memory", 7, _running_on, reads_beyond=True)
        yield holding("real 0", 7, partial(_constant, lambda _: 0.0))
        if not tensor.type.is_float:
            for text, code in _CODES.items():
                yield holding(text, 8, partial(_constant, partial(_real, code)))

    def constant(value: float) -> Hypothesis:
        def told(observed: Observation) -> str:
            tensor = observed.case.tensors["input"]
            stored = f", which is stored as {number(value + tensor.offset)}"
            real = number(value * tensor.step)
            return f"another constant: real {real}{stored * tensor.type.quantized}"

        real = partial(_real, lambda o: value + o.case.tensors["input"].offset)
        return _holding(spatial, False, told, 6, partial(_constant, real))

    if not hasattr(observed.case.op, "border"):
        yield from fitted(series, constant, 0, 16)


_CODES: dict[str, Callable[[Observation], float]] = {
    "stored 0": lambda o: 0,
    "the input's offset negated": lambda o: -o.case.tensors["input"].offset,
    "twice the input's offset": lambda o: 2 * o.case.tensors["input"].offset,
    "the output's offset": lambda o: o.tensor.offset,
    "the weights' offset": lambda o: o.case.tensors["weights"].offset,
    "the type's lowest value": lambda o: o.case.tensors["input"].type.lowest,
    "the type's highest value": lambda o: o.case.tensors["input"].type.highest,
}


def _real(code: Callable[[Observation], float], observed: Observation) -> float:
    tensor = observed.case.tensors["input"]
    return (code(observed) - tensor.offset) * tensor.step


def _constant(value: Callable[[Observation], float], x: Array, widths: Widths, o: Any) -> Array:
    return np.pad(x, widths, constant_values=value(o))


def _running_on(x: Array, widths: Widths, _: Observation) -> Array:
    sides = zip(x.shape, widths, strict=True)
    indices = np.ix_(*(np.arange(-before, size + after) for size, (before, after) in sides))
    strides = np.cumprod([1, *x.shape[:0:-1]])[::-1]
    return x.take(sum(i * stride for i, stride in zip(indices, strides, strict=True)), mode="clip")


def _soundly(x: Array, widths: Widths, op: Any) -> Array:
    if getattr(op, "border", "constant") != "constant":
        return np.pad(x, widths, "edge")
    skipped = getattr(op, "function", "") == "max"
    return np.pad(x, widths, constant_values=-1e30 if skipped else getattr(op, "border_value", 0))


def _holding(
    axes: list[int], named: bool, what: Any, bits: float, filler: Filler, **traits: Any
) -> Hypothesis:
    def predict(observed: Observation) -> Prediction:
        reading, op = observed.reading, observed.reading.op
        widths = border_widths(reading)
        own = [sides if axis in axes else (0, 0) for axis, sides in enumerate(widths)]
        rest = [(0, 0) if axis in axes else sides for axis, sides in enumerate(widths)]
        wide = reading.with_real("input", lambda x: _soundly(filler(x, own, observed), rest, op))
        if hasattr(op, "border"):
            sides = zip(widths, observed.shape, strict=True)
            centre = tuple(slice(before, before + size) for (before, _), size in sides)
            return Prediction.of(wide.reference(observed.name)).mapped(lambda y: y[centre])
        unpadded = wide.with_parameters(padding=(0,) * len(op.padding))
        found = unpadded.answer(observed.name, observed.shape)
        if getattr(op, "function", "") != "avg":
            return found
        # Only the sum takes the cells in. The divisor stays that of the case.
        rows, columns = (
            s.kernel / s.cells(op.count_padding) for s in op.slides(reading.shapes["input"])
        )
        gain, zero = np.outer(rows, columns)[..., np.newaxis], observed.tensor.zero_point
        return replace(found, known=None).mapped(lambda y: (y - zero) * gain + zero)

    def claim(observed: Observation) -> str:
        where = f" along axis {axes[0]}" * named
        held = what if isinstance(what, str) else what(observed)
        return f"Cells outside the input{where} take part, and hold {held}"

    return Hypothesis(TERMS_MISCOUNTED, claim, _FIX, bits + 2 * named, predict, **traits)
