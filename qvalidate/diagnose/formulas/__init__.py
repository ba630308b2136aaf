"""The shipped operators as formulas with named steps, and the known mistakes in each step."""

from collections.abc import Iterator

from qvalidate.diagnose.families.steps import Formula, slips
from qvalidate.diagnose.formulas import (
    elementwise,
    lstm,
    normalization,
    products,
    quantizing,
    reductions,
    softmax,
    transformer,
    windows,
)
from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Series

_MODULES = (
    elementwise,
    lstm,
    normalization,
    products,
    quantizing,
    reductions,
    softmax,
    transformer,
    windows,
)
_FORMULAS: dict[type, Formula] = {k: f for module in _MODULES for k, f in module.FORMULAS.items()}


def steps(series: Series) -> Iterator[Hypothesis]:
    kinds = type(series.first.reading.op).__mro__
    if formula := next((_FORMULAS[kind] for kind in kinds if kind in _FORMULAS), None):
        yield from slips(series, formula)
