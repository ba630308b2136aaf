"""Kernels whose names just miss an operator's, and which would silently never be called."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from qvalidate.ops import OPERATORS


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _is_one_slip(a: str, b: str) -> bool:
    """One wrong letter, or two that have changed places."""
    if len(a) != len(b) or len(a) < 3:
        return False
    differing = sum(x != y for x, y in zip(a, b, strict=True))
    return differing == 1 or (differing == 2 and sorted(a) == sorted(b))


def meant_operator(name: str, defined: Collection[str], loosely: bool = True) -> str | None:
    """The operator that `name` misspells, if it is not `defined` under its right name.

    Unless `loosely`, the two may differ only in capitals and underscores.
    """
    plain, operators = _plain(name), {_plain(operator): operator for operator in OPERATORS}
    near = [plain] if plain in operators else []
    if loosely:
        near += get_close_matches(plain, operators, n=1, cutoff=0.8)
        near += [other for other in operators if _is_one_slip(plain, other)]
    return operators[near[0]] if near and operators[near[0]] not in defined else None
