"""How causes name numbers, axes and places."""

import json
import re
from collections.abc import Sequence
from typing import Any

from qvalidate.diagnose.observation import Observation
from qvalidate.records.activation import Activation

_MOST_RUNS = 4


def number(value: float) -> str:
    return f"{int(value):,}" if float(value).is_integer() and abs(value) < 1e15 else f"{value:.6g}"


def setting(value: Any) -> str:
    """A parameter's value, as a suite spells it."""
    if isinstance(value, Activation):
        return value.function
    if isinstance(value, float):
        return f"{value:.6g}"
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)


def spans(indices: Sequence[int]) -> str:
    """Such as "0, 3 and 8 to 15", from indices in order."""
    runs: list[list[int]] = []
    for index in indices:
        if runs and index == runs[-1][1] + 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    words = [f"{first:,}" + f" to {last:,}" * (last > first) for first, last in runs]
    if len(words) > _MOST_RUNS:
        return f"{', '.join(words[: _MOST_RUNS - 1])} ... {words[-1]}"
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def subscript(name: str, rank: int, axis: int, index: str) -> str:
    """Such as weights[:, i, :]."""
    return f"{name}[{', '.join(index if a == axis % rank else ':' for a in range(rank))}]"


def axis_nouns(observed: Observation) -> list[str]:
    """What one index of each axis of the output is called."""
    rank, op = len(observed.shape), observed.case.op
    if rank == 4 and op.has_layout(observed.case.tensors):
        return ["batch", "row", "column", "channel"]
    if rank == 1:
        return ["element"]
    outer = [f"axis-{axis} slice" if axis else "batch" for axis in range(rank - 2)]
    return [*outer, "row", "column"]


def words_of(claim: str) -> list[str]:
    """Without its figures, and the short words that join them."""
    return re.findall(r"[a-z]{4,}", claim)


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("ch") else "s")


def lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:] if not sentence[1].isupper() else sentence


def capital(text: str) -> str:
    return text[0].upper() + text[1:]
