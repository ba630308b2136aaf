"""The ways to make a frozen case simpler, the boldest first."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple, get_args, get_origin

import numpy as np

from qvalidate.data.fills import nearest
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.numerics.arrays import Array, Shape, same_bits
from qvalidate.numerics.dtypes import DTYPES, F32, INTEGERS, QASYMM8
from qvalidate.numerics.quantization import Quantization
from qvalidate.records.activation import FUNCTIONS
from qvalidate.records.case import Spec
from qvalidate.records.tensor import Operand
from qvalidate.suite.write import Fields, plain

_AXIS_NAMES = {2: ("height", "width"), 4: ("batch", "height", "width", "channels")}
_MOST_PIECES = 32
_COUNTS = ("units", "filters")


class Move(NamedTuple):
    what: str  # such as "width" or "stride"
    before: Any
    after: Any
    make: Callable[[], Frozen | None]  # lazy, since building a case costs as much as running it
    variant: Any = None  # tells apart moves that read alike


def _change(case: Frozen, what: str, before: Any, after: Any, fields: Fields) -> Iterator[Move]:
    for keep_end in (False, True):
        yield Move(what, before, after, partial(case.changed, fields, keep_end), (fields, keep_end))


def _smaller(number: int, least: int) -> list[int]:
    """Steps of a vector's width keep a size's remainder, on which a tail's fault depends."""
    steps = [least, least + 1, number % 16, number % 16 + 16, (number + 1) // 2, number * 3 // 4]
    steps += [number - 16, number - 4, number - 2, number - 1]
    return sorted({step for step in steps if least <= step < number})


def _stated_shapes(case: Frozen) -> dict[str, Shape]:
    shape = case.fields["shape"]
    return {
        k: tuple(v) for k, v in (shape if isinstance(shape, dict) else {"input": shape}).items()
    }


def _axis_name(spec: Spec, name: str, axis: int) -> str:
    rank = len(spec.tensors[name].shape)
    label = "width" if axis == rank - 1 else f"axis {axis}"
    if rank == 2 or (rank == 4 and spec.op.has_layout(spec.tensors)):
        label = _AXIS_NAMES[rank][axis]
    return label if name == "input" else f"{name} {label}"


def resizings(case: Frozen, sizes: Callable[[int], list[int]]) -> Iterator[Move]:
    shapes = _stated_shapes(case)
    axes = [(name, axis) for name, shape in shapes.items() for axis in range(len(shape))]
    for name, axis in sorted(axes, key=lambda at: -shapes[at[0]][at[1]]):
        shape = shapes[name]
        old = shape[axis]
        for new in sizes(old):
            alone = {**shapes, name: (*shape[:axis], new, *shape[axis + 1 :])}
            # Other operands may have to match it.
            together = {k: tuple(new if n == old else n for n in s) for k, s in shapes.items()}
            together[name] = alone[name]
            variants = [{"shape": plain(together)}, {"shape": plain(alone)}][alone == together :]
            # So may a window that spans it.
            variants += [
                {"shape": plain(alone), key: [new if n == old else n for n in value]}
                for key, value in case.fields.items()
                if key != "shape" and isinstance(value, list) and old in value and new < old - 1
            ]
            for fields in variants:
                yield from _change(case, _axis_name(case.spec, name, axis), old, new, fields)


def sizes_of(spec: Spec) -> dict[str, int]:
    """Each axis of each input, and the number of output channels, by name."""
    shapes = [(name, spec.tensors[name].shape) for name in spec.inputs]
    sizes = {_axis_name(spec, name, axis): s[axis] for name, s in shapes for axis in range(len(s))}
    return sizes | {key: getattr(spec.op, key) for key in _COUNTS if hasattr(spec.op, key)}


def resized(case: Frozen, what: str, size: int) -> Frozen | None:
    """With one of `sizes_of` changed, if that can be done."""
    if what in _COUNTS:
        return case.changed({what: size})
    made = (move.make() for move in resizings(case, lambda _: [size]) if move.what == what)
    return next(filter(None, made), None)


def smaller_shapes(case: Frozen) -> Iterator[Move]:
    # Steps of whole blocks keep each value with its scale, and some types allow no other.
    blocked = [tensor for tensor in case.spec.tensors.values() if tensor.blocking]
    steps = {(t.type.scheme and t.type.scheme.packed_block) or max(t.block) for t in blocked}

    def sizes(size: int) -> list[int]:
        whole = {n * step + size % step for step in steps for n in _smaller(size // step, 0)}
        return sorted({*_smaller(size, 1), *whole} - {0})

    return resizings(case, sizes)


def fewer_axes(case: Frozen) -> Iterator[Move]:
    shapes, fields = _stated_shapes(case), case.fields
    rank = len(shapes["input"])
    if len(shapes) > 1:
        for shape in dict.fromkeys(
            [shapes["input"], case.spec.tensors[case.spec.op.outputs[0]].shape]
        ):
            yield from _change(case, "shape", fields["shape"], list(shape), {"shape": list(shape)})
    for axis in range(rank) if rank > 1 else ():
        back = axis - rank
        if all(len(shape) < -back or shape[back] == 1 for shape in shapes.values()):
            changes: Fields = {
                key: value[:axis] + value[axis + 1 :]
                for key, value in fields.items()
                if isinstance(value, list) and len(value) == rank
            }
            changes["shape"] = {
                name: [n for i, n in enumerate(shape) if i - len(shape) != back] or [1]
                for name, shape in shapes.items()
            }
            yield next(_change(case, "rank", rank, rank - 1, changes))


def flattened(case: Frozen) -> Iterator[Move]:
    """So that a failure which needs only so many elements always ends in the same shape."""
    shape = case.spec.tensors["input"].shape
    flat = (*[1] * (len(shape) - 1), math.prod(shape))
    arrays = {k: a.reshape(flat) if a.shape == shape else a for k, a in case.arrays.items()}
    if flat != shape:
        yield Move("shape", shape, flat, lambda: case.changed({"shape": list(flat)}, arrays=arrays))


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, bool):
        return
    if isinstance(value, int):
        yield from _smaller(value, 0)
    elif isinstance(value, list):
        if len(value) > 1 and all(isinstance(item, int) for item in value):
            yield from ([n] * len(value) for n in _smaller(max(value), 0)[:3] if n <= min(value))
        for index, item in enumerate(value):
            yield from ([*value[:index], less, *value[index + 1 :]] for less in _simpler(item))
    elif value != "relu" and (isinstance(value, dict) or value in FUNCTIONS):
        yield "relu"


def default_options(case: Frozen) -> Iterator[Move]:
    """Each optional parameter and option, left at its default. A switch is simplest when off."""
    parameters = type(case.spec.op).model_fields
    for key, field in parameters.items():
        if field.default is True and getattr(case.spec.op, key):
            yield next(_change(case, key, True, False, {key: False}))
    for key, value in case.fields.items():
        if (
            value is not False
            and key not in ("op", "shape", "dtype")
            and not (key in parameters and parameters[key].is_required())
        ):
            default = parameters[key].default if key in parameters else Spec._field_defaults[key]
            shown = value["function"] if isinstance(value, dict) else value
            yield next(
                _change(
                    case,
                    key,
                    shown,
                    default if isinstance(default, str) else "its default",
                    {key: None},
                )
            )


def smaller_parameters(case: Frozen) -> Iterator[Move]:
    for key, value in case.fields.items():
        if key in type(case.spec.op).model_fields:
            for simpler in _simpler(value):
                yield from _change(case, key, value, simpler, {key: simpler})


def other_choices(case: Frozen, only_earlier: bool = False) -> Iterator[Move]:
    for key, field in type(case.spec.op).model_fields.items():
        if get_origin(field.annotation) is Literal:
            value, choices = getattr(case.spec.op, key), get_args(field.annotation)
            for choice in choices[: choices.index(value) if only_earlier else None]:
                if choice != value:
                    yield next(_change(case, key, value, choice, {key: choice}))


def earlier_choices(case: Frozen) -> Iterator[Move]:
    """So that a defect which several functions share is always shown by the same one."""
    return other_choices(case, only_earlier=True)


def commoner_types(case: Frozen) -> Iterator[Move]:
    """The same real values in f32, or in uint8. What stays shows that the type matters."""
    stated = case.fields["dtype"]
    stated = "/".join(stated.values()) if isinstance(stated, dict) else stated
    source = case.spec.tensors["input"].type
    if stated != source.name:
        yield Move("dtype", stated, source.name, lambda: _retyped(case, source.name))
    if source is not F32:
        yield Move("dtype", stated, F32.name, lambda: _retyped(case, F32.name))
    if source.quantized and source is not QASYMM8:
        yield Move("dtype", stated, QASYMM8.name, lambda: _retyped(case, QASYMM8.name))


def _retyped(case: Frozen, name: str) -> Frozen | None:
    op, tensors, arrays = case.spec.op, dict(case.spec.tensors), case.arrays
    if DTYPES[name] not in op.input_types:
        return None
    for key, old in case.spec.tensors.items():
        new = DTYPES[name] if key == "input" else op.type_choices(key, DTYPES[name])[0]
        if new is old.type:
            continue
        if new.is_float:
            if key in arrays:
                arrays[key] = Operand(old, arrays[key]).real.astype(new.storage)
            continue
        # Codes of one width differ only by a shift, which the offset can follow.
        shift = int(new.lowest - old.type.lowest)
        fits = new.quantized and old.type.quantized and new.bits == old.type.bits
        fits = fits and not (old.blocking or new.scheme)
        if not fits or (new.symmetric and old.offset + shift):
            return None
        scale = old.scale[0] if isinstance(old.scale, tuple) else old.scale
        scale = (scale,) * old.shape[old.axis] if new.per_channel else scale
        tensors[key] = old._replace(type=new).quantized(Quantization(scale, old.offset + shift))
        if key in arrays:
            arrays[key] = (arrays[key].astype(np.int32) + shift).astype(new.storage)
    return case.changed({"dtype": name}, tensors=tensors, arrays=arrays)


def plainer_values(case: Frozen) -> Iterator[Move]:
    """Whole tensors, then ever smaller pieces, become real 0, one step above it, or rounder."""
    tensors = case.spec.tensors
    operands = {name: Operand(tensors[name], array) for name, array in case.arrays.items()}
    for name, array in sorted(case.arrays.items(), key=lambda item: -item[1].size):
        tensor, flat = tensors[name], array.ravel()
        zero = tensor.encode(np.zeros(tensor.shape)).ravel()
        targets = [zero, nearest(zero.astype(np.float64) + 1, tensor)]
        if tensor.type.is_float:
            targets += [flat.astype(np.float64).round(n).astype(flat.dtype) for n in (0, 1, 3)]
        # At 0 a logarithm, say, would show another defect, or one that nobody cares about.
        if case.spec.op.domain(name, tensors, operands).low >= 0 and tensor.type not in INTEGERS:
            targets = [np.where(target == zero, flat, target) for target in targets[1:]]
        for level, target in enumerate(targets):
            # A value that is already plainer stays, so that every move makes progress.
            for plainer in targets[:level]:
                target = np.where(flat == plainer, flat, target)
            for pieces in _divisions(flat.size) if level == 0 or flat.size <= 4 else [1]:
                yield from _replacements(case, name, flat, target, pieces)


def _divisions(size: int) -> list[int]:
    return sorted({min(size, 1 << n) for n in range(_MOST_PIECES.bit_length())})


def _replacements(
    case: Frozen, name: str, flat: Array, target: Array, pieces: int
) -> Iterator[Move]:
    def replaced(piece: slice) -> Frozen:
        values = flat.copy()
        values[piece] = target[piece]
        return case.holding({name: values.reshape(case.spec.tensors[name].shape)})

    for index in range(pieces):
        piece = slice(index * flat.size // pieces, (index + 1) * flat.size // pieces)
        if not same_bits(flat[piece], target[piece]):
            after = f"{name} {float(target[piece][0]):g}" + f" from element {piece.start}" * (
                pieces > 1
            )
            yield Move(name, piece.stop, after, partial(replaced, piece), target[piece].tobytes())


STRUCTURE = (
    default_options,
    smaller_shapes,
    smaller_parameters,
    flattened,
    fewer_axes,
    earlier_choices,
    commoner_types,
)
