"""The table of operators, with their tensors, parameters and types."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from docs.generate.pages import ROOT, filled, table
from qvalidate.numerics import dtypes
from qvalidate.ops import OPERATORS
from qvalidate.report.catalogue import describe_operators
from qvalidate.suite.load import load_suites

GROUPS = {
    "quantized": dtypes.QUANTIZED,
    "floats": dtypes.FLOATS,
    "integers": dtypes.INTEGERS,
    "narrow integers": dtypes.NARROW_INTEGERS,
    "small floats": dtypes.SMALL_FLOATS,
    "schemes": dtypes.SCHEMES,
}


def shipped() -> list[str]:
    """The names of the operators, without those of any plug-in that this process has loaded."""
    return [name for name, op in OPERATORS.items() if op.__module__.startswith("qvalidate.")]


def _tensors(names: Iterable[str]) -> str:
    """A numbered series is shown by its first."""
    shown: dict[str, str] = {}
    for name in names:
        stem, numbered = re.subn(r"_\d+$", "_", name)
        shown.setdefault(stem, f"`{name}`" + "..." * numbered)
    return ", ".join(shown.values())


def _types(names: Sequence[str]) -> str:
    words = []
    for word, group in GROUPS.items():
        members = [dtype.name for dtype in group]
        if set(members) <= set(names):
            words.append(word)
            names = [name for name in names if name not in members]
    return ", ".join([*words, *(f"`{name}`" for name in names)])


def files() -> dict[Path, str]:
    # Which tensors an operator has depends on its parameters, so the shipped cases tell.
    inputs, outputs = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    listed = [path for path in sorted((ROOT / "suites").iterdir()) if path.stem != "covering"]
    for case in load_suites(listed):
        inputs[case.op.name] += case.inputs
        outputs[case.op.name] += case.op.outputs
    if untested := set(shipped()) - set(inputs):
        raise LookupError(f"these operators need a test in suites/: {sorted(untested)}")
    rows = []
    for op in describe_operators():
        if op.name not in inputs:
            continue
        tensors = f"{_tensors(inputs[op.name])} → {_tensors(outputs[op.name])}"
        parameters = [f"`{key}`{text.removeprefix(key)}" for key, text in op.parameters.items()]
        rows.append([f"`{op.name}`", op.summary, tensors, ", ".join(parameters), _types(op.dtypes)])
    heading = ["`op`", "Computes", "Tensors", "Parameters", "Types"]
    return filled("reference/operators.md", table(heading, rows))
