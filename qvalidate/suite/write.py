"""From cases back to the YAML of a suite."""

import json
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from qvalidate.numerics.dtypes import F32
from qvalidate.records.activation import Activation
from qvalidate.records.case import Fill, Spec
from qvalidate.records.errors import CaseError
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import TensorInfo, Tensors
from qvalidate.suite.document import scalar

Fields = dict[str, Any]

# A test's text under this key is written as a comment above it.
COMMENT = "#"
_OPTIONS = ("layout", "in_place", "allow_weak")


def plain(value: Any) -> Any:
    """With lists for tuples and arrays, as YAML would give it."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def short_scale(scale: float | tuple[float, ...]) -> float | list[float]:
    """With the fewest digits that give the same float32."""
    if isinstance(scale, tuple):
        return [float(str(np.float32(one))) for one in scale]
    return float(str(np.float32(scale)))


def _shape(op: Operator, tensors: Tensors) -> Any:
    shapes = {name: tensor.shape for name, tensor in tensors.items() if name not in op.outputs}
    stated = dict(shapes)
    for name in list(shapes)[::-1]:
        fewer = {other: shape for other, shape in stated.items() if other != name}
        try:
            if name != "input" and shapes.items() <= op.shapes(fewer).items():
                stated = fewer
        except (CaseError, KeyError):
            continue
    return stated if len(stated) > 1 else stated["input"]


def _dtype(op: Operator, tensors: Tensors) -> Any:
    types = {name: tensor.type for name, tensor in tensors.items()}
    stated = {
        n: t.name for n, t in types.items() if n == "input" or t is not op.default_type(n, types)
    }
    return stated if len(stated) > 1 else stated["input"]


def _brief(parameter: Any, dumped: Any) -> Any:
    """An activation at its defaults is just its name."""
    usual = isinstance(parameter, Activation) and parameter == Activation(
        function=parameter.function
    )
    return parameter.function if usual else dumped


def _fill(fill: Fill) -> Any:
    if fill.file:
        return {"file": str(fill.file)}
    numbers = [int(n) if n.is_integer() and 0 < abs(n) < 1e15 else n for n in fill.numbers]
    return {fill.kind: numbers[0] if fill.kind == "constant" else numbers} if numbers else fill.kind


def _quantization(tensor: TensorInfo) -> Fields:
    if not (blocking := tensor.blocking):
        if not (tensor.type.takes_scales and tensor.quantization):
            return {}
        offset = {"offset": tensor.offset} if tensor.offset else {}
        return {"scale": short_scale(tensor.scale), **offset}
    stated: Fields = {}
    if not tensor.type.scheme:
        stated["block"] = blocking.block
        stated["scale_dtype"] = blocking.scale_type.name if blocking.scale_type is not F32 else None
        stated["addend_dtype"] = blocking.addend_type and blocking.addend_type.name
    if tensor.quantization:
        stated["scale"] = tensor.scale.astype(np.float32).astype(str).astype(np.float64)
    if tensor.type.takes_offsets:
        stated["offset"] = tensor.offset if tensor.quantization else blocking.offset
    return {key: value for key, value in stated.items() if value is not None}


def fields_of(spec: Spec, tensors: Tensors | None = None) -> Fields:
    """A test for this one case, but for its name, tier, tolerance and data file.

    Pass a trial's `tensors` to pin the quantization that its seed chose.
    """
    op, tensors = spec.op, tensors or spec.tensors
    fields = {"op": op.name, "shape": _shape(op, tensors), "dtype": _dtype(op, tensors)}
    # An activation's defaults depend on its function, so only that can tell which are not needed.
    parameters = op.model_dump()
    for name in reversed(type(op).model_fields):
        fewer = {key: value for key, value in parameters.items() if key != name}
        if not type(op).model_fields[name].is_required() and type(op)(**fewer) == op:
            parameters = fewer
    fields |= {name: _brief(getattr(op, name), value) for name, value in parameters.items()}
    fields |= spec.contract.terms
    fields |= {k: v for k in _OPTIONS if (v := getattr(spec, k)) != Spec._field_defaults[k]}
    quantization = {
        name: stated for name, tensor in tensors.items() if (stated := _quantization(tensor))
    }
    fills = {name: _fill(fill) for name, fill in spec.fills.items()}
    fields |= {k: v for k, v in (("quantization", quantization), ("fill", fills)) if v}
    return plain(fields)


def tolerance_of(spec: Spec, target: Collection[str] = ()) -> Any:
    """The rules in force on this target, restated to hold on any."""
    rules = {name: spec.rule(target, name).terms for name in spec.op.outputs}
    first, *others = rules.values()
    if all(other == first for other in others):
        return first or "auto"
    return [{"when": {"output": name}, **terms} for name, terms in rules.items()]


def flow(value: Any) -> str:
    """`value` as one line of YAML that reads back the same."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, float):
        return (
            re.sub(r"(?<!^-0)\.0$", "", repr(value)).replace("inf", ".inf").replace("nan", ".nan")
        )
    plain = isinstance(value, str) and re.fullmatch(r"\w([\w./+:-]*\w)?", value)
    if plain and scalar(value) == value:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def _comment(text: str, indent: str) -> list[str]:
    visible = ("".join(c if c.isprintable() else "?" for c in line) for line in text.splitlines())
    return [f"{indent}# {line}".rstrip() for line in visible]


def _lines(mapping: Mapping[str, Any], indent: str) -> list[str]:
    lines = []
    for key, value in mapping.items():
        start, text = f"{indent}{flow(key)}:", flow(value)
        if isinstance(value, dict) and len(text) > 70:
            lines += [start, *_lines(value, indent + "  ")]
        elif isinstance(value, list) and all(isinstance(item, int | float) for item in value):
            lines += textwrap.wrap(
                f"{start} {text}", 100, subsequent_indent=indent + "  ", break_on_hyphens=False
            )
        elif key == "dataset" and isinstance(value, list):
            lines += [start, *(f"{indent}  - {flow(row)}" for row in value)]
        else:
            lines.append(f"{start} {text}")
    return lines


def dump_suite(tests: Iterable[Mapping[str, Any]], heading: str = "", **top: Any) -> str:
    """The text of a suite. `heading` is a comment, and `top` holds keys such as `name`."""
    lines = [*_comment(heading, ""), *_lines(top, ""), "tests:"]
    for test in tests:
        first, *rest = _lines({k: v for k, v in test.items() if k != COMMENT}, "    ")
        lines += [*_comment(test.get(COMMENT, ""), "  "), f"  - {first.lstrip()}", *rest, ""]
    return "\n".join(lines) if not lines[-1] else "\n".join(lines) + " []\n"
