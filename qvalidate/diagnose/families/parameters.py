"""The right answer to a case with another parameter, or to another operator."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, permutations, product
from typing import Any, Literal, get_args, get_origin

import numpy as np

from qvalidate.diagnose.fitting import fitted
from qvalidate.diagnose.hypothesis import Hypothesis, misreading
from qvalidate.diagnose.observation import Series
from qvalidate.diagnose.reading import Reading
from qvalidate.diagnose.wording import setting
from qvalidate.numerics.dtypes import BOOL, DType
from qvalidate.records.activation import FUNCTIONS, Activation
from qvalidate.records.errors import CaseError
from qvalidate.records.operator import OPERATORS, Operator
from qvalidate.records.params import Follows, Record

# What a slip assumes in bits, and the mistaken value. Many slips give one value, so only the value
# is stated.
Slip = tuple[float, Any]
# A kernel is given its output's shape, so it is less likely to mistake what sets only that.
_SIZES = ("sizes", "count", "size", "new_shape", "multiples")
_MOST_WIDENED = 16
_OTHER_VALUE = "at another value"
Change = Callable[..., Callable[[Reading], Reading]]


def parameters(series: Series) -> Iterator[Hypothesis]:
    op, rank = series.first.reading.op, len(series.first.reading.shapes["input"])

    def own(**values: Any) -> Callable[[Reading], Reading]:
        return lambda reading: _large_enough(reading.with_parameters(**values), series.first.name)

    def fused(**values: Any) -> Callable[[Reading], Reading]:
        return own(activation=op.activation.model_copy(update=values))

    yield from _of_record(series, op, "", rank, own)
    if isinstance(getattr(op, "activation", None), Activation):
        yield from _of_record(series, op.activation, "the activation's ", rank, fused)
    # Operators that are a step apart differ only in a rounding, which is the likelier mistake.
    source, output = series.first.case.tensors["input"].type, series.first.tensor.type
    if output.is_float or output is BOOL or series.first.errors.max() > 1:
        yield from _other_operators(op, source, output)


def parameter_values(series: Series) -> Iterator[Hypothesis]:
    """Only those that give a parameter's value, and no reason for it."""
    return (h for h in parameters(series) if _OTHER_VALUE in h.stated(series.first))


def _large_enough(reading: Reading, output: str) -> Reading:
    """A kernel fills its whole output, so windows run on past the end if they must."""
    op, wanted = reading.op, reading.spec.tensors[output].shape
    if not (hasattr(op, "kernel") and isinstance(getattr(op, "padding", None), tuple)):
        return reading
    # A transposed convolution grows by its output padding, and any other window by its last sides.
    name, apart = ("padding", 2) if hasattr(op, "slides") else ("output_padding", 1)
    amounts = list(getattr(op, name))
    for _ in range(_MOST_WIDENED):
        wider = reading.with_parameters(**{name: tuple(amounts)})
        try:
            sizes = wider.op.shapes(reading.shapes)[output]
        except CaseError:
            break
        reading = wider
        short = [axis for axis in range(len(op.kernel)) if sizes[axis + 1] < wanted[axis + 1]]
        for axis in short:
            amounts[apart * (axis + 1) - 1] += 1
        if not short:
            break
    return reading


def _of_record(
    series: Series, record: Record, owner: str, rank: int, change: Change
) -> Iterator[Hypothesis]:
    values = dict(vars(record))
    if isinstance(record, Activation):
        yield from _other_functions(record, owner, change)
        used = FUNCTIONS[record.function]
        values = {key: values[key] for key in ("a", "b") if getattr(used, key) is not None}

    def mistaken(name: str, bits: float, value: Any, how: str = _OTHER_VALUE) -> Hypothesis:
        value = round(value) if name == "border_value" else value
        figures = f"{setting(value)} in place of {setting(values[name])}"
        told = f"with {owner}`{name}` {how}: {figures}"
        sources = {"its default": _default(record, name)} | {f"`{k}`": v for k, v in values.items()}
        equal = [text for text, v in sources.items() if (type(v), v) == (type(value), value)]
        if equal and not isinstance(value, bool):
            told += f". That value equals {' and '.join(equal)}"
        fix = f"Check how `{name}` reaches the kernel, and each place that uses it."
        return misreading(
            told,
            fix,
            bits + 6 * (name in _SIZES),
            change(**{name: value}),
            reads_beyond=name == "stride",
            is_passed_once=True,
        )

    for name, value in values.items():
        seen = [value]
        for bits, other in _slips(record, name, rank):
            if other not in seen:
                seen.append(other)
                yield mistaken(name, bits, other)
        source = series.first.case.tensors["input"]
        if (
            isinstance(value, float)
            and source.type.quantized
            and source.is_uniform
            and math.isfinite(value)
        ):
            rounded = round(value / source.step) * source.step
            yield mistaken(name, 5.9, rounded, "rounded to a step of `input`")
        if isinstance(value, float) or name == "border_value":
            step = abs(value) / 4 if isinstance(value, float) and value else 16
            at = partial(mistaken, name, 6)
            yield from fitted(series, at, value, step)
    for a, b in combinations(values, 2):
        if values[a] != values[b] and _kind(values[a]) == _kind(values[b]):
            told = f"with {owner}`{a}` and `{b}` exchanged"
            told += f": they are {setting(values[a])} and {setting(values[b])}"
            fix = f"Check the order in which `{a}` and `{b}` are passed."
            yield misreading(
                told, fix, 7, change(**{a: values[b], b: values[a]}), is_passed_once=True
            )
            yield mistaken(a, 8, values[b])
            yield mistaken(b, 8, values[a])


def _kind(value: Any) -> Any:
    return (
        (tuple, len(value))
        if isinstance(value, tuple)
        else value
        if isinstance(value, str)
        else type(value)
    )


def _default(record: Record, name: str) -> Any:
    if isinstance(record, Activation):
        return getattr(FUNCTIONS[record.function], name)
    return type(record).model_fields[name].default


def _slips(record: Record, name: str, rank: int) -> Iterator[Slip]:
    field, value = type(record).model_fields[name], getattr(record, name)
    if isinstance(record, Activation):
        yield 5, _default(record, name)
        yield 6, math.inf if name == "a" else -math.inf
    elif not field.is_required():
        yield 5, field.default
    if get_origin(field.annotation) is Literal:
        yield from ((6, choice) for choice in get_args(field.annotation))
    elif isinstance(value, bool):
        yield 5, not value
    elif Follows.AXIS in field.metadata:
        for axes in (axes for n in range(rank) for axes in combinations(range(rank), n + 1)):
            if isinstance(value, tuple) or len(axes) == 1:
                yield 7, axes if isinstance(value, tuple) else axes[0]
    elif isinstance(value, int):
        yield from ((7, value + step) for step in (1, -1))
        yield from ((8, other) for other in (0, 1, 2, -value, 2 * value, value // 2))
        if name == "groups":
            yield from ((9, other) for other in range(3, 33))
    elif isinstance(value, float):
        yield from _of_number(value)
    elif name == "padding" and isinstance(value, tuple):
        # The trailing sides follow from the output's size, so only the leading ones can be told.
        for leading in product(*({*value, side + 1, max(side - 1, 0), 0} for side in value[::2])):
            sides = zip(leading, value[::2], value[1::2], strict=True)
            other = tuple(
                n for new, before, after in sides for n in (new, max(before + after - new, 0))
            )
            yield 7 + 0.5 * len(set(leading) - set(value)), other
    elif isinstance(value, tuple):
        yield from _of_list(value)
    elif name == "activation":
        yield 5, None
        yield from ((7, Activation(function=f)) for f in ("relu", "bounded_relu"))


def _of_number(value: float) -> Iterator[Slip]:
    yield 6, 0.0
    yield 6, 1.0
    yield 7, -value
    yield 8, value * value
    if math.isfinite(value) and value:
        yield 8, 1 / value
        yield 8, math.sqrt(abs(value))
        yield 8, float(math.trunc(value))
        yield 8.5, float(round(value))
        yield 9, float(np.float16(value))


def _of_list(items: tuple[Any, ...]) -> Iterator[Slip]:
    if isinstance(items[0], tuple):
        yield 6, tuple(item[::-1] for item in items)
        for side in range(len(items[0])):
            yield 7, tuple((item[side],) * len(item) for item in items)
    yield 6, items[::-1]
    if sorted(map(str, items)) == list(map(str, range(len(items)))):
        yield 6, tuple(np.argsort(items).tolist())
    for item in items:
        yield 7, (item,) * len(items)
    orders = permutations(items) if len(items) <= 4 else ()
    yield from ((8, order) for order in orders)
    for index, item in enumerate(items):
        if isinstance(item, tuple):
            others = [slip[1] for slip in _of_list(item)]
        else:
            others = [] if item is None else [item + 1, item - 1, 0, 1, -item, *items]
        for other in others:
            yield 9, (*items[:index], other, *items[index + 1 :])
    if all(isinstance(item, int) for item in items):
        yield from ((8, tuple(n + step for n in items)) for step in (1, -1))


def _other_functions(activation: Activation, owner: str, change: Change) -> Iterator[Hypothesis]:
    fix = "Check the table or branch that selects the function."
    for name, function in FUNCTIONS.items():
        told = f"with {owner or 'the '}function mistaken: {name} in place of {activation.function}"
        defaults = {"a": function.a or 0.0, "b": function.b or 0.0}
        if name != activation.function:
            yield misreading(told, fix, 7, change(function=name, **defaults))
            if function.a is not None and function.a != activation.a != 0:
                yield misreading(told, fix, 8, change(function=name))


def _other_operators(op: Operator, dtype: DType, output: DType) -> Iterator[Hypothesis]:
    """Those of the same family, which a table of kernels may hold side by side."""
    for kind in OPERATORS.values():
        shared = {key: value for key, value in vars(op).items() if key in kind.model_fields}
        required = {key for key, field in kind.model_fields.items() if field.is_required()}
        if kind is type(op) or kind.__module__ != type(op).__module__ or required - set(shared):
            continue
        other = kind.model_construct(**shared)
        if dtype in kind.input_types and output in other.type_choices(op.outputs[0], dtype):
            yield misreading(
                f"to another operator: {kind.name} in place of {op.name}",
                "Check the table or branch that selects the operation, and its operator.",
                6,
                partial(Reading.under, op=other),
            )
