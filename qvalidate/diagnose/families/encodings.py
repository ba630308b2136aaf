"""The right answer under another scale or offset."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from qvalidate.diagnose.fitting import fitted
from qvalidate.diagnose.hypothesis import Hypothesis, misreading
from qvalidate.diagnose.indexing import Rearrangement, along_axes, in_memory
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.reading import Reading
from qvalidate.diagnose.wording import number
from qvalidate.numerics.dtypes import BF16, F16
from qvalidate.numerics.quantization import Quantization
from qvalidate.numerics.rounding import to_float
from qvalidate.records.tensor import TensorInfo, Tensors
from qvalidate.records.verdict import OTHER_CASE, PRECISION_LOST

_OFFSETS: dict[str, tuple[float, Callable[[Any], Any]]] = {
    "negated": (5, lambda z: -z),
    "taken as 0": (5, lambda z: 0 * z),
    "applied twice": (7, lambda z: 2 * z),
    "moved up by 128, as for uint8": (7, lambda z: z + 128),
    "moved down by 128, as for int8": (7, lambda z: z - 128),
    "read as a uint8": (7, lambda z: z % 256),
    "read as an int8": (7, lambda z: (z + 128) % 256 - 128),
    "read as an int16": (7, lambda z: (z + 2**15) % 2**16 - 2**15),
    "one too high": (9, lambda z: z + 1),
    "one too low": (9, lambda z: z - 1),
}
_SCALES: dict[str, tuple[float, Callable[[Any], Any]]] = {
    "taken as 1": (8, lambda s: s**0),
    "inverted": (8, lambda s: 1 / s),
}
_ROUNDED_SCALES: dict[str, tuple[float, Callable[[Any], Any]]] = {
    "rounded to f16": (10, lambda s: to_float(np.asarray(s), F16).astype(float)[()]),
    "rounded to bf16": (10, lambda s: to_float(np.asarray(s), BF16).astype(float)[()]),
    "rounded to a power of two": (10, lambda s: 2 ** np.rint(np.log2(s))),
}


def encodings(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    tensors = observed.reading.spec.tensors
    names = [n for n in (*observed.reading.inputs, observed.name) if _is_scaled(tensors[n])]
    for name in names:
        for field, slips in (("offset", _OFFSETS), ("scale", _SCALES), ("scale", _ROUNDED_SCALES)):
            fault = PRECISION_LOST if slips is _ROUNDED_SCALES else OTHER_CASE
            for how, (bits, slip) in slips.items():
                rule = partial(_from_own, name, field, slip)
                yield from _recoded(tensors, f"the {field} of `{name}` {how}", bits, rule, fault)
    uniform = [name for name in names if tensors[name].is_uniform]
    for a, b in permutations(uniform, 2):
        for fields in (("scale", "offset"), ("offset",), ("scale",)):
            what = " and ".join(fields)
            rule = partial(_from_other, {a: b}, fields)
            yield from _recoded(
                tensors, f"the {what} of `{b}` used for `{a}`", 5.3 + 1.2 * len(fields), rule
            )
            if a < b:
                rule = partial(_from_other, {a: b, b: a}, fields)
                yield from _recoded(
                    tensors,
                    f"the {what} of `{a}` and `{b}` exchanged",
                    5.8 + 1.2 * len(fields),
                    rule,
                )
    inputs = [name for name in names if name != observed.name]
    for group, whose in ((inputs, "all inputs"), (names, "all tensors")):
        for field, how in (
            ("offset", "negated"),
            ("offset", "taken as 0"),
            ("scale", "taken as 1"),
        ):
            slip = (_OFFSETS | _SCALES)[how][1]
            rule = partial(_of_each, group, field, slip)
            yield from _recoded(tensors, f"the {field}s of {whose} {how}", 8, rule)
    for group, whose in ((inputs, "the inputs"), (names[len(inputs) :], "the output")):
        how = f"the scale and offset of {whose} ignored"
        yield from _recoded(tensors, how, 6, partial(_as_plain, group))
    for name in inputs:
        if not tensors[name].is_uniform:
            yield from _misindexed(name, tensors[name])
    if len(blocked := [name for name in inputs if tensors[name].has_blocks]) > 1:
        yield from _misindexed_alike(tensors, blocked)


def other_offsets(series: Series) -> Iterator[Hypothesis]:
    """Any offset at all, with no word on how it came about."""
    for name, (tensor, _) in series.first.reading.inputs.items():
        if _is_scaled(tensor) and tensor.is_uniform:
            yield from fitted(series, partial(_shifted, name), 0, 4)


def _is_scaled(tensor: TensorInfo) -> bool:
    return bool(tensor.quantization) and tensor.type.takes_scales


# From a case's tensors to the scales and offsets that a kernel has wrong, by tensor and field.
Rule = Callable[[Tensors], dict[tuple[str, str], Any]]


def _from_own(name: str, field: str, slip: Callable[[Any], Any], tensors: Tensors) -> Any:
    return {(name, field): slip(getattr(tensors[name].quantization, field))}


def _of_each(names: list[str], field: str, slip: Callable[[Any], Any], tensors: Tensors) -> Any:
    return {k: v for name in names for k, v in _from_own(name, field, slip, tensors).items()}


def _as_plain(names: list[str], tensors: Tensors) -> Any:
    return _of_each(names, "offset", lambda z: 0 * z, tensors) | _of_each(
        names, "scale", lambda s: s**0, tensors
    )


def _from_other(sources: dict[str, str], fields: tuple[str, ...], tensors: Tensors) -> Any:
    return {(a, f): getattr(tensors[b], f) for a, b in sources.items() for f in fields}


def _recoded(
    tensors: Tensors, how: str, bits: float, rule: Rule, fault: str = OTHER_CASE
) -> Iterator[Hypothesis]:
    def changes(tensors: Tensors) -> Iterator[tuple[str, str, Any, Any]]:
        for (name, field), new in rule(tensors).items():
            if np.any(new != (old := getattr(tensors[name].quantization, field))):
                yield name, field, old, new

    def edit(reading: Reading) -> Reading:
        for name, field, _, new in list(changes(reading.spec.tensors)):
            tensor = reading.spec.tensors[name]
            old: Any = tensor.quantization
            parts = {"scale": old.scale, "offset": old.offset, "block": old.block, field: new}
            reading = reading.with_tensor(name, tensor.quantized(Quantization(**parts)))
        return reading

    def told(observed: Observation) -> str:
        figures = [
            f"{number(new)} in place of {number(old)}"
            for *_, old, new in changes(observed.reading.spec.tensors)
            if not np.ndim(old)
        ]
        return f"with {how}{': ' * bool(figures)}{', '.join(figures)}"

    if changed := list(dict.fromkeys(f"`{name}`" for name, *_ in changes(tensors))):
        fix = f"Check how the quantization of {' and '.join(changed)} is passed and applied."
        yield misreading(told, fix, bits, edit, fault)


def _misindexed(name: str, tensor: TensorInfo) -> Iterator[Hypothesis]:
    """Scales or offsets of the wrong channel or block."""
    assert tensor.quantization
    grid = tensor.quantization.scale.shape
    shape = grid if tensor.has_blocks else (tensor.quantization.scale.size,)

    def rule(fields: tuple[str, ...], moved: Rearrangement, tensors: Tensors) -> Any:
        held = tensors[name].quantization
        return {
            (name, f): moved.apply(getattr(held, f).reshape(shape)).reshape(grid) for f in fields
        }

    for fields in (("scale",), ("offset",), ("scale", "offset"))[
        : 3 if np.ndim(tensor.offset) else 1
    ]:
        label = "_and_".join(fields) + "s"
        for moved in (*along_axes(label, shape), *in_memory(label, shape, set())):
            how = f"{moved.text}, for `{name}`"
            yield from _recoded({name: tensor}, how, 5 + moved.bits, partial(rule, fields, moved))


def _misindexed_alike(tensors: Tensors, names: list[str]) -> Iterator[Hypothesis]:
    """One loop over the sum loads the scales of both operands."""

    def rule(moved: Rearrangement, tensors: Tensors) -> Any:
        scales = ((name, np.asarray(tensors[name].scale)) for name in names)
        return {(name, "scale"): moved.apply(x.T).T for name, x in scales}

    for moved in along_axes("scales", np.shape(tensors[names[0]].scale)[-1:]):
        how = f"{moved.text} along the sum, for both operands"
        yield from _recoded(tensors, how, 6 + moved.bits, partial(rule, moved))


def _shifted(name: str, steps: float) -> Hypothesis:
    def edit(reading: Reading) -> Reading:
        step = reading.inputs[name].tensor.step
        return reading.with_real(name, lambda real: real - steps * step)

    def told(observed: Observation) -> str:
        offset = observed.case.tensors[name].offset
        return f"with another offset for `{name}`: {number(offset + steps)} in place of {offset}"

    return misreading(told, f"Check how the offset of `{name}` is passed and applied.", 8, edit)
