"""Accounts of how the weights that a kernel sees differ from the true ones, the simplest first."""

from collections.abc import Callable, Iterator
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from qvalidate.diagnose.weights.matrix import NOUNS, PERIODS, Seen, Weights
from qvalidate.diagnose.wording import number, spans
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.packing import pack_bits, unpack_bits
from qvalidate.numerics.quantization import over_blocks, over_elements
from qvalidate.records.tensor import TensorInfo

_DECODING = "Check the masks, shifts, sign extension, offset and table that decode a weight."
_SCALING = "Check how each block's {} is found, unpacked and applied."
_ORDER = "Check the order in which weights are unpacked, against that of the {}."
_MOVABLE = (("code",), ("scale",), ("offset",), ("minimum",), Weights._fields[1:], Weights._fields)
_NEAR, _LISTED = 256, 4


class Misreading(NamedTuple):
    claim: str
    figures: str
    fix: str
    # The real weights that follow. Where no rule is known, they hold for the probed call alone.
    read: Callable[[Weights], Array] | Array


def misreadings(true: Weights, seen: Seen, dtype: DType, block: Shape) -> Iterator[Misreading]:
    wrong = seen.differs(true.real)
    for parts, axis in product(_MOVABLE, (1, 0)):
        yield from _moved(true, seen, parts, axis, 1 if "code" in parts else block[axis])
    if _may_lie_elsewhere(true, seen, wrong):
        return
    for how, sign in (("is left out", 0), ("has the wrong sign", -1)):
        claim, fix = f"the block's minimum {how}", _SCALING.format("minimum")
        yield Misreading(claim, "", fix, _changed("minimum", lambda m, sign=sign: sign * m))
    fix = _SCALING.format("scale")
    yield Misreading("the sign of the scale is lost", "", fix, _changed("scale", np.abs))
    codes = Seen(
        (seen.values - true.minimum) / true.scale + true.offset, abs(seen.doubt / true.scale)
    )
    yield from _recoded(true, codes, wrong)
    for part in Weights._fields[1:]:
        yield from _refitted(true, seen, part, block)
    yield from _other_bits(true, codes, wrong, dtype)


def _changed(part: str, change: Callable[..., Array]) -> Callable[[Weights], Array]:
    return lambda weights: weights._replace(**{part: change(getattr(weights, part))}).real


def _may_lie_elsewhere(true: Weights, seen: Seen, wrong: Array) -> bool:
    """Terms or outputs that are dropped, scaled or moved look like whole lines of such weights."""
    at = np.ix_(wrong.any(1), wrong.any(0))
    real, part = (
        (true.real * np.isfinite(seen.doubt))[at],
        Seen(seen.values[at], 2 * seen.doubt[at]),
    )
    for axis in (0, 1):
        gain = (part.values * real).sum(axis, keepdims=True) / (real**2).sum(axis, keepdims=True)
        if not part.differs(gain * real).any() or any(_moved(true, seen, Weights._fields, axis, 1)):
            return True
    return bool((wrong.any(0) & ~seen.differs(0 * seen.values).any(0)).any())


def _moved(
    true: Weights, seen: Seen, parts: tuple[str, ...], axis: int, size: int
) -> Iterator[Misreading]:
    """Some parts of each wrong line of weights are those of another line."""
    wrong = seen.differs(true.real)
    *lines, values, doubt = (np.moveaxis(a, axis, 0)[:, wrong.any(axis)] for a in (*true, *seen))
    own = np.arange(len(values))
    source = own.copy()
    for i in np.flatnonzero(wrong.any(1 - axis)):
        others = own[::size][max(i // size - _NEAR, 0) : i // size + _NEAR]
        named = zip(Weights._fields, lines, strict=True)
        mixed = Weights(*(line[others if name in parts else i] for name, line in named))
        if not len(fitting := others[~Seen(values[i], doubt[i]).differs(mixed.real).any(1)]):
            return
        source[i] = fitting[np.abs(fitting - i).argmin()]

    def read(weights: Weights) -> Array:
        return weights._replace(**{p: getattr(weights, p).take(source, axis) for p in parts}).real

    # Some line holds a given constant, or twice a given scale, by chance.
    taken, gains = true.code.take(source, axis)[wrong], np.log2(abs(read(true) / true.real)[wrong])
    if np.ptp(taken) == 0 or np.abs(gains - np.rint(gains[0])).max() < 1e-6:
        return
    what = {3: "scales and offsets", 4: "weights"}.get(len(parts), f"{parts[0]}s")
    noun, side = NOUNS[axis], ("output", "input")[axis]
    fix = _ORDER.format(side) if "code" in parts else _SCALING.format(parts[0])
    claim = f"some {noun}s get the {what} of other {noun if size == 1 else 'block'}s"
    figures = _sources(noun, source, size)
    if len(set(source)) == len(own) and np.array_equal(read(true), true.real.take(source, axis)):
        figures += f". An {side} in another order would look the same"
    yield Misreading(claim, figures, fix, read)


def _sources(noun: str, source: Array, size: int) -> str:
    shifts, start = source // size - np.arange(len(source)) // size, ""
    periods = (p for p in PERIODS if p < len(shifts) and (shifts[p:] == shifts[:-p]).all())
    if size == 1 and (period := next(periods, 0)):
        shifts, start = shifts[:period], f"of each {period}, "
        if period <= 8:
            return f"{start}they come in the order {', '.join(map(str, source[:period]))}"
    runs = []
    for (shift, _), group in groupby(
        range(len(shifts)), lambda i: (shifts[i], size > 1 and i // size)
    ):
        if shift and (run := list(group)):
            whose = f"block {source[run[0]] // size}, not {run[0] // size}"
            whose = whose if size > 1 else spans(source[run].tolist())
            runs.append(f"{noun}s {spans(run)} get those of {whose}")
    return start + _listed(runs)


def _listed(items: list[str]) -> str:
    return "; ".join(items if len(items) <= _LISTED else [*items[: _LISTED - 1], "...", items[-1]])


def _recoded(true: Weights, codes: Seen, wrong: Array) -> Iterator[Misreading]:
    """What is read follows from the code. One that does not occur goes with its neighbours."""
    keys, changed = (
        np.unique(true.code[np.ix_(wrong.any(1), wrong.any(0))]),
        np.unique(true.code[wrong]),
    )
    table = {key: key for key in keys}
    for key in changed:
        values, doubt = (part[wrong & (true.code == key)] for part in codes)
        table[key] = _plainest(np.sum(values / doubt**2) / np.sum(doubt**-2), doubt.min())
    if wrong.sum() >= 2 * len(changed):  # or else any weights would make a table
        shifts = np.array([*table.values()]) - keys
        pairs = _listed([f"{number(key)} as {number(table[key])}" for key in changed])
        read = _changed("code", lambda code: code + np.interp(code, keys, shifts))
        yield Misreading("some codes are read as other numbers", pairs, _DECODING, read)


def _plainest(value: float, doubt: float) -> float:
    """The number with the fewest binary places that is as near as that."""
    units = 2.0 ** -np.arange(40)
    rounded = np.rint(value / units) * units + 0.0
    return float(next(iter(rounded[np.abs(rounded - value) <= doubt]), value))


def _refitted(true: Weights, seen: Seen, part: str, block: Shape) -> Iterator[Misreading]:
    """The codes are right, and one number of some blocks is not."""

    def total(values: Array) -> Array:
        return over_elements(over_blocks(np.add, values, block), values.shape, block)

    old, wrong = getattr(true, part), seen.differs(true.real)
    slope = (_changed(part, lambda x: x + 1)(true) - true.real) * np.isfinite(seen.doubt)
    change = total(slope * (seen.values - true.real)) / total(slope**2)
    new = old + np.where(total(1 * wrong), change, 0)
    if old.any() and block != (1, 1):
        unit, term = at = tuple(np.argwhere(wrong)[0])
        figures = f"unit {unit} has {new[at]:.4g} in place of {old[at]:.4g} at term {term}"
        claim = f"the codes are right, and their {part} is wrong"
        yield Misreading(claim, figures, _SCALING.format(part), _changed(part, lambda _: new)(true))


def _other_bits(true: Weights, codes: Seen, wrong: Array, dtype: DType) -> Iterator[Misreading]:
    """Each wrong weight is plainly one other code, under the right scale and offset."""
    every = np.arange(2**dtype.bits, dtype=np.uint8)
    stored = unpack_bits(pack_bits(every, dtype.bits), dtype, every.shape)
    levels = TensorInfo(every.shape, dtype).decode(stored)[:, np.newaxis]
    fits = np.abs(levels - codes.values[wrong]) <= codes.doubt[wrong]
    old, new = (levels == true.code[wrong]).argmax(0), fits.argmax(0)
    if (fits & (levels != levels[new, 0])).any():
        return
    bits = [bit for bit in range(dtype.bits) if ((old ^ new) >> bit & 1).any()]
    claim = (
        f"bits {spans(bits)} of the code are" if bits[1:] else f"bit {spans(bits)} of the code is"
    )
    read, (unit, term) = true.code.copy(), np.argwhere(wrong)[0]
    read[wrong], (got, right) = levels[new, 0], (f"{c[0]:0{dtype.bits}b}" for c in (new, old))
    figures = f"unit {unit} has {got} in place of {right} at term {term}"
    yield Misreading(f"{claim} wrong", figures, _DECODING, true._replace(code=read).real)
