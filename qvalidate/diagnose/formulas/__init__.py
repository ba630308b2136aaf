"""The shipped operators as formulas with named steps, and the known mistakes in each step."""

from collections.abc import Iterator

from qvalidate.diagnose.families.steps import Formula, slips
from qvalidate.diagnose.formulas import elementwise, products, rows, windows
from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Series

_FORMULAS: dict[type, Formula] = (
    elementwise.FORMULAS | products.FORMULAS | rows.FORMULAS | windows.FORMULAS
)


def steps(series: Series) -> Iterator[Hypothesis]:
    kinds = type(series.first.reading.op).__mro__
    if formula := next((_FORMULAS[kind] for kind in kinds if kind in _FORMULAS), None):
        yield from slips(series, formula)
