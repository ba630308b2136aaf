"""The right answer to inputs that are exchanged, misread or taken from the wrong places."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations

import numpy as np

from qvalidate.diagnose.fitting import fitted, recognized
from qvalidate.diagnose.hypothesis import Hypothesis, misreading
from qvalidate.diagnose.indexing import Rearrangement, along_axes, in_memory
from qvalidate.diagnose.observation import Series
from qvalidate.diagnose.reading import Reading
from qvalidate.diagnose.recipes import is_quantity
from qvalidate.diagnose.wording import number
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.dtypes import BF16, F16
from qvalidate.records.tensor import Operand, TensorInfo

_REAL: dict[str, tuple[float, Callable[[Array], Array]]] = {
    "left out, or taken as 0": (6, np.zeros_like),
    "left out, or taken as 1": (6.5, np.ones_like),
    "negated": (8, np.negative),
    "taken without its sign": (9, np.abs),
    "taken as 0 where it is negative": (9, lambda x: np.maximum(x, 0)),
    "squared": (9, np.square),
    "under a root": (9, np.sqrt),
    "inverted": (9, np.reciprocal),
    "skipped where it is NaN, as by fmax": (6, lambda x: np.where(np.isnan(x), -np.inf, x)),
    "skipped where it is NaN, as by fmin": (6, lambda x: np.where(np.isnan(x), np.inf, x)),
    "taken as 0 where it is NaN": (9, lambda x: np.where(np.isnan(x), 0, x)),
}


def operands(series: Series) -> Iterator[Hypothesis]:
    """Whole inputs that are mistaken for others, or whose values are."""
    inputs = series.first.reading.inputs
    for a, b in permutations(inputs, 2):
        fix = f"Check the order in which `{a}` and `{b}` are passed and used."
        if inputs[a].stored.size == inputs[b].stored.size or series.first.case.op.broadcasts:
            for whole, what in ((True, ""), (False, "the stored values of ")):
                if a < b:
                    edit = partial(_replaced, {a: b, b: a}, whole)
                    yield misreading(f"with {what}`{a}` and `{b}` exchanged", fix, 6 - whole, edit)
                edit = partial(_replaced, {a: b}, whole)
                yield misreading(f"with {what}`{b}` in place of `{a}`", fix, 8 - whole, edit)
    for name, operand in inputs.items():
        fix = f"Check how `{name}` is passed, loaded and converted."
        for how, (bits, change) in _REAL.items():
            edit = partial(Reading.with_real, name=name, change=change)
            yield misreading(f"with `{name}` {how}", fix, bits, edit)
        for how, edit_codes in _misread_types(operand.tensor):
            yield misreading(f"with `{name}` {how}", fix, 6.8, partial(_recast, name, edit_codes))
        if (
            operand.stored.itemsize != inputs["input"].stored.itemsize
            and not operand.tensor.blocking
        ):
            how = f"with the bytes of `{name}` read as {inputs['input'].tensor.type}"
            yield misreading(how, fix, 7, partial(_reinterpreted, name), reads_beyond=True)
        if not is_quantity(name, operand.tensor) and operand.tensor.type.lowest < 0:
            yield from _other_indices(name, series)
        yield from fitted(series, partial(_scaled, name), 1, 0.25)
        # Anything else that is added to a sum would look the same as a shift of its bias.
        if not operand.tensor.type.quantized and name != "bias":
            yield from fitted(series, partial(_shifted, name), 0, 1)


def _replaced(sources: dict[str, str], whole: bool, reading: Reading) -> Reading:
    given = reading.inputs
    for name, source in sources.items():
        stored = given[source].stored
        if not reading.op.broadcasts:
            stored = stored.reshape(given[name].stored.shape)
        reading = reading.with_operand(name, given[source if whole else name].holding(stored))
    return reading


def _other_indices(name: str, series: Series) -> Iterator[Hypothesis]:
    def changed(how: str, change: Callable[..., Array]) -> Hypothesis:
        edit = partial(Reading.with_stored, name=name, change=change)
        return misreading(f"with {how}", f"Check how `{name}` becomes an address.", 8, edit)

    for step in (1, -1):
        yield changed(f"`{name}` off by one: {step:+}", partial(np.add, step))
    for size in {n + d for n in series.first.reading.shapes["input"] for d in (0, -1)}:
        told = f"negative `{name}` counted from another end: {size} is added to them"
        yield changed(told, lambda x, size=size: np.where(x < 0, x + size, x))


def _reinterpreted(name: str, reading: Reading) -> Reading:
    (tensor, stored), like = reading.inputs[name], reading.inputs["input"]
    memory = stored.tobytes().ljust(stored.size * like.stored.itemsize, b"\0")
    values = np.frombuffer(memory, like.stored.dtype, stored.size).reshape(stored.shape)
    return reading.with_operand(name, Operand(tensor._replace(type=like.tensor.type), values))


def _scaled(name: str, factor: float) -> Hypothesis:
    return misreading(
        lambda observed: f"with `{name}` multiplied by a factor: {recognized(factor, observed)}",
        f"Check what scales `{name}`, and how often it is applied.",
        8,
        lambda reading: reading.with_real(name, lambda real: real * factor),
    )


def _shifted(name: str, amount: float) -> Hypothesis:
    return misreading(
        f"with a constant added to `{name}`: {number(amount)}",
        f"Check what is added to `{name}`.",
        8,
        lambda reading: reading.with_real(name, lambda real: real + amount),
    )


def wrapped(values: Array, bits: int, signed: bool = True) -> Array:
    half = 2.0 ** (bits - 1) * signed
    return (values + half) % 2.0**bits - half


def _misread_types(tensor: TensorInfo) -> Iterator[tuple[str, Callable[[Operand], Array]]]:
    """Each gives stored values, which may lie outside the type."""
    dtype = tensor.type
    if dtype in (F16, BF16):
        other = BF16 if dtype is F16 else F16
        yield f"read as {other}", lambda x: x.stored.view(other.storage).astype(float)
    if dtype.is_float:
        for bits in (32, 16, 8):
            limit = 2.0 ** (bits - 1)
            yield f"limited to the range of an int{bits}", partial(_limited, -limit, limit - 1)
            yield f"passed through an int{bits}, in which it wraps", partial(_cut, bits, True)
            yield f"passed through an int{bits}, in which it overflows", partial(_overflowed, limit)
        return
    signed = dtype.lowest < 0
    yield f"read as {'unsigned' if signed else 'signed'}", partial(_cut, dtype.bits, not signed)
    yield "read with its top bit inverted", _top_bit_inverted
    for bits in (bits for bits in (8, 16, 32) if bits < dtype.bits):
        limit = 2.0 ** (bits - 1)
        yield f"cut to an int{bits}", partial(_cut, bits, True)
        yield f"cut to a uint{bits}", partial(_cut, bits, False)
        yield f"saturated to an int{bits}", partial(_limited, -limit, limit - 1)
    if signed:
        yield f"limited to ±{-dtype.lowest - 1:,}", partial(_limited, dtype.lowest + 1, np.inf)
    if dtype.bits > 8:
        yield "read in the other byte order", lambda x: x.stored.byteswap().astype(float)
    if np.any(tensor.offset):
        held = max(dtype.bits, 8)
        limit = 2.0 ** (held - 1)
        for how, change in (
            (f"wraps in an int{held}", lambda c: wrapped(c, held)),
            (f"wraps in a uint{held}", lambda c: wrapped(c, held, False)),
            (f"saturates in an int{held}", lambda c: c.clip(-limit, limit - 1)),
        ):
            yield f"less its offset held so that it {how}", partial(_centred, change)


def _cut(bits: int, signed: bool, x: Operand) -> Array:
    return wrapped(x.stored.astype(float), bits, signed)


def _overflowed(limit: float, x: Operand) -> Array:
    return np.where(np.abs(x.stored.astype(float)) >= limit, -limit, x.stored.astype(float))


def _top_bit_inverted(x: Operand) -> Array:
    dtype = x.tensor.type
    return wrapped(x.stored + 2.0 ** (dtype.bits - 1), dtype.bits, dtype.lowest < 0)


def _limited(low: float, high: float, x: Operand) -> Array:
    return x.stored.astype(float).clip(low, high)


def _centred(change: Callable[[Array], Array], x: Operand) -> Array:
    return change(x.centred.astype(float)) + x.tensor.zero_point


def _recast(name: str, codes: Callable[[Operand], Array], reading: Reading) -> Reading:
    operand = reading.inputs[name]
    values, tensor = codes(operand), operand.tensor
    if tensor.quantization and reading.takes_floats:
        return reading.with_real(name, lambda _: (values - tensor.zero_point) * tensor.step)
    # The reference reads values through the array's own type, which may be wider than stated.
    wide = values.astype(np.float32 if tensor.type.is_float else np.int64)
    return reading.with_operand(name, operand.holding(wide))


def addressing(series: Series) -> Iterator[Hypothesis]:
    """Inputs whose elements are taken from the wrong places, the likeliest first."""
    if series.is_slight:
        return
    reading, observed = series.first.reading, series.first
    others = {*reading.shapes.values(), observed.shape}
    found, repeats = [], series.repeats
    for name, shape in reading.shapes.items():
        for moved in (
            *along_axes(name, shape, repeats=repeats),
            *in_memory(name, shape, others, repeats),
        ):
            found.append(_misaddressed(name, moved))
        if observed.case.op.broadcasts and shape != observed.shape:
            for moved in along_axes(f"the broadcast {name}", observed.shape, 3.5):
                found.append(_misaddressed(name, moved, observed.shape))
    if getattr(reading.op, "multiplier", 1) > 1:
        how = "with output channel i reading input channel i mod C, not i // `multiplier`"
        found.append(misreading(how, "Check the order of the output's channels.", 7, _tiled))
    op = reading.op
    if getattr(op, "kernel", ()) == (1, 1) and hasattr(op, "slides") and max(op.stride) > 1:
        how, fix = "with the pixels of `input` taken one after another", "Check the 1×1 path."
        for first, note in ((1, ", whatever `stride` is"), (0, ", through all images")):
            found.append(
                misreading(how + note, fix, 7, partial(_consecutive, first, observed.shape))
            )
    yield from sorted(found, key=lambda hypothesis: hypothesis.bits)


def _consecutive(first: int, output: Shape, reading: Reading) -> Reading:
    """The pixels are counted from axis `first` on."""

    def change(x: Array) -> Array:
        pixels = x.reshape(*x.shape[:first], -1, x.shape[-1])
        return pixels[..., : math.prod(output[first:-1]), :].reshape(*output[:-1], -1)

    return reading.with_stored("input", change).with_parameters(stride=(1, 1))


def _tiled(reading: Reading) -> Reading:
    tiled = reading.with_stored("input", lambda x: np.tile(x, reading.op.multiplier))
    return tiled.with_parameters(multiplier=1)


def _misaddressed(name: str, moved: Rearrangement, broadcast: Shape = ()) -> Hypothesis:
    def change(stored: Array) -> Array:
        return moved.apply(np.broadcast_to(stored, broadcast or stored.shape))

    return misreading(
        f"with {moved.text}",
        f"Check the index or pointer with which `{name}` is read.",
        6 + moved.bits + 2 * bool(broadcast),
        partial(Reading.with_stored, name=name, change=change),
        reads_beyond=moved.reads_beyond,
    )
