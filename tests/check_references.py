"""Checks the references of any suite against the slow oracles: `python -m tests.check_references SUITE...`.

A finding that passes this check is no mistake of a reference.
"""

import math
import sys
from functools import partial
from pathlib import Path

from qvalidate.suite.load import load_suites
from tests.ops import test_attention as attention
from tests.ops import test_filters as filters
from tests.ops import test_formulas as formulas
from tests.ops import test_matrix as matrix
from tests.ops import test_movement as movement
from tests.ops import test_products as products
from tests.ops import test_rows as rows
from tests.ops import test_transformer as transformer
from tests.ops import test_windows as windows
from tests.ops.test_elementwise import OPERATIONS
from tests.oracle import activated, assert_agrees, fused


def oracle_for(case):
    op = case.op
    to_integers = not case.tensors[op.outputs[0]].type.is_float
    by_element = formulas.FORMULAS | OPERATIONS
    by_element |= {
        "activation": lambda x: activated(x, op.function, op.a, op.b),
        "cast": math.trunc if to_integers else lambda x: x,
        "quantize": lambda x: x,
        "dequantize": lambda x: x,
    }
    if op.name in by_element:
        formula, clamp = by_element[op.name], getattr(op, "activation", None)
        return formulas.each(lambda *operands: fused(formula(*operands), clamp))
    if op.name in filters.FILTERS:
        return partial(filters.filtered, combine=filters.FILTERS[op.name])
    if op.name in rows.REDUCTIONS:
        return rows.reduction
    if op.name in rows.NORMALIZATIONS:
        return rows.normalization
    families = windows, products, matrix, filters, attention, transformer
    modules = [module for module in families if op.name in vars(module)]
    return getattr(modules[0], op.name) if modules else movement.oracle(case)


if __name__ == "__main__":
    cases, doubted = load_suites([Path(name) for name in sys.argv[1:]]), 0
    for case in cases:
        try:
            assert_agrees(case, oracle_for(case))
        except (AssertionError, ArithmeticError, ValueError) as error:
            doubted += 1
            print(f"{case.id}: {type(error).__name__}")
    print(f"{len(cases) - doubted} of {len(cases)} references agree")
    sys.exit(bool(doubted))
